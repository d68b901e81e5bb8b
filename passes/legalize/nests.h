// The pieces of a long function that can each move to a function of their own.
#pragma once

#include "ir/op.h"

namespace weft {

/// A loop with all within it, or a few ops of one region that belong together. None can end the call, and nothing else
/// uses their results.
using OpRun = std::vector<Op*>;
using OpRuns = std::vector<OpRun>;

/// The outermost ones, in order.
OpRuns findNests(const Region& region);
/// Those of the several ops that a tile or a step of this loop computes one after the other.
OpRuns findInnerNests(const Op* outer);
/// Its ops and all within them.
std::vector<Op*> opsOf(const OpRun& nest);
/// False for a nest that only fills an array.
bool readsMemory(const OpRun& nest);

}  // namespace weft
