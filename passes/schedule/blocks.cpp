#include "passes/schedule/blocks.h"

#include "passes/analysis/contiguity.h"
#include "passes/analysis/extents.h"
#include "passes/schedule/registers.h"

namespace weft {
namespace {

// MC: so many rows pay for packing a block of the columns, and still leave tiles to share.
constexpr int64_t kMostRowsInTile = 1024;

}  // namespace

// A matrix suits blocks before it fills the cache, since tiles of a few rows would each pack all of it.
bool suitsBlocks(const Target& target, const Structured& op, const Contraction& loops) {
  const AffineMap& map = op.maps()[columnOperand(op, loops)];
  const bool isMatrix = op.numLoops() == 3 && loops.m.size() == 1 && loops.k.size() == 1 && map.isProjection() &&
                        loops.isSharedByRows(map);
  const double bytes =
      op.op()->attr(kDecodes) ? 2.0 * static_cast<double>(op.op()->operand(0).type().numBytes())
      : isMatrix ? tripsOf(loops.k + loops.n, typicalExtents(op)) * static_cast<double>(columnBytes(op, loops))
                 : 0;
  return needsBlocking(target, op, loops) || bytes > static_cast<double>(target.l2Bytes) / 8;
}

TileSchedule chooseCacheTile(const Target& target, const Structured& op, const Contraction& loops) {
  const Shape extents = typicalExtents(op);
  const RegisterSchedule registers = chooseRegisters(target, op, loops, TileExtents::whole(op));
  TileSchedule tiles{Ints(extents.size(), 0), {}, Ints(extents.size(), 0)};
  for (int64_t loop : loops.batch + loops.n) tiles.sizes[loop] = 1;
  const auto cut = [&](int64_t loop, int64_t limit, int64_t multiple, bool isEven) {
    const int64_t extent = extents[loop] == 0 ? 1 : extents[loop];
    const int64_t size = isEven || extent == dynamic ? balancedSize(extent, limit, multiple)
                                                     : roundUp(ceilDiv(extent, ceilDiv(extent, limit)), multiple);
    tiles.sizes[loop] = op.staticExtents()[loop] != dynamic && size >= extent ? 0 : size;
    tiles.multiples[loop] = isEven && extent == dynamic ? multiple : 0;
  };
  const int64_t panel = prepackedWidth(op, loops);
  const int64_t width = std::max(panel, registers.vectors * registers.lanes);
  const int64_t columns = orLarge(extents[loops.column()]);
  const bool isPacked = registers.packsColumns || panel > 0;
  // Splitting the columns costs no extra packing, so threads share them unless there are too few.
  const int64_t fewestRows = panel > 0 ? 2 * columns : fewestRowsToShare(columns, width).extent();
  const bool hasFewRows = tripsOf(loops.m, extents) < static_cast<double>(fewestRows) || registers.fewVectors > 0;
  // With a small K, all of B may fit one cache block. N then needs no tiling, so A is read once and its producer can be
  // fused.
  const auto [depth, columnsInBlock] = blockOfColumns(target, columnBytes(op, loops));
  const double terms = tripsOf(loops.k, extents);
  const bool isOneBlock = registers.packsColumns && !hasFewRows && extents[loops.column()] != dynamic &&
                          2 * terms <= static_cast<double>(depth) &&
                          terms * static_cast<double>(columns) <= static_cast<double>(depth * columnsInBlock);
  const bool sharesColumns = hasFewRows || (columns >= 8 * width && !isOneBlock);
  int64_t mostColumns = isOneBlock ? roundUp(columns, width) : columnsInBlock * (isPacked ? 1 : 4);
  if (panel > 0 && sharesColumns) mostColumns = std::min(mostColumns, roundUp(ceilDiv(columns, kFewestTiles), width));
  cut(loops.column(), mostColumns, width, sharesColumns);

  // Inner m loops stay whole while they fit MC. The next one is tiled, and those outside it get a tile size of 1.
  int64_t room = kMostRowsInTile;
  int at = count(loops.m) - 1;
  for (; at > 0; --at) {
    const auto extent = static_cast<int64_t>(estimatedExtents(op)[loops.m[at]]);
    if (extent * 2 > room) break;
    room /= extent;
  }
  for (int outer = 0; outer < at; ++outer) tiles.sizes[loops.m[outer]] = 1;
  // Where both are open, which of them the threads share is found out at run time.
  const bool isOpen = loops.m.size() == 1 && extents[loops.row()] == dynamic && extents[loops.column()] == dynamic;
  // The loops within the tiled one may be a batch of 1, and a tile should then still fill the microkernel.
  const bool countsRows = at >= 0 && (loops.m[at] == loops.row() || mayHaveFewRows(op, loops));
  if (at >= 0) cut(loops.m[at], room, countsRows ? registers.rows : 1, !sharesColumns || isOpen);
  tiles.distribution = distributionFor(tiles.sizes, extents);
  if (at < 0 || !sharesColumns || tiles.sizes[loops.column()] == 0 || tiles.sizes[loops.m[at]] == 0) return tiles;
  // Open rows may turn out to be one tile, so the columns come first even where the rows seem to have more.
  const bool hasOpenRows = extents[loops.m[at]] == dynamic && loops.batch.empty();
  if (hasOpenRows ||
      (tiles.distribution[loops.m[at]] == kThreadName && tiles.distribution[loops.column()] == kTeamName)) {
    std::ranges::fill(tiles.distribution, "none");
    tiles.distribution[loops.column()] = kThreadName;
    tiles.distribution[loops.m[at]] = kTeamName;
  }
  return tiles;
}

}  // namespace weft
