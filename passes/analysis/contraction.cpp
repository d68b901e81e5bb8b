#include "passes/analysis/contraction.h"

#include "ir/support.h"

namespace weft {
namespace {

bool isPlainArithmetic(const Structured& op) {
  for (const Op* inner : op.body()) {
    if (!inner->has(kTerminator) && !inner->has(kConstant) && (!inner->def().scalar || !inner->type().isScalar()))
      return false;
  }
  return allOf(op.body().arguments(), [](Value element) { return !element.type().isBool(); });
}

}  // namespace

bool runsAlongLastAxis(const Structured& op, int operand, int64_t loop) {
  const Shape& shape = op.op()->operand(operand).type().shape();
  int axis = count(shape) - 1;
  while (axis > 0 && shape[axis] == 1) --axis;
  return axis >= 0 && op.maps()[operand].results[axis].usesDim(static_cast<int>(loop));
}

std::optional<Contraction> Contraction::of(const Structured& op) {
  if (op.numInputs() != 2 || op.reductionLoops().size() != 1 || op.overwrites() || !op.accumulation() ||
      !isPlainArithmetic(op))
    return std::nullopt;
  const Ints outer = op.outputMap().dims();
  const auto k = static_cast<int>(op.reductionLoops()[0]);
  if (!allOf(op.maps(), [](const AffineMap& map) { return map.isProjection(); }) || outer.empty() || outer.back() < 0)
    return std::nullopt;
  if (contains(outer, k) || !allOf(op.parallelLoops(), [&](int64_t loop) { return contains(outer, loop); }))
    return std::nullopt;
  const auto uses = [&](int operand, int64_t loop) { return op.maps()[operand].usesDim(static_cast<int>(loop)); };
  const auto n = static_cast<int>(outer.back());
  if (uses(0, n) == uses(1, n) || !uses(0, k) || !uses(1, k)) return std::nullopt;

  Contraction found{uses(0, n) ? 1 : 0, uses(0, n) ? 0 : 1, -1, n, k};
  const Shape extents = op.staticExtents();
  for (int64_t loop : outer) {
    if (loop >= 0 && extents[loop] != 1 && uses(found.a, loop) && !uses(found.b, loop))
      found.m = static_cast<int>(loop);
  }
  // A single column, or a single row against transposed columns, is better done as dot products.
  if (extents[n] == 1 || (found.m < 0 && !runsAlongLastAxis(op, found.b, n))) return std::nullopt;
  return found;
}

}  // namespace weft
