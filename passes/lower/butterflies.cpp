#include "passes/lower/butterflies.h"

#include <cmath>
#include <numbers>

#include "ir/dialects/arith.h"
#include "ir/support.h"

namespace weft {

std::array<double, 2> rootOfUnity(int64_t steps, int64_t period) {
  steps = floorMod(steps, period);
  const double angle = 2 * std::numbers::pi * static_cast<double>(steps) / static_cast<double>(period);
  const std::array parts = {std::cos(angle), std::sin(angle)};
  return 4 * steps % period == 0 ? std::array{std::round(parts[0]), std::round(parts[1])} : parts;
}

Value ButterflyBuilder::numberLike(Value part, double number) const {
  return builder_.constant(Attr::number(part.type(), Scalar::ofFloat(number).fitted(part.type().dtype())));
}

// A transform is a sum of products, so each may be fused with its addition.
Value ButterflyBuilder::multiply(Value left, Value right) const {
  Op* product = builder_.create("arith.mulf", {left, right}, {left.type()});
  allow(product, "contract");
  return product->result();
}

Complex ButterflyBuilder::combine(std::string_view opName, const Complex& a, const Complex& b) const {
  return {builder_.make(opName, {a.real, b.real}), builder_.make(opName, {a.imaginary, b.imaginary})};
}

std::array<Complex, 2> ButterflyBuilder::sumAndDifference(const Complex& a, const Complex& b) const {
  return {combine("arith.addf", a, b), combine("arith.subf", a, b)};
}

Complex ButterflyBuilder::product(const Complex& a, const Complex& b) const {
  return {builder_.make("arith.subf", {multiply(a.real, b.real), multiply(a.imaginary, b.imaginary)}),
          builder_.make("arith.addf", {multiply(a.real, b.imaginary), multiply(a.imaginary, b.real)})};
}

Complex ButterflyBuilder::scaled(const Complex& a, double factor) const {
  const Value number = numberLike(a.real, factor);
  return {multiply(a.real, number), multiply(a.imaginary, number)};
}

// Multiplies by a root of unity. A quarter turn only swaps the parts.
Complex ButterflyBuilder::rotated(const Complex& a, int64_t steps, int64_t period) const {
  const auto [cosine, sine] = rootOfUnity(sign_ * steps, period);
  const auto times = [&](Value part, double unit) { return unit > 0 ? part : builder_.make("arith.negf", {part}); };
  if (sine == 0) return {times(a.real, cosine), times(a.imaginary, cosine)};
  if (cosine == 0) return {times(a.imaginary, -sine), times(a.real, sine)};
  return product(a, {numberLike(a.real, cosine), numberLike(a.real, sine)});
}

// Points j and n - j have the same cosines and opposite sines, and so have results k and n - k.
Complexes ButterflyBuilder::transformOddPrime(const Complexes& points) const {
  const int size = count(points);
  Complexes results(size, points[0]);
  std::vector<std::array<Complex, 2>> pairs;
  for (int j = 1; 2 * j < size; ++j) {
    pairs.push_back(sumAndDifference(points[j], points[size - j]));
    results[0] = combine("arith.addf", results[0], pairs.back()[0]);
  }
  for (int64_t k = 1; 2 * k < size; ++k) {
    Complex cosines = points[0];
    Complex sines;
    for (int j = 1; 2 * j < size; ++j) {
      const auto [cosine, sine] = rootOfUnity(j * k, size);
      cosines = combine("arith.addf", cosines, scaled(pairs[j - 1][0], cosine));
      const Complex term = scaled(pairs[j - 1][1], sine);
      sines = j == 1 ? term : combine("arith.addf", sines, term);
    }
    const auto both = sumAndDifference(cosines, rotated(sines, 1, 4));
    results[k] = both[0];
    results[size - k] = both[1];
  }
  return results;
}

// Decimation in time, by the least prime factor.
Complexes ButterflyBuilder::transform(const Complexes& points) const {
  const int size = count(points);
  if (size == 2) {
    const auto both = sumAndDifference(points[0], points[1]);
    return {both[0], both[1]};
  }
  int radix = 2;
  while (size % radix != 0) ++radix;
  if (radix == size) return transformOddPrime(points);
  const int rest = size / radix;
  const auto parts = mapped(iota(radix), [&](int64_t j) {
    return transform(mapped(iota(rest), [&](int64_t at) { return points[at * radix + j]; }));
  });
  Complexes results(size);
  for (int64_t k = 0; k < rest; ++k) {
    const Complexes group =
        transform(mapped(iota(radix), [&](int64_t j) { return rotated(parts[j][k], j * k, size); }));
    for (int64_t at = 0; at < radix; ++at) results[k + at * rest] = group[at];
  }
  return results;
}

}  // namespace weft
