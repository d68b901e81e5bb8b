// Which ops can be computed within the tiles of another. The cost model asks what would join, and tiling asks again
// with only the ops that the cost model marked.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

/// The loops of an op that can be tiled. Slices and casts count as elementwise ops over their axes.
struct LoopSpace {
  /// One for each operand that is an array, or that a structured op takes in its place.
  AffineMaps maps;
  /// The position of the first operand that a result starts from, or -1.
  int firstOutput = -1;
  std::vector<bool> isParallel;
  /// Whether a range of the loop touches a slice of each operand.
  std::vector<bool> isSplittable;
  Shape extents;

  static std::optional<LoopSpace> of(Op* op);
  const AffineMap& resultMap() const { return maps[std::max(firstOutput, 0)]; }
  /// The loops whose tiles write separate parts of every output, in the order of the first one's axes.
  Ints independentLoops() const;
};

struct Member {
  Op* op;
  LoopSpace space;
  /// For each of its loops, the tiled loop of the root that it follows, or -1.
  Ints follows;
};

/// In program order, so the root is last.
using Group = std::vector<Member>;

/// A producer joins if only the group uses it, and each of its elements is needed in exactly one tile.
Group collectGroup(Op* root, const Ints& tiledLoops, FunctionRef<bool(Op*)> mayJoin);

}  // namespace weft
