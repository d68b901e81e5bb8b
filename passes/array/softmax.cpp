// Finds exp(x - max(x)) / sum(exp(x - max(x))), however it was spelled, before fusion mixes its steps with others.
// Where only the quotient is seen, two steps can be cheaper. The maximum need not pass NaN on, since the sum does. And
// the sum is at least 1, so its reciprocal is a normal number, whose rounding stays within the error allowed to exp.
#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/analysis/body.h"
#include "passes/builtin_passes.h"

namespace weft {
namespace {

// The op that gives the array by applying nothing but `scalarOp` to its inputs, the first of which it takes in order.
std::optional<Structured> stepFor(Value array, std::string_view scalarOp, int numUses) {
  const auto op = Structured::match(array.definingOp());
  if (!op || !op->isGeneric() || op->numOutputs() != 1 || op->numInputs() == 0 || count(array.uses()) != numUses ||
      op->maps()[0] != AffineMap::identity(op->numLoops()))
    return std::nullopt;
  const Op* step = op->body().back()->operand(0).definedBy(scalarOp);
  if (!step) return std::nullopt;
  if (op->isElementwise()) {
    const bool takesInputs = step->operands() == subrange(op->body().arguments(), 0, op->numInputs());
    return takesInputs && op->outputMap() == op->maps()[0] ? op : std::nullopt;
  }
  const auto accumulation = op->accumulation();
  const auto fill = Structured::match(op->output().definingOp());
  const Type element = array.type().element();
  const bool isWhole =
      accumulation && accumulation->second == op->body().argument(0) && fill && fill->fillValue() &&
      fill->fillValue().constant() == Attr::splat(element, accumulation->first->neutral(element.dtype()));
  return isWhole ? op : std::nullopt;
}

void replaceStep(Rewriter& rewriter, const Structured& op, std::string_view scalarOp) {
  Op* step = op.body().back()->operand(0).definingOp();
  rewriter.insertBefore(step);
  rewriter.replace(step, rewriter.make(scalarOp, step->operands()));
}

Value reciprocalOf(Builder& builder, Value array) {
  const Type type = array.type();
  const AffineMap all = AffineMap::identity(type.rank());
  const auto invert = [&](const Values& x) {
    return Values{builder.make("arith.divf", {builder.constant(type.element(), 1), x[0]})};
  };
  return buildGeneric(builder, {array}, {allocate(builder, extentsOf(builder, array), type.element())}, {all, all},
                      std::vector(type.rank(), true), invert)
      ->result();
}

Outcome simplify(const Structured& op, Rewriter& rewriter) {
  if (!op.isOnTensors() || op.numInputs() != 2 || !op.isElementwise()) return Outcome::Skipped;
  const Value quotient = op.op()->result(0);
  if (!stepFor(quotient, "arith.divf", count(quotient.uses()))) return Outcome::Skipped;
  const auto powers = stepFor(op.inputs()[0], "math.exp", 2);
  const auto total = stepFor(op.inputs()[1], "arith.addf", 1);
  const auto shifted = powers ? stepFor(powers->inputs()[0], "arith.subf", 1) : std::nullopt;
  const auto largest = shifted ? stepFor(shifted->inputs().back(), "arith.maximumf", 1) : std::nullopt;
  if (!total || !largest) return rewriter.skip("it is no softmax, or its steps have other uses");
  const AffineMap& row = op.maps()[1];
  const bool isSoftmax = shifted->isElementwise() && !total->isElementwise() && !largest->isElementwise() &&
                         total->inputs()[0] == op.inputs()[0] && largest->inputs()[0] == shifted->inputs()[0] &&
                         total->outputMap() == row && largest->outputMap() == row && shifted->maps()[1] == row;
  if (!isSoftmax) return rewriter.skip("its steps are not over the same rows");

  const Value share = reciprocalOf(rewriter, op.inputs()[1]).named("share");
  replaceStep(rewriter, *largest, "weft.larger");
  replaceStep(rewriter, op, "arith.mulf");
  return rewriter.update(op.op(), [&] { op.op()->setOperand(1, share); });
}

}  // namespace

void simplifySoftmax(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("simplify-softmax", simplify)});
}

}  // namespace weft
