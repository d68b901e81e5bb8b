// Moves ops without effects out of the loops that they do not depend on.
#include "passes/builtin_passes.h"

namespace weft {
namespace {

// Every scalar op is total, so running one that the loop would have skipped is harmless. Ops on arrays stay: their
// indices may be in bounds only when the loop runs.
Outcome hoistInvariants(Op* loop, Rewriter& rewriter) {
  if (!loop->has(kLoop)) return Outcome::Skipped;
  bool moved = false;
  for (Op* op : loop->body()) {
    const bool isCheap =
        op->regions().empty() && allOf(op->results(), [](Value result) { return !result.type().isArray(); });
    const bool mayFail = op->has(kGivesExtent) && !op->operand(1).constant();
    if (op->effect() != Effect::None || op->has(kTerminator) || !isCheap || mayFail) continue;
    if (anyOf(op->operands(), [&](Value operand) { return loop->defines(operand); })) continue;
    // A condition reads best beside its check.
    if (op->numResults() == 1 && op->result().hasOneUse() &&
        op->result().uses()[0]->user()->def().effect == Effect::Checks && op->type().isBool())
      continue;
    rewriter.adopt(op);
    moved = true;
  }
  return moved ? Outcome::Applied : rewriter.skip("nothing in the loop is invariant");
}

}  // namespace

void hoistLoopInvariants(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"hoist-invariants", "", hoistInvariants}}, Order::Backward);
}

}  // namespace weft
