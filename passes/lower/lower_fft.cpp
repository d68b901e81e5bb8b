// The Cooley-Tukey algorithm with large radices. Each stage is a small DFT as a product with a constant matrix, which
// the microkernel computes, and then twiddle factors. A length with a large prime factor takes Bluestein's algorithm.
// In between, a complex array is planar: rows x parts x length, where a real one has a single part.
#include "passes/lower/lower_fft.h"

#include <cmath>
#include <numbers>

#include "ir/dialects/array.h"
#include "ir/dialects/array/nd.h"

namespace weft {
namespace {

using nd::Expr;

// A stage's work for each element grows with its radix, and its traffic does not. Here the two are about level.
constexpr int64_t kLargestRadix = 32;
// Up to this prime, its matrix is less work than the two longer transforms of Bluestein's algorithm.
constexpr int64_t kLargestPrimeRadix = 256;

Ints primeFactorsOf(int64_t number) {
  Ints primes;
  for (int64_t prime = 2; number > 1; ++prime) {
    for (; number % prime == 0; number /= prime) primes.push_back(prime);
  }
  return primes;
}

// As few as can be, and about equally large, with the largest last.
Ints radicesOf(int64_t length) {
  const Ints primes = primeFactorsOf(length);
  for (size_t numStages = 1; true; ++numStages) {
    Ints radices(numStages, 1);
    for (auto prime = primes.rbegin(); prime != primes.rend(); ++prime) *std::ranges::min_element(radices) *= *prime;
    std::ranges::sort(radices);
    if (allOf(radices, [&](int64_t radix) { return radix <= kLargestRadix || contains(primes, radix); }))
      return radices;
  }
}

/// The two parts of e^(2 pi i steps / period), exact on the axes.
std::array<double, 2> rootOfUnity(int64_t steps, int64_t period) {
  steps = floorMod(steps, period);
  const double angle = 2 * std::numbers::pi * static_cast<double>(steps) / static_cast<double>(period);
  const std::array parts = {std::cos(angle), std::sin(angle)};
  return 4 * steps % period == 0 ? std::array{std::round(parts[0]), std::round(parts[1])} : parts;
}

class FourierBuilder {
 public:
  /// `sign` is that of the exponent: -1 for the forward transform.
  FourierBuilder(nd::Scope& scope, Type element, int64_t sign) : scope_(scope), element_(element), sign_(sign) {}

  Expr transform(Expr x) const {
    const Ints radices = radicesOf(x.extent(2).extent());
    return radices.back() > kLargestPrimeRadix ? byConvolution(x) : byStages(x, radices);
  }

 private:
  // [part, j, k, part']: what a part of element j adds to a part of result k.
  Expr matrixOf(int64_t radix, int64_t numParts) const {
    std::vector<double> numbers;
    for (int64_t part = 0; part < numParts; ++part) {
      for (int64_t entry = 0; entry < radix * radix; ++entry) {
        const auto [real, imaginary] = rootOfUnity(sign_ * (entry / radix) * (entry % radix), radix);
        append(numbers, part == 0 ? std::vector{real, imaginary} : std::vector{-imaginary, real});
      }
    }
    return scope_.table({numParts, radix, radix, 2}, element_, numbers).named("dft_matrix");
  }

  // [k, part, j] = that part of the root of unity with `stepsAt(k, j)`.
  Expr rootsOf(int64_t rows, int64_t columns, int64_t period, FunctionRef<int64_t(int64_t, int64_t)> stepsAt) const {
    std::vector<double> numbers;
    for (int64_t line = 0; line < 2 * rows; ++line) {
      for (int64_t column = 0; column < columns; ++column)
        numbers.push_back(rootOfUnity(sign_ * stepsAt(line / 2, column), period)[line % 2]);
    }
    return scope_.table({rows, 2, columns}, element_, numbers).named("twiddles");
  }

  // (a + bi)(c + di) = (a, b) c + (b, a) (-1, 1) d, on the last axis but one.
  Expr multiplied(Expr x, Expr factors) const {
    if (x.extent(-2) == 1) return x * factors;
    const Expr straight = x * slice(factors, -2, {0, 1});
    const Expr imaginary = slice(factors, -2, {1, 2});
    const Expr crossing = imaginary * scope_.table({2, 1}, element_, {-1, 1});
    AffineMap swap = AffineMap::identity(x.rank());
    swap.results.end()[-2] = 1 - swap.results.end()[-2];
    return straight + reindex(x, swap, x.extents()) * crossing;
  }

  // Each stage splits the lowest digit off the result's index, and moves it to the rows.
  Expr byStages(Expr x, const Ints& radices) const {
    const Index rows = x.extent(0);
    const int64_t length = x.extent(2).extent();
    for (const int64_t radix : subrange(radices, 0, count(radices) - 1)) {
      const int64_t rest = x.extent(2).extent() / radix;
      const Expr split = reshape(x, Indices{x.extent(0), x.extent(1), radix, rest});
      const Expr sums = contract(matrixOf(radix, x.extent(1).extent()), {4, 5, 1, 2}, split, {0, 4, 5, 3}, 4);
      const Expr twiddles = rootsOf(radix, rest, radix * rest, [](int64_t k, int64_t j) { return k * j; });
      x = reshape(multiplied(sums, twiddles), Indices{x.extent(0) * radix, 2, rest});
    }
    const Expr last = contract(x, {0, 3, 4}, matrixOf(radices.back(), x.extent(1).extent()), {3, 4, 2, 1}, 3);
    const Expr digits =
        reshape(last, Indices{rows} + Indices(radices.begin(), radices.end() - 1) + Indices{2, radices.back()});
    Ints reversed = {0, count(radices), count(radices) + 1};
    for (int axis = count(radices) - 1; axis > 0; --axis) reversed.push_back(axis);
    return reshape(transpose(digits, reversed), Indices{rows, 2, length});
  }

  // With jk = (j^2 + k^2 - (k - j)^2) / 2 the transform is a convolution with a chirp, which may be padded to any
  // length.
  Expr byConvolution(Expr x) const {
    const int64_t length = x.extent(2).extent();
    const auto padded = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length - 1)));
    const Expr chirp = rootsOf(1, length, 2 * length, [](int64_t, int64_t j) { return j * j; });
    const Expr filter = rootsOf(1, padded, 2 * length, [&](int64_t, int64_t j) {
      const int64_t distance = std::min(j, padded - j);
      return -distance * distance;
    });
    const Expr spectrum = transform(pad(multiplied(x, chirp), {0, 0, 0}, {0, 0, padded - length}, "constant"));
    const Expr response = transform(filter) / static_cast<double>(padded);
    const Expr convolved = FourierBuilder(scope_, element_, -sign_).transform(multiplied(spectrum, response));
    return multiplied(slice(convolved, 2, {.stop = length}), chirp);
  }

  nd::Scope& scope_;
  Type element_;
  int64_t sign_;
};

}  // namespace

Value lowerFft(Builder& builder, const Op* op) {
  nd::Scope scope(builder);
  const Expr x = widened(scope.wrap(op->operand(0)));
  const bool isInverse = isSet(op->attrs(), "inverse");
  const Indices lines = subrange(x.extents(), 0, x.rank() - 1);
  const Expr rows = reshape(x, Indices{productOf(subrange(lines, 0, x.rank() - 2)), x.extent(-2), x.extent(-1)});
  const Expr planar = FourierBuilder(scope, x.element(), isInverse ? 1 : -1).transform(transpose(rows, {0, 2, 1}));
  const Expr scaled = isInverse ? planar / static_cast<double>(x.extent(-2).extent()) : planar;
  return reshape(cast(transpose(scaled, {0, 2, 1}), op->type().element()), lines + Indices{2}).value();
}

}  // namespace weft
