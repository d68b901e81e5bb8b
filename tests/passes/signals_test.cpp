// Fourier transforms and random numbers.
#include <cmath>
#include <numbers>

#include "runtime/weft.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

using enum DType;

Array noise(DType type, const Shape& shape) {
  return randomArguments({{"", Parameter::Kind::Tensor, type, shape}}, 0)[0];
}

// By the definition, for rows x length x 2.
Array slowTransform(const Array& z) {
  const int64_t length = z.shape()[1];
  Array result(z.dtype(), z.shape());
  for (int64_t at = 0; 2 * at < z.size(); ++at) {
    std::array<double, 2> sum = {};
    for (int64_t j = 0; j < length; ++j) {
      const double angle = -2 * std::numbers::pi * static_cast<double>(j * at % length) / static_cast<double>(length);
      const int64_t place = 2 * (at - at % length + j);
      const auto [real, imaginary] = std::pair(z.at(place).asFloat(), z.at(place + 1).asFloat());
      sum[0] += real * std::cos(angle) - imaginary * std::sin(angle);
      sum[1] += real * std::sin(angle) + imaginary * std::cos(angle);
    }
    for (const int part : {0, 1}) result.set(2 * at + part, Scalar::ofFloat(sum[part]));
  }
  return result;
}

TEST_CASE("a transform is right for one stage, several, and a large prime, and its inverse undoes it") {
  for (const auto& row : {std::pair(F32, 1), {F32, 37}, {F32, 1080}, {F64, 60}, {F64, 514}}) {
    const DType type = row.first;
    const int length = row.second;
    INFO(length);
    const Array z = noise(type, {2, length, 2});
    const Tolerance tolerance = {0, (type == F32 ? 2e-6 : 1e-13) * std::sqrt(length)};
    for (const bool interprets : {true, false}) {
      const auto both = [](Tensor x) { return std::tuple(fft(x), ifft(fft(x))); };
      const Arrays results = jit({Spec{type, Shape{dynamic, length, 2}}}, both, {.interpret = interprets}).call({z});
      CHECK(matches(results[0], slowTransform(z), tolerance));
      CHECK(matches(results[1], z, tolerance));
    }
  }
}

TEST_CASE("each butterfly is right, on real rows and complex ones, in a whole block of rows and a ragged one") {
  for (const int64_t length : {2, 3, 4, 6, 8, 9, 14, 20, 22, 26, 34, 35, 96, 323, 514}) {
    INFO(length);
    for (const int64_t parts : {1, 2}) {
      const std::string text =
          str(R"(func.func @f(%z: tensor<?x{0}x{1}xf64>) -> (tensor<?x{0}x2xf64>, tensor<?x?x2xf64>) {{
        %whole = array.fft %z
        %half = array.fft %z {{inverse = true, onesided = true}}
        return %whole, %half : tensor<?x{0}x2xf64>, tensor<?x?x2xf64> }})",
              length, parts);
      const Array z = noise(F64, {9, length, parts});
      const Arrays lowered = compile(text, {.passes = {"--lower-array"}, .interpret = true}).call({z});
      const Arrays meant = compile(text, {.interpret = true}).call({z});
      for (const int at : {0, 1}) CHECK(matches(lowered[at], meant[at], {0, 1e-12}));
    }
  }
}

TEST_CASE("a single row, and rows too long for a block, are transformed one at a time") {
  for (const Shape& shape : {Shape{1, 240}, Shape{2, 20480}}) {
    const Array x = noise(F32, shape);
    const auto transform = [](Tensor rows) { return rfft(rows); };
    CHECK(matches(jit({Spec{F32, shape}}, transform)(x), jit({Spec{F32, shape}}, transform, {.interpret = true})(x),
                  {0, 1e-3}));
  }
}

TEST_CASE("the transform of a real array has its first half") {
  const std::string text = R"(func.func @f(%a: tensor<4xf32>) -> tensor<3x2xf32> {
    %r = array.rfft %a
    return %r : tensor<3x2xf32> })";
  CHECK(gives(text, {numbers(F32, "1 2 3 4")}, {numbers(F32, "10 0 -2 2 -2 0").reshaped({3, 2})}, {0, 1e-6}));
}

TEST_CASE("the constants of a transform grow with its length, not with the square") {
  for (const int64_t length : {4096, 4099}) {
    const std::string type = str("tensor<{}x2xf32>", length);
    const std::string text = str("func.func @f(%z: {0}) -> {0} {{\n%r = array.fft %z\nreturn %r : {0} }}", type);
    CHECK(count(emit(text, {.weightsFile = "w"}).weights) < 200 * length);
  }
}

TEST_CASE("random numbers are those of SplitMix64, in row-major order") {
  // A seed of 0 hashes to the state 0, whose first outputs are published with the generator.
  const auto draw = [](Tensor seed) { return random(seed, {2, 2}, ui64); };
  const Array expected =
      Array::of<uint64_t>({2, 2}, {0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F, 0xF88BB8A8724C81EC});
  CHECK(matches(jit({i64()}, draw)(0), expected));
  CHECK(matches(jit({i64()}, draw, {.interpret = true})(0), expected));
}

TEST_CASE("random floats are uniform in [0, 1), and the same on any number of threads") {
  constexpr int64_t kDraws = 200'000;
  const auto draw = [](Tensor seed, Tensor length) { return random(seed, {length}); };
  const Array x = jit({i64(), i64()}, draw, {.threads = 1})(5, kDraws);
  CHECK(matches(jit({i64(), i64()}, draw, {.threads = 3})(5, kDraws), x));
  Ints bins(10);
  for (const float number : x.elements<const float>()) ++bins.at(static_cast<size_t>(std::floor(number * 10.0)));
  for (const int64_t hits : bins) CHECK(std::abs(hits - kDraws / 10) < 600);
}

}  // namespace
}  // namespace weft::testing
