// A doctest suite for a pattern of one's own.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <weft/testing.h>

using namespace weft;
using namespace weft::testing;

namespace {

// x - (-y) -> x + y
const Pattern kAddInstead = {"add-instead", "array.sub", [](Op* op, Rewriter& rewriter) {
                               const Op* negation = op->operand(1).definedBy("array.neg");
                               if (!negation) return rewriter.skip("nothing is negated");
                               const Values terms = {op->operand(0), negation->operand(0)};
                               return rewriter.replace(op, rewriter.make("array.add", terms));
                             }};

const char* const kInput = R"(
  func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
    %negated = array.neg %y
    %result = array.sub %x, %negated
    return %result : tensor<?xf32>
  })";

}  // namespace

TEST_CASE("subtracting a negation adds") {
  CHECK(transformsTo(kInput, kAddInstead, R"(
    func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
      %sum = array.add %a, %b
      return %sum : tensor<?xf32>
    })"));
  CHECK(changesAndKeepsResults(kInput, kAddInstead));
}

TEST_CASE("passes, arrays and diagnostics") {
  CHECK(changesAndKeepsResults(kInput, {"--lower-array", "--linalg-tile=tile-sizes=8"}, {.compiles = true}));
  const Array x = Array::of<float>({2}, {0.1F, 0.2F});
  CHECK(matches(compile(kInput)(x, x), Array::of<float>({2}, {0.2F, 0.4F}), {.relative = 1e-6}));
  CHECK(failsWith(kInput, {"--linalg-tile=tile-sizes=-1"}, "a tile size must be"));
}
