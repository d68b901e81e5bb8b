// Runs a loop or a branch for all lanes of a vector at once. A mask holds the lanes that are still in it.
#pragma once

#include "ir/builders.h"

namespace weft {

/// Whether the `scf.for` or `scf.if` only computes numbers, with ops that have vector instructions, and each loop
/// within has a range that `isUniform`. It may end early.
bool canRunMasked(Op* op, FunctionRef<bool(Value)> isUniform);
/// Gives the results of such an op for the lanes that are `active`. `values` has the vectors that it takes from
/// outside.
Values runMasked(Builder& builder, Op* op, Mapping values, Value active);

}  // namespace weft
