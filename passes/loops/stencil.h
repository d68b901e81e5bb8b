// A loop of time steps in which every dependence stays within a few rows.
#pragma once

#include "ir/dialects/loops.h"

namespace weft {

/// An op of a time step that writes arrays: a parallel loop over rows, or any op that stays within one row.
struct Sweep {
  Op* op;
  /// The rows that it stores to. They are the same in every step.
  Range rows;
  /// Whether the first dimension of `op` runs over the rows.
  bool movesAlongRows;
  /// How many rows from its own another sweep may be that reaches the same element.
  int64_t radius = 0;
};

/// The sweeps of a step, in order, if the loop is such a stencil. Its other ops then write nothing, and read nothing
/// that changes. It carries only arrays that change places, and what it allocates has the same extents in each step.
std::optional<std::vector<Sweep>> findSweeps(Loop steps);

}  // namespace weft
