// Overloads for AVX2 with FMA.
#pragma once

#include "sse2.h"

//: mask_256
// Selects the 32-bit words of the first `count` elements.
template <class T> [[gnu::always_inline]] inline i32x8 mask_256(int64_t count) {
  return i32x8{0, 1, 2, 3, 4, 5, 6, 7} < int(max<int64_t>(0, min<int64_t>(count, 32 / sizeof(T))) * (sizeof(T) / 4));
}

//: load_masked_256
template <class V, class T> [[gnu::always_inline]] inline V load_masked_256(const T* from, int64_t count, V rest) {
  const i32x8 mask = mask_256<T>(count);
  return V(mask ? __builtin_ia32_maskloadps256(reinterpret_cast<const f32x8*>(from), mask) : f32x8(rest));
}

//: store_masked_256
// AMD's masked store is slow, so whole vectors avoid it.
template <class V, class T> [[gnu::always_inline]] inline void store_masked_256(T* to, int64_t count, V values) {
  if (count >= int64_t(32 / sizeof(T))) return store(to, values);
  __builtin_ia32_maskstoreps256(reinterpret_cast<f32x8*>(to), mask_256<T>(count), f32x8(values));
}

//: load_first f32x8
template <class T> [[gnu::always_inline]] inline f32x8 load_first(const T* at, int64_t n, f32x8 rest) {
  return load_masked_256(at, n, rest);
}

//: store_first f32x8
template <class T> [[gnu::always_inline]] inline void store_first(T* at, int64_t n, f32x8 values) {
  store_masked_256(at, n, values);
}

//: load_first f64x4
template <class T> [[gnu::always_inline]] inline f64x4 load_first(const T* at, int64_t n, f64x4 rest) {
  return load_masked_256(at, n, rest);
}

//: store_first f64x4
template <class T> [[gnu::always_inline]] inline void store_first(T* at, int64_t n, f64x4 values) {
  store_masked_256(at, n, values);
}

//: load_first i32x8
template <class T> [[gnu::always_inline]] inline i32x8 load_first(const T* at, int64_t n, i32x8 rest) {
  return load_masked_256(at, n, rest);
}

//: store_first i32x8
template <class T> [[gnu::always_inline]] inline void store_first(T* at, int64_t n, i32x8 values) {
  store_masked_256(at, n, values);
}

//: load_first i64x4
template <class T> [[gnu::always_inline]] inline i64x4 load_first(const T* at, int64_t n, i64x4 rest) {
  return load_masked_256(at, n, rest);
}

//: store_first i64x4
template <class T> [[gnu::always_inline]] inline void store_first(T* at, int64_t n, i64x4 values) {
  store_masked_256(at, n, values);
}

//: any_lane i32x8
[[maybe_unused, gnu::always_inline]] inline bool any_lane(i32x8 mask) {
  return __builtin_ia32_movmskps256(f32x8(mask)) != 0;
}

//: stream
// Stores past the caches, where the address allows it.
template <class T, class V> [[gnu::always_inline]] inline void stream(T* to, V values) {
  if (sizeof(V) < 32 || uintptr_t(to) % 32 != 0) return store(to, values);
  typedef float Piece __attribute__((vector_size(32), may_alias));
#pragma GCC unroll 2
  for (unsigned at = 0; at != sizeof(V) / 32; ++at) {
    const Piece piece = load<Piece>(reinterpret_cast<char*>(&values) + 32 * at);
    asm("vmovntps {%1, %0|%0, %1}" : "=m"(reinterpret_cast<Piece*>(to)[at]) : "x"(piece));
  }
}

//: add_product f32x8
#ifndef __clang__  // in an unrolled sum, g++ would move the accumulators about until it has to spill
[[maybe_unused, gnu::always_inline]] inline f32x8 add_product(f32x8 sum, f32x8 a, f32x8 b) {
  asm("vfmadd231ps {%1, %2, %0|%0, %2, %1}" : "+x"(sum) : "xm"(a), "x"(b) : "memory");
  return sum;
}
#endif

//: add_product f64x4
#ifndef __clang__  // in an unrolled sum, g++ would move the accumulators about until it has to spill
[[maybe_unused, gnu::always_inline]] inline f64x4 add_product(f64x4 sum, f64x4 a, f64x4 b) {
  asm("vfmadd231pd {%1, %2, %0|%0, %2, %1}" : "+x"(sum) : "xm"(a), "x"(b) : "memory");
  return sum;
}
#endif

//: dot_halves_in_lanes i32x8
[[maybe_unused, gnu::always_inline]] inline i32x8 dot_halves_in_lanes(i32x8 left, i32x8 right, i32x8 sums) {
  return i32x8(u32x8(sums) + u32x8(__builtin_ia32_pmaddwd256(i16x16(left), i16x16(right))));
}

//: dot_nibbles_in_lanes i32x8
[[maybe_unused, gnu::always_inline]] inline i32x8 dot_nibbles_in_lanes(i32x8 bytes, i32x8 nibbles, i32x8 sums) {
  using Bytes = Lanes<char, 32>::Type;
  using Halves = Lanes<uint16_t, 32>::Type;
  return i32x8(Halves(sums) + Halves(__builtin_ia32_pmaddubsw256(Bytes(nibbles & 0x0F0F0F0F), Bytes(bytes))));
}

//: widen_bytes i16x8
#ifndef __clang__  // g++ would widen in two parts
[[maybe_unused, gnu::always_inline]] inline i16x16 widen_bytes(i16x8 bytes) {
  return __builtin_ia32_pmovsxbw256(Lanes<char, 16>::Type(bytes));
}
#endif

//: scale_exp f32x8
// Up to a magnitude of 86, n can be added to the exponent.
[[maybe_unused, gnu::always_inline]] inline f32x8 scale_exp(f32x8 y, f32x8 x, f32x8 shifted) {
  const u32x8 margin = u32x8(f32x8{} + 86.0f) - (u32x8(x) & 0x7FFFFFFF);  // negative for NaN too
  const bool is_normal = __builtin_ia32_movmskps256(f32x8(margin)) == 0;
  return __builtin_expect(is_normal, 1) ? f32x8(u32x8(y) + (u32x8(shifted) << 23)) : scale_in_two_steps(y, x, shifted);
}

//: call_libmvec_256
#ifdef __clang__
// Unless the whole file has AVX, clang passes such vectors in memory, while libmvec takes them in registers.
[[maybe_unused, gnu::naked]] void call_libmvec_256(void (*)(), void* /*x, and the result*/, const void* /*y*/) {
  asm("push %rsi; vmovups (%rsi), %ymm0; vmovups (%rdx), %ymm1; call *%rdi; pop %rsi; vmovups %ymm0, (%rsi); ret");
}
#endif

//: from_f16_lanes f32x8
// Every processor with AVX2 and FMA has F16C, for which clang 14 has no run-time test.
[[maybe_unused, gnu::always_inline]] inline f32x8 from_f16_lanes(f16x8 halves) {
  f32x8 x;
  asm("vcvtph2ps {%1, %0|%0, %1}" : "=x"(x) : "x"(halves));
  return x;
}

//: to_f16_lanes f32x8
[[maybe_unused, gnu::always_inline]] inline f16x8 to_f16_lanes(f32x8 x) {
  f16x8 halves;
  asm("vcvtps2ph {$0, %1, %0|%0, %1, 0}" : "=x"(halves) : "x"(x));
  return halves;
}

//: half_words f32x8
#ifndef __clang__  // g++ would widen in two parts
[[maybe_unused, gnu::always_inline]] inline u32x8 half_words(f16x8 halves) {
  u32x8 words;
  asm("vpmovzxwd {%1, %0|%0, %1}" : "=x"(words) : "xm"(halves));
  return words;
}
#endif
