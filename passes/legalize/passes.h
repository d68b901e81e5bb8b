// The `legalize` stage. Needs: planned memory. Leaves: what the emitter prints as it stands, in functions of a size
// that host compilers take in linear time.
#pragma once

#include "passes/pass.h"

namespace weft {

void outline(Op* module, const PassOptions& options);
void useWorkspace(Op* module, const PassOptions& options);
void packState(Op* module, const PassOptions& options);
void legalize(Op* module, const PassOptions& options);

}  // namespace weft
