// Rewrites that several stages share. Two of them are passes too.
#pragma once

#include "passes/pass.h"

namespace weft {

void expandOverwrites(Op* module, const PassOptions& options);
void generalizeNamedOps(Op* module, const PassOptions& options);

}  // namespace weft
