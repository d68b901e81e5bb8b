// Finds exp(x - max(x)) / sum(exp(x - max(x))), however it was spelled, before fusion mixes its steps with others.
// Where only the quotient is seen, two steps can be cheaper. The maximum need not pass NaN on, since the sum does. And
// the sum is at least 1, so its reciprocal is a normal number, whose rounding stays within the error allowed to exp.
#include "passes/algebra/softmax.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/algebra/passes.h"
#include "passes/analysis/body.h"

namespace weft {
namespace {

// The op that gives the array, if it yields a `scalarOp`, takes its first input in order, and has no other effect.
std::optional<Structured> producerWith(Value array, std::string_view scalarOp) {
  const auto op = Structured::match(array.definingOp());
  const bool isPlain = op && op->isGeneric() && op->isPure() && op->numOutputs() == 1 && op->numInputs() > 0 &&
                       op->maps()[0] == AffineMap::identity(op->numLoops());
  return isPlain && op->yieldedBy(scalarOp) ? op : std::nullopt;
}

std::optional<Structured> elementwiseFor(Value array, std::string_view scalarOp) {
  const auto op = producerWith(array, scalarOp);
  if (!op || !op->isElementwise() || op->outputMap() != op->maps()[0]) return std::nullopt;
  const Values operands = op->body().back()->operand(0).definingOp()->operands();
  return operands == subrange(op->body().arguments(), 0, op->numInputs()) ? op : std::nullopt;
}

// It combines the elements of `source` and nothing else, and only one op reads its result.
std::optional<Structured> reductionFor(Value array, std::string_view scalarOp, Value source) {
  const auto op = array.hasOneUse() ? producerWith(array, scalarOp) : std::nullopt;
  const auto sum = op ? op->accumulation() : std::nullopt;
  if (!sum || op->inputs()[0] != source || sum->second != op->body().argument(0)) return std::nullopt;
  return op->startsFromNeutral() ? op : std::nullopt;
}

void replaceStep(Rewriter& rewriter, const Structured& op, std::string_view scalarOp) {
  Op* step = op.yielded().definingOp();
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
  const auto softmax = Softmax::match(op.op());
  if (!softmax) return Outcome::Skipped;
  const Value share = reciprocalOf(rewriter, op.inputs()[1]).named("share");
  replaceStep(rewriter, softmax->largest, "weft.larger");
  replaceStep(rewriter, op, "arith.mulf");
  return rewriter.update(op.op(), [&] { op.op()->setOperand(1, share); });
}

}  // namespace

std::optional<Softmax> Softmax::match(Op* op) {
  const auto quotient = op && op->numResults() == 1 ? elementwiseFor(op->result(), "arith.divf") : std::nullopt;
  if (!quotient) return std::nullopt;
  const Value powers = quotient->inputs()[0];
  const auto exp = count(powers.uses()) == 2 ? elementwiseFor(powers, "math.exp") : std::nullopt;
  const auto shift =
      exp && exp->inputs()[0].hasOneUse() ? elementwiseFor(exp->inputs()[0], "arith.subf") : std::nullopt;
  const auto largest = shift ? reductionFor(shift->inputs()[1], "arith.maximumf", shift->inputs()[0]) : std::nullopt;
  const auto total = reductionFor(quotient->inputs()[1], "arith.addf", powers);
  const AffineMap& row = quotient->maps()[1];
  if (!total || !largest || total->outputMap() != row || largest->outputMap() != row || shift->maps()[1] != row)
    return std::nullopt;
  return Softmax{shift->inputs()[0], *largest};
}

void simplifySoftmax(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("simplify-softmax", simplify)});
}

}  // namespace weft
