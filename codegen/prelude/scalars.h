// Arithmetic on numbers, for any target. Much of it works on vectors too.
#pragma once

#include "state.h"

#ifdef WEFT_ISO

//: rounded @iso
// It fuses with no addition.
template <class T> T rounded(T product) {
  const volatile T stored = product;
  return stored;
}

//: bit_cast @iso
template <class To, class From> To bit_cast(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

#else

//: rounded !@iso
template <class T> T rounded(T product) { return product + minus_zero; }  // fuses with no other addition

//: bit_cast !@iso
template <class To, class From> To bit_cast(From from) { return __builtin_bit_cast(To, from); }

#endif

//: unseen
template <class T> T unseen(T bound) { return bound + minus_zero; }  // g++ blends a bound that it sees

//: is_set
// g++ 12 vectorizes the load of a byte, and not that of a bool.
inline bool is_set(const bool& flag) { return *reinterpret_cast<const unsigned char*>(&flag) != 0; }

//: min
template <class T> T min(T a, T b) { return b < a ? b : a; }

//: max
template <class T> T max(T a, T b) { return a < b ? b : a; }

//: largest
template <class... More> int64_t largest(int64_t most, More... more) {
  return ((most = most < more ? more : most), ...);
}

//: minimum
// The two orders differ for NaN and for zeros, where joining their bits gives NaN and -0.
template <class T> T minimum(T a, T b) {
  auto bits = [](T x) {
    if constexpr (sizeof(T) == 4)
      return bit_cast<int32_t>(x);
    else if constexpr (sizeof(T) == 8)
      return bit_cast<int64_t>(x);
    else
      return decltype(x < x)(x);
  };
  return bit_cast<T>(bits(min(a, b)) | bits(min(b, a)));
}

//: maximum
// The addition passes NaN on, and puts 0 above -0.
template <class T> T maximum(T a, T b) { return max(a, b) + (max(b, -b) > 0 ? -T{} : b); }

//: positive_part
template <class T> T positive_part(T a) { return a <= 0 ? T{} : a; }  // passes NaN on

//: min_number
// Skips NaN. Without `unseen`, g++ would join the two tests of a scalar into a branch that cannot be predicted.
template <class T> T min_number(T a, T b) { return a != a ? b : sizeof(T) > 8 ? min(a, b) : unseen(min(a, b)); }

//: max_number
template <class T> T max_number(T a, T b) { return a != a ? b : sizeof(T) > 8 ? max(a, b) : unseen(max(a, b)); }

//: is_nan
template <class T> auto is_nan(T a) { return a != a; }

//: is_infinite
template <class T> bool is_infinite(T a) { return a == a && is_nan(a - a); }

//: are_apart
template <class T> bool are_apart(T a, T b) { return a < b || b < a; }

//: are_unordered
template <class T> bool are_unordered(T a, T b) { return is_nan(a) || is_nan(b); }

//: magnitude
template <class T> T magnitude(T a) { return max(a, -a) + T{}; }  // the addition turns -0 into 0

//: wrap_add
template <class T> T wrap_add(T a, T b) { return T(uint64_t(a) + uint64_t(b)); }

//: wrap_sub
template <class T> T wrap_sub(T a, T b) { return T(uint64_t(a) - uint64_t(b)); }

//: wrap_mul
template <class T> T wrap_mul(T a, T b) { return T(uint64_t(a) * uint64_t(b)); }

//: dot_pairs
// Two products at once: the 16-bit halves of `pair` times the bytes of `weights`.
template <class T> T dot_pairs(int64_t pair, int64_t weights, int64_t sum) {
  return T(uint64_t(sum) + int16_t(pair) * int8_t(weights) + int16_t(pair >> 16) * int8_t(weights >> 8));
}

//: dot_halves
// Two products at once, of the 16-bit halves.
template <class T> T dot_halves(int64_t left, int64_t right, int64_t sum) {
  return T(uint64_t(sum) + int16_t(left) * int16_t(right) + int16_t(left >> 16) * int16_t(right >> 16));
}

//: dot_quads
// Four products at once: the unsigned bytes of `data` times the signed bytes of `weights`.
template <class T> T dot_quads(int64_t data, int64_t weights, int64_t sum) {
  const auto product = [=](int bit) { return (data >> bit & 255) * int8_t(weights >> bit); };
  return T(uint64_t(sum) + product(0) + product(8) + product(16) + product(24));
}

//: dot_nibbles
// Four products, of signed bytes with the low nibbles of bytes. Each 16-bit half of `sums` gets two.
template <class T> T dot_nibbles(int64_t bytes, int64_t nibbles, int64_t sums) {
  const auto product = [=](int bit) { return int8_t(bytes >> bit) * (nibbles >> bit & 15); };
  const auto half = [=](int bit) {
    return uint32_t(uint16_t(uint16_t(sums >> bit) + product(bit) + product(bit + 8)));
  };
  return T(int32_t(half(0) | half(16) << 16));
}

//: wrap_abs
template <class T> T wrap_abs(T a) { return a < 0 ? wrap_sub<T>(0, a) : a; }

//: int_div
// Dividing by 0 gives 0, and the one quotient that overflows wraps.
template <class T> T int_div(T a, T b) { return b == 0 || (T(-1) < T(1) && b == T(-1)) ? wrap_mul(a, b) : T(a / b); }

//: int_rem
template <class T> T int_rem(T a, T b) {
  if (sizeof(T) == 8 && a > 0 && a < b) return a;  // as most indices are, and a long division is slow
  return b == 0 || (T(-1) < T(1) && b == T(-1)) ? T(0) : T(a % b);
}

//: floor_div
int64_t floor_div(int64_t a, int64_t b) { return int_div(a, b) - (int_rem(a, b) != 0 && (a < 0) != (b < 0)); }

//: ceil_div
int64_t ceil_div(int64_t a, int64_t b) { return int_div(a, b) + (int_rem(a, b) != 0 && (a < 0) == (b < 0)); }

//: floor_mod
int64_t floor_mod(int64_t a, int64_t b) { return int_rem(a, b) + (int_rem(a, b) != 0 && (a < 0) != (b < 0) ? b : 0); }

//: div_down
int64_t div_down(int64_t a, int64_t positive) { return a / positive - (a % positive < 0); }

//: div_up
int64_t div_up(int64_t a, int64_t positive) { return a / positive + (a % positive > 0); }

//: modulo
int64_t modulo(int64_t a, int64_t positive) { return a % positive + (a % positive < 0 ? positive : 0); }

//: unsigned_ceil_div
uint64_t unsigned_ceil_div(uint64_t a, uint64_t b) { return a == 0 || b == 0 ? 0 : (a - 1) / b + 1; }

//: int_pow
template <class T> T int_pow(T base, T exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 != 0 ? base : T(1)) : T(0);
  T result = 1;
  for (; exponent != 0; exponent /= 2, base = wrap_mul(base, base)) {
    if (exponent % 2 != 0) result = wrap_mul(result, base);
  }
  return result;
}

//: float_pow
// A large exponent loses its parity as a double, so the sign is settled apart.
double float_pow(double base, int64_t exponent) {
  const double size = __builtin_pow(__builtin_fabs(base), double(exponent));
  return exponent % 2 != 0 ? __builtin_copysign(size, base) : size;
}

//: to_signed
// Truncates and saturates; NaN gives 0. With minus_zero in a bound, g++ takes min and max.
template <class T, class Float> T to_signed(Float x) {
  constexpr T highest = T(INT64_MAX >> (64 - 8 * sizeof(T)));
  constexpr Float limit = -Float(-highest - 1);
  if constexpr (sizeof(T) < sizeof(Float))
    return T(int32_t(min(max(x == x ? x : 0, minus_zero - limit), limit - 1 + minus_zero)));
  return x >= limit ? highest : x > -limit ? T(x) : x < 0 ? T(-highest - 1) : T(0);
}

//: to_unsigned
// Truncates and saturates to the unsigned range; NaN gives 0. With minus_zero in a bound, g++ takes min and max.
template <class T, class Float> T to_unsigned(Float x) {
  constexpr Float limit = 2 * Float(uint64_t(1) << (8 * sizeof(T) - 1));
  if constexpr (sizeof(T) <= 2) return T(int32_t(min(max<Float>(minus_zero, x), limit - 1 + minus_zero)));
  return x >= limit ? T(-1) : x > 0 ? T(uint64_t(x)) : T(0);
}

//: kTooLarge
constexpr int64_t kTooLarge = int64_t(1) << 62;  // sizes stop here, where no allocation succeeds

//: add_sizes
int64_t add_sizes(int64_t a, int64_t b) { return a < 0 || b < 0 || a > kTooLarge - b ? kTooLarge : a + b; }

//: mul_sizes
int64_t mul_sizes(int64_t a, int64_t b) {
  return a < 0 || b < 0 || double(a) * double(b) >= double(kTooLarge) ? kTooLarge : min(a * b, kTooLarge);
}

//: decode_f16
// For numbers and vectors. `Word` has 32 bits in each lane, of which a half takes the lower 16.
template <class Float, class Word> Float decode_f16(Word half) {
  const Word size = (half & 0x7FFFU) << 13;
  const Word normal = size + (112U << 23);
  const Word tiny = bit_cast<Word>(bit_cast<Float>(size + (113U << 23)) - 0x1p-14f);
  return bit_cast<Float>((size < (1U << 23)    ? tiny
                          : size < (31U << 23) ? normal
                                               : size | 0x7F800000U) |
                         (half & 0x8000U) << 16);
}

//: encode_f16
template <class Word, class Float> Word encode_f16(Float x) {
  const Word size = bit_cast<Word>(x) & 0x7FFFFFFFU;
  const Word normal = min<Word>((size - (112U << 23) + 0xFFFU + (size >> 13 & 1U)) >> 13, Word{} + 0x7C00U);
  const Word tiny = bit_cast<Word>(bit_cast<Float>(size) + 0.5f) - (126U << 23);
  return (size < (113U << 23)  ? tiny
          : size > 0x7F800000U ? normal | 0x200U
                               : normal) |
         (bit_cast<Word>(x) >> 16 & 0x8000U);
}

//: encode_bf16
template <class Word, class Float> Word encode_bf16(Float x) {
  const Word bits = bit_cast<Word>(x);
  return ((bits & 0x7FFFFFFFU) > 0x7F800000U ? bits | 0x400000U : bits + 0x7FFFU + (bits >> 16 & 1U)) >> 16;
}

//: from_f16
float from_f16(uint16_t half) { return decode_f16<float>(uint32_t(half)); }

//: to_f16
uint16_t to_f16(float x) { return uint16_t(encode_f16<uint32_t>(x)); }

//: from_bf16
float from_bf16(uint16_t half) { return bit_cast<float>(uint32_t(half) << 16); }

//: to_bf16
uint16_t to_bf16(float x) { return uint16_t(encode_bf16<uint32_t>(x)); }
