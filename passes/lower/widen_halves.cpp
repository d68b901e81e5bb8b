// f16 and bf16 become types that are only stored. Each op on them computes in f32 and rounds its result, and a
// reduction rounds once, at its end. What is left on them is loads, stores, selections and conversions from and to f32.
#include "ir/dialects/shapes.h"
#include "ir/dialects/vector.h"
#include "passes/lower/passes.h"
#include "passes/transform/named_ops.h"

namespace weft {
namespace {

bool holdsHalves(Value value) { return value.type().element().isFloat() && isHalf(value.type().dtype()); }
Type withF32(Type type) { return type.withElement(Type::of(type.context(), DType::F32)); }

Value extended(Builder& builder, Value value) {
  return holdsHalves(value) ? builder.make("arith.extf", {value}, withF32(value.type())) : value;
}

// Rounding to nearest twice can land on the wrong side of a tie. A first rounding to the odd neighbour cannot.
Value roundedToOdd(Builder& builder, Value wide) {
  const Type words = wide.type().withElement(builder.type(DType::I32));
  const Value nearest = builder.make("arith.truncf", {wide}, withF32(wide.type()));
  const Value size = builder.make("math.absf", {wide});
  const Value roundedSize = builder.make("arith.extf", {builder.make("math.absf", {nearest})}, wide.type());
  const auto oneIf = [&](std::string_view predicate) {
    return builder.make("arith.extui", {compare(builder, predicate, roundedSize, size)}, words);
  };
  const Value bits = builder.make("arith.bitcast", {nearest}, words);
  const Value truncated = builder.make("arith.subi", {bits, oneIf("ogt")});
  return builder.make("arith.bitcast", {builder.make("arith.ori", {truncated, oneIf("une")})}, nearest.type());
}

bool computesOnHalves(const Op* op) {
  if (!anyOf(op->operands() + op->results(), holdsHalves)) return false;
  if (op->is("arith.extf")) return op->type().dtype() != DType::F32;
  if (op->is("arith.truncf")) return op->operand(0).type().dtype() != DType::F32;
  return op->is("vector.reduction") || (op->def().scalar && !op->is("arith.select") && !op->is("arith.bitcast"));
}

Outcome computeInF32(Op* op, Rewriter& rewriter) {
  if (!computesOnHalves(op)) return Outcome::Skipped;
  const Values operands = mapped(op->operands(), [&](Value operand) { return extended(rewriter, operand); });
  const bool narrows = holdsHalves(op->result());
  const Value wide =
      op->is("arith.truncf")
          ? roundedToOdd(rewriter, operands[0])
          : rewriter.make(op->name(), operands, narrows ? withF32(op->type()) : op->type(), op->attrs().entries());
  return rewriter.replace(op, narrows ? rewriter.make("arith.truncf", {wide}, op->type()) : wide);
}

// The body of a named op cannot change.
Outcome generalizeOnHalves(const Structured& op, Rewriter& rewriter) {
  if (op.isGeneric() || !anyOf(op.op()->collect(), computesOnHalves)) return Outcome::Skipped;
  generalize(rewriter, op.overwrites() ? Structured(expandOverwrite(rewriter, op)) : op);
  return Outcome::Applied;
}

// Gives the tensor with the converted elements, or the memref that now holds them.
Value convertInto(Builder& builder, std::string_view conversion, Value source, Value target) {
  const int rank = target.type().rank();
  const Op* op =
      buildGeneric(builder, {source}, {target}, AffineMaps(2, AffineMap::identity(rank)), std::vector(rank, true),
                   [&](const Values& x) { return Values{builder.make(conversion, {x[0]}, x[1].type())}; });
  return op->numResults() > 0 ? op->result() : target;
}

Value startOfTotals(Builder& builder, const Structured& op) {
  const Value empty = allocate(builder, extentsOf(builder, op.output()), builder.type(DType::F32),
                               op.isOnTensors() ? "tensor.empty" : "memref.alloc");
  const Value totals =
      castTo(builder, empty, op.isOnTensors() ? withF32(op.output().type()) : empty.type()).named("totals");
  if (!op.isOnTensors() || !op.initialValue()) return convertInto(builder, "arith.extf", op.output(), totals);
  return buildNamed(builder, "linalg.fill", {extended(builder, op.initialValue())}, totals)->result();
}

// The products of a contraction are not rounded either.
Outcome accumulateInF32(const Structured& op, Rewriter& rewriter) {
  if (op.reductionLoops().empty() || op.isOrdered() || !op.accumulation() || !holdsHalves(op.output()))
    return Outcome::Skipped;
  const Value totals = startOfTotals(rewriter, op);
  const Op* combiner = op.yielded().definingOp();
  const auto body = [&](const Values& elements) {
    const auto inF32 = [&](const Op* narrow, const Values& operands) {
      const Values wide = mapped(operands, [&](Value operand) { return extended(rewriter, operand); });
      return rewriter.make(narrow->name(), wide, {}, narrow->attrs().entries());
    };
    Mapping values;
    values.map(subrange(op.body().arguments(), 0, op.numInputs()), subrange(elements, 0, op.numInputs()));
    for (const Op* inner : op.body()) {
      if (inner != combiner && !inner->has(kTerminator)) rewriter.clone(inner, values);
    }
    const Value term = values(op.accumulation()->second);
    Op* product = term.isUsed() ? nullptr : term.definedBy("arith.mulf");
    if (!product || op.accumulation()->second == term) return Values{inF32(combiner, {elements.back(), term})};
    const Value sum = inF32(combiner, {elements.back(), inF32(product, product->operands())});
    product->erase();
    return Values{sum};
  };
  const Op* wide = buildGeneric(rewriter, op.inputs(), {totals}, op.maps(), op.isParallel(), body);
  if (!op.isOnTensors()) {
    convertInto(rewriter, "arith.truncf", totals, op.output());
    return rewriter.erase(op.op());
  }
  const Value empty = allocate(rewriter, extentsOf(rewriter, totals), op.output().type().element());
  return rewriter.replace(
      op.op(), convertInto(rewriter, "arith.truncf", wide->result(), castTo(rewriter, empty, op.output().type())));
}

}  // namespace

bool hasHalfReduction(Op* module) {
  return anyOf(module->collect(), [](Op* op) {
    return op->has(kStructured) && holdsHalves(Structured(op).output()) && !Structured(op).reductionLoops().empty();
  });
}

void widenHalves(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("generalize-on-halves", generalizeOnHalves)});
  applyOnce(module, {structuredPattern("accumulate-in-f32", accumulateInF32)});
  applyOnce(module, {{"compute-in-f32", "", computeInF32}});
}

}  // namespace weft
