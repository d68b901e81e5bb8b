#pragma once

#include "ir/builder.h"

namespace weft {

/// For `array.fft`. It builds other array ops, and loops.
Value lowerFft(Builder& builder, const Op* op);

}  // namespace weft
