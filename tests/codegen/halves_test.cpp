// f16 and bf16: their conversions, their rounding, and weights that keep their width.
#include <cmath>

#include "runtime/weft.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

using enum DType;

Array everyHalf(DType type) {
  Array all(U16, {1 << 16});
  for (int64_t bits = 0; bits < all.size(); ++bits) all.set(bits, Scalar::ofInt(bits));
  return all.reinterpreted(type);
}

// For each half, the ties on both sides of it, and numbers just off them.
Array aroundTies(DType half, DType wide) {
  const Array halves = everyHalf(half);
  Array near(wide, {3 * halves.size()});
  const double nudge = wide == F32 ? 0x1p-22 : 0x1p-40;
  for (int64_t at = 0; at < near.size(); ++at) {
    const double tie =
        std::midpoint(halves.at(at / 3).asFloat(), halves.at(std::max<int64_t>(at / 3 - 1, 0)).asFloat());
    near.set(at, Scalar::ofFloat(tie * (1 + nudge * static_cast<double>(at % 3 - 1))));
  }
  return near;
}

TEST_CASE("the formats have the values that IEEE 754 gives them") {
  const Array bits = Array::of<uint16_t>({6}, {0x3C00, 0xC100, 0x7BFF, 0x0001, 0x7C00, 0x3555});
  CHECK(matches(bits.reinterpreted(F16), numbers(F16, "1 -2.5 65519 6e-8 65520 0.33333")));
  CHECK(bits.reinterpreted(F16).at(3).asFloat() == 0x1p-24);
  CHECK(bits.reinterpreted(BF16).at(0).asFloat() == 0x1p-7);
  CHECK(matches(numbers(BF16, "257 259 3.4e38"), numbers(BF16, "256 260 inf")));
  for (const DType type : {F16, BF16}) CHECK(matches(parseNpy(toNpy(everyHalf(type)), "all"), everyHalf(type)));
}

TEST_CASE("compiled conversions agree with the interpreter on every half and every tie") {
  Strings targets = {"native", "generic"};
#ifdef __x86_64__
  targets.emplace_back("x86-64");
#endif
  for (const DType half : {F16, BF16}) {
    const Arguments arguments = {everyHalf(half), aroundTies(half, F32), aroundTies(half, F64)};
    const auto convert = [&](Tensor all, Tensor singles, Tensor doubles) {
      return std::tuple(cast(all, f32), cast(singles, {half}), cast(doubles, {half}),
                        cast(all[range(0, 900)], half == F16 ? bf16 : f16));
    };
    const Spec specs[] = {{half, Shape{dynamic}}, f32({dynamic}), f64({dynamic})};
    const Arrays expected = jit(specs, convert, {.interpret = true}).call(arguments);
    for (const std::string& target : targets) {
      INFO(nameOf(half), " on ", target);
      const Arrays actual = jit(specs, convert, {.target = target}).call(arguments);
      for (size_t at = 0; at < actual.size(); ++at) CHECK(matches(actual[at], expected[at]));
    }
  }
}

TEST_CASE("each op rounds, and a sum or a contraction rounds once") {
  const std::string text = R"(func.func @f(%a: tensor<?xf16>, %one: f16, %start: tensor<f16>)
      -> (tensor<?xf16>, tensor<f16>, tensor<f16>, tensor<f16>) {
    %once = array.add %a, %one
    %twice = array.add %once, %one
    %sum = array.reduce_sum %a
    %mean = array.reduce_mean %twice
    %dot = linalg.dot ins(%a, %a : tensor<?xf16>, tensor<?xf16>) outs(%start : tensor<f16>) -> tensor<f16>
    return %twice, %sum, %mean, %dot : tensor<?xf16>, tensor<f16>, tensor<f16>, tensor<f16> })";
  const auto scalar = [](std::string_view number) { return numbers(F16, number).reshaped({}); };
  CHECK(gives(text, {numbers(F16, "1 1 1"), scalar("0.0004"), scalar("2049")},
              {numbers(F16, "1 1 1"), scalar("3"), scalar("1"), scalar("2052")}));
  CHECK(gives(text, {numbers(F16, "60000 60000 -60000"), scalar("0"), scalar("0")},
              {numbers(F16, "60000 60000 -60000"), scalar("60000"), scalar("20000"), scalar("inf")}));
  CHECK(failsWith(
      [] { emit("func.func @f(%a: f16) -> f16 {\n%b = arith.negf %a : f16\nreturn %b : f16 }", {.pipeline = "none"}); },
      "--widen-halves"));
}

TEST_CASE("weights keep their width, and are widened in the microkernel") {
  for (const DType half : {F16, BF16}) {
    const Network network(str(R"(func.func @f(%x: tensor<13x200xf32>, %w: tensor<96x200x{}>) -> tensor<13x96xf32> {{
      %wide = array.cast %w : tensor<96x200xf32>
      %columns = array.transpose %wide
      %r = array.matmul %x, %columns
      return %r : tensor<13x96xf32> }})",
                              nameOf(half)));
    CHECK(network.isRight());
    Options options = network.options;
    options.weightsFile = "weights";
    const Source source = emit(network.text, options);
    CHECK(count(source.weights) == 96 * 200 * 2);
    CHECK(!mentions(source.cpp, "Arena"));
  }
}

TEST_CASE("a kernel takes the bits of halves as uint16_t") {
  const Kernel twice = jit({f16({dynamic})}, [](Tensor x) { return x * 2; });
  CHECK(twice(std::vector<uint16_t>{0x3C00}).elements<uint16_t>()[0] == 0x4000);
  CHECK(mentions(twice.header(), "const uint16_t* x0"));
}

TEST_CASE("the processor converts f16, also where no variable holds the floats") {
  const std::string source = emit(R"(func.func @f(%a: tensor<64xf16>, %b: tensor<64xf16>) -> tensor<64xf16> {
    %r = array.mul %a, %b
    return %r : tensor<64xf16> })",
                                  {.target = "x86-64-v3"})
                                 .cpp;
  CHECK(mentions(source, "vcvtph2ps"));
  CHECK(mentions(source, "vcvtps2ph"));
}

}  // namespace
}  // namespace weft::testing
