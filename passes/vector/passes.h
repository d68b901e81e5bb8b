// The `vector` stage. Needs: scheduled structured ops on memrefs. Leaves: loops over explicit vectors for contractions,
// scans and transposes, and structured ops for the rest.
#pragma once

#include "passes/pass.h"

namespace weft {

void blockLongSums(Op* module, const PassOptions& options);
void tileRegisters(Op* module, const PassOptions& options);
void vectorizeScans(Op* module, const PassOptions& options);
void splitInteriors(Op* module, const PassOptions& options);
void vectorizeTransposes(Op* module, const PassOptions& options);

}  // namespace weft
