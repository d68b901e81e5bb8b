#include "passes/schedule/blocks.h"

#include "passes/analysis/contiguity.h"

namespace weft {
namespace {

constexpr int64_t kPanelTilesWanted = 8;
constexpr int64_t kMostRowsInTile = 1024;
// Tiles whose size is no constant are worth it for a sixteenth of the work.
constexpr int64_t kLeastShareToEven = 16;
// With more rows, a tile's last strip no longer matters.
constexpr int64_t kRowsOfFullStrips = 96;
// A taller image has tiles enough to share out evenly.
constexpr int64_t kMostLinesToFit = 256;
constexpr int64_t kFewestTiles = 4;
constexpr double kLeastGain = 1.02;
// Strips of fewer than six rows load more for each step.
constexpr double kLossPerMissingRow = 0.02;

// Whether one of two threads that take tiles of this size in turn would get much more than it has to.
bool isLopsided(int64_t extent, int64_t size, int64_t multiple) {
  const int64_t rest = extent % (2 * size);
  const int64_t surplus = std::min(rest, 2 * size - rest);
  return size < extent && surplus > multiple && surplus * kLeastShareToEven > extent;
}

}  // namespace

// A matrix suits blocks before it fills the cache, since tiles of a few rows would each pack all of it.
bool suitsBlocks(const Target& target, const Structured& op, const Contraction& loops) {
  const AffineMap& map = op.maps()[columnOperand(op, loops)];
  const bool isMatrix = op.numLoops() == 3 && loops.m.size() == 1 && loops.k.size() == 1 && map.isProjection() &&
                        loops.isSharedByRows(map);
  const double bytes = tripsOf(loops.k + loops.n, typicalExtents(op)) * static_cast<double>(columnBytes(op, loops));
  return needsBlocking(target, op, loops) || (isMatrix && bytes > static_cast<double>(target.l2Bytes) / 8);
}

TileSchedule chooseBlocks(const Target& target, const Structured& op, const Contraction& loops) {
  const Shape extents = typicalExtents(op);
  const RegisterSchedule registers = chooseRegisters(target, op, loops, TileExtents::whole(op));
  TileSchedule tiles{Ints(extents.size(), 0), {}, Ints(extents.size(), 0)};
  for (int64_t loop : loops.batch + loops.n) tiles.sizes[loop] = 1;
  const auto cut = [&](int64_t loop, int64_t limit, int64_t multiple, bool isEven) {
    const int64_t extent = extents[loop] == 0 ? 1 : extents[loop];
    const int64_t size = isEven || extent == dynamic ? balancedSize(extent, limit, multiple)
                                                     : roundUp(ceilDiv(extent, ceilDiv(extent, limit)), multiple);
    tiles.sizes[loop] = op.staticExtents()[loop] != dynamic && size >= extent ? 0 : size;
    tiles.multiples[loop] = isEven && (extent == dynamic || isLopsided(extent, size, multiple)) ? multiple : 0;
  };
  const int64_t panel = panelWidth(op.maps()[columnOperand(op, loops)], loops.column());
  const int64_t width = std::max(panel, registers.vectors * registers.lanes);
  const int64_t columns = orLarge(extents[loops.column()]);
  const bool isPacked = registers.packsColumns || panel > 0;
  // Splitting the columns costs no extra packing, so threads share them unless there are too few.
  const int64_t fewestRows = panel > 0 ? 2 * columns : fewestRowsToShare(columns, width).extent();
  const bool hasFewRows = tripsOf(loops.m, extents) < static_cast<double>(fewestRows);
  // With a short sum, all columns may fit one block. Many rows are then read once, and can be computed in the tile.
  const auto [depth, columnsInBlock] = blockOfColumns(target, columnBytes(op, loops));
  const double terms = tripsOf(loops.k, extents);
  const bool isOneBlock = registers.packsColumns && !hasFewRows && extents[loops.column()] != dynamic &&
                          2 * terms <= static_cast<double>(depth) &&
                          terms * static_cast<double>(columns) <= static_cast<double>(depth * columnsInBlock);
  const bool sharesColumns = hasFewRows || (columns >= 8 * width && !isOneBlock);
  int64_t mostColumns = isOneBlock ? roundUp(columns, width) : columnsInBlock * (isPacked ? 1 : 4);
  if (isPacked && !registers.packsColumns && sharesColumns)
    mostColumns = std::clamp(roundUp(columns / kPanelTilesWanted, width), width, std::max(width, mostColumns));
  cut(loops.column(), mostColumns, width, sharesColumns);

  // The outermost loop is cut whose inner ones fit a tile.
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
  if (at >= 0) cut(loops.m[at], room, loops.m[at] == loops.row() ? registers.rows : 1, !sharesColumns || isOpen);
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

int64_t chooseLines(const Target& target, const Structured& op, const Contraction& loops, int64_t wanted) {
  TileExtents extents = TileExtents::whole(op);
  const int64_t loop = loops.m.end()[-2];
  const int64_t lines = extents.most[loop];
  const int64_t length = extents.most[loops.row()];
  if (lines == dynamic || length == dynamic || length == 0 || lines > kMostLinesToFit) return wanted;
  for (int64_t outer : subrange(loops.m, 0, count(loops.m) - 2)) extents.most[outer] = 1;
  // The rows, empty ones included, that one thread computes, plus twice those of the first of two.
  const auto costOf = [&](int64_t size) {
    extents.most[loop] = size;
    extents.isRagged[loop] = lines % size != 0;
    const int64_t height = chooseRegisters(target, op, loops, extents).rows;
    int64_t rows = 0;
    for (int64_t first = 0; first < lines; first += size)
      rows += roundUp(std::min(size, lines - first) * length, height) * (first / size % 2 == 0 ? 3 : 1);
    return static_cast<double>(rows) * (1 + kLossPerMissingRow * static_cast<double>(std::max<int64_t>(0, 6 - height)));
  };
  const int64_t most = std::max(2 * wanted - 1, kRowsOfFullStrips / length);
  int64_t best = wanted;
  for (int64_t size = ceilDiv(2 * wanted, 3); size <= most && ceilDiv(lines, size) >= kFewestTiles; ++size) {
    if (costOf(size) * kLeastGain < costOf(best)) best = size;
  }
  return best;
}

}  // namespace weft
