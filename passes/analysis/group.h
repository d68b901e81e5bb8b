// Which ops can be computed within the tiles of another. The cost model asks what would join, and tiling asks again
// with only the ops that the cost model marked.
#pragma once

#include "passes/analysis/extents.h"

namespace weft {

/// The loops of an op that can be tiled. Slices and casts count as elementwise ops over their axes.
struct LoopSpace {
  /// One for each operand that is an array, or that a structured op takes in its place.
  AffineMaps maps;
  AffineMap resultMap;
  /// The position of the first operand that a result starts from, or -1.
  int firstOutput = -1;
  std::vector<bool> isParallel;
  /// A range of the loop touches a slice of each operand if it starts at a multiple of this. 0 where none does.
  Ints periods;
  Shape extents;
  /// The same as `typicalExtents` and `estimatedExtents` give them.
  Shape typical = {};
  Box estimates = {};

  static std::optional<LoopSpace> of(Op* op);
  /// The loops whose tiles write separate parts of every output, in the order of the first one's axes.
  Ints independentLoops() const;
};

/// The trips of a member's loop that one tile of the root needs.
struct TileRange {
  /// The tiled loop of the root, or -1 where the member's loop stays whole.
  int64_t loop = -1;
  /// A tile of n trips needs at most `scale * (n - 1) + 1 + halo`.
  int64_t scale = 1;
  int64_t halo = 0;
  /// The nearest gather on the way from the root, which moves the range by what is known only at run time.
  const Op* gather = nullptr;

  int64_t tripsFor(int64_t tile) const { return scale * (tile - 1) + 1 + halo; }
  bool isExact() const { return scale == 1 && halo == 0 && !gather; }
};

struct Member {
  Op* op;
  LoopSpace space;
  std::vector<TileRange> ranges;
};

/// In program order, so the root is last.
using Group = std::vector<Member>;

/// A producer joins if only the group uses it, and each tile needs one range of it. Neighbouring tiles compute the
/// halos of their ranges twice.
Group collectGroup(Op* root, const Ints& tiledLoops, FunctionRef<bool(const Member&)> mayJoin);
/// The number that the tiles of the root's loop must start at multiples of.
int64_t periodOf(const Group& group, int64_t loop);

}  // namespace weft
