// The `lower` stage. Needs: weft's own dialects. Leaves: structured ops on signless tensors, `scf` loops, and a
// `weft.check` for all that the program assumes about its extents.
#pragma once

#include "passes/pass.h"

namespace weft {

void inlineCalls(Op* module, const PassOptions& options);
void lowerAffine(Op* module, const PassOptions& options);
void carryState(Op* module, const PassOptions& options);
void insertChecks(Op* module, const PassOptions& options);
void lowerArray(Op* module, const PassOptions& options);
void removeImpliedChecks(Op* module, const PassOptions& options);
void addExtentsFunction(Op* module, const PassOptions& options);

}  // namespace weft
