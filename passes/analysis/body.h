// Questions about the body of a structured op.
#pragma once

#include "passes/analysis/evolution.h"

namespace weft {

/// How many trips the loops make together, or INT64_MAX where that is open.
int64_t mostTrips(const Structured& op, const Ints& loops);
/// The multiplication of floats whose results the op adds up, in any order, or null.
const Op* productOfSum(const Structured& op);
/// Whether the op, on tensors, gives the sums over one loop of the products of its two inputs.
bool isMatrixProduct(const Structured& op);
/// Whether a few views and elementwise ops make the array from constants.
bool dependsOnConstantsAlone(Value array, int reach = 12);
/// Whether the value is an element of a constant input of f16 or bf16, as f32. Such weights keep their width in memory.
bool isWidenedWeight(const Structured& op, Value value);
/// The last loops of an elementwise op, where they have as many trips together as `weft.unroll_and_jam` says.
Ints unrolledLoops(const Structured& op);
/// The ops within the body that load from an array at computed indices.
Ops gathersOf(const Structured& op);
/// Whether the op holds one whose vector form is a math function.
bool callsLibrary(Op* loop);
/// Whether it holds a conversion to or from f16 or bf16.
bool convertsHalves(Op* loop);

}  // namespace weft
