// Passes that run between the stages. They take any valid IR, and leave the same program with fewer or cheaper ops.
#pragma once

#include "passes/pass.h"

namespace weft {

void canonicalize(Op* module, const PassOptions& options = {});
void eliminateCommonSubexpressions(Op* module, const PassOptions& options);
void hoistLoopInvariants(Op* module, const PassOptions& options);
void contractProducts(Op* module, const PassOptions& options);
void foldConstants(Op* module, Evaluator evaluate);

}  // namespace weft
