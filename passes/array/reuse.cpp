// Lets an elementwise op write its result over an input that nothing reads afterwards.
#include "passes/builtin_passes.h"

namespace weft {
namespace {

bool isLastReader(const Structured& op, Value input) {
  return input.allUses([&](const Use& use) {
    Op* user = use.user();
    if (user == op.op()) return op.maps()[use.position()] == op.outputMap();
    if (user->has(kGivesExtent)) return true;
    return user->has(kStructured) && user->parent() == op.op()->parent() && user->isBefore(op.op()) &&
           use.position() < Structured(user).numInputs();
  });
}

Outcome reuseInput(const Structured& op, Rewriter& rewriter) {
  if (!op.isElementwise() || !isUninitialized(op.output())) return Outcome::Skipped;
  for (Value input : op.inputs()) {
    const Op* producer = input.definingOp();
    if (!producer || !producer->has(kStructured) || producer->parent() != op.op()->parent()) continue;
    if (input.type() != op.output().type() || !isLastReader(op, input)) continue;
    return rewriter.update(op.op(), [&] { op.op()->setOperand(op.numInputs(), input); });
  }
  return rewriter.skip("no input of the result's type ends here");
}

}  // namespace

void reuseDestinations(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("reuse-input", reuseInput)});
}

}  // namespace weft
