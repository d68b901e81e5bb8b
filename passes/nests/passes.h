// The `nests` stage. Needs: `scf.for` on memrefs. Leaves: a structured op or an `scf.parallel` for each nest whose
// dependences allow it.
#pragma once

#include "passes/pass.h"

namespace weft {

void privatize(Op* module, const PassOptions& options);
void splitLoops(Op* module, const PassOptions& options);
void raiseLoops(Op* module, const PassOptions& options);
void parallelizeLoops(Op* module, const PassOptions& options);
void tileWavefronts(Op* module, const PassOptions& options);

}  // namespace weft
