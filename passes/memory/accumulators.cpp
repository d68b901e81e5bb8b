// An element that each trip of a loop loads and stores stays in a variable. Host compilers cannot tell that nothing
// else reaches it, and would put a round trip through memory on the loop's critical path.
#include "passes/analysis/aliasing.h"
#include "passes/analysis/dependence.h"
#include "passes/memory/passes.h"
#include "passes/transform/carried.h"

namespace weft {
namespace {

// The accesses to the element that the store writes, in order, if no other op of the loop can reach it.
std::vector<Op*> accessesLike(Op* loop, const Access& store) {
  const auto isOutside = [&](Value value) { return !loop->defines(value); };
  if (!isOutside(store.array()) || !allOf(store.indexOperands(), isOutside)) return {};
  std::vector<Op*> accesses;
  for (Op* op : loop->collect()) {
    const auto access = Access::match(op);
    if (access && access->isScalar() && op->parentOp() == loop && access->array() == store.array() &&
        access->indices() == store.indices()) {
      accesses.push_back(op);
    } else if (access && access->isScalar()) {
      if (mayDepend({store.op(), op, {loop}, {Direction::Any}})) return {};
    } else if (op != loop && (op->has(kMayFail) || op->has(kExitsLoop) || isCall(op) ||
                              (op->def().effect >= Effect::Reads && anyOf(op->operands(), [&](Value operand) {
                                 return mayAlias(operand, store.array());
                               })))) {
      return {};
    }
  }
  return accesses;
}

Op* promote(Rewriter& rewriter, Op* loop, const std::vector<Op*>& accesses) {
  const Value array = Access(accesses[0]).array();
  rewriter.insertBefore(loop);
  const Values address = Values{array} + materialize(rewriter, Access(accesses[0]).indices());
  const Value start = rewriter.make("memref.load", address);
  Op* yield = loop->body().back();
  yield->setOperands(yield->operands() + Values{start});
  loop = addResults(rewriter, loop, {start.type()}, {start});
  Value held = loop->body().arguments().back();
  held.named(underlying(array).isNamed() ? str("{}_element", underlying(array).name()) : "element");
  for (Op* access : accesses) {
    if (Access(access).isStore()) held = Access(access).data();
    Access(access).isStore() ? rewriter.erase(access) : rewriter.replace(access, held);
  }
  yield->setOperand(yield->numOperands() - 1, held);
  rewriter.insertAfter(loop);
  rewriter.create("memref.store", Values{loop->results().back()} + address);
  return loop;
}

// The element need not exist where the loop has no trips.
void skipIfEmpty(Rewriter& rewriter, Op* loop) {
  rewriter.insertBefore(loop);
  const Value runs = compare(rewriter, "slt", Loop(loop).lower(), Loop(loop).upper());
  if (runs.constantInt() == 1) return;
  const auto uses = mapped(loop->results(), [](Value result) { return result.uses(); });
  const Values inits = Loop(loop).inits();
  rewriter.insertAfter(loop);
  const Op* branch = buildIf(
      rewriter, runs, [&] { return rewriter.adopt(loop)->results(); }, [&] { return Values(inits); });
  for (int at = 0; at < count(uses); ++at) {
    for (Use* use : uses[at]) use->set(branch->result(at));
  }
}

std::vector<Op*> findAccumulator(Op* loop) {
  for (const Op* op : loop->body()) {
    std::vector<Op*> accesses = isScalarStore(op) ? accessesLike(loop, Access(op)) : std::vector<Op*>();
    if (!accesses.empty() && !Access(accesses[0]).isStore()) return accesses;
  }
  return {};
}

Outcome promoteAll(Op* loop, Rewriter& rewriter) {
  if (findAccumulator(loop).empty()) return rewriter.skip("it updates no fixed element that it alone can reach");
  skipIfEmpty(rewriter, loop);
  for (auto accesses = findAccumulator(loop); !accesses.empty(); accesses = findAccumulator(loop))
    loop = promote(rewriter, loop, accesses);
  return Outcome::Applied;
}

}  // namespace

void promoteAccumulators(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"promote-accumulators", "scf.for", promoteAll}}, Order::Backward);
}

}  // namespace weft
