// The tiles of a large contraction: blocks of its columns that stay in cache, for many rows at a time.
#pragma once

#include "passes/schedule/registers.h"

namespace weft {

bool suitsBlocks(const Target& target, const Structured& op, const Contraction& loops);
/// The sizes, multiples and distribution for the contraction's own loops.
TileSchedule chooseBlocks(const Target& target, const Structured& op, const Contraction& loops);

}  // namespace weft
