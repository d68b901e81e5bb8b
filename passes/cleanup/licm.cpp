// Moves ops without effects out of the loops that they do not depend on.
#include "ir/dialects/access.h"
#include "ir/support.h"
#include "passes/analysis/aliasing.h"
#include "passes/builtin_passes.h"

namespace weft {
namespace {

// Within OpenMP's regions the host compiler cannot tell that a loop leaves its coefficients alone, and loads them anew.
bool readsCoefficient(const Op* op, Op* loop) {
  if (!loop->attr(kSimd) || !op->is("memref.load") || !op->operand(0).type().isStatic()) return false;
  const Access access(op);
  if (underlying(access.array()).definedBy("memref.get_global")) return false;
  const auto isInBounds = [&](int64_t axis) {
    const int64_t index = access.indices()[axis].constant().value_or(-1);
    return index >= 0 && index < access.array().type().shape()[axis];
  };
  const auto mayChangeIt = [&](const Op* other) {
    if (isScalarStore(other)) return mayAlias(Access(other).array(), access.array());
    return other->regions().empty() && other->effect() > Effect::Reads;
  };
  return allOf(iota(access.array().type().rank()), isInBounds) && !anyOf(loop->collect(), mayChangeIt);
}

// Every scalar op is total, so running one that the loop would have skipped is harmless. Other ops on arrays stay:
// their indices may be in bounds only when the loop runs.
Outcome hoistInvariants(Op* loop, Rewriter& rewriter) {
  if (!loop->has(kLoop)) return Outcome::Skipped;
  bool moved = false;
  for (Op* op : loop->body()) {
    const bool isCheap =
        op->regions().empty() && allOf(op->results(), [](Value result) { return !result.type().isArray(); });
    const bool mayFail = op->has(kGivesExtent) && !op->operand(1).constant();
    if (op->has(kTerminator) || !isCheap || mayFail) continue;
    if (anyOf(op->operands(), [&](Value operand) { return loop->defines(operand); })) continue;
    if (op->effect() != Effect::None && !readsCoefficient(op, loop)) continue;
    if (isScalarLoad(op) && !op->result().isNamed()) op->result().named("coefficient");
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
