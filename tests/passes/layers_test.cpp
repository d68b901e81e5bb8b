// How the layers of a network with constant weights are cut into tiles.
#include "tests/support.h"

namespace weft::testing {
namespace {

std::string pointwise(int64_t side, int64_t channels, int64_t filters) {
  return str(R"(func.func @f(%x: tensor<{0}x{0}x{1}xf32>, %w: tensor<{1}x{2}xf32>) -> tensor<{0}x{0}x{2}xf32> {{
    %y = array.matmul %x, %w
    return %y : tensor<{0}x{0}x{2}xf32>
  }})",
             side, channels, filters);
}

TEST_CASE("layers that are joined and then pooled are computed in place, and never copied") {
  const std::string text = R"(func.func @f(%x: tensor<1xCx27x27xf32>, %point: tensor<128xCx1x1xf32>,
      %square: tensor<128xCx3x3xf32>) -> tensor<1x256x13x13xf32> {
    %a = array.conv %x, %point
    %b = array.conv %x, %square {low = [1, 1], high = [1, 1]}
    %left = array.relu %a
    %right = array.relu %b
    %both = array.concat %left, %right {axis = 1}
    %windows = array.windows %both {axes = [2, 3], sizes = [3, 3], strides = [2, 2]}
    %y = array.reduce_max %windows {axes = [4, 5]}
    return %y : tensor<1x256x13x13xf32>
  })";
  for (const char* channels : {"16", "64"}) {
    const Network network(replaceAll(text, "C", channels));
    INFO(network.text);
    CHECK(!mentions(network.source(), "// a copy"));
    CHECK(!mentions(network.source(), "= both;"));
    CHECK(network.isRight());
  }
}

TEST_CASE("a tile takes as many lines as fill the strips of its register tile") {
  const Network network(pointwise(27, 32, 128));
  CHECK(mentions(network.source(), "tiles of 2,"));
  CHECK(network.isRight());
}

TEST_CASE("an input with many channels gets them last") {
  const std::string text = R"(func.func @f(%x: tensor<1x40x9x9xf32>, %w: tensor<32x40x3x3xf32>)
      -> tensor<1x32x5x5xf32> {
    %y = array.conv %x, %w {strides = [2, 2], low = [1, 1], high = [1, 1]}
    return %y : tensor<1x32x5x5xf32>
  })";
  const Network network(text);
  // Three pixels of a line are then one run.
  CHECK(mentions(network.source(), "k < 120;"));
  CHECK(network.isRight());
}

TEST_CASE("a quantized depthwise layer turns its bytes over within its tiles") {
  const Network network(
      R"(func.func @f(%x: tensor<1x128x56x56xui8>, %w: tensor<128x1x3x3xi8>) -> tensor<1x128x56x56xui8> {
    %pixels = array.cast %x : tensor<1x128x56x56xi32>
    %taps = array.cast %w : tensor<128x1x3x3xi32>
    %sums = array.conv %pixels, %taps {low = [1, 1], high = [1, 1], groups = 128}
    %y = array.cast %sums : tensor<1x128x56x56xui8>
    return %y : tensor<1x128x56x56xui8>
  })");
  CHECK(occurrences(network.source(), "cyclic over threads") == 1);
  CHECK(network.isRight());
}

TEST_CASE("the sums of a quantized depthwise layer are not stored again as integers") {
  const Network network(R"(func.func @f(%x: tensor<1x32x9x9xui8>, %w: tensor<32x1x3x3xi8>, %v: tensor<16x32x1x1xi8>)
      -> tensor<1x16x7x7xi32> {
    %pixels = array.cast %x : tensor<1x32x9x9xi32>
    %taps = array.cast %w : tensor<32x1x3x3xi32>
    %sums = array.conv %pixels, %taps {groups = 32}
    %bytes = array.cast %sums : tensor<1x32x7x7xui8>
    %wide = array.cast %bytes : tensor<1x32x7x7xi32>
    %mix = array.cast %v : tensor<16x32x1x1xi32>
    %y = array.conv %wide, %mix
    return %y : tensor<1x16x7x7xi32>
  })");
  CHECK(mentions(network.source(), "__builtin_bit_cast(int32_t"));
  CHECK(!mentions(network.source(), "bitcast(that)"));
  CHECK(network.isRight());
}

TEST_CASE("the taps and channels along a line of a wide window are one inner loop") {
  const Network network(
      R"(func.func @f(%x: tensor<1x24x20x20xf32>, %w: tensor<24x24x5x5xf32>) -> tensor<1x24x16x16xf32> {
    %y = array.conv %x, %w
    %z = array.conv %y, %w {low = [2, 2], high = [2, 2]}
    return %z : tensor<1x24x16x16xf32>
  })");
  CHECK(mentions(network.source(), "k < 120;"));
  CHECK(network.isRight());
}

TEST_CASE("the products of two computed constants are not stored") {
  const std::string text = R"(func.func @f() -> tensor<300x300xf32> {
    %rows = array.iota {axis = 0} : tensor<300x300xf32>
    %a = array.sin %rows
    %b = array.cos %rows
    %c = array.einsum %a, %b {spec = "ki,jk->ij"}
    return %c : tensor<300x300xf32>
  })";
  CHECK(!mentions(transformed(text, {"--lower-array", "--canonicalize", "--fuse-elementwise", "--split-operands"}),
                  "300x300x300"));
}

TEST_CASE("a window that slides along the rows of a tile is not unrolled") {
  const Network network(R"(func.func @f(%x: tensor<1x8x5x300xf32>, %w: tensor<8x8x3x39xf32>) -> tensor<1x8x3x262xf32> {
    %y = array.conv %x, %w
    return %y : tensor<1x8x3x262xf32>
  })");
  CHECK(!mentions(network.source(), "unroll 8"));
  CHECK(network.isRight());
}

}  // namespace
}  // namespace weft::testing
