// Overloads for SSE2, which every x86-64 processor has.
#pragma once

#include "polynomials.h"

//: dot_halves_in_lanes i32x4
[[maybe_unused, gnu::always_inline]] inline i32x4 dot_halves_in_lanes(i32x4 left, i32x4 right, i32x4 sums) {
  return i32x4(u32x4(sums) + u32x4(__builtin_ia32_pmaddwd128(i16x8(left), i16x8(right))));
}
