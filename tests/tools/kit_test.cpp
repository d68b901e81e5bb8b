// The checks of the kit can fail, and say why.
#include "tests/support.h"

namespace weft::testing {
namespace {

const std::string kTwice =
    "func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> {\n%y = array.add %x, %x\nreturn %y : tensor<?xi32>\n}";

TEST_CASE("IR is compared regardless of names, and a difference shows as a diff") {
  CHECK(transformsTo(kTwice, {}, replaceAll(kTwice, "%y", "%other")));
  const Verdict verdict = transformsTo(kTwice, {}, replaceAll(kTwice, "add", "mul"));
  CHECK(!verdict);
  CHECK(mentions(verdict.problem, "\n-   %1 = array.mul %0, %0 : tensor<?xi32>\n+   %1 = array.add"));
}

TEST_CASE("results are tried on empty arrays too") {
  const std::string text =
      "func.func @f(%x: tensor<?xi32>) -> i32 {\n%c0 = arith.constant 0 : index\n%y = tensor.extract %x[%c0] : "
      "tensor<?xi32>\nreturn %y : i32\n}";
  CHECK(keepsResults(text, {"--bufferize"}, {.extents = {1, 5}}));
  CHECK(mentions(keepsResults(text, {"--bufferize"}).problem, "with each ? as 0"));
}

TEST_CASE("results that cannot be computed do not count as kept") {
  CHECK(mentions(keepsResults("func.func @f() {\n\"toy.op\"() : () -> ()\nreturn\n}", {"--cse"}).problem,
                 "'toy.op' cannot be interpreted"));
}

TEST_CASE("arrays are compared within a tolerance") {
  const Array exact = numbers(DType::F32, "1 nan 3");
  const Array near = numbers(DType::F32, "1 nan 3.001");
  CHECK(matches(near, exact, {.relative = 1e-3}));
  CHECK(mentions(matches(near, exact).problem, "[2] is 3.001, not 3"));
  CHECK(!matches(exact.reshaped({3, 1}), exact));
}

TEST_CASE("an expected error needs its words and its line") {
  const std::string wrong = replaceAll(kTwice, "array.add", "array.ad");
  CHECK(failsWith(wrong, {}, "array.add", 2));
  CHECK(!failsWith(wrong, {}, "array.add", 3));
  CHECK(!failsWith(wrong, {}, "other words"));
  CHECK(!failsWith(kTwice, {}, ""));
}

}  // namespace
}  // namespace weft::testing
