// The `layout` stage. Needs: fused structured ops on tensors. Leaves: temporaries whose last axis suits vectors, and
// constant operands in panels. The targets of a list share its result.
#pragma once

#include "passes/pass.h"

namespace weft {

void chooseLayout(Op* module, const PassOptions& options);
void packConstants(Op* module, const PassOptions& options);
void applyWinograd(Op* module, const PassOptions& options);

}  // namespace weft
