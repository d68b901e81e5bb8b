#include "passes/analysis/body.h"

#include "ir/dialects/access.h"
#include "ir/dialects/loops.h"
#include "ir/scalar_op.h"
#include "ir/support.h"
#include "passes/analysis/constants.h"
#include "passes/analysis/extents.h"

namespace weft {

int64_t mostTrips(const Structured& op, const Ints& loops) {
  const Shape extents = op.staticExtents();
  int64_t trips = 1;
  for (int64_t loop : loops)
    trips = extents[loop] == dynamic ? INT64_MAX : checkedMultiply(trips, extents[loop]).value_or(INT64_MAX);
  return trips;
}

const Op* productOfSum(const Structured& op) {
  if (!op.isRegroupable() || !op.accumulation()->first->isFloatSum()) return nullptr;
  const Value term = op.accumulation()->second;
  return term.hasOneUse() && op.op()->defines(term) ? term.definedBy("arith.mulf") : nullptr;
}

bool isMatrixProduct(const Structured& op) {
  const Op* product = op.isOnTensors() && op.numInputs() == 2 ? productOfSum(op) : nullptr;
  return product && op.reductionLoops().size() == 1 && op.startsFromNeutral() && op.outputMap().isProjection() &&
         std::ranges::is_permutation(product->operands(), subrange(op.body().arguments(), 0, 2)) &&
         std::ranges::is_permutation(op.outputMap().dims(), op.parallelLoops());
}

bool isWidenedWeight(const Structured& op, Value value) {
  const Op* extension = value.definedBy("arith.extf");
  const int input = extension ? indexOf(op.body().arguments(), extension->operand(0)) : -1;
  return input >= 0 && isHalf(op.body().argument(input).type().dtype()) &&
         dependsOnConstantsAlone(op.op()->operand(input));
}

Ints unrolledLoops(const Structured& op) {
  if (!op.op()->attr(kUnrollAndJam) || !op.isElementwise() || !op.isPure()) return {};
  const Shape extents = op.staticExtents();
  Ints loops;
  int64_t left = op.op()->intAttr(kUnrollAndJam);
  for (int loop = op.numLoops() - 1; loop >= 0 && left > 1 && left <= kMostUnrolledTrips; --loop) {
    if (extents[loop] < 1 || left % extents[loop] != 0) break;
    if (extents[loop] > 1) loops.insert(loops.begin(), loop);
    left /= extents[loop];
  }
  return left == 1 ? loops : Ints();
}

bool dependsOnConstantsAlone(Value array, int reach) {
  if (array.constant()) return true;
  if (reach == 0 || !array.definingOp() || array.type().isMemRef()) return false;
  const auto holds = [&](Value input) { return dependsOnConstantsAlone(input, reach - 1); };
  if (array.definingOp()->has(kView)) return holds(array.definingOp()->operand(0));
  const auto op = Structured::match(array.definingOp());
  if (!op || !op->isElementwise() || !op->isPure() || op->reads(op->numInputs())) return false;
  return allOf(inputsOf(op->op()), [&](Value input) { return input == op->output() || holds(input); });
}

Ops gathersOf(const Structured& op) {
  Ops gathers = op.op()->collect();
  std::erase_if(gathers, [](const Op* inner) { return !isScalarLoad(inner) || inner->attr("map"); });
  return gathers;
}

bool callsLibrary(Op* loop) {
  return anyOf(loop->collect(),
               [](const Op* op) { return op->def().scalar && !op->def().scalar->libraryFunction.empty(); });
}

bool convertsHalves(Op* loop) {
  return anyOf(loop->collect(), [](const Op* op) {
    return op->def().scalar && (isHalf(op->type().dtype()) || isHalf(op->operand(0).type().dtype()));
  });
}

}  // namespace weft
