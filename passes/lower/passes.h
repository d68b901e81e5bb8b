// The `lower` stage. Needs: weft's own dialects. Leaves: structured ops on signless tensors, `scf` loops, no arithmetic
// on f16 or bf16, and a `weft.check` for all that the program assumes about its extents.
#pragma once

#include "passes/pass.h"

namespace weft {

void inlineCalls(Op* module, const PassOptions& options);
void lowerAffine(Op* module, const PassOptions& options);
void carryState(Op* module, const PassOptions& options);
void insertChecks(Op* module, const PassOptions& options);
void lowerArray(Op* module, const PassOptions& options);
void appendInPlace(Op* module, const PassOptions& options);
void widenHalves(Op* module, const PassOptions& options);
void removeImpliedChecks(Op* module, const PassOptions& options);
void describeChecks(Op* module, const PassOptions& options);
void addExtentsFunction(Op* module, const PassOptions& options);

/// Whether a structured op reduces into f16 or bf16. Its body says less than its meaning, which is to round once.
bool hasHalfReduction(Op* module);

}  // namespace weft
