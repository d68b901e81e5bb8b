// Overloads for AVX-512 VNNI.
#pragma once

#include "avx512.h"

//: dot_quads_in_lanes i32x16
[[maybe_unused, gnu::always_inline]] inline i32x16 dot_quads_in_lanes(i32x16 data, i32x16 weights, i32x16 sums) {
#ifdef __clang__
  return __builtin_ia32_vpdpbusd512(sums, data, weights);
#else
  return __builtin_ia32_vpdpbusd_v16si(sums, data, weights);
#endif
}
