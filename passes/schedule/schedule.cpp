#include "passes/schedule/schedule.h"

#include "ir/builders.h"
#include "passes/schedule/product.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

// `balancedSize` at run time. The second count is the lesser only where one tile is enough.
Index balance(Builder& builder, const Index& trips, const Index& most, const std::string& loopName) {
  const Index even = minOf(builder, {trips.ceilDiv(most * 2) * 2, trips.ceilDiv(most) * 2 - 1});
  const Index numTiles = maxOf(builder, {1, even}, loopName + "_tiles");
  return minOf(builder, {most, maxOf(builder, {1, trips.ceilDiv(numTiles)})}, loopName + "_step");
}

}  // namespace

int64_t multipleOf(const TileSchedule& tiles, int64_t loop) {
  return loop < std::min(count(tiles.sizes), count(tiles.multiples)) && tiles.sizes[loop] > 0
             ? std::min(tiles.multiples[loop], tiles.sizes[loop])
             : 0;
}

// Tile counts are rounded up to an even number, for load balance. Of two such loops only one is, chosen at run time.
Indices tileCounts(Builder& builder, const TileSchedule& tiles, const Indices& trips, const Strings& loopNames) {
  Indices counts(trips.size(), 0);
  Ints even = iota(count(trips));
  std::erase_if(even, [&](int64_t loop) { return multipleOf(tiles, loop) == 0; });
  Value isTall;
  if (even.size() == 2) {
    const Index fewest = fewestRowsToShare(trips[even[1]], multipleOf(tiles, even[1]));
    isTall = compareIndices(builder, "sge", trips[even[0]], fewest).named("is_tall");
  }
  for (int64_t loop : even) {
    const int64_t size = tiles.sizes[loop] / multipleOf(tiles, loop) * multipleOf(tiles, loop);
    counts[loop] = trips[loop].ceilDiv(2 * size) * 2;
    if (isTall) {
      const Values either = materialize(builder, {counts[loop], trips[loop].ceilDiv(size)});
      const int own = loop == even[0] ? 0 : 1;
      counts[loop] =
          builder.make("arith.select", {isTall, either[own], either[1 - own]}).named(loopNames[loop] + "_wanted");
    }
    counts[loop] =
        minOf(builder, {counts[loop], trips[loop].ceilDiv(multipleOf(tiles, loop))}, loopNames[loop] + "_tiles");
  }
  return counts;
}

Indices tileSizes(Builder& builder, const TileSchedule& tiles, const Indices& trips, const Strings& loopNames) {
  Indices chosen(trips.size(), 0);
  int last = -1;
  for (int loop = 0; loop < std::min(count(tiles.sizes), count(trips)); ++loop) {
    if (tiles.sizes[loop] != 0) chosen[last = loop] = tiles.sizes[loop];
  }
  if (last < 0 || (tiles.dividedBy.empty() && !tiles.isBalanced)) return chosen;
  const std::string& name = loopNames[last];
  Index divisor = 1;
  for (int64_t loop : tiles.dividedBy) divisor = loop < count(trips) ? divisor * trips[loop] : divisor;
  const Index most = maxOf(builder, {1, chosen[last].floorDiv(maxOf(builder, {1, divisor}))},
                           name + (tiles.isBalanced ? "_most" : "_step"));
  chosen[last] = tiles.isBalanced ? balance(builder, trips[last], most, name) : most;
  return chosen;
}

}  // namespace weft
