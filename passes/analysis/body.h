// How the values in the body of a structured op depend on its loops.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

/// For each loop, whether the value may change with it.
using LoopSet = std::vector<bool>;

class LoopDependence {
 public:
  explicit LoopDependence(const Structured& op);

  LoopSet of(Value value) const;

 private:
  int numLoops_;
  ValueMap<LoopSet> loops_;
};

/// The loop that an index keeps pace with, where it is that loop's index moved and clamped by values from outside; or
/// -1. A range of the loop then reaches a range that is no longer, between the values at its two ends.
int pacingLoop(const Structured& op, Value index);
/// How many trips the loops make together, or INT64_MAX where that is open.
int64_t mostTrips(const Structured& op, const Ints& loops);
/// The multiplication of floats whose results the op adds up, in any order, or null.
const Op* productOfSum(const Structured& op);
/// Whether a few views and elementwise ops make the array from constants.
bool dependsOnConstantsAlone(Value array, int reach = 12);
/// The last loops of an elementwise op, where they have as many trips together as `weft.unroll_and_jam` says.
Ints spelledOutLoops(const Structured& op);
/// The ops within the body that load from an array at computed indices.
std::vector<Op*> gathersOf(const Structured& op);

}  // namespace weft
