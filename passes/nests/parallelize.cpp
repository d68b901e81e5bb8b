// Reorders serial loops so that the innermost runs along memory, and makes each parallel whose trips are independent.
// The others are told why they stay serial.
#include "ir/dialects/weft.h"
#include "passes/nests/nest.h"
#include "passes/schedule/cost_model.h"
#include "passes/schedule/remarks.h"
#include "passes/transform/carried.h"

namespace weft {
namespace {

// No dependence may then run backwards, as one would that an inner loop takes against this one.
bool mayMoveInnermost(const PerfectNest& nest, int depth) {
  const auto isAtBottom = [&](const Op* access) {
    return access->parentOp() == nest.loops.back() || nest.loops.back()->contains(access);
  };
  if (!nest.hasFixedBounds(depth) || !allOf(accessesIn(nest.loops[depth]), isAtBottom)) return false;
  return !anyOf(iota(count(nest.loops) - depth - 1), [&](int64_t same) {
    return nest.hasDependence(depth, std::vector(same, TripOrder::Same) + std::vector{TripOrder::Later});
  });
}

// Vectors need a loop without dependences, and any loop is slow that leaps through memory.
double meritAsInnermost(const PerfectNest& nest, int depth) {
  const int64_t trips = typicalTrips(Loop(nest.loops[depth]).range());
  double merit = trips < 8 ? -4 : 0;
  for (const Op* access : accessesIn(nest.loops.back())) {
    const int64_t stride = std::abs(strideOf(access, nest.variables()[depth]).value_or(kCacheLine));
    merit -= stride <= 1 ? 0 : stride <= 4 ? 0.5 : 2;
  }
  return merit + (nest.hasDependence(depth, std::vector(nest.loops.size() - depth - 1, TripOrder::Same)) ? 0 : 1.5);
}

void moveInnermost(const PerfectNest& nest, int depth) {
  Op* moved = nest.loops[depth];
  Region& bottom = nest.loops.back()->body();
  Ops within;
  for (Op* op : PerfectNest{subrange(nest.loops, depth)}.ops()) {
    if (op->parent() == &bottom || anyOf(op->results(), [&](Value result) { return nest.varies(result, depth); }))
      within.push_back(op);
  }
  for (Op* op : moved->body()) {
    if (!op->has(kTerminator)) op->moveBefore(moved);
  }
  moved->moveBefore(bottom.back());
  for (Op* op : within) op->moveBefore(moved->body().back());
}

void reorder(const PerfectNest& nest) {
  const int last = count(nest.loops) - 1;
  if (last == 0 || nest.holdsLoops()) return;
  int best = last;
  for (int depth = last - 1; depth >= 0; --depth) {
    if (mayMoveInnermost(nest, depth) && meritAsInnermost(nest, depth) > meritAsInnermost(nest, best)) best = depth;
  }
  if (best == last) return;
  moveInnermost(nest, best);
  nest.loops[best]->context().observer().decided(nest.loops[best]->location(), "this loop moves innermost",
                                                 "it runs along memory, and no dependence forbids it");
}

// The trip in which a store passes over an element that every trip reads, as the pivot of a row is.
std::optional<Index> findCrossing(Op* loop, const Dependence& dependence) {
  const Value variable = Loop(loop).variable();
  const auto [sources, sinks] = std::pair(subscriptsOf(dependence.source), subscriptsOf(dependence.sink));
  for (size_t axis = 0; axis < std::min(sources.size(), sinks.size()); ++axis) {
    const Index gap = sources[axis] - sinks[axis];
    const int64_t slope = gap.slopeIn(variable).value_or(0);
    const Index crossing = Index(variable) - gap * slope;
    if (std::abs(slope) == 1 && !anyOf(crossing.operands(), [&](Value value) { return loop->defines(value); }))
      return crossing;
  }
  return std::nullopt;
}

bool isInnermost(Op* loop) {
  return !anyOf(subrange(loop->collect(), 1), [](const Op* op) { return op->has(kLoop); });
}

class Parallelizer {
 public:
  // Every question is asked before any loop changes its kind.
  void decide(Op* loop) {
    const Ops accesses = accessesIn(loop);
    const auto dependence = findCarried(loop, accesses, accesses);
    if (!dependence) return free_.push_back({loop, {}});
    const Range range = Loop(loop).range();
    const auto crossing = range.step == 1 && isLong(loop) ? findCrossing(loop, *dependence) : std::nullopt;
    if (crossing && isFree(loop, Range{range.lower, *crossing}) && isFree(loop, Range{*crossing + 1, range.upper}))
      return free_.push_back({loop, crossing});
    explain(loop, *dependence);
  }

  void apply() {
    for (const auto& [loop, crossing] : free_) {
      Rewriter rewriter(loop);
      const Range range = Loop(loop).range();
      if (!crossing) {
        buildParallelCopy(rewriter, loop, range);
      } else {
        const Index first = minOf(rewriter, {maxOf(rewriter, {*crossing, range.lower}), range.upper}, "crossing");
        const Index after = minOf(rewriter, {maxOf(rewriter, {*crossing + 1, range.lower}), range.upper}, "after");
        buildParallelCopy(rewriter, loop, {range.lower, first});
        cloneOver(rewriter, loop, {first, after});
        buildParallelCopy(rewriter, loop, {after, range.upper});
      }
      loop->erase();
    }
  }

 private:
  static void buildParallelCopy(Rewriter& rewriter, Op* loop, const Range& range) {
    Op* parallel = buildParallel(rewriter, {range}, {}, {}, [&](const Values& variable, const Values&) {
                     return rewriter.cloneBody(loop->body(), {variable[0].namedAfter(Loop(loop).variable())});
                   }).op();
    parallel->setAttr(kNote, loop->attr(kNote));
    // Threads would start and stop for every row.
    const Op* outer = loop->enclosing("scf.for");
    if (isInnermost(loop) && outer && outer->enclosing("scf.for"))
      parallel->setAttr(kSerial, Attr::unit(rewriter.context()));
  }

  static void explain(Op* loop, const Dependence& dependence) {
    const auto mention = [](const Op* access) {
      return str("the {} {} at line {}", Access(access).isStore() ? "store to" : "load of",
                 describe(Access(access).array()), access->location().line());
    };
    const auto [distance, isExact] = dependence.distanceIn(loop);
    const std::string reason = str("{} and {} may reach one element {}{} later", mention(dependence.source),
                                   mention(dependence.sink), counted(distance, "trip"), isExact ? "" : " or more");
    loop->setAttr(kDependence, Attr::string(loop->context(), reason));
  }

  struct Free {
    Op* loop;
    /// The one trip that has to run between those before it and those after it.
    std::optional<Index> crossing;
  };

  std::vector<Free> free_;
};

}  // namespace

void parallelizeLoops(Op* module, const PassOptions& /*options*/) {
  std::vector<PerfectNest> nests;
  for (Op* loop : loopsInnermostFirst(module)) {
    if (!nests.empty() && PerfectNest::from(loop).loops.back() == nests.back().loops.back()) nests.pop_back();
    nests.push_back(PerfectNest::from(loop));
  }
  for (const PerfectNest& nest : nests) reorder(nest);
  Parallelizer parallelizer;
  for (Op* loop : loopsInnermostFirst(module)) parallelizer.decide(loop);
  parallelizer.apply();
}

}  // namespace weft
