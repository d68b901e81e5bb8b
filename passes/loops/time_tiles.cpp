// Split tiling of a stencil's time steps. Each sweep lags behind the one before it by its radius. A block of steps
// first runs on bands of rows that shrink by that lag at both ends (trapezoids), and then on the gaps between them
// (triangles), so the tiles of a phase are independent. Within a tile, a skewed window slides down the rows, and all
// steps of the block find its rows in the cache. Every element is computed once, from the same values as before.
#include <numeric>

#include "passes/loops/passes.h"
#include "passes/loops/stencil.h"
#include "passes/schedule/cost_model.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

// With an eighth of the traffic, memory is no limit. More steps would only make the window too large for L2.
constexpr int64_t kStepsPerTile = 8;
// Enough of one array to hide the start of a sweep, and little enough for several arrays in L1.
constexpr int64_t kWindowElements = 2 * kSmallArray;

// After so many steps, the arrays that change places are back where they began.
int64_t rotationPeriodOf(Loop steps) {
  const Ints rotation = rotationOf(steps);
  int64_t period = 1;
  for (int64_t start = 0; start < count(rotation); ++start) period = std::lcm(period, count(cycleOf(rotation, start)));
  return period;
}

class TimeTiler {
 public:
  TimeTiler(Rewriter& rewriter, Loop steps, std::vector<Sweep> sweeps, int64_t stepsPerTile)
      : rewriter_(rewriter),
        steps_(steps),
        sweeps_(std::move(sweeps)),
        stepsPerTile_(roundUp(stepsPerTile, rotationPeriodOf(steps))) {
    for (const Sweep& sweep : sweeps_) lagPerStep_ += sweep.radius;
  }

  /// `windowRows` is 0 to leave the choice to the cost model.
  void build(int64_t windowRows) {
    for (Op* op : steps_.op()->collect()) {
      if (op->parent() != &steps_.body() || !op->has(kAllocates)) continue;
      // Where there is no step, a size may be negative.
      for (Use& size : op->uses()) size.set(maxOf(rewriter_, {0, size.value()}).materialize(rewriter_));
      rewriter_.adopt(op);
    }
    const int64_t halo = stepsPerTile_ * lagPerStep_;
    const auto firstRows = mapped(sweeps_, [](const Sweep& sweep) { return sweep.rows.lower; });
    const auto endRows = mapped(sweeps_, [](const Sweep& sweep) { return sweep.rows.upper; });
    // The outer bands reach so far beyond the grid that they still cover its edges when they have shrunk.
    const Index first = minOf(rewriter_, firstRows, "first_row") - halo;
    const Index end = maxOf(rewriter_, endRows, "end_row") + halo;
    window_ = windowRows > 0 ? Index(windowRows) : rowsOf(kWindowElements);
    const Index share = (end - first).ceilDiv(rewriter_.make("weft.num_threads", {}));
    // The triangles at the two ends of a band must stay a radius apart.
    const Index height = maxOf(rewriter_, {3 * halo, window_, share}, "band_rows");

    const Range range = steps_.range();
    const Index span = range.step * stepsPerTile_;
    Op* blocks = forEach(rewriter_, {range.lower, range.upper, span}, "first_step", [&](Value firstStep) {
      block_ = {firstStep, minOf(rewriter_, {range.upper, span + firstStep}, "end_step"), range.step};
      forEach(rewriter_, {0, halo > 0 ? 2 : 1}, "phase", [&](Value phase) { buildPhase(phase, {first, end, height}); });
    });
    blocks->setAttr(kNote,
                    noteWith(steps_.op(), str("{} steps at a time, on bands of rows (phase 0) and then on the gaps "
                                              "between them (phase 1)",
                                              stepsPerTile_)));
    rewriter_.context().observer().decided(
        steps_.op()->location(), str("runs in tiles of {} time steps", stepsPerTile_),
        str("a step reaches only {} away, so rows can stay in the cache for several", counted(lagPerStep_, "row")));
    leaveRotation();
  }

 private:
  // How many rows hold about so many elements.
  Index rowsOf(int64_t elements) {
    Indices lengths = {1};
    for (const Sweep& sweep : sweeps_) {
      Index length = 1;
      for (Op* op : sweep.movesAlongRows ? sweep.op->collect() : Ops()) {
        if (!op->has(kLoop) || (op != sweep.op && op->parentOp() != sweep.op)) continue;
        for (const Range& range : subrange(Loop(op).ranges(), op == sweep.op ? 1 : 0)) {
          const bool isFixed =
              !anyOf(range.trips().operands(), [&](Value value) { return steps_.op()->defines(value); });
          length = length * (isFixed ? range.trips() : Index(typicalTrips(range)));
        }
      }
      lengths.push_back(length);
    }
    return maxOf(rewriter_, {1, Index(elements).floorDiv(maxOf(rewriter_, lengths))}, "window_rows");
  }

  void buildPhase(const Index& phase, const Range& bands) {
    const int64_t halo = stepsPerTile_ * lagPerStep_;
    const Loop tiles =
        buildTiledLoop(rewriter_, {bands}, {}, {true}, {kThreadName}, [&](const Values& variables, const Values&) {
          top_ = variables[0].named("top");
          bottom_ = named(rewriter_, top_ + bands.step * (1 - phase), "bottom");
          shrink_ = named(rewriter_, 1 - phase * 2, "shrink");
          forEach(rewriter_, {top_, bottom_ + phase * (2 * halo), window_}, "window", [&](Value window) {
            buildFor(rewriter_, block_, steps_.variable().nameOr("step"), steps_.inits(),
                     [&](const Values& step, const Values& arrays) { return buildStep(window, step[0], arrays); });
          });
          return Values();
        });
    tiles.op()->setAttr(kSkew, Attr::integers(rewriter_.context(), {lagPerStep_, stepsPerTile_, 0}));
  }

  Values buildStep(const Index& window, Value step, const Values& arrays) {
    Mapping values;
    values.map(steps_.variable(), step);
    for (int at = 0; at < count(arrays); ++at)
      values.map(steps_.carried()[at], arrays[at].namedAfter(steps_.carried()[at]));
    Index lag = (Index(step) - block_.lower).floorDiv(block_.step) * lagPerStep_;
    for (Op* op : steps_.body()) {
      const auto sweep = std::ranges::find(sweeps_, op, &Sweep::op);
      if (sweep == sweeps_.end()) {
        if (!op->has(kTerminator)) rewriter_.clone(op, values);
        continue;
      }
      lag = named(rewriter_, lag + sweep->radius, "lag");
      const Index first = maxOf(rewriter_, {sweep->rows.lower, top_ + shrink_ * lag, window - lag}, "from");
      const Index end = minOf(rewriter_, {sweep->rows.upper, bottom_ - shrink_ * lag, window + window_ - lag}, "to");
      if (!sweep->movesAlongRows) {
        guard(rewriter_, compareIndices(rewriter_, "slt", first, end), [&] { rewriter_.clone(op, values); });
        continue;
      }
      const Index shift = sweep->rows.lower - Loop(op).range().lower;
      Op* copy = rewriter_.clone(op, values);
      Builder before(copy);
      Loop(copy).setRange(before, 0, {first - shift, end - shift});
    }
    return values(steps_.yielded());
  }

  // The old loop still says which array ends up where.
  void leaveRotation() {
    Op* loop = steps_.op();
    if (!anyOf(loop->results(), [](Value result) { return result.isUsed(); })) {
      rewriter_.erase(loop);
      return;
    }
    const Ints rotation = rotationOf(steps_);
    const auto rotate = [&](const Values& /*step*/, const Values& arrays) {
      return mapped(rotation, [&](int64_t source) { return arrays[source]; });
    };
    const Index swaps = maxOf(rewriter_, {0, steps_.range().trips()}).mod(rotationPeriodOf(steps_));
    Op* turns = buildFor(rewriter_, {0, swaps}, "turn", steps_.inits(), rotate).op();
    turns->setAttr(kNote, rewriter_.stringAttr("the arrays change places as they did in the steps"));
    turns->setAttr(kSerial, Attr::unit(rewriter_.context()));
    rewriter_.replace(loop, turns->results());
  }

  Rewriter& rewriter_;
  Loop steps_;
  std::vector<Sweep> sweeps_;
  int64_t stepsPerTile_;
  int64_t lagPerStep_ = 0;
  /// The rows of a window, and the steps of the block that is being built.
  Index window_;
  Range block_;
  /// The tile that is being built has the rows from `top_ + shrink_ * lag` up to `bottom_ - shrink_ * lag`.
  Index top_;
  Index bottom_;
  Index shrink_;
};

// Whether a step has enough work and rows for tiles.
bool isLargeStencil(Loop steps, const std::vector<Sweep>& sweeps) {
  const bool hasRows = anyOf(sweeps, [](const Sweep& sweep) { return typicalTrips(sweep.rows) >= kLongLoop; });
  const bool isOpen = anyOf(sweeps, [](const Sweep& sweep) { return typicalTripsOrOpen(sweep.rows) == dynamic; });
  return hasManySteps(steps) && hasRows && (isOpen || workOf(steps.body()) >= kWorkWorthThreads);
}

}  // namespace

void tileTimeSteps(Op* module, const PassOptions& options) {
  const auto sizeOf = [&](const char* name) -> int64_t {
    const Ints given = options.ints(name);
    if (given.size() > 1 || (given.size() == 1 && (given[0] < 1 || given[0] > INT16_MAX)))
      fail("'{}' must be one number from 1 to {}", name, INT16_MAX);
    return given.empty() ? 0 : given[0];
  };
  const int64_t stepsPerTile = sizeOf("steps");
  const int64_t windowRows = sizeOf("rows");
  const auto tile = [&](Op* op, Rewriter& rewriter) {
    const Loop steps(op);
    if (!steps.variable().type().isIndex() || op->attr(kSerial) || isWithinParallelLoop(op))
      return rewriter.skip("it is no serial loop over indices that may use threads");
    if (!anyOf(op->body(), [](const Op* inner) { return inner->is("scf.parallel"); }))
      return rewriter.skip("it holds no parallel loop");
    const auto sweeps = findSweeps(steps);
    if (!sweeps) return rewriter.skip("its dependences do not stay within a few rows");
    if (stepsPerTile == 0 && !isLargeStencil(steps, *sweeps)) return rewriter.skip("it is too small to gain");
    TimeTiler(rewriter, steps, *sweeps, stepsPerTile > 0 ? stepsPerTile : kStepsPerTile).build(windowRows);
    return Outcome::Applied;
  };
  applyOnce(module, {{"tile-time-steps", "scf.for", tile}}, Order::Backward);
}

}  // namespace weft
