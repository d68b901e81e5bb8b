// The `algebra` stage. Needs: structured ops. Leaves: fewer and cheaper ones, with the same results up to rounding.
// Nothing here depends on the target.
#pragma once

#include "passes/pass.h"

namespace weft {

void blockAttention(Op* module, const PassOptions& options);
void narrowWeights(Op* module, const PassOptions& options);
void simplifySoftmax(Op* module, const PassOptions& options);
void fuseElementwise(Op* module, const PassOptions& options);
void fuseIndexChecks(Op* module, const PassOptions& options);
void guardExtremes(Op* module, const PassOptions& options);
void splitOperands(Op* module, const PassOptions& options);
void quadProducts(Op* module, const PassOptions& options);
void pairProducts(Op* module, const PassOptions& options);
void simplifyConversions(Op* module, const PassOptions& options);

}  // namespace weft
