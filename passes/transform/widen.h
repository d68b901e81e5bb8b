#pragma once

#include "ir/builder.h"

namespace weft {

/// The value if it is a vector, and else a vector of copies.
Value widened(Builder& builder, Value value, int64_t lanes);
/// What the scalar op gives for these operands. If any is a vector, so is the result. Its lanes outside `active`, where
/// that is given, may hold anything.
Value applyToLanes(Builder& builder, const Op* op, Values operands, int64_t lanes, Value active = {});

}  // namespace weft
