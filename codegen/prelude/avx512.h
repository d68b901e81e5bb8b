// Overloads for AVX-512, with its F, BW, CD, DQ and VL parts.
#pragma once

#include "avx2.h"

//: mask_512
// Selects the 32-bit words of the first `count` elements.
template <class T> [[gnu::always_inline]] inline unsigned mask_512(int64_t count) {
  return (1U << (max<int64_t>(0, min<int64_t>(count, 64 / sizeof(T))) * (sizeof(T) / 4))) - 1;
}

//: load_masked_512
template <class V, class T> [[gnu::always_inline]] inline V load_masked_512(const T* from, int64_t count, V rest) {
  return V(__builtin_ia32_loadups512_mask(reinterpret_cast<const float*>(from), f32x16(rest), mask_512<T>(count)));
}

//: store_masked_512
template <class V, class T> [[gnu::always_inline]] inline void store_masked_512(T* to, int64_t count, V values) {
  __builtin_ia32_storeups512_mask(reinterpret_cast<float*>(to), f32x16(values), mask_512<T>(count));
}

//: load_first f32x16
template <class T> [[gnu::always_inline]] inline f32x16 load_first(const T* at, int64_t n, f32x16 rest) {
  return load_masked_512(at, n, rest);
}

//: store_first f32x16
template <class T> [[gnu::always_inline]] inline void store_first(T* at, int64_t n, f32x16 values) {
  store_masked_512(at, n, values);
}

//: load_first f64x8
template <class T> [[gnu::always_inline]] inline f64x8 load_first(const T* at, int64_t n, f64x8 rest) {
  return load_masked_512(at, n, rest);
}

//: store_first f64x8
template <class T> [[gnu::always_inline]] inline void store_first(T* at, int64_t n, f64x8 values) {
  store_masked_512(at, n, values);
}

//: load_first i32x16
template <class T> [[gnu::always_inline]] inline i32x16 load_first(const T* at, int64_t n, i32x16 rest) {
  return load_masked_512(at, n, rest);
}

//: store_first i32x16
template <class T> [[gnu::always_inline]] inline void store_first(T* at, int64_t n, i32x16 values) {
  store_masked_512(at, n, values);
}

//: load_first i64x8
template <class T> [[gnu::always_inline]] inline i64x8 load_first(const T* at, int64_t n, i64x8 rest) {
  return load_masked_512(at, n, rest);
}

//: store_first i64x8
template <class T> [[gnu::always_inline]] inline void store_first(T* at, int64_t n, i64x8 values) {
  store_masked_512(at, n, values);
}

//: maximum f32x16
[[maybe_unused]] inline f32x16 maximum(f32x16 a, f32x16 b) {
  const auto both_are_numbers = __builtin_ia32_cmpps512_mask(a, b, 7, -1, 4);
  return __builtin_ia32_rangeps512_mask(a, b, 5, f32x16{} + __builtin_nanf(""), both_are_numbers, 4);
}

//: dot_halves_in_lanes i32x16
[[maybe_unused, gnu::always_inline]] inline i32x16 dot_halves_in_lanes(i32x16 left, i32x16 right, i32x16 sums) {
#if defined(__clang__)
  return i32x16(u32x16(sums) + u32x16(__builtin_ia32_pmaddwd512(i16x32(left), i16x32(right))));
#elif defined(__AVX512VNNI__)
  return __builtin_ia32_vpdpwssd_v16si(sums, left, right);
#else
  return i32x16(u32x16(sums) + u32x16(__builtin_ia32_pmaddwd512_mask(i16x32(left), i16x32(right), i32x16{}, -1)));
#endif
}

//: dot_nibbles_in_lanes i32x16
[[maybe_unused, gnu::always_inline]] inline i32x16 dot_nibbles_in_lanes(i32x16 bytes, i32x16 nibbles, i32x16 sums) {
  using Bytes = Lanes<char, 64>::Type;
  using Halves = Lanes<uint16_t, 64>::Type;
  const auto low = Bytes(nibbles & 0x0F0F0F0F);
#ifdef __clang__
  return i32x16(Halves(sums) + Halves(__builtin_ia32_pmaddubsw512(low, Bytes(bytes))));
#else
  return i32x16(Halves(sums) + Halves(__builtin_ia32_pmaddubsw512_mask(low, Bytes(bytes), i16x32{}, -1)));
#endif
}

//: widen_bytes i16x16
#ifndef __clang__  // g++ would widen in two parts
[[maybe_unused, gnu::always_inline]] inline i16x32 widen_bytes(i16x16 bytes) {
  return __builtin_ia32_pmovsxbw512_mask(Lanes<char, 32>::Type(bytes), i16x32{}, -1);
}
#endif

//: scale_exp f32x16
[[maybe_unused, gnu::always_inline]] inline f32x16 scale_exp(f32x16 y, f32x16 x, f32x16 shifted) {
  return __builtin_ia32_scalefps512_mask(flush_exp(y, x), shifted - 12582912.0f, y, 0xFFFF, 4);
}

//: call_libmvec_512
#ifdef __clang__
// Unless the whole file has AVX-512, clang passes such vectors in memory, while libmvec takes them in registers.
[[maybe_unused, gnu::naked]] void call_libmvec_512(void (*)(), void* /*x, and the result*/, const void* /*y*/) {
  asm("push %rsi; vmovups (%rsi), %zmm0; vmovups (%rdx), %zmm1; call *%rdi; pop %rsi; vmovups %zmm0, (%rsi); ret");
}
#endif

//: from_f16_lanes f32x16
[[maybe_unused, gnu::always_inline]] inline f32x16 from_f16_lanes(f16x16 halves) {
  f32x16 x;
  asm("vcvtph2ps {%1, %0|%0, %1}" : "=v"(x) : "v"(halves));
  return x;
}

//: to_f16_lanes f32x16
[[maybe_unused, gnu::always_inline]] inline f16x16 to_f16_lanes(f32x16 x) {
  f16x16 halves;
  asm("vcvtps2ph {$0, %1, %0|%0, %1, 0}" : "=v"(halves) : "v"(x));
  return halves;
}

//: half_words f32x16
#ifndef __clang__  // g++ would widen in two parts
[[maybe_unused, gnu::always_inline]] inline u32x16 half_words(f16x16 halves) {
  u32x16 words;
  asm("vpmovzxwd {%1, %0|%0, %1}" : "=v"(words) : "vm"(halves));
  return words;
}
#endif
