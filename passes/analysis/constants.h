// Computing at compile time what depends on constants alone.
#pragma once

#include <cmath>

#include "ir/op.h"

namespace weft {

/// The reference interpreter, which `runtime/` hands in. It runs the ops, which use no values but their own, and gives
/// the value as a constant, or nothing if that fails.
using Evaluator = Attr (*)(const Ops& ops, Value value);

/// The values from outside that the op, or one within it, uses.
Values inputsOf(Op* op);
/// Whether the op gives the same results wherever and however often it runs.
bool isFoldable(Op* op);
/// The value as a constant, or nothing if it depends on more than constants or takes more steps than this.
Attr evaluateConstant(Value value, Evaluator evaluate, double mostSteps = HUGE_VAL);
/// How many elements the op visits; infinite where that depends on a `?`.
double stepsOf(Op* op);

}  // namespace weft
