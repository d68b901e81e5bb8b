#pragma once

#include "ir/op.h"

namespace weft {

/// Replaces an allocation of one element by the values that are stored in it, if every store stands beside it, outside
/// any loop or branch.
void promoteToValues(Op* allocation);

}  // namespace weft
