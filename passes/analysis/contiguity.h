// Which loops move through neighbouring elements.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

/// The first axis that moves with the loop, or -1.
int axisWith(const AffineMap& map, int64_t loop);
/// Puts the loops in the order of their axes, and those that have none last.
void sortByAxes(Ints& loops, const AffineMap& map);

/// The last axis that is longer than 1, or else the first; -1 for rank 0.
int lastLongAxis(Type array);
/// Whether the loop runs along that axis of the operand.
bool runsAlongLastAxis(const Structured& op, int operand, int64_t loop);
/// Whether each trip of the loop reaches the next element in memory, at least within a panel. A tensor counts as dense.
bool isUnitStride(Value array, const AffineMap& map, int loop);
bool isUnitStride(const Structured& op, int64_t operand, int64_t loop);
/// How far a trip of the loop moves in memory, if that is a constant.
std::optional<int64_t> strideInBytes(Type array, const AffineMap& map, int loop);
/// The divisor where the map cuts the loop into panels, as `(n floordiv 64, k, n mod 64)` does; else 0.
int64_t panelWidth(const AffineMap& map, int loop);

/// The first and last of the axes that become one where the loops `outer` and `inner` do.
struct AxisRun {
  int first = -1;
  int last = -1;
};

/// Nothing if a trip of `outer` does not go on in memory where `inner` ends. No axes if the array moves with neither.
std::optional<AxisRun> axesToMerge(Value array, const AffineMap& map, int outer, int inner);
/// Whether two loops of the op can become one, for each operand that it reads and for its output.
bool canMerge(const Structured& op, int64_t outer, int64_t inner);

}  // namespace weft
