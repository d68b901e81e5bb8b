// The `buffer` stage. Needs: no `array` op. Leaves: memrefs in place of all tensors, and structured ops for all copies.
#pragma once

#include "passes/pass.h"

namespace weft {

void bufferize(Op* module, const PassOptions& options);
void lowerCopies(Op* module, const PassOptions& options);
void outlineLayers(Op* module, const PassOptions& options);

}  // namespace weft
