#include "passes/destinations/producers.h"

#include "ir/support.h"

namespace weft {

Ops producersOf(Value tensor, const Op* user) {
  Ops chain;
  for (const Op* next = user; true; next = chain.back()) {
    const auto op = Structured::match(tensor.definingOp());
    const bool isExclusive =
        next == user ? tensor.hasOneUse() : tensor.allUses([&](const Use& use) { return use.user() == next; });
    if (!op || op->numOutputs() != 1 || !isExclusive || op->op()->parent() != user->parent() || !op->isPure()) break;
    chain.push_back(op->op());
    tensor = op->output();
  }
  const auto readsOutput = [](Op* op) { return Structured(op).reads(op->numOperands() - 1); };
  while (!chain.empty() && readsOutput(chain.back())) chain.pop_back();
  return chain;
}

void redirect(Rewriter& rewriter, const Ops& producers, Value destination) {
  for (auto op = producers.rbegin(); op != producers.rend(); ++op) rewriter.adopt(*op);
  Op* first = producers.back();
  rewriter.update(first, [&] { first->setOperand(first->numOperands() - 1, destination); });
}

}  // namespace weft
