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

}  // namespace
}  // namespace weft::testing
