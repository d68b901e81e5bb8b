#include "passes/analysis/shuffles.h"

#include "ir/support.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/body.h"
#include "passes/analysis/contiguity.h"
#include "passes/analysis/contraction.h"

namespace weft {
namespace {

int loopAlongLastAxis(Value array, const AffineMap& map) {
  const int axis = array.type().isArray() && !map.results.empty() ? lastLongAxis(array.type()) : -1;
  const int loop = axis < 0 ? -1 : map.results[axis].asDim();
  return loop >= 0 && isUnitStride(array, map, loop) ? loop : -1;
}

// The loops in the order of the map's axes, from `last` back, for as long as they can become one with it.
Ints loopsToMerge(const Structured& op, const AffineMap& map, int last) {
  const Shape extents = op.staticExtents();
  Ints loops = map.dims();
  std::erase_if(loops, [&](int64_t loop) { return loop < 0 || extents[loop] == 1; });
  Ints run = {last};
  for (int at = indexOf(loops, last); at > 0 && canMerge(op, loops[at - 1], loops[at]); --at)
    run.push_back(loops[at - 1]);
  return run;
}

}  // namespace

const Combiner* combinerOfScan(const Structured& op) {
  if (op.isOnTensors() || op.isOrdered() || op.numInputs() != 1 || op.numOutputs() != 2 ||
      op.reductionLoops() != Ints{op.numLoops() - 1})
    return nullptr;
  const Op* step = op.body().front();
  const AffineMap all = AffineMap::identity(op.numLoops());
  const bool isScan =
      step->next() == op.body().back() && step->numResults() == 1 &&
      op.body().back()->operands() == Values(2, step->result()) &&
      std::ranges::is_permutation(step->operands(), Values{op.body().argument(0), op.body().argument(2)}) &&
      op.maps() == AffineMaps{all, all, AffineMap::projection(op.numLoops(), op.parallelLoops())};
  const auto isAdjacent = [](Value array) { return array.type().layout().strides.back() == 1; };
  return isScan && !step->type().isBool() && isAdjacent(op.inputs()[0]) && isAdjacent(op.output()) && !mayOverlap(op)
             ? findCombiner(step->name())
             : nullptr;
}

std::optional<Transpose> Transpose::of(const Structured& op) {
  if (op.isOnTensors() || !op.isElementwise() || !isPlainArithmetic(op)) return std::nullopt;
  const int column = loopAlongLastAxis(op.output(), op.outputMap());
  for (int input = 0; input < op.numInputs() && column >= 0; ++input) {
    const Value array = op.op()->operand(input);
    const AffineMap& map = op.maps()[input];
    const int row = loopAlongLastAxis(array, map);
    if (op.reads(input) && row >= 0 && row != column && map.usesDim(column) && !array.type().element().isBool() &&
        isIdempotent(op))
      return Transpose{input, loopsToMerge(op, map, row), loopsToMerge(op, op.outputMap(), column)};
  }
  return std::nullopt;
}

}  // namespace weft
