// Serial loop nests on memrefs, as the passes that reorder them see them.
#pragma once

#include "passes/analysis/dependence.h"
#include "passes/nests/passes.h"

namespace weft {

/// Whether the op is an `scf.for` that carries no value, in which the analysis can follow everything.
bool isAnalyzable(Op* op);
/// The analyzable loops within the op, each after those that it holds.
Ops loopsInnermostFirst(Op* root);
/// Whether no trip depends on another.
bool isFree(Op* loop, const std::optional<Range>& within = {});

/// Loops of which each holds only the next, besides ops without regions that write nothing.
struct PerfectNest {
  Ops loops;

  /// As deep as it goes.
  static PerfectNest from(Op* outermost);
  Values variables() const;
  /// The ops of every level that are not its loops or their terminators, in order.
  Ops ops() const;
  bool holdsLoops() const { return loops.back()->collect("scf.for").size() > 1; }
  /// Whether the value changes with the loop of this depth, or is read from memory within that loop.
  bool varies(Value value, int depth) const;
  /// Whether the bounds of the loops within that one stay the same throughout it.
  bool hasFixedBounds(int depth) const;
  /// Whether a dependence has the loop at `depth` Earlier, and the next ones as given once they are skewed by it.
  bool hasDependence(int depth, const std::vector<TripOrder>& inner, int64_t skew = 0) const;
};

/// How many elements in memory an access moves with each step of the variable; nothing where that is not a constant.
std::optional<int64_t> strideOf(const Op* access, Value variable);
/// A copy of the loop with another range, at the insertion point.
Op* cloneOver(Builder& builder, Op* loop, const Range& range);

}  // namespace weft
