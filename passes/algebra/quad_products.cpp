// A sum of products of bytes takes four terms in each step, on a processor with VNNI. That instruction multiplies
// unsigned bytes by signed ones, so the data gets its zero point back, and the epilogue takes it out again:
// sum(data * weights) is sum((data + zero) * weights) - zero * sum(weights).
#include "passes/algebra/dot_products.h"
#include "passes/algebra/passes.h"
#include "passes/algebra/reference.h"
#include "passes/analysis/body.h"

namespace weft {
namespace {

// A quarter of such an axis fills half a vector. A shorter one costs more to pack than its few steps gain.
constexpr int64_t kMultipleOfTerms = 32;

// The number whose addition makes each element an unsigned byte, if there is one.
Value zeroPointOf(Builder& builder, const Structured& op, int input) {
  const Type word = builder.type(DType::I32);
  const Facts range = Facts::of(op.body().argument(input));
  if (!range.fits(16)) return {};
  if (range.most - range.least <= UINT8_MAX)
    return builder.constant(word, range.least >= 0 && range.most <= UINT8_MAX ? 0 : -range.least);
  // Dynamic quantization finds it at run time, and the op that gives the data subtracts it.
  const auto producer = Structured::match(op.inputs()[input].definingOp());
  const Op* difference = producer && producer->isElementwise() ? producer->yieldedBy("arith.subi") : nullptr;
  if (!difference) return {};
  const Facts bytes = Facts::of(difference->operand(0));
  if (bytes.least < 0 || bytes.most > UINT8_MAX) return {};
  const Value zero = difference->operand(1);
  if (!producer->op()->defines(zero)) return zero;
  const Op* widening = zero.definedBy("arith.extui");
  const int stored = widening ? indexOf(producer->body().arguments(), widening->operand(0)) : -1;
  if (stored < 0 || stored >= producer->numInputs() || !producer->maps()[stored].results.empty()) return {};
  const Value array = producer->inputs()[stored];
  const Value byte = array.type().isTensor() ? builder.make("tensor.extract", {array}) : array;
  return builder.make("arith.extui", {byte}, word).named("zero_point");
}

// What the zero point adds to each result, but for its own factor.
Reference sumsOfWeights(Builder& builder, const Structured& op, const Reference& weights) {
  const Type word = builder.type(DType::I32);
  const Indices extents = op.extents(builder);
  Ints loops = op.outputMap().dims();
  std::erase_if(loops, [&](int64_t loop) { return !weights.uses(static_cast<int>(loop)); });
  const Value empty = allocate(builder, mapped(loops, [&](int64_t loop) { return extents[loop]; }), word);
  const Reference zeros{buildNamed(builder, "linalg.fill", {builder.constant(word, 0)}, empty)->result(),
                        AffineMap::projection(op.numLoops(), loops)};
  const Op* sums = buildOver(builder, extents, {weights}, zeros, [&](const Values& x) {
    return builder.make("arith.addi", {x[1], x[0]});
  });
  return {sums->result().named("weight_sums"), zeros.map};
}

Outcome quadTerms(const Structured& op, Rewriter& rewriter) {
  if (!isIntegerContraction(op) || !op.outputMap().isProjection()) return Outcome::Skipped;
  const int64_t loop = loopToPack(op, kMultipleOfTerms);
  if (loop < 0) return rewriter.skip("no loop of its sum has four quarters that fill vectors");
  const auto areWeights = [&](int input) {
    const auto isAxis = [&](int64_t step) { return contains(op.maps()[input].dims(), step); };
    return Facts::of(op.body().argument(input)).fits(8) && dependsOnConstantsAlone(op.inputs()[input]) &&
           allOf(op.reductionLoops(), isAxis);
  };
  const int weights = areWeights(1) ? 1 : 0;
  if (!areWeights(weights)) return rewriter.skip("its weights are no constant signed bytes");
  const Value zero = zeroPointOf(rewriter, op, 1 - weights);
  if (!zero) return rewriter.skip("its data is not known to be bytes less a zero point");

  const Indices extents = op.extents(rewriter);
  const Reference sums = sumsOfWeights(rewriter, op, {op.inputs()[weights], op.maps()[weights]});
  const Value data = packFactor(rewriter, op, 1 - weights, loop, 4, DType::I32, zero);
  const Value packedWeights = packFactor(rewriter, op, weights, loop, 4, DType::I32);
  const Structured product = sumDotProducts(rewriter, op, "weft.dot_quads", data, packedWeights, weights);
  if (zero.constant() && zero.constant().scalar() == Scalar()) return Outcome::Applied;

  rewriter.insertAfter(product.op());
  const Value biased = product.op()->result();
  const std::vector<Use*> uses = biased.uses();
  const Reference exact =
      tabulate(rewriter, extents, {{biased, product.outputMap()}, sums}, product.outputMap().dims(), zero.type(),
               [&](const Values& x) {
                 return rewriter.make("arith.subi", {x[0], rewriter.make("arith.muli", {x[1], zero})});
               });
  const Value result = castTo(rewriter, exact.array, biased.type());
  for (Use* use : uses) use->set(result);
  return Outcome::Applied;
}

}  // namespace

void quadProducts(Op* module, const PassOptions& /*options*/) { packProducts(module, "quad-terms", quadTerms); }

}  // namespace weft
