#pragma once

#include "rewrite/rewrite.h"

namespace weft {

/// Loops for `array.scatter_at`, given its signless operands.
Value lowerScatter(Op* op, const Values& operands, Rewriter& rewriter);

}  // namespace weft
