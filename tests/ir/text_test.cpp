#include "ir/text/text.h"

#include "ir/limits.h"
#include "tests/generators/generators.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

const std::string kScale = R"(func.func @scale(%values: tensor<?x3xf32>, %factor: f32) -> tensor<?x3xf32> {
  %scaled = array.mul %values, %factor : tensor<?x3xf32>
  return %scaled : tensor<?x3xf32>
}
)";

TEST_CASE("a file as editors save it reads like a clean one") {
  const Strings variants = {kScale,
                            replaceAll(kScale, "\n", "\r\n"),
                            "\xEF\xBB\xBF" + kScale,
                            replaceAll(kScale, "  ", "\t"),
                            "// Gr\xF6\xDF"
                            "e, \xE8\xA1\x8C\n" +
                                kScale.substr(0, kScale.size() - 1),
                            "!rows = tensor<?x3xf32>\n" + replaceAll(kScale, "tensor<?x3xf32>", "!rows"),
                            replaceAll(kScale, "%factor : tensor<?x3xf32>", "%factor loc(\"a.py\":3:1)")};
  for (const std::string& variant : variants) CHECK(sameText(transformed(variant, {}), kScale));
}

TEST_CASE("the generic form of other tools reads like the custom one") {
  CHECK(transformsTo(R"("func.func"() <{function_type = (f32) -> (f32, tensor<2xf32>), sym_name = "f"}> ({
    ^bb0(%x: f32):
      %0 = "arith.addf"(%x, %x) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %1 = "arith.constant"() <{value = dense<"0x0000803F00000040"> : tensor<2xf32>}> : () -> tensor<2xf32>
      "func.return"(%0, %1) : (f32, tensor<2xf32>) -> ()
    }) : () -> ())",
                     {}, R"(func.func @f(%x: f32) -> (f32, tensor<2xf32>) {
      %sum = arith.addf %x, %x : f32
      %pair = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
      return %sum, %pair : f32, tensor<2xf32>
    })"));
}

TEST_CASE("what every pass leaves prints in both forms as text that reads back the same") {
  struct Reader final : Observer {
    void passFinished(std::string_view pass, Op* module, bool changed) override {
      if (!changed) return;
      INFO(std::string(pass));
      const std::string text = print(module);
      REQUIRE(sameText(transformed(text, {}), text));
      REQUIRE(transformsTo(print(module, {.generic = true}), {}, text));
    }
  } reader;
  for (uint64_t seed = 1; seed <= 6; ++seed) {
    for (Program program : {arrayProgram(seed), loopProgram(seed), scalarProgram(seed)}) {
      program.options.observer = &reader;
      emit(program.text, program.options);
    }
  }
}

TEST_CASE("a diagnostic shows the place, the line and a caret") {
  Context context;
  CHECK_THROWS_WITH(parse(context, replaceAll(kScale, "%values, %factor :", "%values, %facter :"), "in.mlir"),
                    "in.mlir:2:32: error: %facter is not defined here; did you mean '%factor'?\n"
                    "  %scaled = array.mul %values, %facter : tensor<?x3xf32>\n"
                    "                               ^");
}

TEST_CASE("other encodings are refused by name") {
  CHECK(failsWith(std::string("\xFF\xFE"
                              "f\0u\0",
                              6),
                  {}, "UTF-16"));
  CHECK(failsWith("ML\xEFR\x0D", {}, "bytecode"));
}

TEST_CASE("nesting works up to its limit, and is an error beyond") {
  const auto nested = [](int depth) {
    return str("func.func @f(%c: i1, %m: memref<i1>) {{\n{} memref.store %c, %m[] : memref<i1> {} return }}",
               join(Strings(depth, "scf.if %c {"), ""), std::string(depth, '}'));
  };
  CHECK(mentions(emit(nested(limits::kNesting - 10)).cpp, "m[0] = c;"));
  CHECK(failsWith(nested(50'000), {}, "nest"));
  CHECK(failsWith("#m = affine_map<(d) -> (" + std::string(50'000, '('), {}, "nest"));
  CHECK(failsWith("\"a.b\"() {x = " + std::string(50'000, '['), {}, "nest"));
}

TEST_CASE("a long chain of uses causes no recursion") {
  std::string text = "func.func @f(%v0: i64) -> i64 {\n";
  for (int at = 0; at < 20'000; ++at) text += str("%v{} = arith.muli %v{}, %v0 : i64\n", at + 1, at);
  CHECK(mentions(emit(text + "return %v20000 : i64 }").cpp, "v19999"));
}

TEST_CASE("aliases within another dialect's types and attributes are written out") {
  const std::string text = R"(#csr = #sparse.encoding<{dense, compressed}>
    !real = f32
    func.func private @f(tensor<4xf32, #csr>, !other.box<!real, "#csr">) attributes {a = #other.pair<#csr, #other.x>})";
  CHECK(transformsTo(text, {"--cse"}, R"(
    func.func private @f(tensor<4xf32, #sparse.encoding<{dense, compressed}>>, !other.box<f32, "#csr">)
        attributes {a = #other.pair<#sparse.encoding<{dense, compressed}>, #other.x>})"));
}

TEST_CASE("a divisor that folds to 0 or less gives text that can be read") {
  for (const char* kind : {"mod", "floordiv", "ceildiv"}) {
    for (const int divisor : {0, -1, -3}) {
      const std::string text = str(R"(func.func @f(%i: index) -> index {{
        %divisor = arith.constant {} : index
        %r = affine.apply affine_map<(d0)[s0] -> (d0 {} s0)>(%i)[%divisor]
        return %r : index
      }})",
                                   divisor, kind);
      const std::string folded = transformed(text, {"--canonicalize"});
      for (const int64_t i : {-7, -3, 0, 4, 6})
        CHECK(matches(compile(folded, {.interpret = true})(i), compile(text, {.interpret = true})(i)));
    }
  }
}

}  // namespace
}  // namespace weft::testing
