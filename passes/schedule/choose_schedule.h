// The parts of `choose-schedule`, each of which decides for one kind of op.
#pragma once

#include "ir/op.h"
#include "target/target.h"

namespace weft {

/// Sets `weft.time_steps` and `weft.row_loop`.
void markSerialLoops(Op* module);
/// Tiles suit `tilesFor`, and what is within them `target`.
void scheduleStructuredOps(Op* module, const Target& target, const Target& tilesFor);
void scheduleShuffles(Op* module, const Target& target);
void scheduleLoops(Op* module, const Target& target);

}  // namespace weft
