#pragma once

#include "rewrite/rewrite.h"

namespace weft {

/// For `array.sort` and `array.argsort`. It builds other array ops.
Value lowerSort(Builder& builder, const Op* op);
/// A pattern that lowers such an op if only slices of it are used, and then computes just what they take.
Outcome lowerSlicedSort(Op* op, Rewriter& rewriter);

}  // namespace weft
