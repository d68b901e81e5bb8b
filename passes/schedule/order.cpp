#include "passes/schedule/order.h"

#include <cmath>

#include "ir/dialects/access.h"
#include "ir/support.h"
#include "passes/analysis/body.h"
#include "passes/analysis/contiguity.h"
#include "passes/schedule/cost_model.h"

namespace weft {
namespace {

// For each loop, how many of a reduction's gathers it moves by adjacent elements, less those that it makes jump.
Ints gatherScores(const Structured& op) {
  Ints scores(op.numLoops());
  for (Op* gather : op.reductionLoops().empty() ? Ops() : gathersOf(op)) {
    const Evolution evolution(op);
    const Values indices = Access(gather).indexOperands();
    for (int loop = 0; loop < op.numLoops(); ++loop) {
      const auto moves = [&](Value index) -> bool { return evolution.loopsOf(index)[loop]; };
      const auto moved = std::ranges::find_if(indices, moves);
      if (moved == indices.end()) continue;
      const bool isLast = moved - indices.begin() == lastLongAxis(Access(gather).array().type());
      scores[loop] += isLast && evolution.unitStrideLoop(*moved) == loop ? 1 : -1;
    }
  }
  return scores;
}

}  // namespace

// The loop that moves through the most operands by adjacent elements goes innermost.
Ints chooseOrder(const Structured& op) {
  const Shape extents = typicalExtents(op);
  const Ints ofGathers = gatherScores(op);
  const auto score = [&](int64_t loop) {
    double sum = extents[loop] == 1 ? -HUGE_VAL : extents[loop] != dynamic && extents[loop] < 4 ? -1.25 : 0;
    for (int operand = 0; operand < count(op.maps()); ++operand) {
      const double weight = operand < op.numInputs() ? 1 : op.isElementwise() ? 1.5 : 0.5;
      // The window of a convolution is short beside what it slides over.
      const bool isWindow = !op.isParallel()[loop] && !contains(op.maps()[operand].dims(), loop);
      const bool isRead = operand >= op.numInputs() || op.reads(operand);
      if (isRead && op.maps()[operand].usesDim(static_cast<int>(loop)) && !isWindow)
        sum += runsAlongLastAxis(op, operand, loop) ? weight : -weight;
    }
    return sum + static_cast<double>(ofGathers[loop]);
  };
  Ints order = iota(op.numLoops());
  const auto best = std::max_element(order.rbegin(), order.rend(),
                                     [&](int64_t left, int64_t right) { return score(left) < score(right); });
  // The steps of a reduction keep their order among themselves, unless they may be regrouped.
  if (best != order.rend() && (op.isParallel()[*best] || op.isRegroupable()))
    std::rotate(best.base() - 1, best.base(), order.end());
  return order;
}

bool gainsByJamming(const Structured& op, const Shape& extents) {
  const Ints order = chooseOrder(op);
  Ints outer = op.parallelLoops();
  std::erase_if(outer, [&](int64_t loop) { return extents[loop] == 1; });
  if (outer.empty() || op.isParallel()[order.back()]) return false;
  if (op.isOrdered() || workOf(op.body()) > 3) return op.isOrdered();
  const auto isShared = [&](const AffineMap& map) {
    return map.usesDim(static_cast<int>(order.back())) && !map.usesDim(static_cast<int>(outer.back()));
  };
  return anyOf(op.maps(), isShared);
}

int64_t numJammedSteps(const Structured& op, const Shape& extents) {
  if (op.reductionLoops().empty() || gathersOf(op).empty() || !op.isParallel()[chooseOrder(op).back()]) return 1;
  const int64_t steps = extents[op.reductionLoops().back()];
  return steps != dynamic && steps <= kSmallWindow ? steps : kShortLoop;
}

}  // namespace weft
