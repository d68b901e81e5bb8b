// A loop that is marked `weft.row_loop` becomes parallel where no trip depends on another. It may hold parallel loops
// and run-time checks.
#include "passes/analysis/dependence.h"
#include "passes/loops/passes.h"
#include "passes/schedule/schedule.h"

namespace weft {
namespace {

// Whether the dependence test sees all that the op does.
bool isTransparent(Op* op) {
  return !isOpaque(op) || op->is("weft.check") || op->is("scf.parallel") || op->is("scf.reduce");
}

Outcome parallelizeRowLoop(Op* op, Rewriter& rewriter) {
  if (!op->attr(kRowLoop)) return rewriter.skip("it is not marked");
  const Loop loop(op);
  const Ops accesses = accessesIn(op);
  const bool isAnalyzed = op->numResults() == 0 && allOf(op->collect(), isTransparent);
  if (!isAnalyzed || findCarried(op, accesses, accesses)) {
    op->context().observer().decided(
        op->location(), "this loop stays serial",
        isAnalyzed ? "a trip may read or write the row of another" : "its vector code hides which rows a trip reaches");
    return rewriter.update(op, [&] { op->setAttr(kRowLoop, {}); });
  }
  const auto body = [&](const Values& variables, const Values&) {
    return rewriter.inlineRegion(loop.body(), {variables[0].namedAfter(loop.variable())});
  };
  buildParallel(rewriter, {loop.range()}, {}, {}, body);
  return rewriter.erase(op);
}

}  // namespace

void parallelizeRows(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"parallelize-rows", "scf.for", parallelizeRowLoop}});
}

}  // namespace weft
