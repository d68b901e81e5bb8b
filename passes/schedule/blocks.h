// The tiles of a large contraction: blocks of its columns that stay in cache, for many rows at a time.
#pragma once

#include "passes/schedule/registers.h"

namespace weft {

bool suitsBlocks(const Target& target, const Structured& op, const Contraction& loops);
/// The sizes, multiples and distribution for the contraction's own loops.
TileSchedule chooseBlocks(const Target& target, const Structured& op, const Contraction& loops);
/// A number of lines of an image near `wanted`, with which tiles fill their strips of rows and share out evenly.
int64_t chooseLines(const Target& target, const Structured& op, const Contraction& loops, int64_t wanted);

}  // namespace weft
