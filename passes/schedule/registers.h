// Chooses the microkernel of a contraction: its shape, then packing, prefetching, unrolling and KC.
#pragma once

#include "passes/schedule/product.h"

namespace weft {

RegisterSchedule chooseRegisters(const Target& target, const Structured& op, const Contraction& loops,
                                 const TileExtents& extents);

}  // namespace weft
