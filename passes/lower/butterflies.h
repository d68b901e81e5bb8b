// Complex arithmetic on scalars of the IR, and the butterflies of an FFT: small transforms that are unrolled.
#pragma once

#include <array>

#include "ir/builder.h"

namespace weft {

/// The two parts of e^(2 pi i steps / period), exact on the axes.
std::array<double, 2> rootOfUnity(int64_t steps, int64_t period);

struct Complex {
  Value real;
  Value imaginary;
};

using Complexes = std::vector<Complex>;

class ButterflyBuilder {
 public:
  /// `sign` is that of the exponent: -1 for the forward transform.
  ButterflyBuilder(Builder& builder, int64_t sign) : builder_(builder), sign_(sign) {}

  /// `a + b` and `a - b`.
  std::array<Complex, 2> sumAndDifference(const Complex& a, const Complex& b) const;
  Complex product(const Complex& a, const Complex& b) const;
  Complex scaled(const Complex& a, double factor) const;
  /// The discrete Fourier transform.
  Complexes transform(const Complexes& points) const;

 private:
  Value numberLike(Value part, double number) const;
  Value multiply(Value left, Value right) const;
  Complex combine(std::string_view opName, const Complex& a, const Complex& b) const;
  Complex rotated(const Complex& a, int64_t steps, int64_t period) const;
  Complexes transformOddPrime(const Complexes& points) const;

  Builder& builder_;
  int64_t sign_;
};

}  // namespace weft
