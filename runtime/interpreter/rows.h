// A quicker way to run a structured op on tensors: each op of its body works on a row of points at a time.
#pragma once

#include "ir/dialects/structured.h"
#include "runtime/interpreter/machine.h"

namespace weft {

/// Whether the body has only ops on numbers and loads from tensors, and some loop reaches a new result on each trip.
bool suitsRows(const Structured& op);
/// `operands` has the outputs' new memory.
void runByRows(Machine& machine, const Structured& op, const Shape& extents, const Data& operands);

}  // namespace weft
