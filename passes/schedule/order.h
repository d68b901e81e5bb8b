// Loop interchange and unroll-and-jam, for the structured ops that get no microkernel.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

/// The loops of the op, from the outermost in.
Ints chooseOrder(const Structured& op);
/// Neighbouring results are best computed side by side if they read some of the same elements, as the rows of a matvec
/// do, or if each step has to wait for the last.
bool gainsByJamming(const Structured& op, const Shape& extents);
/// How many steps a reduction over gathered rows takes within its vector loop, between a load and a store of the total.
int64_t numJammedSteps(const Structured& op, const Shape& extents);

}  // namespace weft
