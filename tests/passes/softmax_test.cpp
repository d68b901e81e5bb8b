#include <cmath>

#include "tests/support.h"

namespace weft::testing {
namespace {

const std::string kSpelledOut = R"(func.func @f(%x: tensor<?x?xf32>, %other: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %largest = array.reduce_max %x {axes = [1], keepdims = true}
  %shifted = array.sub %x, %largest
  %weights = array.exp %shifted
  %total = array.reduce_sum %weights {axes = [1], keepdims = true}
  %result = array.div %weights, %total
  return %result : tensor<?x?xf32>
})";

const Pipeline kLower = {"--insert-checks", "--lower-array", "--canonicalize", "--cse"};

bool isSimplified(const std::string& text) {
  return mentions(transformed(text, kLower + Pipeline{"--simplify-softmax"}), "weft.larger");
}

TEST_CASE("a softmax is found along any axes, as one op or spelled out") {
  const std::string oneOp = R"(func.func @f(%x: tensor<?x5x?xf64>) -> tensor<?x5x?xf64> {
    %result = array.softmax %x {axis = 1}
    return %result : tensor<?x5x?xf64>
  })";
  for (const std::string& text :
       {oneOp, kSpelledOut, replaceAll(kSpelledOut, "[1]", "[0]"), replaceAll(kSpelledOut, "[1]", "[0, 1]")}) {
    INFO(text);
    CHECK(changesAndKeepsResults(transformed(text, kLower), {"--simplify-softmax"},
                                 {.extents = {1, 3, 37}, .compiles = true}));
  }
}

TEST_CASE("what only resembles a softmax keeps its maximum and its division") {
  const std::pair<const char*, const char*> changes[] = {
      {"reduce_max %x", "reduce_max %other"},
      {"reduce_max %x {axes = [1]", "reduce_max %x {axes = [0]"},
      {"reduce_max", "reduce_min"},
      {"sub %x, %largest", "sub %largest, %x"},
      {"reduce_sum %weights", "reduce_sum %other"},
      {"div %weights, %total", "div %total, %weights"},
      {"%result = array.div %weights, %total", "%q = array.div %weights, %total\n%result = array.add %q, %weights"},
      {"%result = array.div %weights, %total", "%q = array.div %weights, %total\n%result = array.add %q, %largest"}};
  REQUIRE(isSimplified(kSpelledOut));
  for (const auto& change : changes) {
    CAPTURE(change.second);
    CHECK_FALSE(isSimplified(replaceAll(kSpelledOut, change.first, change.second)));
  }
}

TEST_CASE("a division that also stores the sum keeps it") {
  const std::string text = R"(func.func @f(%x: tensor<2x4xf32>, %log: memref<f32>) -> tensor<2x4xf32> {
    %largest = array.reduce_max %x {axes = [1], keepdims = true}
    %shifted = array.sub %x, %largest
    %weights = array.exp %shifted
    %total = array.reduce_sum %weights {axes = [1], keepdims = true}
    %result = linalg.generic {iterator_types = ["parallel", "parallel"],
        indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, 0)>, affine_map<(i, j) -> (i, j)>]}
        ins(%weights, %total : tensor<2x4xf32>, tensor<2x1xf32>) outs(%x : tensor<2x4xf32>) {
    ^bb0(%weight: f32, %sum: f32, %old: f32):
      memref.store %sum, %log[] : memref<f32>
      %share = arith.divf %weight, %sum : f32
      linalg.yield %share : f32
    } -> tensor<2x4xf32>
    return %result : tensor<2x4xf32>
  })";
  CHECK_FALSE(isSimplified(text));
  CHECK(isSimplified(replaceAll(text, "memref.store", "//")));
}

TEST_CASE("one NaN spoils its whole row of a softmax, wherever it is, and masked elements give 0") {
  const int64_t size = 150;
  const Array x(DType::F32, {size + 1, size});
  const Array expected(DType::F32, {size + 1, size});
  std::ranges::fill(expected.elements<float>(), NAN);
  for (int64_t at = 0; at < size; ++at) {
    x.elements<float>()[at * size + at] = NAN;
    x.elements<float>()[size * size + at] = at % 3 == 0 ? 7 : -INFINITY;
    expected.elements<float>()[size * size + at] = at % 3 == 0 ? 0.02F : 0;
  }
  CHECK(gives(kSpelledOut, {x, x}, {expected}));
}

}  // namespace
}  // namespace weft::testing
