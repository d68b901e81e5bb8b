// How much of an array a box of loop trips touches.
#pragma once

#include "passes/analysis/extents.h"

namespace weft {

struct Footprint {
  double bytes = 0;
  /// The length of the pieces that lie side by side in memory.
  double runBytes = 0;

  /// For a dense array, of which `whole` trips of the loops touch all that matters.
  static Footprint of(Type array, const AffineMap& map, const Box& trips, const Box& whole);
};

double volumeOf(const Box& box);

}  // namespace weft
