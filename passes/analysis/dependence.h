// Which loads and stores of a loop nest may reach the same element, and how many trips apart. What is not proved
// independent is dependent. Index arithmetic is taken not to wrap.
#pragma once

#include "ir/dialects/access.h"
#include "ir/dialects/loops.h"
#include "passes/analysis/evolution.h"

namespace weft {

/// An element of what an access's memref is a view of.
struct ArrayElement {
  Value memory;
  Indices subscripts;

  static ArrayElement of(const Op* access);
};

/// The indices of an access, as `arithmeticOf` gives them.
Indices subscriptsOf(const Op* access);
/// The range of an `scf.for` or an `affine.for` with one bound on each side.
Range arithmeticRangeOf(Op* loop);

/// The loads and stores of memrefs within the op, in order.
Ops accessesIn(Op* op);
/// Whether the op has effects or an order that the analysis cannot follow.
bool isOpaque(Op* op);
/// An opaque op within it, or null.
const Op* findOpaque(Op* op);

/// When the first access runs, as seen from the second, along one loop.
enum class TripOrder : uint8_t { Earlier, Same, Later };

struct Question {
  const Op* first;
  const Op* second;
  /// Loops around both, from the outside in. Any further ones around them are in the same trip.
  Ops loops;
  std::vector<TripOrder> directions;
  /// For the first of the loops, where that runs Earlier: how many trips lie between the two, and a part of its range.
  int64_t leastDistance = 1;
  std::optional<int64_t> greatestDistance = {};
  std::optional<Range> within = {};
  /// The directions of the other loops are those after a skew by so many times the first one's variable.
  int64_t skew = 0;
};

/// Whether the two may reach one element, where at least one of them writes it.
bool mayDepend(const Question& question);

struct Dependence {
  const Op* source;
  const Op* sink;

  /// The fewest trips of the loop that may lie between the two, and whether it is always that many.
  std::pair<int64_t, bool> distanceIn(Op* loop) const;
};

/// A dependence from one of the sources, in an earlier trip of the loop, to one of the sinks.
std::optional<Dependence> findCarried(Op* loop, const Ops& sources, const Ops& sinks,
                                      const std::optional<Range>& within = {});

}  // namespace weft
