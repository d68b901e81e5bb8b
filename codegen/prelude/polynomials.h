// Math functions on vectors of f32. `polynomial_NAME` takes the place of the library's function of that name.
#pragma once

#include "vectors.h"

//: flush_exp
// Underflow is slow, and masked inputs are common.
template <class V> [[gnu::always_inline]] inline V flush_exp(V y, V x) {
  return x <= -104.0f ? V{} : x >= 89.0f ? V{} + __builtin_inff() : y;
}

//: scale_in_two_steps
// 2^n as two factors reaches both the subnormal numbers and infinity.
template <class V> [[gnu::always_inline]] inline V scale_in_two_steps(V y, V x, V shifted) {
  typedef uint32_t Bits __attribute__((vector_size(sizeof(V))));
  const Bits both = (Bits(shifted) & Bits(x > -104.0f) & Bits(x < 89.0f)) + 254;
  return flush_exp(y, x) * V(both >> 1 << 23) * V((both - (both >> 1)) << 23);
}

//: scale_exp
// y * 2^n for exp(x), where n is in the low bits of `shifted`.
template <class V> [[gnu::always_inline]] inline V scale_exp(V y, V x, V shifted) {
  return scale_in_two_steps(y, x, shifted);
}

//: polynomial_exp
// exp(x) = 2^n * exp(r), where r = x - n * ln 2 is small enough for a polynomial.
template <class V> [[gnu::always_inline]] inline V polynomial_exp(V x) {
  const V shifted = x * 1.442695f + 12582912.0f;  // 1.5 * 2^23 leaves n in the low bits
  const V n = shifted - 12582912.0f;
  const V r = x - n * 0.693145751953125f - n * 1.4286068e-06f;
  const V y = 1.0f + r * (0.9999997f + r * (0.4999915f + r * (0.16667637f + r * (0.041897975f + r * 0.008290307f))));
  return scale_exp(y, x, shifted);
}

//: polynomial_tanh
// top / (top + gap^2) never passes 1, and the rounding of both polynomials fades as it gets near.
template <class V> [[gnu::always_inline]] inline V polynomial_tanh(V x) {
  typedef uint32_t Bits __attribute__((vector_size(sizeof(V))));
  const Bits sign = Bits(x) & 0x80000000;
  const V a = min(V(Bits(x) ^ sign), splat<V>(opaque(9.1f)));
  const V bend = 0.156123176f + a * (0.143303737f + a * (0.0198276807f + a * (0.00442073261f + a * 0.000428861094f)));
  const V top = a + a * a * bend;
  const V gap = 1.0f + a * (-0.421938658f + a * (0.0712443069f + a * (-0.00567402737f + a * 0.000178397881f)));
  return V(Bits(top / (top + gap * gap)) | sign);
}
