// Vectors, for any target. The file of an instruction set overloads those helpers that it can do better.
#pragma once

#include "scalars.h"

// The emitter declares the vector types that a file uses. These stand in for them here.
typedef float f32x8 __attribute__((vector_size(32)));
typedef float f32x16 __attribute__((vector_size(64)));
typedef double f64x4 __attribute__((vector_size(32)));
typedef double f64x8 __attribute__((vector_size(64)));
typedef uint16_t f16x8 __attribute__((vector_size(16)));
typedef uint16_t f16x16 __attribute__((vector_size(32)));
typedef int16_t i16x8 __attribute__((vector_size(16)));
typedef int16_t i16x16 __attribute__((vector_size(32)));
typedef int16_t i16x32 __attribute__((vector_size(64)));
typedef int32_t i32x4 __attribute__((vector_size(16)));
typedef int32_t i32x8 __attribute__((vector_size(32)));
typedef int32_t i32x16 __attribute__((vector_size(64)));
typedef uint32_t u32x4 __attribute__((vector_size(16)));
typedef uint32_t u32x8 __attribute__((vector_size(32)));
typedef uint32_t u32x16 __attribute__((vector_size(64)));
typedef int64_t i64x4 __attribute__((vector_size(32)));
typedef int64_t i64x8 __attribute__((vector_size(64)));

//: Lanes
template <class T, int kBytes> struct Lanes { typedef T Type __attribute__((vector_size(kBytes))); };

//: splat
template <class V, class T> V splat(T value) {
  auto element = V{}[0];
  element = value;
  return element - V{};
}

//: load
template <class V> V load(const void* from) {
  V lanes;
  __builtin_memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

//: store
template <class V> void store(void* to, V lanes) { __builtin_memcpy(to, &lanes, sizeof lanes); }

//: half_from
// A shuffle, since g++ would take a copy through memory, and keep an accumulator there too.
template <class Half, int kFirst, int... kLanes, class V> Half half_from(V lanes) {
  constexpr int kTaken = sizeof...(kLanes);
  if constexpr (kTaken * sizeof lanes[0] == sizeof(Half))
    return Half(__builtin_shufflevector(lanes, lanes, kLanes...));
  else
    return half_from<Half, kFirst, kLanes..., kFirst + kTaken>(lanes);
}

//: low_half
template <class Half, class V> Half low_half(V lanes) { return half_from<Half, 0>(lanes); }

//: high_half
template <class Half, class V> Half high_half(V lanes) {
  return half_from<Half, sizeof(Half) / sizeof lanes[0]>(lanes);
}

//: first_lanes
template <class Mask> Mask first_lanes(int64_t count) {
  Mask mask{};
  for (int lane = 0; lane < int(sizeof mask / sizeof mask[0]); ++lane) mask[lane] = lane < count ? -1 : 0;
  return mask;
}

//: any_lane
template <class Mask> [[gnu::always_inline]] inline bool any_lane(Mask mask) {
  if constexpr (sizeof mask > 8) {
    using Half = typename Lanes<int8_t, sizeof mask / 2>::Type;
    return any_lane(low_half<Half>(mask) | high_half<Half>(mask));
  } else {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &mask, sizeof mask);
    return bits != 0;
  }
}

//: load_some
// A few lanes are inserted one by one: g++ would copy through memory, where the wide load misses store forwarding.
template <int count, class V, class T> V load_some(const T* from, V rest) {
  if constexpr (count >= 16) {
    __builtin_memcpy(&rest, from, count * sizeof(T));
  } else if constexpr (count > 0) {
    rest = load_some<count - 1>(from, rest);
    rest[count - 1] = from[count - 1];
  }
  return rest;
}

//: store_some
// A few lanes are extracted one by one: for a copy, g++ would keep an accumulator in memory.
template <int count, class V, class T> void store_some(T* to, V values) {
  if constexpr (count >= 16) {
    __builtin_memcpy(to, &values, count * sizeof(T));
  } else if constexpr (count > 0) {
    store_some<count - 1>(to, values);
    to[count - 1] = values[count - 1];
  }
}

//: load_few
// It returns bytes, since g++ warns about a call that returns a vector wider than the processor's.
template <class V, class T>
[[gnu::noinline, gnu::cold, gnu::pure]] auto load_few(const T* from, int64_t count, V rest) {
  struct {
    char bytes[sizeof(V)];
  } lanes;
  __builtin_memcpy(&rest, from, uint64_t(count) * sizeof(T));
  store(&lanes, rest);
  return lanes;
}

//: load_first
// Loads the lanes below `count`, and takes the others from `rest`.
template <class V, class T> [[gnu::always_inline]] inline V load_first(const T* from, int64_t count, V rest) {
  if (count >= int64_t(sizeof(V) / sizeof(T))) return load<V>(from);
  return count > 0 ? __builtin_bit_cast(V, load_few(from, count, rest)) : rest;
}

//: store_few
template <class V, class T> [[gnu::noinline, gnu::cold]] void store_few(T* to, int64_t count, V values) {
  if (count > 0) __builtin_memcpy(to, &values, uint64_t(count) * sizeof(T));
}

//: store_first
// Stores the lanes below `count`.
template <class V, class T> [[gnu::always_inline]] inline void store_first(T* to, int64_t count, V values) {
  count >= int64_t(sizeof(V) / sizeof(T)) ? store(to, values) : store_few(to, count, values);
}

//: until_aligned
template <class T> int64_t until_aligned(const T* at) { return int64_t((0 - uintptr_t(at)) % 64 / sizeof(T)); }

//: stream
template <class V> void stream(void* to, V values) { store(to, values); }

//: finish_streams
void finish_streams() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }  // other threads then see non-temporal stores

//: prefetch
void prefetch(const void* from, uintptr_t bytes_ahead) {
  __builtin_prefetch(reinterpret_cast<const void*>(uintptr_t(from) + bytes_ahead));
}

//: prefetch_far
template <class T> void prefetch_far(const T* from, int64_t index) {  // into L2
  __builtin_prefetch(reinterpret_cast<const void*>(uintptr_t(from) + uintptr_t(index) * sizeof(T)), 0, 2);
}

//: shift_lanes_left
// As for a scalar, a count is taken modulo 64, and may shift out all bits.
template <class U> [[gnu::always_inline]] inline U shift_lanes_left(U values, U counts) {
  constexpr int kLast = 8 * sizeof(values[0]) - 1;
  return (counts & 63) <= kLast ? values << (counts & kLast) : U{};
}

//: shift_lanes_right
template <class V, class U> [[gnu::always_inline]] inline V shift_lanes_right(V values, U counts) {
  constexpr int kLast = 8 * sizeof(values[0]) - 1;
  return (counts & 63) <= kLast ? values >> V(counts & kLast) : values >> kLast >> 1;
}

//: add_product
template <class V> V add_product(V sum, V a, V b) { return sum + a * b; }

//: dot_halves_in_lanes
template <class V> V dot_halves_in_lanes(V left, V right, V sums) {
  for (unsigned lane = 0; lane < sizeof(V) / sizeof(sums[0]); ++lane)
    sums[lane] = dot_halves<int64_t>(left[lane], right[lane], sums[lane]);
  return sums;
}

//: dot_quads_in_lanes
template <class V> [[gnu::always_inline]] inline V dot_quads_in_lanes(V data, V weights, V sums) {
  using Signed = typename Lanes<int16_t, sizeof(V)>::Type;
  using Halves = typename Lanes<uint16_t, sizeof(V)>::Type;
  if constexpr (sizeof(sums[0]) == 4) {
    const V even = dot_halves_in_lanes(V(Halves(data) & 255), V(Signed(Halves(weights) << 8) >> 8), sums);
    return dot_halves_in_lanes(V(Halves(data) >> 8), V(Signed(weights) >> 8), even);
  }
  for (unsigned lane = 0; lane < sizeof(V) / sizeof(sums[0]); ++lane)
    sums[lane] = dot_quads<int64_t>(data[lane], weights[lane], sums[lane]);
  return sums;
}

//: dot_nibbles_in_lanes
template <class V> [[gnu::always_inline]] inline V dot_nibbles_in_lanes(V bytes, V nibbles, V sums) {
  using Signed = typename Lanes<int16_t, sizeof(V)>::Type;
  using Halves = typename Lanes<uint16_t, sizeof(V)>::Type;
  if constexpr (sizeof(sums[0]) == 4) {
    const Halves low = Halves(Signed(Halves(bytes) << 8) >> 8) * (Halves(nibbles) & 15);
    return V(Halves(sums) + low + Halves(Signed(bytes) >> 8) * (Halves(nibbles) >> 8 & 15));
  }
  for (unsigned lane = 0; lane < sizeof(V) / sizeof(sums[0]); ++lane)
    sums[lane] = dot_nibbles<int64_t>(bytes[lane], nibbles[lane], sums[lane]);
  return sums;
}

//: widen_bytes
// Each byte becomes 16 bits.
template <class W> [[gnu::always_inline]] inline auto widen_bytes(W bytes) {
  using Halves = typename Lanes<short, 2 * sizeof(W)>::Type;
  return __builtin_convertvector(typename Lanes<signed char, sizeof(W)>::Type(bytes), Halves);
}

//: dot_pairs_in_lanes
template <class V, class W> [[gnu::always_inline]] inline V dot_pairs_in_lanes(V pairs, W weights, V sums) {
  if constexpr (sizeof(pairs[0]) == 4 && sizeof(weights[0]) == 2)
    return dot_halves_in_lanes(pairs, V(widen_bytes(weights)), sums);
  for (unsigned lane = 0; lane < sizeof(V) / sizeof(sums[0]); ++lane)
    sums[lane] = dot_pairs<int64_t>(pairs[lane], weights[lane], sums[lane]);
  return sums;
}

//: half_words
template <class H> [[gnu::always_inline]] inline auto half_words(H halves) {
  return __builtin_convertvector(halves, typename Lanes<uint32_t, 2 * sizeof(H)>::Type);
}

//: from_f16_lanes
template <class H> [[gnu::always_inline]] inline auto from_f16_lanes(H halves) {
  return decode_f16<typename Lanes<float, 2 * sizeof(H)>::Type>(half_words(halves));
}

//: from_bf16_lanes
template <class H> [[gnu::always_inline]] inline auto from_bf16_lanes(H halves) {
  return typename Lanes<float, 2 * sizeof(H)>::Type(half_words(halves) << 16);
}

//: to_f16_lanes
template <class V> [[gnu::always_inline]] inline auto to_f16_lanes(V x) {
  using Words = typename Lanes<uint32_t, sizeof(V)>::Type;
  return __builtin_convertvector(encode_f16<Words>(x), typename Lanes<uint16_t, sizeof(V) / 2>::Type);
}

//: to_bf16_lanes
template <class V> [[gnu::always_inline]] inline auto to_bf16_lanes(V x) {
  using Words = typename Lanes<uint32_t, sizeof(V)>::Type;
  return __builtin_convertvector(encode_bf16<Words>(x), typename Lanes<uint16_t, sizeof(V) / 2>::Type);
}

//: opaque
// g++ uses the processor's min and max only with a bound that it cannot see.
float opaque(float bound) {
  asm("" : "+r"(bound));
  return bound;
}

//: at_least
template <class V> V at_least(V a, V bound) { return max(a, splat<V>(opaque(bound[0]))); }

//: at_most
template <class V> V at_most(V a, V bound) { return min(a, splat<V>(opaque(bound[0]))); }
