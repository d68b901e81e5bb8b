// The `destinations` stage. Needs: structured ops in their final layout. Leaves: no `tensor.concat`, and for each op
// the tensor that it writes into and the comment that its code gets.
#pragma once

#include "passes/pass.h"

namespace weft {

void describeOps(Op* module, const PassOptions& options);
void reuseDestinations(Op* module, const PassOptions& options);
void lowerPads(Op* module, const PassOptions& options);
void lowerConcat(Op* module, const PassOptions& options);
void makeSpmd(Op* module, const PassOptions& options);

}  // namespace weft
