// Overloads for WebAssembly's SIMD.
#pragma once

#include "polynomials.h"

//: dot_halves_in_lanes i32x4
[[maybe_unused, gnu::always_inline]] inline i32x4 dot_halves_in_lanes(i32x4 left, i32x4 right, i32x4 sums) {
  return i32x4(u32x4(sums) + u32x4(__builtin_wasm_dot_s_i32x4_i16x8(i16x8(left), i16x8(right))));
}
