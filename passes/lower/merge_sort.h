// The loops that put the rows of an array in order.
#pragma once

#include "ir/builders.h"

namespace weft {

/// For each row of a matrix of signed integers, the positions of its `wanted` least, in order and stable, as `index`.
Value orderRows(Builder& builder, Op* module, Value keys, const Index& wanted);

}  // namespace weft
