// The `tile` stage. Needs: a schedule. Leaves: a `linalg.tiled_loop` around each fused group, still on tensors.
#pragma once

#include "passes/pass.h"

namespace weft {

void tileStructuredOps(Op* module, const PassOptions& options);
void lowerToFinerGrain(Op* module, const PassOptions& options);

}  // namespace weft
