#include "passes/algebra/short_sums.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/analysis/body.h"
#include "passes/analysis/extents.h"

namespace weft {
namespace {

AffineMaps pointsOfTerms(const Structured& op) {
  const Shape extents = op.staticExtents();
  Ints read = iota(op.numInputs());
  std::erase_if(read, [&](int64_t input) {
    const auto moves = [&](int64_t loop) {
      return extents[loop] != 1 && op.maps()[input].usesDim(static_cast<int>(loop));
    };
    return !op.reads(static_cast<int>(input)) || !anyOf(op.parallelLoops(), moves);
  });
  const bool isWindow = read.size() == 1 && !op.maps()[read[0]].isProjection() && gathersOf(op).empty();
  const Ints axes = op.outputMap().dims();
  AffineMaps points = {AffineMap::projection(count(axes), positionsIn(axes, op.numLoops()))};
  for (int64_t loop : op.reductionLoops()) {
    if (extents[loop] < 1 || extents[loop] > (isWindow ? kSmallWindow : kShortLoop) / count(points)) return {};
    AffineMaps longer;
    for (const AffineMap& point : points) {
      for (int64_t step = 0; step < extents[loop]; ++step) longer.emplace_back(point).results[loop] = step;
    }
    points = std::move(longer);
  }
  return points;
}

}  // namespace

AffineMaps termsOfShortSum(const Structured& op) {
  if (!op.isOnTensors() || op.reductionLoops().empty() || op.overwrites() || !op.accumulation() || !op.isPure())
    return {};
  const Type type = op.output().type();
  const Ints axes = op.outputMap().dims();
  const bool isPlain =
      op.outputMap().isProjection() &&
      allOf(iota(count(axes)), [&](int64_t axis) { return axes[axis] >= 0 || type.shape()[axis] == 1; }) &&
      allOf(iota(op.numLoops()), [&](int64_t loop) { return op.isParallel()[loop] == contains(axes, loop); });
  return op.initialValue() && isPlain ? pointsOfTerms(op) : AffineMaps();
}

Outcome unrollSum(const Structured& op, const AffineMaps& points, Rewriter& rewriter) {
  const Value initial = op.initialValue();
  const Type type = op.output().type();
  Values inputs;
  AffineMaps maps;
  for (const AffineMap& point : points) {
    for (int input = 0; input < op.numInputs(); ++input) {
      maps.push_back(op.maps()[input].after(point));
      inputs.push_back(fitToLoops(rewriter, op.op()->operand(input), op.maps()[input], maps.back(),
                                  [&] { return extentsOf(rewriter, op.output()); }));
    }
  }
  const Combiner& combiner = *op.accumulation()->first;
  const Value term = op.accumulation()->second;
  const bool startsEmpty = op.startsFromNeutral();
  const Op* unrolled = buildGeneric(
      rewriter, inputs, {allocate(rewriter, extentsOf(rewriter, op.output()), type.element())},
      maps + AffineMaps{AffineMap::identity(type.rank())}, std::vector(type.rank(), true), [&](const Values& elements) {
        const Indices position =
            mapped(iota(type.rank()), [&](int64_t axis) { return Index(loopIndex(rewriter, axis)); });
        Value total = initial;
        for (int at = 0; at < count(points); ++at) {
          Mapping values;
          values.map(op.body().arguments(), subrange(elements, at * op.numInputs(), op.numInputs()) + Values{total});
          cloneBodyAt(
              rewriter, op, [&](int loop) { return Index::apply(points[at], position)[loop]; }, values);
          if (term.definedBy("arith.mulf") && term.hasOneUse() && op.op()->defines(term) && combiner.isFloatSum())
            allow(values(term).definingOp(), "contract");
          total = values(at == 0 && startsEmpty ? term : op.yielded());
        }
        return Values{total};
      });
  return rewriter.replace(op.op(), castTo(rewriter, unrolled->result(), type));
}

}  // namespace weft
