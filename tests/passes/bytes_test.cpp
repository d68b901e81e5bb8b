// Sums of products of bytes, as quantized layers have them.
#include "passes/passes.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

// The ends of both ranges come often, since that is where a sum could saturate.
Array extremeBytes(DType type, const Shape& shape) {
  Array bytes(type, shape);
  for (int64_t at = 0; at < bytes.size(); ++at)
    bytes.set(at,
              Scalar::ofInt(Ints{255, 127, 128, 255, 0, 127, 5, 200, 128, 127, 255}[at * at / 3 % 11]).fitted(type));
  return bytes;
}

// The default pipeline as it is for VNNI, on whichever target this machine is.
Options withQuads(const Array& weights, const std::string& target = "native") {
  Pipeline passes = namedPipeline("default", target);
  if (!contains(passes, "--quad-products"))
    passes.insert(std::ranges::find(passes, "--pair-products"), "--quad-products");
  return {.passes = passes, .pipeline = "none", .target = target, .constants = {{"w", weights}}};
}

TEST_CASE("products of bytes take two terms in a step, and stay exact at the ends of their range") {
  const std::string text =
      R"(func.func @f(%x: tensor<1x6x9x9xui8>, %zero: ui8, %w: tensor<20x6x3x3xi8>) -> tensor<1x20x9x9xi32> {
    %wide = array.cast %x : tensor<1x6x9x9xi32>
    %middle = array.cast %zero : i32
    %centred = array.sub %wide, %middle
    %filters = array.cast %w : tensor<20x6x3x3xi32>
    %y = array.conv %centred, %filters {low = [1, 1], high = [1, 1]}
    return %y : tensor<1x20x9x9xi32>
  })";
  const std::string fewPixels = replaceAll(text, "9x9", "3x3");
  CHECK(mentions(lowered(fewPixels), "weft.dot_pairs"));
  CHECK(mentions(lowered(text), "weft.dot_halves"));
  const std::string unsignedWeights = replaceAll(text, "3xi8>", "3xui8>");
  CHECK(mentions(lowered(unsignedWeights), "weft.dot_halves"));
  const std::string depthwise =
      replaceAll(replaceAll(replaceAll(text, "20x6x", "6x1x"), "x20x", "x6x"), "high", "groups = 6, high");
  const Array x(DType::U8, {1, 6, 9, 9});
  const Array w(DType::I8, {20, 6, 3, 3});
  for (int64_t at = 0; at < x.size(); ++at) x.set(at, Scalar::ofInt(Ints{0, 255, 1, 128, 255}[at * at % 5]));
  for (int64_t at = 0; at < w.size(); ++at) w.set(at, Scalar::ofInt(Ints{-128, 127, -1, 0, 5, -77, 127}[at % 7]));
  const auto refilled = [&](DType type, const Shape& shape) {
    Array other(type, shape);
    for (int64_t at = 0; at < other.size(); ++at) other.set(at, w.at(at % w.size()).fitted(type));
    return other;
  };
  const Options fixedTaps = {.constants = {{"w", refilled(DType::I8, {6, 1, 3, 3})}}};
  const std::string wide = replaceAll(replaceAll(depthwise, "1x3x3x", "1x23x23x"), "[1, 1]", "[11, 11]");
  const Options manyTaps = {.constants = {{"w", refilled(DType::I8, {6, 1, 23, 23})}}};
  CHECK(mentions(emit(wide, manyTaps).cpp, "dot_halves"));
  for (const int64_t zero : {0, 255}) {
    const Array middle = Array::scalar(DType::U8, Scalar::ofInt(zero));
    check(text, {x, middle, w});
    check(text, {x, middle}, {.constants = {{"w", w}}});
    check(fewPixels, {refilled(DType::U8, {1, 6, 3, 3}), middle, w});
    check(unsignedWeights, {x, middle, refilled(DType::U8, w.shape())});
    check(depthwise, {x, middle}, fixedTaps);
    check(wide, {x, middle}, manyTaps);
  }
#ifdef __x86_64__
  check(text, {x, Array(DType::U8, {}), w}, {.target = "x86-64,x86-64-v3,x86-64-v4"});
#endif
}

TEST_CASE("the constant bytes that one row reads are paired before the call") {
  const std::string text = R"(func.func @f(%x: tensor<1x64xui8>, %w: tensor<64x96xi8>) -> tensor<1x96xi32> {
    %left = array.cast %x : tensor<1x64xi32>
    %right = array.cast %w : tensor<64x96xi32>
    %y = array.matmul %left, %right
    return %y : tensor<1x96xi32>
  })";
  const Arrays inputs = randomArguments(compile(text, {.interpret = true}).parameters(), 0);
  CHECK(mentions(emit(text, {.target = "x86-64-v3", .constants = {{"w", inputs[1]}}}).cpp, "dot_pairs_in_lanes(splat"));
}

TEST_CASE("with VNNI, products of bytes take four terms in a step, whatever their zero point") {
  struct Layer {
    std::string_view op;
    Shape data;
    Shape weights;
    std::string_view result;
  };
  const Layer layers[] = {
      {"array.matmul %centred, %filters", {7, 96}, {96, 37}, "7x37"},
      {"array.conv %centred, %filters {low = [1, 1], high = [1, 1]}", {1, 32, 5, 6}, {20, 32, 3, 3}, "1x20x5x6"}};
  const std::pair<DType, std::string_view> kinds[] = {{DType::U8, "arith.constant 0 : i32"},
                                                      {DType::U8, "arith.constant 131 : i32"},
                                                      {DType::I8, "arith.constant -5 : i32"},
                                                      {DType::U8, "array.cast %zero : i32"}};
  for (const Layer& layer : layers) {
    for (const auto& [type, middle] : kinds) {
      const Array x = extremeBytes(type, layer.data);
      const Array w = extremeBytes(DType::I8, layer.weights);
      const std::string text = str(R"(func.func @f(%x: {}, %zero: ui8, %w: {}) -> tensor<{}xi32> {{
        %wide = array.cast %x : tensor<{}xi32>
        %middle = {}
        %centred = array.sub %wide, %middle
        %filters = array.cast %w : tensor<{}xi32>
        %y = {}
        return %y : tensor<{}xi32>
      }})",
                                   tensorType(x), tensorType(w), layer.result, join(layer.data, "x"), middle,
                                   join(layer.weights, "x"), layer.op, layer.result);
      INFO(text);
      // A pad hides a zero point that is found at run time.
      const bool isHidden = mentions(middle, "%zero") && mentions(layer.op, "conv");
      const Options forVnni = {.target = "x86-64-v4-vnni", .constants = {{"w", w}}};
      CHECK(mentions(emit(text, forVnni).cpp, "dot_quads_in_lanes(splat") == !isHidden);
      check(text, {x, Array::scalar(DType::U8, Scalar::ofInt(201))}, withQuads(w));
    }
  }
}

TEST_CASE("four terms in a step need VNNI on each target of a list, and are exact without it") {
  const std::string text = R"(func.func @f(%x: tensor<?x64xi8>, %w: tensor<64x48xi8>) -> tensor<?x48xi32> {
    %left = array.cast %x : tensor<?x64xi32>
    %right = array.cast %w : tensor<64x48xi32>
    %y = array.matmul %left, %right
    return %y : tensor<?x48xi32>
  })";
  const Array w = extremeBytes(DType::I8, {64, 48});
  const Arrays inputs = {extremeBytes(DType::I8, {9, 64})};
  check(text, inputs, withQuads(w, "generic"));
#ifdef __x86_64__
  check(text, inputs, withQuads(w, "x86-64"));
  const Options listed = {.target = "x86-64,x86-64-v4-vnni,x86-64-v4", .constants = {{"w", w}}};
  CHECK(!mentions(emit(text, listed).cpp, "dot_quads"));
  check(text, inputs, listed);
  const Workspace workspace;
  workspace.write("kernel.cpp", emit(text, {.target = "x86-64-v4-vnni", .constants = {{"w", w}}}).cpp);
  for (const char* compiler : {"g++", "clang++"}) {
    const std::string build =
        str("{} -std=c++17 -O2 -fopenmp -Wall -Wextra -Werror -S kernel.cpp -march=x86-64-v4", compiler);
    CHECK(workspace.expect(build + " -mavx512vnni && grep -q vpdpbusd kernel.s"));
    CHECK(workspace.expect(build + " && grep -q vpmaddwd kernel.s"));
  }
#endif
}

}  // namespace
}  // namespace weft::testing
