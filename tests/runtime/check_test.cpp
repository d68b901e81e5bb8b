#include "runtime/stages.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

std::string loopWith(const std::string& body) {
  return R"(func.func @f(%m: memref<8xi32>, %x: i32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
)" + body +
         "\n}\nreturn\n}";
}

Verdict isCaught(const std::string& body, std::string_view words, int line) {
  return failsWith([&] { check(loopWith(body), {Array(DType::I32, {8}), Array(DType::I32, {})}); }, words, line);
}

TEST_CASE("the checker finds bad accesses at their line") {
  CHECK(
      isCaught("%j = arith.addi %i, %c1 : index\nmemref.store %x, %m[%j] : memref<8xi32>", "[8] is out of bounds", 7));
  CHECK(isCaught("memref.store %x, %m[%c0] : memref<8xi32>", "race", 6));
  CHECK(isCaught("%y = memref.load %m[%c1] : memref<8xi32>\nmemref.store %y, %m[%i] : memref<8xi32>", "race", 7));
  CHECK(isCaught(
      "%t = memref.alloc() : memref<i32>\n%y = memref.load %t[] : memref<i32>\nmemref.store %y, %m[%i] : memref<8xi32>",
      "never written", 7));
}

TEST_CASE("a wrong pattern is caught and named") {
  // It drops the last iteration.
  const Pattern shorten = {"off-by-one", "scf.parallel", [](Op* op, Rewriter& rewriter) {
                             if (op->operand(1).constantInt() != 8) return rewriter.skip("it is shortened already");
                             return rewriter.update(op, [&] { op->setOperand(1, rewriter.index(7)); });
                           }};
  const std::string text = loopWith("%n = arith.constant 99 : i32\nmemref.store %n, %m[%i] : memref<8xi32>");
  CHECK(keepsResults(text, {"--canonicalize"}, {.compiles = true}));
  const Verdict verdict = keepsResults(text, shorten);
  CHECK(mentions(verdict.problem, "off-by-one' changed %m: element [7]"));
}

TEST_CASE("a mismatch names the first value that differs, with its line, the element and both numbers") {
  const std::string text = R"(func.func @f(%x: tensor<3xi32>) -> tensor<i32> {
    %twice = array.add %x, %x
    %less = array.sub %twice, %x
    %squares = array.mul %less, %less
    %total = array.reduce_sum %squares
    return %total : tensor<i32>
  })";
  const auto addPass = [](Context&, PassRegistry& passes) {
    passes.add({"wrong", "", [](Op* module, const PassOptions&) {
                  Op* op = module->collect("array.sub")[0];
                  op->setOperand(1, op->operand(0));
                }});
  };
  CHECK(failsWith([&] { check(text, {numbers(DType::I32, "0 5 6")}, {.passes = {"--wrong"}, .extend = addPass}); },
                  "the pass 'wrong' changed %less: element [1] is 0, not 5", 3));
}

TEST_CASE("a check that leaves out stages for lack of time still names the wrong pass") {
  const std::string text = R"(func.func @f(%x: tensor<170x170xf32>) -> tensor<170x170xf32> {
    %y = array.matmul %x, %x
    %z = array.sub %y, %x
    return %z : tensor<170x170xf32>
  })";
  std::set<std::string> heard;
  Options options = {
      .progress = [&](std::string_view activity) { heard.emplace(activity.substr(0, activity.find(')'))); }};
  const Arrays arguments = randomArguments(compile(text, {.interpret = true}).parameters(), 0);
  Stages(text, options).compare(arguments, {}, 1);
  CHECK(heard.size() <= 2);
  Stages(text, options).compare(arguments);
  CHECK(heard.size() > 2);
  options.passes = {"--lower-array", "--wrong"};
  options.extend = [](Context&, PassRegistry& passes) {
    passes.add({"wrong", "", [](Op* module, const PassOptions&) {
                  Op* op = module->collect("arith.subf")[0];
                  op->setOperand(1, op->operand(0));
                }});
  };
  CHECK(failsWith([&] { Stages(text, options).compare(arguments, {}, 1); }, "the pass 'wrong' changed %z", 3));
}

TEST_CASE("an embedder's op on memrefs is interpreted by the meaning that it gives") {
  const auto addOp = [](Context& context, PassRegistry&) {
    context.registerOp({.name = "my.count_up",
                        .operands = 2,
                        .results = 1,
                        .effect = Effect::Writes,
                        .interpret = [](const Op*, const Arrays& operands) {
                          int32_t next = operands[1].elements<int32_t>()[0];
                          for (int32_t& element : operands[0].elements<int32_t>()) element = next++;
                          return Arrays{Array::of<int32_t>({}, {next})};
                        }});
  };
  const std::string text = R"(func.func @f(%m: memref<4xi32>, %first: i32) -> i32 {
    %odd = memref.subview %m[1] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2], offset: 1>>
    %next = "my.count_up"(%odd, %first) : (memref<2xi32, strided<[2], offset: 1>>, i32) -> i32
    return %next : i32
  })";
  const Array memory(DType::I32, {4});
  CHECK(matches(compile(text, {.interpret = true, .extend = addOp})(memory, 7), Array::of<int32_t>({}, {9})));
  CHECK(matches(memory, numbers(DType::I32, "0 7 0 8")));
  const std::string wider = replaceAll(replaceAll(text, "-> i32", "-> i64"), "%next : i32", "%next : i64");
  CHECK(failsWith([&] { compile(wider, {.interpret = true, .extend = addOp})(memory, 7); }, "its meaning gives i32[]",
                  3));
}

TEST_CASE("an embedder's structured op needs neither a lowering nor a meaning") {
  const auto addOp = [](Context& context, PassRegistry&) {
    context.registerOp({.name = "my.across",
                        .operands = 2,
                        .results = {0, 1},  // none on memrefs
                        .traits = kStructured,
                        .regions = 1,
                        .terminator = "linalg.yield",
                        .iterate = [](const Op*) {
                          return Iteration{{AffineMap::identity(2), AffineMap::projection(2, {1})}, {false, true}};
                        }});
  };
  const std::string text = R"(func.func @f(%x: tensor<?x?xi32>, %start: tensor<?xi32>) -> tensor<?xi32> {
    %y = "my.across"(%x, %start) ({
    ^bb0(%term: i32, %total: i32):
      %next = arith.addi %total, %term : i32
      linalg.yield %next : i32
    }) : (tensor<?x?xi32>, tensor<?xi32>) -> tensor<?xi32>
    return %y : tensor<?xi32>
  })";
  const Arrays arguments = {Array::of<int32_t>({2, 2}, {1, 2, 3, 4}), numbers(DType::I32, "10 20")};
  check(text, arguments, {.extend = addOp});
  CHECK(matches(compile(text, {.extend = addOp})(arguments[0], arguments[1]), numbers(DType::I32, "14 26")));
}

TEST_CASE("long work reports its progress") {
  const std::string text = R"(func.func @f(%x: tensor<200x200xf32>) -> tensor<200x200xf32> {
    %y = array.matmul %x, %x
    return %y : tensor<200x200xf32>
  })";
  std::string heard;
  check(
      text, {Array(DType::F32, {200, 200})},
      {.passes = {"--lower-array"}, .pipeline = "none", .interpret = true, .progress = [&](std::string_view activity) {
         heard += activity;
       }});
  CHECK(mentions(heard, "checking lower-array (2 of "));
}

}  // namespace
}  // namespace weft::testing
