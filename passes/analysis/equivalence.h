// Whether two ops, with all that they hold, compute the same thing.
#pragma once

#include "ir/op.h"

namespace weft {

/// Equal for ops of the same form, whatever values they take from outside.
size_t hashOfForm(const Op* op);
/// Whether the ops differ only in names, notes and places. `match` decides on the values that come from outside.
bool haveSameForm(const Op* left, const Op* right, FunctionRef<bool(Value, Value)> match);

}  // namespace weft
