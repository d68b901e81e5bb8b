// The `loops` stage. Needs: memrefs. Leaves: only the loops that C++ has, which are `scf.for`, and `scf.parallel` for
// threads or for SIMD.
#pragma once

#include "passes/pass.h"

namespace weft {

void convertToLoops(Op* module, const PassOptions& options);
void convertToParallelLoops(Op* module, const PassOptions& options);
void parallelizeRows(Op* module, const PassOptions& options);
void tileTimeSteps(Op* module, const PassOptions& options);
void tileParallelLoops(Op* module, const PassOptions& options);
void convertToTiledLoops(Op* module, const PassOptions& options);
void distribute(Op* module, const PassOptions& options);
void splitInnermost(Op* module, const PassOptions& options);
void vectorize(Op* module, const PassOptions& options);
void runOnOneThread(Op* module, const PassOptions& options);
void lowerLoops(Op* module, const PassOptions& options);
void scalarize(Op* module, const PassOptions& options);

}  // namespace weft
