#pragma once

#include "ir/builder.h"

namespace weft {

/// Around 1.5 * 2^23 the f32 numbers are the integers, so one that is added to this can be read off the bits.
inline constexpr int64_t kMiddleOfIntegers = 3 << 22;

/// The i32 that was added to `kMiddleOfIntegers`, which is less than 2^22 in magnitude, plus the offset.
Value integerFromBits(Builder& builder, Value shifted, int64_t offset = 0);

}  // namespace weft
