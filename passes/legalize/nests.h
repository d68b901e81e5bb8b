// The pieces of a long function that can each move to a function of their own.
#pragma once

#include "ir/op.h"

namespace weft {

/// A nest is a loop with all within it, or a few ops of one region that belong together. None can end the call, and
/// nothing else uses their results.
using Nests = std::vector<Ops>;

/// The outermost ones, in order.
Nests findNests(const Region& region);
/// Those of the several ops that a tile or a step of this loop computes one after the other.
Nests findInnerNests(const Op* outer);
/// Its ops and all within them.
Ops opsOf(const Ops& nest);
/// False for a nest that only fills an array.
bool readsMemory(const Ops& nest);

}  // namespace weft
