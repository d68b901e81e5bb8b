// An `scf.parallel` becomes a `linalg.tiled_loop`, which `distribute` can spread over processors. Each iteration
// stores its term of a reduction, and a loop afterwards combines them, so the result is the same on any number of
// threads.
#include "passes/loops/parallel_tiling.h"
#include "passes/loops/passes.h"
#include "passes/lower/shorthand.h"
#include "passes/schedule/schedule.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

Outcome convertLoop(Loop loop, Strings names, Rewriter& rewriter) {
  Op* op = loop.op();
  if (anyOf(op->results(), [](Value result) { return !result.type().isScalar(); }))
    return rewriter.skip("it reduces vectors");
  const auto isLocal = [&](const Op* inner) {
    return allOf(inner->operands(),
                 [&](Value value) { return value.region() != &loop.body() || inner == loop.body().back(); });
  };
  if (!allOf(loop.body().back()->collect(), isLocal))
    return rewriter.skip("its combiner uses a value of the iteration");
  rewriter.insertBefore(op);
  const Ranges ranges = loop.ranges();
  const Indices trips = op->numResults() == 0 ? Indices() : mapped(ranges, [&](const Range& range) {
    return maxOf(rewriter, {0, range.trips()}, "num_parts");
  });
  const Values parts = mapped(op->results(), [&](Value result) {
    return allocate(rewriter, trips, result.type(), "memref.alloc").named("parts");
  });
  names.resize(ranges.size(), "none");
  const Loop tiled = buildTiledLoop(
      rewriter, ranges, {}, std::vector(ranges.size(), true), names, [&](const Values& variables, const Values&) {
        for (Value variable : variables) variable.namedAfter(loop.variable(variable.position()));
        const Values terms = copyBodyAt(rewriter, loop, toIndices(variables));
        const Indices trip = mapped(variables, [&](Value at) {
          return (Index(at) - ranges[at.position()].lower).floorDiv(ranges[at.position()].step);
        });
        for (int at = 0; at < count(parts); ++at)
          rewriter.create("memref.store", Values{terms[at], parts[at]} + materialize(rewriter, trip));
        return Values();
      });
  for (const NamedAttr& attr : op->attrs().entries()) {
    if (!tiled.op()->attr(attr.name) && attr.name != "distribution_types") tiled.op()->setAttr(attr.name, attr.value);
  }
  if (parts.empty()) return rewriter.erase(op);
  const Ranges all = mapped(trips, [](const Index& length) { return Range{0, length}; });
  const Loop total =
      buildParallel(rewriter, all, loop.inits(), copyReducers(rewriter, loop), [&](const Values& trip, const Values&) {
        for (Value variable : trip) variable.named("part");
        return mapped(parts, [&](Value part) { return rewriter.make("memref.load", Values{part} + trip); });
      });
  if (combinersOf(total)) setSchedule(total.op(), VectorSchedule{.block = 1});
  return rewriter.replace(op, total.op()->results());
}

Outcome convertScheduled(Op* op, Rewriter& rewriter) {
  const auto schedule = scheduleOf<TileSchedule>(op);
  if (!schedule || !combinersOf(Loop(op))) return rewriter.skip("it has no tiles");
  const Loop loop(op);
  const Strings names = mapped(
      loop.variables(), [](Value variable) { return std::string(variable.nameOr(loopName(variable.position()))); });
  const Indices sizes =
      tileSizes(rewriter, *schedule, mapped(loop.ranges(), [](const Range& range) { return range.trips(); }), names);
  Strings distribution;
  Strings described;
  for (int dim = 0; dim < loop.rank(); ++dim) {
    if (sizes[dim] == 0) continue;
    distribution.push_back(dim < count(schedule->distribution) ? schedule->distribution[dim] : "none");
    described.push_back(sizes[dim].constant() ? join(Ints{sizes[dim].extent()}) : names[dim] + "_step");
  }
  if (distribution.empty()) return rewriter.skip("no dimension has a tile size");
  const auto [outer, inner] = tileParallel(rewriter, loop, sizes, RaggedTiles::Min);
  inner->setAttr(kVectors, outer->attr(kVectors));
  outer->setAttr(kVectors, {});
  outer->setAttr(kTiles, {});
  outer->setAttr(kNote, noteWith(outer, "tiles of " + join(described, " x ")));
  convertLoop(Loop(outer), distribution, rewriter);
  return Outcome::Applied;
}

}  // namespace

void convertToTiledLoops(Op* module, const PassOptions& options) {
  const bool isScheduled = options.flag("scheduled");
  lowerShorthand(module, "scf.forall");
  const auto convert = [&](Op* op, Rewriter& rewriter) {
    if (isScheduled) return convertScheduled(op, rewriter);
    if (op->enclosing("scf.parallel")) return rewriter.skip("it is not outermost");
    return convertLoop(Loop(op), options.list("distribution"), rewriter);
  };
  applyOnce(module, {{"to-tiled-loop", "scf.parallel", convert}}, Order::Backward);
}

}  // namespace weft
