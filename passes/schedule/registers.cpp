#include "passes/schedule/registers.h"

#include <cmath>

#include "passes/analysis/body.h"
#include "passes/analysis/contiguity.h"
#include "passes/analysis/extents.h"
#include "passes/schedule/register_shape.h"

namespace weft {
namespace {

// A shorter panel ends before the hardware prefetcher has caught on.
constexpr int64_t kShortestStream = 2 * kPageBytes;

/// Decides what goes with the shape of a tile: packing, prefetching, blocks of the sum and unrolling.
class RegisterChooser {
 public:
  RegisterChooser(const Target& target, const Structured& op, const Contraction& loops, const TileExtents& extents)
      : target_(target),
        op_(op),
        loops_(loops),
        extents_(extents),
        whole_(typicalExtents(op)),
        model_(target, op, loops, extents),
        tile_(model_.best()),
        right_(columnOperand(op, loops)),
        reuse_(tripsOf(loops.m, extents.most) / static_cast<double>(tile_.rows)),
        terms_(tripsOf(loops.k, extents.most)) {}

  RegisterSchedule run() {
    choosePacking();
    if (!op_.op()->attr(kCold)) {
      tile_.prefetches = model_.panel > 0 ? prefetchesPanels() : readsLargeInPlace() && isPlain() && reuse_ > 1;
      tile_.unroll = chooseUnroll();
    }
    chooseDepth();
    chooseForFewRows();
    const bool isFullyUnrolled = tile_.unroll > 1 && tile_.unroll == mergedExtent(op_, loops_.k, extents_.most);
    const bool isCrowded = 2 * tile_.rows * tile_.vectors >= target_.vectorRegisters;
    tile_.pinsSums = isFullyUnrolled && isCrowded && target_.has(kTiedFma) && productOfSum(op_);
    return tile_;
  }

 private:
  const AffineMap& rightMap() const { return op_.maps()[right_]; }
  int64_t width() const { return tile_.vectors * tile_.lanes; }
  double bytesOf(double elements) const { return elements * static_cast<double>(columnBytes(op_, loops_)); }
  bool canStream() const {
    return model_.overflowsL2 && model_.panel == 0 && isUnitStride(op_, right_, loops_.column());
  }
  bool readsLargeInPlace() const { return canStream() && !tile_.packsColumns; }
  bool isPlain() const { return loops_.m.size() == 1 && loops_.k.size() == 1; }

  void choosePacking() {
    // A last vector that cannot move back to end with the row would be loaded under a mask in every step.
    const bool movesBack = model_.columns > tile_.lanes && op_.initialValue();
    const bool isRagged =
        model_.hasOpenColumns || (model_.columns % tile_.lanes != 0 && rightMap().isProjection() && !movesBack);
    // Vectors that straddle cache lines cost little from L1, but twice as much from L2.
    const bool overflowsL1 = rightMap().isProjection() && bytesOf(terms_ * static_cast<double>(model_.columns)) >
                                                              2.0 * static_cast<double>(target_.l1Bytes);
    tile_.packsColumns = model_.panel == 0 && loops_.isSharedByRows(rightMap()) &&
                         (model_.overflowsL2 ? std::ceil(reuse_) > (canStream() ? kReuseWorthPass : 1)
                                             : (isRagged && reuse_ > 1) || (reuse_ >= kReuseWorthPass && overflowsL1));
    tile_.packsColumns = tile_.packsColumns || (model_.panel > 0 && decodesOnce(op_, loops_));
    if (canStream() && tile_.packsColumns && isPlain() && whole_[loops_.row()] == dynamic && !op_.isOrdered())
      tile_.fewRows = kReuseWorthPass * tile_.rows;
  }

  // One row takes several panels at once, for more accumulators and more streams from memory. Short panels go one at a
  // time, since the hardware prefetcher would never catch on.
  void chooseForFewRows() {
    if (model_.panel == 0 || tile_.rows == 1 || !mayHaveFewRows(op_, loops_)) return;
    const Type weights = op_.op()->operand(right_).type();
    const int64_t inPanel = model_.panel / tile_.lanes;
    const bool isLong = weights.numBytes() / ceilDiv(orLarge(whole_[loops_.column()]), model_.panel) >= kShortestStream;
    int64_t panels = isLong ? std::max<int64_t>(1, kMostVectors / std::max<int64_t>(inPanel, 2)) : 1;
    while (!model_.hasOpenColumns && ceilDiv(model_.columns, model_.panel) % panels != 0) --panels;
    tile_.fewRows = kFewRows;
    tile_.fewVectors = panels * inPanel;
  }

  bool prefetchesPanels() const {
    if (tile_.packsColumns || op_.op()->attr(kDecodes)) return false;
    const double weights = bytesOf(tripsOf(loops_.k + loops_.n, whole_));
    // Weights that fit L2 are there from the second tile of rows on.
    const bool areFar = tripsOf(loops_.m, extents_.most) == tripsOf(loops_.m, whole_)
                            ? weights >= static_cast<double>(target_.l1Bytes)
                            : 2 * weights > static_cast<double>(target_.l2Bytes);
    return areFar && reuse_ > 1 && loops_.isSharedByRows(rightMap());
  }

  // Chooses KC. Where B is read unpacked, each of a block's KC rows is a stream. The hardware prefetcher tracks few, so
  // KC is small unless the microkernel prefetches.
  void chooseDepth() {
    const int64_t depth = !readsLargeInPlace() ? blockOfColumns(target_, columnBytes(op_, loops_)).first
                          : tile_.prefetches   ? streamedVersion(tile_).depth
                                               : 16;
    tile_.depth = terms_ <= static_cast<double>(model_.panel > 0 && !tile_.packsColumns ? 3 * depth : depth + depth / 4)
                      ? 0
                      : depth;
  }

  int64_t chooseUnroll() const {
    const int64_t steps = mergedExtent(op_, loops_.k, extents_.most);
    // Unrolling a window turns its addresses into constants.
    if (loops_.k.size() > 1 && steps > 1 && steps <= kSmallWindow) return steps;
    // g++ regroups the terms of unrolled integer steps, and spills them.
    if (!op_.output().type().element().isFloat()) return 1;
    // In a short loop over a low tile, g++ loads the columns again for every row.
    const bool isLow = tile_.rows > 1 && tile_.rows <= 4 && loops_.k.size() == 1;
    return isLow ? 4 : 1;
  }

  const Target& target_;
  const Structured& op_;
  const Contraction& loops_;
  const TileExtents& extents_;
  Shape whole_;
  ShapeModel model_;
  RegisterSchedule tile_;
  /// The operand with the columns, and how many micropanels of a tile read it.
  int right_;
  double reuse_;
  double terms_;
};

}  // namespace

RegisterSchedule chooseRegisters(const Target& target, const Structured& op, const Contraction& loops,
                                 const TileExtents& extents) {
  return RegisterChooser(target, op, loops, extents).run();
}

}  // namespace weft
