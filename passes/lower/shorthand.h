#pragma once

#include "ir/op.h"

namespace weft {

/// Replaces each op that is short for others, and whose name starts so.
void lowerShorthand(Op* root, std::string_view prefix);

}  // namespace weft
