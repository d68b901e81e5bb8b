#include "passes/schedule/register_shape.h"

#include <cmath>

#include "passes/analysis/column_side.h"
#include "passes/analysis/contiguity.h"

namespace weft {
namespace {

// Rows that lie a multiple of a page apart share a set of the L1 cache, in which the columns need room too.
constexpr int64_t kWaysForColumns = 2;

}  // namespace

ShapeModel::ShapeModel(const Target& target, const Structured& op, const Contraction& loops, const TileExtents& extents)
    : rows(loops.m.empty() ? 1 : orLarge(mergedExtent(op, loops.m, extents.most))),
      columns(orLarge(mergedExtent(op, loops.n, extents.most))),
      lanes(lanesFor(target, op.op())),
      panel(prepackedWidth(op, loops)),
      overflowsL2(needsBlocking(target, op, loops)),
      hasOpenColumns(mergedExtent(op, loops.n, extents.most) == dynamic || extents.isRagged[loops.column()]),
      target_(target),
      perCacheLine_(kCacheLine / columnBytes(op, loops)),
      terms_(tripsOf(loops.k, extents.most)),
      work_(std::max(1.0, workOf(op.body()) - 1)) {
  // NR equals the width of prepacked panels, unless they were packed for a target with longer vectors: then it
  // divides it.
  mustSpanPanel_ = panel * columnBytes(op, loops) * 8 <= target.vectorRegisters * target.vectorBytes || rows <= 2;
  while (lanes > 4 && (panel > 0 ? panel % lanes != 0 : lanes / 2 >= columns)) lanes /= 2;
  for (int64_t input : op.readInputs()) {
    const AffineMap& map = op.maps()[input];
    ++(loops.hasColumns(map) ? (loops.hasRows(map) ? forEachSum_ : forEachVector_) : forEachRow_);
  }
  const ColumnSide side = ColumnSide::of(op, loops);
  heldVectors_ = side.ops.empty() ? forEachVector_ : count(side.results);
  work_ = std::max(1.0, work_ - count(side.ops));
  decoding_ = count(side.ops);
  if (decodesOnce(op, loops)) std::tie(forEachVector_, forEachRow_, decoding_) = std::tuple(1, 1, 0);
  for (int64_t input : op.readInputs()) {
    if (!loops.hasRows(op.maps()[input])) continue;
    const auto bytes = strideInBytes(op.op()->operand(static_cast<int>(input)).type(), op.maps()[input], loops.row());
    hasOpenRows_ = hasOpenRows_ || !bytes;
    if (bytes && *bytes > 0)
      mostRows_ = std::min(mostRows_, (target.l1Bytes - kWaysForColumns * kPageBytes) / std::gcd(*bytes, kPageBytes));
  }
  // Rows that several loops make up are as ragged as the outermost of them.
  const bool isMerged = !loops.m.empty() && rows != orLarge(extents.most[loops.row()]);
  for (int64_t loop : isMerged ? loops.m : subrange(loops.m, std::max(0, count(loops.m) - 1)))
    hasOpenRows_ = hasOpenRows_ || extents.isRagged[loop] || extents.most[loop] == dynamic;
  if (!loops.m.empty() && extents.most[loops.row()] == dynamic) assumedImageWidth_ = estimatedExtents(op)[loops.row()];
  if (loops.m.size() > 1 && !canMerge(op, loops.m.end()[-2], loops.row()))
    imageRows = orLarge(extents.most[loops.m.end()[-2]]);
}

// Each step needs a register for each vector of columns and for one row, and one more: for what the body computes,
// or else for g++, which spills a sum from a tile that takes them all.
bool ShapeModel::allows(const RegisterSchedule& tile) const {
  const auto [height, vectors] = std::pair(tile.rows, tile.vectors);
  const int64_t needed = height * vectors + (height > 1 ? vectors * heldVectors_ : 1) + 2;
  // A row needs an address of its own where its place is not a constant offset, as when the last micropanel clamps it.
  const int64_t addressed = hasOpenRows_ || tile.wrapsRows ? height : floorMod(-rows, height) * 2;
  const bool fitsColumns = panel > 0 ? panel % (vectors * lanes) == 0 && (vectors * lanes == panel || !mustSpanPanel_)
                                     : !hasOpenColumns || std::has_single_bit<uint64_t>(vectors);
  // Panels that end within a cache line would fetch it twice, and so would the many rows of a depthwise layer.
  const bool endsCacheLine = panel > 0 || vectors * lanes >= columns || vectors * lanes % perCacheLine_ == 0;
  const bool isDepthwise = forEachSum_ > 0 && rows > 1 && columns % perCacheLine_ == 0;
  const bool fitsCacheLines =
      endsCacheLine || (!isDepthwise && (!overflowsL2 || perCacheLine_ % (vectors * lanes) == 0));
  return needed <= target_.vectorRegisters && fitsCacheLines && height <= mostRows_ &&
         addressed <= target_.addressRegisters && fitsColumns;
}

double ShapeModel::cycles(const RegisterSchedule& tile) const {
  const auto [height, vectors] = std::pair(tile.rows, tile.vectors);
  const int64_t width = vectors * lanes;
  const int64_t rest = ceilDiv(columns % width, lanes);
  const int64_t panels = columns / width;
  const double perMicropanel =
      static_cast<double>(panels) * cyclesOfStep(height, vectors) + (rest > 0 ? cyclesOfStep(height, rest) : 0);
  // Each accumulator is loaded or stored once, which shows beside a short sum.
  const double ends = 1 + static_cast<double>(height * vectors) / (20 * terms_);
  // With `wrapsRows`, each row of a tile finds its pixel by a division by the image's width.
  const double placing = tile.wrapsRows ? target_.costs.cyclesToDivide : 0;
  const double wrapping =
      (tile.wrapsRows ? 1.02 : 1) + placing * static_cast<double>(height) / (terms_ * cyclesOfStep(height, vectors));
  return perMicropanel * micropanelsPerImageRow(tile) * ends * wrapping;
}

double ShapeModel::micropanelsPerImageRow(const RegisterSchedule& tile) const {
  const auto height = static_cast<double>(tile.rows);
  if (imageRows > 1 && assumedImageWidth_ > 0)
    return (assumedImageWidth_ + (tile.wrapsRows ? 0 : (height - 1) / 2)) / height;
  const int64_t together = tile.wrapsRows ? imageRows : 1;
  return static_cast<double>(ceilDiv(rows * together, tile.rows)) / static_cast<double>(together);
}

// Traffic from L2 and the loop's own steps weigh a little, which breaks ties in favour of tall, large tiles.
double ShapeModel::cyclesOfStep(int64_t height, int64_t vectors) const {
  const auto sums = static_cast<double>(height * vectors);
  const auto loads =
      static_cast<double>(forEachSum_ * height * vectors + forEachVector_ * vectors + forEachRow_ * height);
  const double latency =
      static_cast<double>(target_.fmaLatency) + (overflowsL2 ? 1 : 0.25);  // loads need some slack, the more so from L2
  return std::max({(sums * work_ + static_cast<double>(vectors) * decoding_) / target_.issueWidth,
                   loads / target_.issueWidth, latency}) +
         0.1 * (loads + static_cast<double>(vectors));
}

RegisterSchedule ShapeModel::best() const {
  RegisterSchedule winner{.vectors = std::clamp<int64_t>(panel / lanes, 1, kMostVectors), .lanes = lanes};
  double least = HUGE_VAL;
  const auto consider = [&](const RegisterSchedule& tile) {
    if (!allows(tile) || cycles(tile) >= least) return;
    least = cycles(tile);
    winner = tile;
  };
  for (int64_t height = 1; height <= kMostRows; ++height) {
    for (int64_t vectors = 1; vectors <= kMostVectors; ++vectors) {
      const RegisterSchedule tile{.rows = height, .vectors = vectors, .lanes = lanes};
      if (height <= rows) consider(tile);
      if (imageRows > 1) consider({.rows = height, .vectors = vectors, .lanes = lanes, .wrapsRows = true});
    }
  }
  return winner;
}

}  // namespace weft
