// The `memory` stage. Needs: plain loops. Leaves: each temporary in a variable, on the stack, in the arena or on the
// heap.
#pragma once

#include "passes/pass.h"

namespace weft {

void planMemory(Op* module, const PassOptions& options);

}  // namespace weft
