// Passes that are wrong on purpose, each in a way that few inputs show. The kit has to catch them all.
#include "ir/text/text.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

// A pass that makes the program into what its text says after one replacement.
Transformation replacing(const std::string& text, const std::string& from, const std::string& to) {
  const std::string changed = replaceAll(text, from, to);
  return Transformation{"--wrong"}.with([=](Context&, PassRegistry& passes) {
    passes.add({"wrong", "", [=](Op* module, const PassOptions&) {
                  for (Op* op : module->body()) op->erase();
                  for (Op* op : parse(module->context(), changed)->body()) op->moveTo(module->body());
                }});
  });
}

// The body computes %r, and T stands for the type.
std::string functionOf(const std::string& type, const std::string& body, const std::string& result = "T") {
  return replaceAll(str("func.func @f(%x: T, %y: T) -> {1} {{\n{0}\nreturn %r : {1}\n}}", body, result), "T", type);
}

struct Mistake {
  std::string what;
  std::string text;
  std::string from;
  std::string to;
};

const std::string kFloats = "tensor<?xf32>";

const std::string kRows = R"(func.func @f(%m: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %seven = arith.constant 77 : i32
  %rows = memref.dim %m, %c0 : memref<?x?xi32>
  %columns = memref.dim %m, %c1 : memref<?x?xi32>
  %fewer = arith.minsi %rows, %columns : index
  %tile = arith.minsi %columns, %c128 : index
  %some = arith.maxsi %columns, %c1 : index
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c0 to %columns step %c1 {
      memref.store %seven, %m[%i, %j] : memref<?x?xi32>
    }
  }
  return
})";

const std::string kCounter = R"(memref.global "private" @total : memref<i32> = dense<0>
func.func @f(%x: i32) -> i32 {
  %cell = memref.get_global @total : memref<i32>
  %old = memref.load %cell[] : memref<i32>
  %new = arith.addi %old, %x : i32
  memref.store %new, %cell[] : memref<i32>
  return %new : i32
})";

const std::vector<Mistake> kMistakes = {
    {"a tie", functionOf(kFloats, "%r = array.lt %x, %y", "tensor<?xi1>"), "array.lt", "array.le"},
    {"a tie with a constant",
     functionOf(kFloats, "%c = arith.constant 0.3 : f32\n%r = array.gt %x, %c", "tensor<?xi1>"), "array.gt",
     "array.ge"},
    {"a bound that small numbers never reach",
     functionOf(kFloats, "%c = arith.constant 6.0 : f32\n%r = array.min %x, %c"), "min %x, %c", "min %x, %x"},
    {"a rare integer", functionOf("i32", "%c = arith.constant 1000 : i32\n%r = arith.cmpi eq, %x, %c : T", "i1"),
     "1000", "1001"},
    {"NaN in a maximum", functionOf("f32", "%r = arith.maximumf %x, %y : T"), "maximumf", "maxnumf"},
    {"NaN in a comparison", functionOf("f32", "%r = arith.cmpf olt, %x, %y : T", "i1"), "olt", "ult"},
    {"infinity less itself", functionOf(kFloats, "%z = array.sub %x, %x\n%r = array.add %z, %y"), "add %z, %y",
     "max %y, %y"},
    {"zero over zero", functionOf(kFloats, "%q = array.div %x, %x\n%r = array.mul %q, %y"), "mul %q, %y", "max %y, %y"},
    {"a negative dividend", functionOf("i32", "%r = arith.divsi %x, %y : T"), "divsi", "floordivsi"},
    {"a sign", functionOf("tensor<?xi64>", "%r = array.rem %x, %y"), "rem", "mod"},
    {"the top bit", functionOf("i8", "%r = arith.extui %x : T to i32", "i32"), "extui", "extsi"},
    {"an overflow",
     functionOf("i32",
                "%s = arith.addi %x, %y : T\n%d = arith.subi %s, %x : T\n%r = arith.cmpi sgt, %s, %x : T\n%z = "
                "arith.xori %x, %x : T",
                "i1"),
     "%r = arith.cmpi sgt, %s, %x", "%o = arith.xori %y, %y : i32\n%r = arith.cmpi sgt, %y, %o"},
    {"a half", functionOf(kFloats, "%r = array.round %x"), "array.round", "array.roundeven"},
    {"a small term",
     functionOf(kFloats, "%e = arith.constant 1.0e-6 : f32\n%s = array.add %x, %e\n%r = array.add %s, %y"),
     "add %s, %y", "add %x, %y"},
    {"a branch", functionOf("i1", "%r = arith.ori %x, %y : T"), "ori", "xori"},
    {"the extent of another axis", kRows, "to %rows", "to %fewer"},
    {"all tiles but the first", kRows, "to %columns", "to %tile"},
    {"an empty axis", kRows, "to %columns", "to %some"},
    {"a global", kCounter, "memref.store %new, %cell[] : memref<i32>", ""},
    {"an assertion",
     functionOf("i32",
                "%c = arith.constant 0 : T\n%ok = arith.cmpi sge, %x, %c : T\ncf.assert %ok, \"negative\"\n%r = "
                "arith.addi %x, %y : T"),
     "cf.assert %ok, \"negative\"", ""},
    {"a result", functionOf("i32", "%r = arith.addi %x, %y : T\n%s = arith.muli %x, %y : T"), "return %r", "return %s"},
};

TEST_CASE("the kit catches each wrong pass, and not the same pass without its mistake") {
  for (const Mistake& mistake : kMistakes) {
    INFO(mistake.what);
    REQUIRE(mentions(mistake.text, mistake.from));
    CHECK(keepsResults(mistake.text, replacing(mistake.text, mistake.from, mistake.from)));
    CHECK(mentions(keepsResults(mistake.text, replacing(mistake.text, mistake.from, mistake.to)).problem,
                   "the pass 'wrong'"));
  }
}

TEST_CASE("a failure gives the seed and the smallest extents") {
  const std::string problem = keepsResults(kRows, replacing(kRows, "to %columns", "to %tile"), {.seed = 5}).problem;
  CHECK(mentions(problem, "with seed 5"));
  CHECK(mentions(problem, "%m: i32[1, 129]"));
  CHECK(mentions(keepsResults(kRows, replacing(kRows, "to %rows", "to %fewer")).problem, "%m: i32[2, 1]"));
}

TEST_CASE("the strict form fails where nothing changed, or nothing can be compared") {
  const std::string text = functionOf(kFloats, "%r = array.add %x, %y");
  CHECK(changesAndKeepsResults(text, {"--lower-array"}));
  CHECK(keepsResults(text, {"--cse"}));
  CHECK(mentions(changesAndKeepsResults(text, {"--cse"}).problem, "changed nothing"));
  const Transformation hides = replacing(text, "array.add %x, %y", "\"toy.op\"() : () -> tensor<?xf32>");
  CHECK(mentions(changesAndKeepsResults(text, hides).problem, "'toy.op' cannot be interpreted"));
}

TEST_CASE("right passes get through, though they regroup sums and the program refuses odd inputs") {
  const std::string text =
      R"(func.func @f(%x: tensor<?x?xf32>, %w: tensor<?x?xf32>, %at: tensor<?xi1>) -> tensor<?xi64> {
    %tenth = arith.constant 0.1 : f32
    %sums = array.matmul %x, %w
    %scaled = array.mul %sums, %tenth
    %padded = array.pad %scaled {low = [0, 0], high = [2, 1]}
    %best = array.argmax %padded {axis = 1}
    %rows = array.cast %at : tensor<?xi32>
    %r = array.take %best, %rows {axis = 0}
    return %r : tensor<?xi64>
  })";
  CHECK(changesAndKeepsResults(text, {"--lower-array", "--fuse-elementwise", "--linalg-tile=tile-sizes=4,8"}));
}

}  // namespace
}  // namespace weft::testing
