// Moves ops without effects, and checks, out of the loops that they do not depend on.
#include "ir/dialects/access.h"
#include "ir/dialects/func.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/weft.h"
#include "ir/support.h"
#include "passes/analysis/aliasing.h"
#include "passes/cleanup/passes.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

// An element at a constant place within an array whose numbers the host compiler cannot see.
bool isCoefficient(const Access& load) {
  const Type type = load.array().type();
  const auto isInBounds = [&](int64_t axis) {
    const int64_t index = load.indices()[axis].constant().value_or(-1);
    return index >= 0 && index < type.shape()[axis];
  };
  // Any other view may lie out of bounds where the loop does not run.
  const Value whole = underlying(load.array());
  const bool isFixed = whole.type().isStatic() && type.layout().offset != dynamic;
  return isFixed && !whole.definedBy("memref.get_global") && allOf(iota(type.rank()), isInBounds);
}

// Whether an index, or more that could leave the loop, is computed from the element.
bool holdsBackOthers(Value element, const Op* loop) {
  const auto stays = [&](Value operand) { return operand == element || !loop->defines(operand); };
  return element.type().isIndex() ||
         !element.allUses([&](const Use& use) { return !allOf(use.user()->operands(), stays); });
}

// Within OpenMP's regions the host compiler cannot tell that a loop leaves an array alone. It then loads coefficients
// anew, and takes no vectors where it would have to gather.
bool isLoadToHoist(const Op* op, Op* loop) {
  if (!loop->attr(kSimd) || !loop->is("scf.parallel") || Loop(loop).rank() != 1 || !isScalarLoad(op)) return false;
  const Access load(op);
  const bool runs = Loop(loop).range().trips().constant() > 0;
  const auto mayChangeIt = [&](const Op* other) {
    if (isScalarStore(other)) return mayAlias(Access(other).array(), load.array());
    return other != loop && !other->has(kBranches) && other->effect() > Effect::Reads;
  };
  return (isCoefficient(load) || (runs && holdsBackOthers(op->result(), loop))) && !anyOf(loop->collect(), mayChangeIt);
}

// A check that fails would fail in the first trip, so it can stand in front of a loop that has one.
bool hoistCheck(Op* check, Op* loop, Rewriter& rewriter) {
  Op* test = check->operand(0).definingOp();
  const auto isInvariant = [&](Value value) { return !loop->defines(value); };
  const bool takesTest =
      test && test->parent() == check->parent() && test->def().scalar && allOf(test->operands(), isInvariant);
  if ((!takesTest && !isInvariant(check->operand(0))) || !allOf(check->operands(1), isInvariant)) return false;
  if (takesTest) rewriter.adopt(test);
  const Range range = Loop(loop).range();
  const Value isEmpty = compareIndices(rewriter, "sge", range.lower, range.upper);
  check->uses()[0].set(rewriter.make("arith.ori", {check->operand(0), isEmpty}));
  rewriter.adopt(check);
  return true;
}

// Every scalar op is total, so running one that the loop would have skipped is harmless. Other ops on arrays stay:
// their indices may be in bounds only when the loop runs.
Outcome hoistInvariants(Op* loop, Rewriter& rewriter) {
  if (!loop->has(kLoop)) return Outcome::Skipped;
  bool moved = false;
  // A check may not pass anything that could end the call or the loop first.
  bool isReached = loop->is("scf.for") && Loop(loop).variable().type().isIndex();
  for (Op* op : loop->body()) {
    if (isReached && op->is("weft.check") && !op->attr(kPremise) && hoistCheck(op, loop, rewriter)) {
      moved = true;
      continue;
    }
    isReached = isReached && !anyOf(op->collect(), [](const Op* inner) {
                  return inner->has(kMayFail) || inner->has(kExitsLoop) || inner->has(kForeign) || isCall(inner);
                });
    const bool isCheap =
        op->regions().empty() && allOf(op->results(), [](Value result) { return !result.type().isArray(); });
    const bool mayFail = op->has(kGivesExtent) && !op->operand(1).constant();
    if (op->has(kTerminator) || !isCheap || mayFail) continue;
    if (anyOf(op->operands(), [&](Value operand) { return loop->defines(operand); })) continue;
    if (op->effect() != Effect::None && !isLoadToHoist(op, loop)) continue;
    if (isScalarLoad(op) && !op->result().isNamed() && isCoefficient(Access(op))) op->result().named("coefficient");
    // A condition reads best beside its check.
    if (op->numResults() == 1 && op->result().hasOneUse() && op->result().onlyUser()->def().effect == Effect::Checks &&
        op->type().isBool())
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
