#include "passes/schedule/registers.h"

#include <cmath>

#include "passes/analysis/body.h"
#include "passes/analysis/column_side.h"
#include "passes/analysis/contiguity.h"
#include "passes/analysis/extents.h"

namespace weft {
namespace {

// The search for MR and NR ends here.
constexpr int64_t kMostRows = 14;
constexpr int64_t kMostVectors = 8;
// Rows that lie a multiple of a page apart share a set of the L1 cache, in which the columns need room too.
constexpr int64_t kWaysForColumns = 2;
// Columns that fit L2 but not L1 are packed, and so aligned, once this many register tiles read them.
constexpr double kReuseWorthAligning = 12;
// A window of up to this many multiply-adds is unrolled, which turns its addresses into constants.
constexpr int64_t kMostUnrolled = 128;
// A step of so few multiply-adds has no time to spare for a prefetch of its own.
constexpr int64_t kSumsOfShortStep = 16;
// The longest inner loop of a sum that is unrolled: a window of a convolution, or the nibbles of a word.
constexpr int64_t kShortWindow = 8;
// Up to so many rows go one at a time through weights that come from memory.
constexpr int64_t kFewRows = 2;
constexpr int64_t kShortestStream = 2 * kPageBytes;

Ints readInputs(const Structured& op) {
  Ints inputs = iota(op.numInputs());
  std::erase_if(inputs, [&](int64_t input) { return !op.reads(static_cast<int>(input)); });
  return inputs;
}

bool isUnitStride(const Structured& op, int64_t operand, int64_t loop) {
  return isUnitStride(op.op()->operand(static_cast<int>(operand)), op.maps()[operand], static_cast<int>(loop));
}

/// Which shapes of a register tile fit the target, and how many cycles each would take.
class ShapeModel {
 public:
  ShapeModel(const Target& target, const Structured& op, const Contraction& loops, const TileExtents& extents)
      : rows(loops.m.empty() ? 1 : orLarge(mergedExtent(op, loops.m, extents.most))),
        columns(orLarge(mergedExtent(op, loops.n, extents.most))),
        lanes(lanesFor(target, op.op())),
        panel(panelWidth(op.maps()[columnOperand(op, loops)], loops.column())),
        isBlocked(needsBlocking(target, op, loops)),
        hasOpenColumns(mergedExtent(op, loops.n, extents.most) == dynamic || extents.isRagged[loops.column()]),
        target_(target),
        perCacheLine_(kCacheLine / columnBytes(op, loops)),
        terms_(tripsOf(loops.k, extents.most)),
        work_(std::max(1.0, workOf(op.body()) - 1)) {
    // NR equals the width of prepacked panels, unless they were packed for a target with longer vectors: then it
    // divides it.
    mustSpanPanel_ = panel * columnBytes(op, loops) * 8 <= target.vectorRegisters * target.vectorBytes || rows <= 2;
    while (lanes > 4 && (panel > 0 ? panel % lanes != 0 : lanes / 2 >= columns)) lanes /= 2;
    for (int64_t input : readInputs(op)) {
      const AffineMap& map = op.maps()[input];
      ++(loops.hasColumns(map) ? (loops.hasRows(map) ? forEachSum_ : forEachVector_) : forEachRow_);
    }
    const ColumnSide side = ColumnSide::of(op, loops);
    heldVectors_ = side.ops.empty() ? forEachVector_ : count(side.results);
    work_ = std::max(1.0, work_ - count(side.ops));
    decoding_ = count(side.ops);
    if (decodesOnce(op, loops)) std::tie(forEachVector_, forEachRow_, decoding_) = std::tuple(1, 1, 0);
    for (int64_t input : readInputs(op)) {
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
    if (!loops.m.empty() && extents.most[loops.row()] == dynamic)
      assumedImageWidth_ = estimatedExtents(op)[loops.row()];
    if (loops.m.size() > 1 && !canMerge(op, loops.m.end()[-2], loops.row()))
      imageRows = orLarge(extents.most[loops.m.end()[-2]]);
  }

  // Each step needs a register for each vector of columns and for one row, and one more: for what the body computes,
  // or else for g++, which spills a sum from a tile that takes them all.
  bool allows(const RegisterSchedule& tile) const {
    const auto [height, vectors] = std::pair(tile.rows, tile.vectors);
    const int64_t needed = height * vectors + (height > 1 ? vectors * heldVectors_ : 1) + 2;
    const int64_t addressed = hasOpenRows_ || tile.wrapsRows ? height : floorMod(-rows, height) * 2;
    const bool fitsColumns = panel > 0 ? panel % (vectors * lanes) == 0 && (vectors * lanes == panel || !mustSpanPanel_)
                                       : !hasOpenColumns || std::has_single_bit<uint64_t>(vectors);
    // Panels that end within a cache line would fetch it twice, and so would the many rows of a depthwise layer.
    const bool endsCacheLine = panel > 0 || vectors * lanes >= columns || vectors * lanes % perCacheLine_ == 0;
    const bool isDepthwise = loadsForEachSum() && rows > 1 && columns % perCacheLine_ == 0;
    const bool fitsCacheLines =
        endsCacheLine || (!isDepthwise && (!isBlocked || perCacheLine_ % (vectors * lanes) == 0));
    return needed <= target_.vectorRegisters && fitsCacheLines && height <= mostRows_ &&
           addressed <= target_.addressRegisters && fitsColumns;
  }

  double cycles(const RegisterSchedule& tile) const {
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

  bool loadsForEachSum() const { return forEachSum_ > 0; }

  int64_t rows;
  /// The image's height: the trips of the m loop around the innermost one, if the two cannot merge.
  int64_t imageRows = 1;
  int64_t columns;
  int64_t lanes;
  /// The width of the panels that the columns come in, or 0.
  int64_t panel;
  bool isBlocked;
  bool hasOpenColumns;

 private:
  double micropanelsPerImageRow(const RegisterSchedule& tile) const {
    const auto height = static_cast<double>(tile.rows);
    if (imageRows > 1 && assumedImageWidth_ > 0)
      return (assumedImageWidth_ + (tile.wrapsRows ? 0 : (height - 1) / 2)) / height;
    const int64_t together = tile.wrapsRows ? imageRows : 1;
    return static_cast<double>(ceilDiv(rows * together, tile.rows)) / static_cast<double>(together);
  }

  // Traffic from L2 and the loop's own steps weigh a little, which breaks ties in favour of tall, large tiles.
  double cyclesOfStep(int64_t height, int64_t vectors) const {
    const auto sums = static_cast<double>(height * vectors);
    const auto loads =
        static_cast<double>(forEachSum_ * height * vectors + forEachVector_ * vectors + forEachRow_ * height);
    const double latency =
        static_cast<double>(target_.fmaLatency) + (isBlocked ? 1 : 0.25);  // loads need some slack, the more so from L2
    return std::max({(sums * work_ + static_cast<double>(vectors) * decoding_) / target_.issueWidth,
                     loads / target_.issueWidth, latency}) +
           0.1 * (loads + static_cast<double>(vectors));
  }

  const Target& target_;
  int64_t perCacheLine_;
  double terms_;
  // The work of a step for each accumulator, and for each vector of columns.
  double work_;
  double decoding_;
  /// How many registers a vector of columns takes while the rows go by.
  int64_t heldVectors_;
  bool mustSpanPanel_;
  bool hasOpenRows_ = false;
  /// The estimate of the image's width, where that is open.
  double assumedImageWidth_ = 0;
  int64_t mostRows_ = kMostRows;
  // How many inputs a step loads for each accumulator, for each vector of columns and for each row.
  int64_t forEachSum_ = 0;
  int64_t forEachVector_ = 0;
  int64_t forEachRow_ = 0;
};

RegisterSchedule chooseShape(const ShapeModel& model) {
  RegisterSchedule best{.vectors = std::clamp<int64_t>(model.panel / model.lanes, 1, kMostVectors),
                        .lanes = model.lanes};
  double least = HUGE_VAL;
  const auto consider = [&](const RegisterSchedule& tile) {
    if (!model.allows(tile) || model.cycles(tile) >= least) return;
    least = model.cycles(tile);
    best = tile;
  };
  for (int64_t height = 1; height <= kMostRows; ++height) {
    for (int64_t vectors = 1; vectors <= kMostVectors; ++vectors) {
      const RegisterSchedule tile{.rows = height, .vectors = vectors, .lanes = model.lanes};
      if (height <= model.rows) consider(tile);
      if (model.imageRows > 1) consider({.rows = height, .vectors = vectors, .lanes = model.lanes, .wrapsRows = true});
    }
  }
  return best;
}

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
        tile_(chooseShape(model_)),
        right_(columnOperand(op, loops)),
        reuse_(tripsOf(loops.m, extents.most) / static_cast<double>(tile_.rows)),
        terms_(tripsOf(loops.k, extents.most)) {}

  RegisterSchedule run() {
    choosePacking();
    if (!op_.op()->attr(kCold)) {
      tile_.prefetches = model_.panel > 0 ? prefetchesPanels() : isStreamed() && isPlain() && reuse_ > 1;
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
  bool canStream() const { return model_.isBlocked && model_.panel == 0 && isUnitStride(op_, right_, loops_.column()); }
  bool isStreamed() const { return canStream() && !tile_.packsColumns; }
  bool isPlain() const { return loops_.m.size() == 1 && loops_.k.size() == 1; }

  void choosePacking() {
    // A last vector that cannot move back to end with the row would be loaded under a mask in every step.
    const bool movesBack = model_.columns > tile_.lanes && op_.initialValue();
    const bool isRagged =
        model_.hasOpenColumns || (model_.columns % tile_.lanes != 0 && rightMap().isProjection() && !movesBack);
    // Vectors that straddle cache lines cost little from L1, but twice as much from L2.
    const bool overflowsL1 = rightMap().isProjection() && bytesOf(terms_ * static_cast<double>(model_.columns)) >
                                                              2.0 * static_cast<double>(target_.l1Bytes);
    tile_.packsColumns =
        model_.panel == 0 && loops_.isSharedByRows(rightMap()) &&
        (model_.isBlocked ? std::ceil(reuse_) > (canStream() ? kReuseWorthPass : 1)
                          : (isRagged && reuse_ > 1) || (reuse_ >= kReuseWorthAligning && overflowsL1));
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
    const int64_t depth = !isStreamed()      ? blockOfColumns(target_, columnBytes(op_, loops_)).first
                          : tile_.prefetches ? streamedVersion(tile_).depth
                                             : 16;
    tile_.depth = terms_ <= static_cast<double>(model_.panel > 0 && !tile_.packsColumns ? 3 * depth : depth + depth / 4)
                      ? 0
                      : depth;
  }

  int64_t chooseUnroll() const {
    const int64_t sums = tile_.rows * tile_.vectors;
    const int64_t steps = mergedExtent(op_, loops_.k, extents_.most);
    if (loops_.k.size() > 1 && steps > 1 && steps <= kShortWindow && steps * sums <= kMostUnrolled) return steps;
    // g++ regroups the terms of unrolled integer steps, and spills them.
    if (!op_.output().type().element().isFloat()) return 1;
    // In a short loop over a low tile, g++ loads the columns again for every row.
    const bool isLow = tile_.rows > 1 && tile_.rows <= 4 && loops_.k.size() == 1;
    return isLow || (tile_.prefetches && sums <= kSumsOfShortStep) ? 4 : 1;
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

int64_t orLarge(int64_t extent) { return extent == dynamic ? int64_t{1} << 14 : std::max<int64_t>(extent, 1); }

double tripsOf(const Ints& loops, const Shape& extents) {
  double trips = 1;
  for (int64_t loop : loops) trips *= static_cast<double>(orLarge(extents[loop]));
  return trips;
}

bool decodesOnce(const Structured& op, const Contraction& loops) {
  return ColumnSide::of(op, loops).decoded && tripsOf(loops.m, typicalExtents(op)) >= kReuseWorthPass;
}

bool mayHaveFewRows(const Structured& op, const Contraction& loops) {
  int64_t fewest = 1;
  for (int64_t loop : loops.m) fewest *= std::clamp<int64_t>(factsOfLoop(op, loop).least, 1, kFewRows + 1);
  const bool isOpen = anyOf(loops.m, [&](int64_t loop) { return op.staticExtents()[loop] == dynamic; });
  return isOpen && fewest <= kFewRows && op.output().type().rank() <= 3;
}

int64_t columnBytes(const Structured& op, const Contraction& loops) {
  if (decodesOnce(op, loops)) return byteSize(ColumnSide::of(op, loops).decoded.type().dtype());
  return byteSize(op.op()->operand(columnOperand(op, loops)).type().dtype());
}

std::pair<int64_t, int64_t> blockOfColumns(const Target& target, int64_t elementBytes) {
  const int64_t depth = (target.l2Bytes >= 512 * 1024 ? 2048 : 1024) / std::max<int64_t>(elementBytes, 4);
  return {depth, std::clamp<int64_t>(floorPowerOfTwo(target.l2Bytes / 2 / depth / elementBytes), 64, 512)};
}

TileExtents TileExtents::whole(const Structured& op) {
  return {typicalExtents(op), mapped(op.staticExtents(), [](int64_t extent) { return extent == dynamic; })};
}

int columnOperand(const Structured& op, const Contraction& loops) {
  return static_cast<int>(std::ranges::max(readInputs(op), {}, [&](int64_t input) {
    return std::pair(loops.isSharedByRows(op.maps()[input]), loops.hasColumns(op.maps()[input]));
  }));
}

int64_t mergedExtent(const Structured& op, const Ints& loops, const Shape& extents) {
  const Shape whole = typicalExtents(op);
  int64_t merged = loops.empty() ? 1 : extents[loops.back()];
  for (int at = count(loops) - 1; at > 0 && extents[loops[at]] == whole[loops[at]]; --at) {
    if (!canMerge(op, loops[at - 1], loops[at])) break;
    const int64_t outer = extents[loops[at - 1]];
    merged = merged == dynamic || outer == dynamic ? dynamic : checkedMultiply(merged, outer).value_or(dynamic);
  }
  return merged;
}

std::optional<Contraction> contractionForRegisters(Op* raw) {
  auto loops = raw->has(kStructured) ? Contraction::of(Structured(raw)) : std::nullopt;
  if (!loops) return loops;
  const Structured op(raw);
  const Shape extents = typicalExtents(op);
  const int64_t columns = orLarge(mergedExtent(op, loops->n, extents));
  const Ints inputs = readInputs(op);
  const bool hasVectors = allOf(inputs, [&](int64_t input) {
    const AffineMap& map = op.maps()[input];
    return !loops->hasColumns(map) || isUnitStride(op, input, loops->column()) || loops->isSharedByRows(map);
  });
  const bool suitsDots = !op.isOrdered() && anyOf(loops->k, [&](int64_t step) {
    return orLarge(extents[step]) >= kLongLoop && allOf(inputs, [&](int64_t input) {
             return !op.maps()[input].usesDim(static_cast<int>(step)) || isUnitStride(op, input, step);
           });
  });
  if (!hasVectors || (columns <= kShortLoop && suitsDots)) return std::nullopt;
  return loops;
}

bool needsBlocking(const Target& target, const Structured& op, const Contraction& loops) {
  const Shape extents = typicalExtents(op);
  const AffineMap& map = op.maps()[columnOperand(op, loops)];
  // Steps that slide along the columns, as those of a window do, bring in little that is new.
  Ints steps = loops.k;
  std::erase_if(steps, [&](int64_t loop) { return !contains(map.dims(), loop); });
  const bool isProduct = loops.isSharedByRows(map) ||
                         (readInputs(op).size() > 1 && !steps.empty() &&
                          !allOf(readInputs(op), [&](int64_t input) { return loops.hasColumns(op.maps()[input]); }));
  const double bytes = tripsOf(steps, extents) *
                       static_cast<double>(orLarge(mergedExtent(op, loops.n, extents)) * columnBytes(op, loops));
  return isProduct && bytes > static_cast<double>(target.l2Bytes) / 4;
}

RegisterSchedule chooseRegisters(const Target& target, const Structured& op, const Contraction& loops,
                                 const TileExtents& extents) {
  return RegisterChooser(target, op, loops, extents).run();
}

}  // namespace weft
