// Numbers that the host compiler could change, whatever its flags.
#include <bit>
#include <cmath>
#include <random>

#include "target/target.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

using enum DType;

Array repeated(DType type, std::string_view text, int times) {
  return numbers(type, join(Strings(times, std::string(text)), " "));
}

TEST_CASE("a product has one value, and exp and NaN stay right, under any flags") {
  const std::string text = R"(func.func @f(%a: tensor<?xf32>, %m: tensor<?xf32>)
      -> (tensor<?xf32>, tensor<?xf32>, tensor<?xi1>) {
    %aa = array.mul %a, %a
    %mm = array.mul %m, %m
    %d = array.sub %aa, %mm
    %e = array.exp %a
    %q = array.div %d, %d
    %n = array.isnan %q
    return %d, %e, %n : tensor<?xf32>, tensor<?xf32>, tensor<?xi1>
  })";
  for (const char* flags : {"-O2", "-O3 -ffp-contract=fast", "-ffast-math", "-ffinite-math-only"}) {
    CAPTURE(flags);
    // Linking with -ffast-math would switch the whole test process to flushing subnormal numbers.
    const Workspace workspace;
    workspace.write("kernel.cpp", emit(text).cpp);
    workspace.write("main.cpp", R"(#include <math.h>
      #include <stdint.h>
      extern "C" int weft_f(const float*, int64_t, const float*, int64_t, float*, float*, bool*);
      int main() {
        float a[69], d[69], e[69];
        bool n[69];
        for (int i = 0; i < 69; ++i) a[i] = 0.37f * i - 9.1f;
        if (weft_f(a, 69, a, 69, d, e, n)) return 1;
        for (int i = 0; i < 69; ++i) if (d[i] != 0 || !(fabs(e[i] / exp(a[i]) - 1) < 1e-6) || !n[i]) return 2;
      })");
    CHECK(workspace.expect(
        str("$CXX -O2 -march=native -fopenmp {} -c kernel.cpp && $CXX -fopenmp main.cpp kernel.o && ./a.out", flags)));
  }
}

TEST_CASE("only sums of products, and products marked so, may fuse") {
  const auto rounds = [](std::string_view body) {
    return mentions(
        emit(str("func.func @f(%a: tensor<64x64xf32>) -> tensor<64x64xf32> {{\n{}\nreturn %r : tensor<64x64xf32> }}",
                 body))
            .cpp,
        "rounded(");
  };
  CHECK(rounds("%p = array.mul %a, %a\n%r = array.add %p, %a"));
  CHECK_FALSE(rounds("%r = array.matmul %a, %a"));
  CHECK_FALSE(rounds("%p = array.mul %a, %a\n%s = array.reduce_sum %p {axes = [1]}\n%r = array.max %s, %a"));
  CHECK_FALSE(rounds("%p = arith.mulf %a, %a fastmath<contract> : tensor<64x64xf32>\n%r = array.add %p, %a"));
}

TEST_CASE("a row that is divided by one number gets correctly rounded quotients") {
  const std::string text = R"(func.func @f(%x: tensor<?x?xf32>, %candidates: tensor<?x2xf32>) -> tensor<?x?xf32> {
    %divisors = array.reduce_max %candidates {axes = [1], keepdims = true}
    %y = array.div %x, %divisors
    return %y : tensor<?x?xf32>
  })";
  const Array special = numbers(F32, "0 -0 inf -inf nan 1e-45 1e-38 3e38 1.9999999 0.99999994 1.0000001 3 2.4e-10 4e9");
  const int64_t rows = 700;
  const int64_t columns = 2000;
  std::mt19937 random(1);
  const auto draw = [&](int64_t exponent) {
    return std::bit_cast<float>(static_cast<uint32_t>((random() & 0x807fffff) | exponent % 255 << 23));
  };
  const Array x(F32, {rows, columns});
  const Array candidates(F32, {rows, 2});
  for (int64_t row = 0; row < rows; ++row) {
    const float divisor = row < special.size() ? special.elements<float>()[row] : draw(row < 270 ? row : 95 + row % 66);
    std::ranges::fill(candidates.elements<float>().subspan(row * 2, 2), divisor);
    for (int64_t at = 0; at < columns; ++at) x.elements<float>()[row * columns + at] = draw(at / 16 * 2 + row % 2);
    x.elements<float>()[row * columns + 1000] = special.elements<float>()[row % special.size()];
  }
  const Array y = compile(text)(x, candidates);
  int64_t wrong = 0;
  for (int64_t at = 0; at < x.size(); ++at) {
    const float expected = x.elements<float>()[at] / candidates.elements<float>()[at / columns * 2];
    const float got = y.elements<float>()[at];
    wrong +=
        (std::isnan(expected) ? std::isnan(got) : std::bit_cast<uint32_t>(got) == std::bit_cast<uint32_t>(expected))
            ? 0
            : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("the idle lanes of a row's tail hold no zero for a logarithm, and its halves convert in whole vectors") {
  const std::string text = R"(func.func @f(%x: tensor<9x11xf32>, %w: tensor<11xf32>) -> tensor<9x11xf32> {
    %product = array.mul %x, %w
    %y = array.log %product
    return %y : tensor<9x11xf32>
  })";
  CHECK(mentions(emit(text, {.target = "x86-64-v3"}).cpp, "splat<f32x8>(2.0f)"));
  const std::string halves = replaceAll(replaceAll(text, "f32", "f16"), "array.log", "array.neg");
  CHECK(!mentions(emit(halves, {.target = "x86-64-v3"}).cpp, "f16x2"));
  for (const std::string& program : {text, halves})
    CHECK(changesAndKeepsResults(program, {"--lower-array"}, {.compiles = true}));
}

TEST_CASE("exp is within 4 ULP from underflow to overflow, whatever shares its vector") {
  const Array special =
      numbers(F32, "0 -0 inf -inf nan -nan 3e38 -3e38 -1e9 1e4 86 -86 88.72 88.73 89 -87.4 -103.9 -104");
  const Array x(F32, {60000});
  for (int64_t at = 0; at < x.size(); ++at) {
    const bool isSpecial = at >= 30000 && at % 11 == 0;
    x.elements<float>()[at] =
        isSpecial ? special.elements<float>()[at % special.size()] : static_cast<float>(at % 30000) / 140 - 110;
  }
  for (const char* target : {"native", "x86-64", "x86-64-v3"}) {
    if (!Target::named(target).runsHere()) continue;
    CAPTURE(target);
    const Array y = compile(R"(func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
      %y = array.exp %x
      return %y : tensor<?xf32>
    })",
                            {.target = target})(x);
    int64_t wrong = 0;
    for (int64_t at = 0; at < x.size(); ++at) {
      const auto expected = static_cast<float>(std::exp(double{x.elements<float>()[at]}));
      const float got = y.elements<float>()[at];
      const int64_t distance = int64_t{std::bit_cast<int32_t>(got)} - std::bit_cast<int32_t>(expected);
      const bool isRight =
          std::isnan(expected) ? std::isnan(got) : std::abs(distance) <= (std::isinf(expected) ? 0 : 4);
      wrong += isRight ? 0 : 1;
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("zeros keep the signs that MLIR gives them") {
  const std::string text = R"(!t = tensor<?xf32>
    func.func @f(%a: !t, %b: !t) -> (!t, !t, !t, !t) {
      %one = arith.constant 1.0 : f32
      %zero = arith.constant 0.0 : f32
      %low = arith.minimumf %a, %b : !t
      %high = arith.maximumf %a, %b : !t
      %size = math.absf %a : !t
      %sum = array.add %a, %zero
      %0 = array.div %one, %low
      %1 = array.div %one, %high
      %2 = array.div %one, %size
      %3 = array.div %one, %sum
      return %0, %1, %2, %3 : !t, !t, !t, !t
    })";
  const Array plus = repeated(F32, "inf inf inf inf", 9);
  CHECK(gives(text, {repeated(F32, "0 -0.0 0 -0.0", 9), repeated(F32, "-0.0 0 0 -0.0", 9)},
              {repeated(F32, "-inf -inf inf -inf", 9), repeated(F32, "inf inf inf -inf", 9), plus, plus}));
}

TEST_CASE("a constant bound passes NaN on, and orders the zeros") {
  const std::string text = R"(!t = tensor<8xf32>
    func.func @f(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
      %low = arith.constant dense<-1.0> : !t
      %high = arith.constant dense<6.0> : !t
      %zero = arith.constant dense<0.0> : !t
      %one = arith.constant dense<1.0> : !t
      %raised = arith.maximumf %x, %low : !t
      %clipped = arith.minimumf %raised, %high : !t
      %negative = arith.minimumf %x, %zero : !t
      %sign = arith.divf %one, %negative : !t
      %grown = math.exp %clipped : !t
      %same = arith.minimumf %grown, %one : !t
      return %same, %sign : !t, !t
    })";
  CHECK(mentions(emit(text, {.target = "x86-64-v3"}).cpp, "at_most("));
  CHECK(mentions(emit(text, {.pipeline = "plain"}).cpp, "unseen(6.0f)"));
  CHECK(gives(text, {numbers(F32, "nan -nan -inf -2 -0.0 0 7 inf")},
              {numbers(F32, "nan nan 0.36787944 0.36787944 1 1 1 1"), numbers(F32, "nan nan 0 -0.5 -inf inf inf inf")},
              {.relative = 1e-6}));
}

TEST_CASE("lanes that are 0 or 1 stay so") {
  for (const DType type : {I8, I16, I32}) {
    for (const int lanes : {2, 4, 8}) {
      const std::string text = str(R"(func.func @f(%x: memref<{0}x{1}>) -> memref<{0}x{1}> {{
        %c0 = arith.constant 0 : index
        %v = vector.load %x[%c0] : memref<{0}x{1}>, vector<{0}x{1}>
        %q = arith.divui %v, %v : vector<{0}x{1}>
        %r = memref.alloc() : memref<{0}x{1}>
        vector.store %q, %r[%c0] : memref<{0}x{1}>, vector<{0}x{1}>
        return %r : memref<{0}x{1}>
      }})",
                                   lanes, nameOf(type));
      CHECK(gives(text, {repeated(type, "3 0", lanes / 2)}, {repeated(type, "1 0", lanes / 2)}));
    }
  }
}

TEST_CASE("named ops convert i1 as a signed number") {
  const std::string text =
      R"(func.func @f(%bits: tensor<2xi1>, %whole: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi1>) {
    %wide = linalg.copy ins(%bits : tensor<2xi1>) outs(%whole : tensor<2xi32>) -> tensor<2xi32>
    %low = linalg.copy ins(%whole : tensor<2xi32>) outs(%bits : tensor<2xi1>) -> tensor<2xi1>
    return %wide, %low : tensor<2xi32>, tensor<2xi1>
  })";
  CHECK(gives(text, {numbers(Bool, "true false"), numbers(I32, "2 3")},
              {numbers(I32, "-1 0"), numbers(Bool, "false true")}));
}

TEST_CASE("a loop that is left gives what it carried into that trip") {
  const std::string text = R"(func.func @f(%n: index) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %one = arith.constant 1.0 : f32
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %one) -> (f32) {
      %next = arith.addf %sum, %one : f32
      %goes = arith.cmpi slt, %i, %c3 : index
      weft.exit_unless %goes
      scf.yield %next : f32
    }
    return %last : f32
  })";
  CHECK(gives(text, {numbers(I64, "9").reshaped({})}, {numbers(F32, "4").reshaped({})}));
}

TEST_CASE("a mask keeps the number that it was made from") {
  const std::string text = R"(func.func @f(%x: memref<4xf32>, %n: memref<index>, %on: memref<i1>) -> (f32, f32) {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %true = arith.constant true
    %zeros = arith.constant dense<0.0> : vector<4xf32>
    %0 = memref.load %n[] : memref<index>
    %first = vector.create_mask %0 : vector<4xi1>
    memref.store %c4, %n[] : memref<index>
    %1 = memref.load %on[] : memref<i1>
    %all = vector.broadcast %1 : i1 to vector<4xi1>
    memref.store %true, %on[] : memref<i1>
    %some = vector.maskedload %x[%c0], %first, %zeros : memref<4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    %none = vector.maskedload %x[%c0], %all, %zeros : memref<4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    %a = vector.reduction <add>, %some : vector<4xf32> into f32
    %b = vector.reduction <add>, %none : vector<4xf32> into f32
    return %a, %b : f32, f32
  })";
  const Arrays sums = compile(text, {.pipeline = "none"})
                          .call({numbers(F32, "1 2 4 8"), numbers(I64, "2").reshaped({}), Array(Bool, {})});
  CHECK(matches(sums[0], numbers(F32, "3").reshaped({})));
  CHECK(matches(sums[1], numbers(F32, "0").reshaped({})));
}

}  // namespace
}  // namespace weft::testing
