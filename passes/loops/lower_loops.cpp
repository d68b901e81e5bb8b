// Leaves only the loops that C++ has: `scf.for`, and one-dimensional `scf.parallel` marked for threads or for SIMD.
#include "ir/dialects/weft.h"
#include "passes/loops/passes.h"
#include "passes/schedule/cost_model.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

// The helper `on_threads` spares a single share its parallel region, and leaves a busy machine's threads alone. It
// would be a good part of a source of up to this size.
constexpr size_t kMostOpsOfShortSource = 150;

// One loop for each dimension. With `threaded` the first is parallel.
Values buildNest(Rewriter& rewriter, Loop source, const Values& variables, const Values& carried, bool threaded,
                 LoopBody body) {
  const int dim = count(variables);
  if (dim == source.rank()) return body(variables, carried);
  const auto inner = [&](const Values& variable, const Values& values) {
    variable[0].namedAfter(source.variable(dim));
    for (int at = 0; at < count(values); ++at) values[at].namedAfter(source.op()->result(at));
    return buildNest(rewriter, source, variables + variable, values, false, body);
  };
  Op* loop = (threaded ? buildParallel(rewriter, {source.range(dim)}, {}, {}, inner)
                       : buildFor(rewriter, source.range(dim), "", carried, inner))
                 .op();
  if (threaded) loop->setAttr(kThreads, Attr::unit(rewriter.context()));
  if (dim == 0) loop->setAttr(kNote, source.op()->attr(kNote));
  return loop->results();
}

void buildSerialNest(Rewriter& rewriter, Loop tiled) {
  buildNest(rewriter, tiled, {}, {}, false, [&](const Values& variables, const Values&) {
    return rewriter.inlineRegion(tiled.body(), variables + tiled.op()->operands(3 * tiled.rank()));
  });
}

// The processors of a grid take the trips of its dimensions from one counter, in place of their cyclic shares.
Outcome lowerDynamicLoop(Op* op, Rewriter& rewriter) {
  Op* grid = op->parentOp();
  if (!op->attr(kDynamic) || op->numResults() > 0 || !grid->is("weft.on_processors") || grid->attr(kSerial))
    return rewriter.skip("its trips are dealt in advance");
  const Loop loop(op);
  const Strings names = grid->attr("names").texts();
  Ranges whole = loop.ranges();
  Ints shared;
  for (int dim = 0; dim < loop.rank(); ++dim) {
    const int at = indexOf(names, loop.distribution(dim));
    if (at < 0) continue;
    shared.push_back(dim);
    whole[dim].step = named(rewriter, whole[dim].step.floorDiv(grid->operand(at)), "step");
    whole[dim].lower = whole[dim].lower - whole[dim].step * queryProcessor(rewriter, "weft.proc_id", names[at]);
  }
  const Indices trips = mapped(shared, [&](int64_t dim) {
    return maxOf(rewriter, {0, whole[dim].trips()}, "num_trips");
  });
  Value counter;
  rewriter.excursion([&] {
    rewriter.insertBefore(grid);
    counter = allocate(rewriter, {1}, rewriter.indexType(), "memref.alloca").named("counter");
    rewriter.create("memref.store", materialize(rewriter, {0}) + Values{counter} + materialize(rewriter, {0}));
  });
  const auto takeNext = [&] { return Values{rewriter.make("weft.take_next", {counter, rewriter.index(0)})}; };
  const auto isLeft = [&](const Values& taken) {
    return compareIndices(rewriter, "slt", taken[0].named("taken"), productOf(trips));
  };
  repeatWhile(rewriter, takeNext(), isLeft, [&](const Values& taken) {
    Index rest = taken[0];
    for (int at = count(shared) - 1; at >= 0; --at) {
      Range& range = whole[shared[at]];
      range.lower = range.lower + (at == 0 ? rest : rest.mod(trips[at])) * range.step;
      range = {range.lower, range.lower + 1};
      if (at > 0) rest = rest.floorDiv(trips[at]);
    }
    for (int dim = 0; dim < loop.rank(); ++dim) loop.setRange(rewriter, dim, whole[dim]);
    buildSerialNest(rewriter, loop);
    return takeNext();
  });
  return rewriter.erase(op);
}

Outcome lowerTiledLoop(Op* op, Rewriter& rewriter) {
  const Loop loop(op);
  if (op->numResults() > 0) return rewriter.skip("it is on tensors; run --bufferize first");
  buildSerialNest(rewriter, loop);
  return rewriter.erase(op);
}

Outcome lowerParallel(Op* op, Rewriter& rewriter, bool threadsOutermost) {
  const Loop loop(op);
  if (loop.rank() == 1 && op->numResults() == 0 && (op->attr(kSimd) || op->attr(kThreads)))
    return rewriter.skip("C++ has such a loop");
  const bool isOutermost = !op->enclosing("scf.parallel") && !op->enclosing("weft.on_processors");
  const bool threaded =
      op->numResults() == 0 && (op->attr(kThreads) || (threadsOutermost && isOutermost && !op->attr(kSerial)));
  return rewriter.replace(
      op, buildNest(rewriter, loop, {}, loop.inits(), threaded, [&](const Values& variables, const Values& totals) {
        Op* reduce = op->body().back();
        for (Value variable : loop.variables()) rewriter.replaceUses(variable, variables[variable.position()]);
        while (op->body().front() != reduce) rewriter.adopt(op->body().front());
        return mapped(iota(count(totals)), [&](int64_t at) {
          return rewriter.inlineRegion(reduce->body(static_cast<int>(at)),
                                       {totals[at], reduce->operand(static_cast<int>(at))})[0];
        });
      }));
}

Index numProcessors(const Op* grid) { return productOf(toIndices(grid->operands())); }

// Work for a few threads takes microseconds, of which a region for one share would be a good part.
bool needsHelper(Op* grid) {
  const Index total = numProcessors(grid);
  return !grid->attr(kSerial) && (holdsCheck(grid) || (!total.constant() && mostOf(total) <= kFewestTiles));
}

Outcome lowerGrid(Op* op, Rewriter& rewriter, bool hasHelper) {
  if (op->numResults() > 0) return rewriter.skip("it is on tensors; run --bufferize first");
  const Strings names = op->attr("names").texts();
  const Index total = numProcessors(op);
  const auto body = [&](const Values& variables, const Values&) {
    variables[0].named(names.size() == 1 ? names[0] : "processor");
    Values ids(names.size());
    Index rest = variables[0];
    for (int at = count(names) - 1; at >= 0; --at) {
      ids[at] = named(rewriter, at == 0 ? rest : rest.mod(op->operand(at)), names[at]).materialize(rewriter);
      rest = rest.floorDiv(op->operand(at));
    }
    for (Op* query : op->collect()) {
      if (!query->is("weft.proc_id") && !query->is("weft.num_procs")) continue;
      const int at = indexOf(names, query->attr("name").text());
      if (at >= 0) rewriter.replace(query, query->is("weft.proc_id") ? ids[at] : op->operand(at));
    }
    return rewriter.inlineRegion(op->body(), {});
  };
  Op* loop = (op->attr(kSerial) ? buildFor(rewriter, {0, total}, "processor", {}, body)
                                : buildParallel(rewriter, {{0, total}}, {}, {}, body))
                 .op();
  if (!op->attr(kSerial)) loop->setAttr(kThreads, Attr::unit(rewriter.context()));
  if ((holdsCheck(loop) || (hasHelper && !total.constant())) && !op->attr(kSerial))
    loop->setAttr(kTripPerThread, Attr::unit(rewriter.context()));
  loop->setAttr(kNote, op->attr(kNote));
  return rewriter.erase(op);
}

Outcome lowerLoneQuery(Op* op, Rewriter& rewriter) {
  if (findGrid(op, op->attr("name").text()).first) return rewriter.skip("its processors are not lowered yet");
  return rewriter.replace(op, rewriter.index(op->is("weft.proc_id") ? 0 : 1));
}

}  // namespace

void lowerLoops(Op* module, const PassOptions& options) {
  const bool threadsOutermost = options.flag("threads");
  const bool hasHelper =
      module->collect().size() > kMostOpsOfShortSource || anyOf(module->collect("weft.on_processors"), needsHelper);
  // Inner loops first, so that each processor query is answered by the nearest grid that has its name.
  applyOnce(module,
            {{"lower-dynamic-loop", "linalg.tiled_loop", lowerDynamicLoop},
             {"lower-tiled-loop", "linalg.tiled_loop", lowerTiledLoop},
             {"lower-grid", "weft.on_processors",
              [&](Op* op, Rewriter& rewriter) { return lowerGrid(op, rewriter, hasHelper); }},
             {"lower-parallel", "scf.parallel",
              [&](Op* op, Rewriter& rewriter) { return lowerParallel(op, rewriter, threadsOutermost); }},
             {"lower-query", "weft.proc_id", lowerLoneQuery},
             {"lower-query", "weft.num_procs", lowerLoneQuery}},
            Order::Backward);
}

}  // namespace weft
