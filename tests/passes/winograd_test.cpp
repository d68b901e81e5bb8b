#include <cmath>

#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

constexpr const char* kSame = "low = [1, 1], high = [1, 1], reassoc";

/// A 3x3 convolution whose weights are constants.
struct Layer {
  Shape image = {1, 64, 20, 20};
  int64_t filters = 64;
  std::string attrs = kSame;
  std::string type = "f32";
  /// The type's extents, where some are to be open.
  std::string written = join(image, "x");

  Network network() const {
    return Network(str(R"(func.func @f(%x: tensor<{0}x{4}>, %w: tensor<{2}x{1}x3x3x{4}>) -> tensor<?x?x?x?x{4}> {{
      %y = array.conv %x, %w {{{3}}} : tensor<?x?x?x?x{4}>
      return %y : tensor<?x?x?x?x{4}>
    }})",
                       written, image[1], filters, attrs, type));
  }
};

bool usesWinograd(const std::string& source) { return mentions(source, "patch_points"); }

Array randomImage(DType type, const Shape& shape) {
  return randomArguments({{"x", Parameter::Kind::Tensor, type, shape}}, 0, 2, true)[0];
}

TEST_CASE("Winograd's method is exact on whole numbers") {
  const Layer layers[] = {{},
                          {.image = {1, 96, 15, 18}, .filters = 80},
                          {.image = {3, 70, 11, 13}, .filters = 75},
                          {.image = {1, 64, 3, 201}, .attrs = "low = [0, 2], high = [1, 0], reassoc"},
                          {.image = {1, 48, 21, 22}, .attrs = "reassoc = true", .type = "f64"}};
  for (const Layer& layer : layers) {
    const Network network = layer.network();
    INFO(network.text);
    CHECK(usesWinograd(network.source()));
    CHECK(network.isRight());
  }
}

TEST_CASE("Winograd's method takes open images of any size") {
  const Network network = Layer{.written = "?x64x?x?"}.network();
  REQUIRE(usesWinograd(network.source()));
  const Kernel kernel = compile(network.text, network.options);
  for (const Shape& shape : {Shape{0, 64, 4, 4}, {1, 64, 2, 5}, {1, 64, 1, 1}, {2, 64, 6, 9}, {1, 64, 3, 130}}) {
    const Array image = randomImage(DType::F32, shape);
    CHECK(matches(kernel(image), network.expectedFor(image)));
  }
}

TEST_CASE("a convolution gives the same infinities and NaN by Winograd's method") {
  const Network network = Layer{.image = {1, 64, 19, 20}}.network();
  REQUIRE(usesWinograd(network.source()));
  const Kernel kernel = compile(network.text, network.options);
  for (const double odd : {HUGE_VAL, -HUGE_VAL, std::nan("")}) {
    for (const int64_t position : {int64_t{0}, int64_t{4321}, network.inputs[0].size() - 1}) {
      const Array image = network.inputs[0].copy();
      image.set(position, Scalar::ofFloat(odd));
      CHECK(matches(kernel(image), network.expectedFor(image)));
    }
  }
}

TEST_CASE("huge pixels neither overflow nor spoil their neighbours under Winograd's method") {
  Network network = Layer().network();
  const Array& weights = network.inputs[1];
  for (int64_t at = 0; at < weights.size(); ++at) weights.set(at, Scalar::ofFloat(at % 2 == 0 ? 0.25 : 0.125));
  REQUIRE(usesWinograd(network.source()));
  const Kernel kernel = compile(network.text, network.options);
  // The sum of the second pair is infinite.
  for (const double huge : {0x1p100, 0x1p127}) {
    const Array image = network.inputs[0].copy();
    for (const int64_t position : {86, 87}) image.set(position, Scalar::ofFloat(huge));
    CHECK(matches(kernel(image), network.expectedFor(image), {.relative = 1e-6}));
  }
}

TEST_CASE("an outlier spoils no result that it adds nothing to") {
  Network network = Layer().network();
  const Array& weights = network.inputs[1];
  for (int64_t at = 0; at < weights.size(); ++at)
    weights.set(at, Scalar::ofFloat(at % 9 == 0 ? 0 : std::sin(static_cast<double>(at)) / 16));
  REQUIRE(usesWinograd(network.source()));
  const Kernel kernel = compile(network.text, network.options);
  // One pixel, the upper left of every channel, and half of it. The result at (7, 11) has them under a tap of 0.
  Ints corner = iota(network.inputs[0].size());
  Ints half = corner;
  std::erase_if(corner, [](int64_t at) { return at % 400 >= 140 || at % 20 > 10; });
  std::erase_if(half, [&](int64_t at) { return at % 400 < 280 && (at % 400 >= 140 || at % 20 > 10); });
  for (const Ints& positions : {Ints{6 * 20 + 10}, corner, half}) {
    for (const double huge : {-9999.0, -1e9, -3.4e38}) {
      const Array image = network.inputs[0].copy();
      for (const int64_t position : positions) image.set(position, Scalar::ofFloat(huge));
      const auto [actual, expected] = std::pair(kernel(image), network.expectedFor(image));
      for (int64_t at = 7 * 20 + 11; at < actual.size(); at += 400)
        REQUIRE(std::abs(actual.at(at).asFloat() - expected.at(at).asFloat()) < 1e-4);
    }
  }
  weights.set(5, Scalar::ofFloat(1e9));
  CHECK(!usesWinograd(network.source()));
}

TEST_CASE("an image that is large throughout stays finite under Winograd's method") {
  Network network = Layer().network();
  const auto& [image, weights] = std::tie(network.inputs[0], network.inputs[1]);
  for (int64_t at = 0; at < weights.size(); ++at) weights.set(at, Scalar::ofFloat(at % 2 == 0 ? 0x1p-12 : 0x1p-13));
  for (int64_t at = 0; at < image.size(); ++at) image.set(at, Scalar::ofFloat(0x1p127));
  REQUIRE(usesWinograd(network.source()));
  CHECK(network.isRight());
}

Network quantized(int64_t channels, int64_t side, int64_t zeroOfWeights) {
  return Network(
      str(R"(func.func @f(%x: tensor<1x{0}x{1}x{1}xui8>, %w: tensor<64x{0}x3x3xi8>) -> tensor<1x64x{1}x{1}xi32> {{
    %middle = arith.constant 100 : i32
    %zero = arith.constant {2} : i32
    %pixels = array.cast %x : tensor<1x{0}x{1}x{1}xi32>
    %taps = array.cast %w : tensor<64x{0}x3x3xi32>
    %centred = array.sub %pixels, %middle
    %moved = array.sub %taps, %zero
    %y = array.conv %centred, %moved {{low = [1, 1], high = [1, 1]}}
    return %y : tensor<1x64x{1}x{1}xi32>
  }})",
          channels, side, zeroOfWeights));
}

TEST_CASE("Winograd's method is exact on bytes, up to their extremes") {
  // The weights are stored as bytes in the first and as halves in the others.
  for (const Network& network : {quantized(256, 14, 0), quantized(96, 21, 0), quantized(96, 20, 127)}) {
    INFO(network.text);
    const auto& [image, weights] = std::tie(network.inputs[0], network.inputs[1]);
    for (int64_t at = 0; at < image.size(); ++at)
      image.set(at, Scalar::ofInt(at % 7 == 0 ? at * at % 256 : at % 5 == 0 ? 0 : 255));
    for (int64_t at = 0; at < weights.size(); ++at)
      weights.set(at, Scalar::ofInt(at / 999 % 2 == 0 ? -128 : at * 37 % 256 - 128));
    CHECK(usesWinograd(network.source()));
    CHECK(!mentions(network.source(), "has_no_outlier"));
    CHECK(network.isRight());
  }
}

TEST_CASE("Winograd's method leaves integers alone whose sums could overflow") {
  CHECK(!usesWinograd(quantized(1600, 20, 127).source()));
  CHECK(!usesWinograd(quantized(96, 20, 4000).source()));
}

TEST_CASE("Winograd's method is left out where it is not allowed, or would not pay") {
  const Layer layers[] = {{.attrs = "low = [1, 1], high = [1, 1]"},
                          {.attrs = "reassoc = false"},
                          {.image = {1, 64, 41, 41}, .attrs = "strides = [2, 2], reassoc"},
                          {.attrs = "dilations = [2, 2], reassoc"},
                          {.image = {1, 16, 56, 56}},
                          {.image = {1, 128, 7, 7}, .filters = 128},
                          {.type = "i32"}};
  for (const Layer& layer : layers) {
    const Network network = layer.network();
    INFO(network.text);
    CHECK(!usesWinograd(network.source()));
  }
  Network shared = Layer().network();
  shared.options.spmd = true;
  CHECK(!usesWinograd(shared.source()));
}

TEST_CASE("Winograd's method keeps to a schedule that is given, and leaves its own plain sum alone") {
  Network network(R"(func.func @f(%x: tensor<1x34x34x64xf32>, %w: tensor<3x3x64x64xf32>) -> tensor<1x32x32x64xf32> {
    %zero = arith.constant 0.0 : f32
    %empty = tensor.empty() : tensor<1x32x32x64xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x32x32x64xf32>) -> tensor<1x32x32x64xf32>
    %y = linalg.generic {iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"],
        indexing_maps = [affine_map<(n, y, x, f, r, s, c) -> (n, y + r, x + s, c)>,
                         affine_map<(n, y, x, f, r, s, c) -> (r, s, c, f)>,
                         affine_map<(n, y, x, f, r, s, c) -> (n, y, x, f)>]}
        ins(%x, %w : tensor<1x34x34x64xf32>, tensor<3x3x64x64xf32>) outs(%zeros : tensor<1x32x32x64xf32>) attrs = {} {
    ^bb0(%a: f32, %b: f32, %c: f32):
      %term = arith.mulf %a, %b : f32
      %sum = arith.addf %c, %term fastmath<reassoc> : f32
      linalg.yield %sum : f32
    } -> tensor<1x32x32x64xf32>
    return %y : tensor<1x32x32x64xf32>
  })");
  const std::string text = network.text;
  REQUIRE(usesWinograd(network.source()));
  for (const std::string attr : {"weft.tiles = {sizes = [0, 8]}", "weft.cold", "weft.serial"}) {
    INFO(attr);
    network.text = replaceAll(text, "attrs = {}", "attrs = {" + attr + "}");
    CHECK(!usesWinograd(network.source()));
  }
  CHECK(!mentions(network.source(), "omp parallel"));
}

TEST_CASE("the points of a large image are never stored whole") {
  const std::string source = Layer{.image = {1, 64, 128, 128}}.network().source();
  CHECK(mentions(source, "patch_points = reinterpret_cast<float*>(&thread_scratch"));
  CHECK(mentions(source, "products = reinterpret_cast<float*>(&thread_scratch"));
}

TEST_CASE("an ONNX convolution allows Winograd's method, and passes the check") {
  const Network network = Layer().network();
  const std::string model = proto::Graph()
                                .input("x", DType::F32, {"1", "64", "20", "20"})
                                .initializer(proto::tensor("w", network.inputs[1]))
                                .node("Conv", {"x", "w"}, {"y"}, {"pads=[1,1,1,1]"})
                                .output("y")
                                .model();
  const Array& image = network.inputs[0];
  CHECK(usesWinograd(emit(model, {.target = "x86-64-v3"}).cpp));
  CHECK_NOTHROW(check(model, {image}));
  CHECK(matches(compile(model)(image), network.expectedFor(image)));
}

}  // namespace
}  // namespace weft::testing
