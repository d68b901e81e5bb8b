// What the body of a contraction computes from one operand alone becomes an op of its own, which then fuses or folds
// like any other. The microkernel is left with a multiplication and an addition.
#include "passes/algebra/passes.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/body.h"
#include "passes/analysis/contiguity.h"
#include "passes/analysis/extents.h"
#include "passes/transform/extraction.h"
#include "passes/transform/input_editor.h"

namespace weft {
namespace {

bool isWithin(const LoopSet& part, const LoopSet& whole) {
  return allOf(iota(count(part)), [&](int64_t loop) { return !part[loop] || whole[loop]; });
}

/// Finds the largest parts of a body that are better computed beforehand.
class Sides {
 public:
  explicit Sides(const Structured& op) : op_(op), loops_(op), extents_(op.staticExtents()) {
    for (int input = 0; input < op.numInputs(); ++input) {
      if (op.reads(input) && dependsOnConstantsAlone(op.op()->operand(input)))
        constants_.insert(op.body().argument(input));
    }
    for (const Op* inner : op.body()) {
      const auto isKnown = [&](Value operand) { return operand.constant() || constants_.contains(operand); };
      // The products of two constant matrices are far more than either.
      const auto isAsLarge = [&](Value operand) { return loops_.loopsOf(operand) == loops_.loopsOf(inner->result()); };
      if (inner->def().scalar && allOf(inner->operands(), isKnown) && anyOf(inner->operands(), isAsLarge))
        constants_.insert(inner->result());
    }
  }

  LoopSet loopsOf(Value value) const { return loops_.loopsOf(value); }

  Value findLargest() const {
    for (Op* inner = op_.body().back(); inner; inner = inner->previous()) {
      if (inner->numResults() == 1 && !inner->has(kConstant) && inner->result().isUsed() &&
          isWorthStoring(inner->result()))
        return inner->result();
    }
    return {};
  }

 private:
  bool isWorthStoring(Value value) const {
    const LoopSet loops = loops_.loopsOf(value);
    if (!value.type().isScalar() || value.type().isBool() || value.type().isIndex() || isWidenedWeight(op_, value) ||
        !anyOf(op_.reductionLoops(), [&](int64_t loop) { return loops[loop]; }))
      return false;
    return constants_.contains(value) || anyOf(op_.parallelLoops(), [&](int64_t loop) {
             return !loops[loop] && (extents_[loop] == dynamic || extents_[loop] > kShortLoop);
           });
  }

  const Structured& op_;
  Evolution loops_;
  Shape extents_;
  ValueSet constants_;
};

// The output's last loop stays last, and else the sum's.
Ints axesOfSide(const Structured& op, const LoopSet& loops) {
  Ints axes = op.parallelLoops() + op.reductionLoops();
  const int last = lastLongAxis(op.output().type());
  std::stable_partition(axes.begin(), axes.end(),
                        [&](int64_t loop) { return last < 0 || loop != op.outputMap().dims()[last]; });
  std::erase_if(axes, [&](int64_t loop) { return !loops[loop]; });
  return axes;
}

void dropUnreadInputs(Rewriter& rewriter, Op* raw) {
  eraseDeadOps(raw->body());
  const Structured op(raw);
  InputEditor inputs(op);
  for (Value argument : subrange(op.body().arguments(), 0, op.numInputs())) {
    if (!argument.isUsed()) inputs.replace(argument, {});
  }
  inputs.commit(rewriter);
}

void storeSide(Rewriter& rewriter, const Structured& op, const Sides& sides, Value value) {
  const LoopSet loops = sides.loopsOf(value);
  const Ints axes = axesOfSide(op, loops);
  const Ints positions = positionsIn(axes, op.numLoops());
  Values arguments = subrange(op.body().arguments(), 0, op.numInputs());
  std::erase_if(arguments, [&](Value argument) { return !isWithin(sides.loopsOf(argument), loops); });
  rewriter.insertBefore(op.op());
  const Indices extents = op.extents(rewriter);
  Value side = allocate(rewriter, mapped(axes, [&](int64_t loop) { return extents[loop]; }), value.type(),
                        op.isOnTensors() ? "tensor.empty" : "memref.alloc");
  const AffineMaps maps = mapped(arguments, [&](Value argument) {
    return op.maps()[argument.position()].after(AffineMap::projection(count(axes), positions));
  });
  Op* producer = buildGeneric(
      rewriter, mapped(arguments, [&](Value argument) { return op.op()->operand(argument.position()); }), {side},
      maps + AffineMaps{AffineMap::identity(count(axes))}, std::vector(axes.size(), true), [&](const Values& elements) {
        Mapping values;
        values.map(arguments, subrange(elements, 0, count(arguments)));
        for (const Op* inner = op.body().front(); inner != value.definingOp()->next(); inner = inner->next()) {
          if (inner->numResults() == 0 || !isWithin(sides.loopsOf(inner->result()), loops)) continue;
          indexedLoop(inner) >= 0 ? values.map(inner->result(), loopIndex(rewriter, positions[indexedLoop(inner)]))
                                  : void(rewriter.clone(inner, values));
        }
        return Values{values(value)};
      });
  dropUnreadInputs(rewriter, producer);
  if (op.isOnTensors()) side = producer->result();
  InputEditor inputs(op);
  value.replaceUsesWith(inputs.add(side.named(value.nameOr("operand")), AffineMap::projection(op.numLoops(), axes)));
  inputs.commit(rewriter);
  dropUnreadInputs(rewriter, op.op());
}

Outcome splitSides(const Structured& given, Rewriter& rewriter) {
  if (!given.isGeneric() || given.reductionLoops().empty() || !given.accumulation() || !given.isPure() ||
      mayOverlap(given) || given.op()->attr(kDecodes))
    return Outcome::Skipped;
  for (Outcome outcome = Outcome::Skipped; true; outcome = Outcome::Applied) {
    const Structured op(given.op());
    const Sides sides(op);
    const Value value = sides.findLargest();
    if (!value) return outcome;
    storeSide(rewriter, op, sides, value);
  }
}

}  // namespace

void splitOperands(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("split-sides", splitSides)});
}

}  // namespace weft
