#include "passes/analysis/constants.h"

#include "ir/dialects/access.h"
#include "ir/dialects/structured.h"
#include "ir/support.h"

namespace weft {

Values inputsOf(Op* op) {
  Values inputs;
  ValueSet seen;
  op->walk([&](const Op* inner) {
    for (Value operand : inner->operands()) {
      if (!op->defines(operand) && seen.insert(operand).second) inputs.push_back(operand);
    }
  });
  return inputs;
}

bool isFoldable(Op* op) {
  return allOf(op->collect(), [](const Op* inner) {
    const bool isOnMemory =
        anyOf(inner->operands() + inner->results(), [](Value value) { return value.type().isMemRef(); });
    const bool isRepeatable =
        inner->def().effect == Effect::None || inner->has(kAllocates) || indexedLoop(inner) >= 0 || isScalarLoad(inner);
    return isRepeatable && !isOnMemory && !inner->has(kLoop) && !inner->is("weft.num_threads");
  });
}

double stepsOf(Op* op) {
  const auto volumeOf = [](const Shape& extents) {
    double volume = 1;
    for (const int64_t extent : extents) volume *= static_cast<double>(extent);
    return contains(extents, dynamic) ? HUGE_VAL : volume;
  };
  if (op->has(kConstant) || op->numResults() == 0) return 0;
  if (op->has(kStructured)) return volumeOf(Structured(op).staticExtents());
  if (op->is("array.reduce")) return volumeOf(op->operand(0).type().shape());
  Shape loops = op->type().shape();
  for (int axis = 0; op->is("array.contract") && axis < op->operand(0).type().rank(); ++axis) {
    if (op->intsAttr("left")[axis] >= op->type().rank()) loops.push_back(op->operand(0).type().shape()[axis]);
  }
  return volumeOf(loops);
}

Attr evaluateConstant(Value value, Evaluator evaluate, double mostSteps) {
  if (value.constant()) return value.constant();
  // Each op is listed after those that it uses.
  Ops ops;
  std::unordered_set<const Op*> seen;
  double steps = 0;
  for (std::vector<std::pair<Op*, bool>> pending = {{value.definingOp(), false}}; !pending.empty();) {
    const auto [op, isReady] = pending.back();
    pending.pop_back();
    if (isReady) ops.push_back(op);
    if (isReady || (op && !seen.insert(op).second)) continue;
    if (!op || !isFoldable(op)) return {};
    steps += stepsOf(op);
    if (steps > mostSteps) return {};
    pending.emplace_back(op, true);
    for (Value input : inputsOf(op)) pending.emplace_back(input.definingOp(), false);
  }
  return evaluate(ops, value);
}

}  // namespace weft
