// Two loops that both carry dependences, as in Gauss-Seidel or a dynamic program, are skewed until the points of a
// diagonal are independent. The skewed space is tiled, and the tiles of a wave, an antidiagonal of tiles, run on
// threads. Within a tile, a few rows advance together, so that their chains of latencies overlap.
#include "passes/analysis/aliasing.h"
#include "passes/nests/nest.h"
#include "passes/schedule/cost_model.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

// Each row keeps its last points in registers, of which a processor may have just 16.
constexpr int64_t kRowsInFlight = 4;
// A steeper skew would leave a tile few trips in which all its rows are in flight.
constexpr int64_t kMostSkew = 3;

class Wavefronts {
 public:
  /// Each row starts `lag` diagonals after the one above it. `sizes` are a tile's rows and diagonals.
  Wavefronts(const PerfectNest& nest, int64_t lag, const Ints& sizes)
      : rewriter_(nest.loops[0]),
        nest_(nest),
        rows_(Loop(nest.loops[0]).range()),
        columns_(Loop(nest.loops[1]).range()),
        lag_(lag),
        height_(sizes[0]),
        width_(sizes[1]) {}

  void build() {
    numRows_ = named(rewriter_, rows_.trips(), "num_rows");
    numColumns_ = named(rewriter_, columns_.trips(), "num_columns");
    const Index numBlocks = numRows_.ceilDiv(height_);
    const Index numWaves = numBlocks + (numColumns_ + numRows_ * lag_).ceilDiv(width_) - 1;
    Op* outer = nest_.loops[0];
    Op* waves = forEach(rewriter_, {0, numWaves}, "wave", [&](Value wave) { buildWave(wave, numBlocks); });
    waves->setAttr(kNote, noteWith(outer, str("wavefronts of skewed tiles of {} x {}", height_, width_)));
    rewriter_.context().observer().decided(
        outer->location(), str("runs in wavefronts of tiles of {} rows x {} diagonals", height_, width_),
        "both loops carry dependences, but no point depends on another of its diagonal");
    rewriter_.erase(outer);
  }

 private:
  // Only the tiles that meet the parallelogram of the skewed points.
  void buildWave(const Index& wave, const Index& numBlocks) {
    const int64_t pitch = width_ + lag_ * height_;
    const Index first =
        maxOf(rewriter_, {0, (wave * width_ - numColumns_ - lag_ * height_).floorDiv(pitch) + 1}, "first_block");
    const Index end = minOf(rewriter_, {numBlocks, ((wave + 1) * width_).ceilDiv(pitch)}, "end_block");
    const char* processors = isWithinParallelLoop(nest_.loops[0]) ? "none" : kThreadName;
    const Loop tiles = buildTiledLoop(
        rewriter_, {{first, end}}, {}, {true}, {processors}, [&](const Values& variables, const Values&) {
          const Index block = variables[0].named("block");
          const Index left = named(rewriter_, (wave - block) * width_, "left");
          const Index bottom = minOf(rewriter_, {numRows_, (block + 1) * height_}, "bottom");
          forEach(rewriter_, {block * height_, bottom, kRowsInFlight}, "top", [&](Value top) {
            buildStrip(top, minOf(rewriter_, {bottom, Index(top) + kRowsInFlight}, "end"), left);
          });
          return Values();
        });
    tiles.op()->setAttr(kSkew, Attr::integers(rewriter_.context(), {lag_, height_, width_}));
  }

  // The diagonals that cross all rows of a whole strip are peeled from the others and unrolled, so that a point passes
  // its result on in a register.
  void buildStrip(const Index& top, const Index& bottom, const Index& left) {
    const Index first = maxOf(rewriter_, {left, top * lag_}, "first_diagonal");
    const Index end = minOf(rewriter_, {left + width_, numColumns_ + (bottom - 1) * lag_}, "end_diagonal");
    const Value isWhole = compareIndices(rewriter_, "eq", bottom, top + kRowsInFlight).named("is_whole");
    const Index filled =
        maxOf(rewriter_, {first, minOf(rewriter_, {end, (bottom - 1) * lag_}, "last_start")}, "filled");
    const Index unpeeled =
        maxOf(rewriter_, {filled, minOf(rewriter_, {end, numColumns_ + top * lag_}, "first_end")}, "steady_end");
    const Index draining =
        rewriter_.make("arith.select", Values{isWhole} + materialize(rewriter_, {unpeeled, filled})).named("draining");
    buildShortDiagonals({first, filled}, top, bottom);
    forEach(rewriter_, {filled, draining}, "diagonal", [&](Value diagonal) {
      Op* rows = forEach(rewriter_, {0, kRowsInFlight}, "row",
                         [&](Value row) { buildPoint(top + row, Index(diagonal) - (top + row) * lag_); });
      rows->setAttr(kUnroll, rewriter_.integerAttr(kRowsInFlight));
    });
    buildShortDiagonals({draining, end}, top, bottom);
  }

  void buildShortDiagonals(const Range& diagonals, const Index& top, const Index& bottom) {
    forEach(rewriter_, diagonals, "diagonal", [&](Value diagonal) {
      const Index upper = maxOf(rewriter_, {top, (Index(diagonal) - numColumns_).floorDiv(lag_) + 1}, "first_row");
      const Index lower = minOf(rewriter_, {bottom, Index(diagonal).floorDiv(lag_) + 1}, "end_row");
      forEach(rewriter_, {upper, lower}, "row",
              [&](Value row) { buildPoint(row, Index(diagonal) - Index(row) * lag_); });
    });
  }

  void buildPoint(const Index& row, const Index& column) {
    const Values variables = nest_.variables();
    Mapping values;
    values.map(variables[0], named(rewriter_, rows_.lower + row, variables[0].nameOr("i")).materialize(rewriter_));
    values.map(variables[1],
               named(rewriter_, columns_.lower + column, variables[1].nameOr("j")).materialize(rewriter_));
    for (const Op* op : nest_.ops()) rewriter_.clone(op, values);
  }

  Rewriter rewriter_;
  const PerfectNest& nest_;
  Range rows_;
  Range columns_;
  int64_t lag_;
  int64_t height_;
  int64_t width_;
  Index numRows_;
  Index numColumns_;
};

// Whether the nest is a rectangle, and what a row reads before its first point never changes.
bool isRectangle(const PerfectNest& nest) {
  const Op* outer = nest.loops[0];
  const Range columns = Loop(nest.loops[1]).range();
  const Ops accesses = accessesIn(nest.loops[0]);
  const auto isStale = [&](const Op* early) {
    return early->parentOp() == outer && anyOf(accesses, [&](const Op* store) {
             return Access(store).isStore() && mayAliasAcross(outer, Access(store).array(), Access(early).array());
           });
  };
  return Loop(nest.loops[0]).range().step == 1 && columns.step == 1 && !anyOf(accesses, isStale) &&
         !anyOf(columns.lower.operands() + columns.upper.operands(),
                [&](Value bound) { return outer->defines(bound); });
}

// Threads and skewed bounds cost more than they gain in a small nest.
bool isLargeNest(const PerfectNest& nest) {
  const auto trips = mapped(nest.loops, [](Op* loop) { return typicalTrips(Loop(loop).range()); });
  return std::ranges::min(trips) >= kLongLoop &&
         static_cast<double>(trips[0]) * workOf(nest.loops[0]->body()) >= kWorkWorthThreads;
}

}  // namespace

void tileWavefronts(Op* module, const PassOptions& options) {
  const Ints given = options.ints("tile-sizes");
  const auto isOutOfRange = [](int64_t size) { return size < 1 || size > INT32_MAX; };
  if (!given.empty() && (given.size() != 2 || anyOf(given, isOutOfRange)))
    fail("'tile-sizes' needs a tile's rows and diagonals, each from 1 to {}", INT32_MAX);
  std::vector<PerfectNest> nests = mapped(loopsInnermostFirst(module), PerfectNest::from);
  std::erase_if(nests, [](const PerfectNest& nest) { return nest.loops.size() != 2 || nest.holdsLoops(); });
  for (const PerfectNest& nest : nests) {
    if (!isRectangle(nest) || (given.empty() && !isLargeNest(nest)) || isFree(nest.loops[0]) || isFree(nest.loops[1]))
      continue;
    // The least skew after which no dependence runs backwards along a row.
    for (int64_t skew = 0; skew <= kMostSkew; ++skew) {
      if (nest.hasDependence(0, {TripOrder::Later}, skew)) continue;
      Wavefronts(nest, skew + 1, given.empty() ? Ints{16 * kRowsInFlight, kShortRow} : given).build();
      break;
    }
  }
}

}  // namespace weft
