// The `import` stage. Needs: any IR. Leaves: no op of a dialect that weft does not define.
#pragma once

#include "passes/pass.h"

namespace weft {

void importOnnx(Op* module, Evaluator evaluate);
void importDaphne(Op* module, const PassOptions& options);
void refuseUnknownOps(Op* module, const PassOptions& options);

}  // namespace weft
