// Affine loops and accesses become those of `scf` and `memref`, and affine arithmetic becomes `arith`.
#include "passes/lower/passes.h"
#include "passes/lower/shorthand.h"

namespace weft {
namespace {

Indices boundsOf(const Op* op, std::string_view attr, int first) {
  const AffineMap& map = op->attr(attr).map();
  return Index::apply(map, toIndices(op->operands(first, map.numInputs())));
}

Outcome lowerFor(Op* op, Rewriter& rewriter) {
  const Index lower = maxOf(rewriter, boundsOf(op, "lowerBoundMap", 0));
  const Index upper = minOf(rewriter, boundsOf(op, "upperBoundMap", op->attr("lowerBoundMap").map().numInputs()));
  const Loop loop =
      buildFor(rewriter, {lower, upper, op->intAttr("step")}, "", op->operands(op->numOperands() - op->numResults()),
               [&](const Values& variables, const Values& carried) {
                 const Values arguments = variables + carried;
                 for (Value argument : arguments) argument.namedAfter(op->body().argument(argument.position()));
                 return rewriter.inlineRegion(op->body(), arguments);
               });
  return rewriter.replace(op, loop.op()->results());
}

Outcome lowerAccess(Op* op, Rewriter& rewriter) {
  const Access access(op);
  const Values address = Values{access.array()} + materialize(rewriter, access.indices());
  if (!access.isStore()) return rewriter.replace(op, rewriter.make("memref.load", address));
  rewriter.create("memref.store", Values{access.data()} + address);
  return rewriter.erase(op);
}

Value expand(Builder& builder, const AffineExpr& expr, const Op* op);

Value expandFactor(Builder& builder, const AffineTerm& term, const Op* op) {
  if (term.isLeaf())
    return op->operand(static_cast<int>(term.position) +
                       (term.kind == AffineKind::Symbol ? op->attr("map").map().numDims : 0));
  const Values pair = mapped(term.operands, [&](const AffineExpr& operand) { return expand(builder, operand, op); });
  if (term.kind == AffineKind::Product) return builder.make("arith.muli", pair);
  const Value quotient = builder.make(term.kind == AffineKind::CeilDiv ? "arith.ceildivsi" : "arith.floordivsi", pair);
  if (term.kind != AffineKind::Mod) return quotient;
  const Value rest = builder.make("arith.subi", {pair[0], builder.make("arith.muli", {quotient, pair[1]})});
  const Value zero = builder.index(0);
  return builder.make("arith.select", {compare(builder, "eq", pair[1], zero), zero, rest});
}

Value expand(Builder& builder, const AffineExpr& expr, const Op* op) {
  Value sum = builder.index(expr.constant());
  for (const AffineTerm& term : expr.terms()) {
    sum = builder.make(
        "arith.addi",
        {builder.make("arith.muli", {expandFactor(builder, term, op), builder.index(term.coefficient)}), sum});
  }
  return sum;
}

Outcome lowerArithmetic(Op* op, Rewriter& rewriter) {
  Value result;
  for (const AffineExpr& expr : op->attr("map").map().results) {
    const Value value = expand(rewriter, expr, op);
    result = result ? rewriter.make(op->is("affine.min") ? "arith.minsi" : "arith.maxsi", {result, value}) : value;
  }
  return rewriter.replace(op, result);
}

}  // namespace

void lowerAffine(Op* module, const PassOptions& options) {
  lowerShorthand(module, "affine.");
  applyOnce(module, {{"lower-for", "affine.for", lowerFor},
                     {"lower-access", "affine.load", lowerAccess},
                     {"lower-access", "affine.store", lowerAccess}});
  if (options.flag("keep-arithmetic")) return;
  const Patterns arithmetic = mapped(Strings{"affine.apply", "affine.min", "affine.max"}, [](const std::string& name) {
    return Pattern{"lower-arithmetic", name, lowerArithmetic};
  });
  if (applyOnce(module, arithmetic) > 0) applyGreedily(module, {});
}

}  // namespace weft
