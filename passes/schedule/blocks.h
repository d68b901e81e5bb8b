// Cache blocking for a large contraction: tiles of MC rows and NC columns, whose KC x NC block stays in L2.
#pragma once

#include "passes/schedule/product.h"

namespace weft {

bool suitsBlocks(const Target& target, const Structured& op, const Contraction& loops);
/// The sizes, multiples and distribution for the contraction's own loops.
TileSchedule chooseCacheTile(const Target& target, const Structured& op, const Contraction& loops);

}  // namespace weft
