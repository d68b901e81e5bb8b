// Patterns that move a reshape out from between two ops, so that they can fuse.
#pragma once

#include "ir/dialects/structured.h"
#include "rewrite/rewrite.h"

namespace weft {

Outcome hoistReshape(Op* op, Rewriter& rewriter);
Outcome bypassCollapse(const Structured& op, Rewriter& rewriter);

}  // namespace weft
