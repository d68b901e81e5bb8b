#include "passes/algebra/attention.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/algebra/fuse.h"
#include "passes/algebra/softmax.h"
#include "passes/analysis/body.h"

namespace weft {
namespace {

int numReaders(Value array) {
  return static_cast<int>(
      std::ranges::count_if(array.uses(), [](const Use* use) { return !use->user()->has(kGivesExtent); }));
}

// As `traced`, but nothing if anything else reads an array on the way. The last may have more readers.
std::optional<Reference> tracedAlone(const Reference& reference, int readersOfFirst = 1) {
  Values arrays;
  const Reference source = reference.traced([&](Value array) { arrays.push_back(array); });
  const bool isAlone =
      allOf(arrays, [&](Value array) { return numReaders(array) == (array == arrays[0] ? readersOfFirst : 1); });
  return isAlone ? std::optional(source) : std::nullopt;
}

// For `select(isnan(x), 0, x)`, x.
std::optional<Reference> guardedAgainstNan(const Reference& weights) {
  const Op* choice = scalarOpBehind(weights.array);
  const auto inputs = choice && choice->is("arith.select") ? weights.inputsOfProducer() : std::nullopt;
  if (!inputs) return std::nullopt;
  const Reference given = (*inputs)[1].traced();
  const References narrower = given.operandsIf("arith.extf");
  const Attr filler = (narrower.empty() ? given : narrower[0]).array.constant();
  const Op* test = scalarOpBehind((*inputs)[0].array);
  const bool findsNan = filler.isSplat() && filler.scalar().asFloat() == 0 && test && test->is("math.isnan") &&
                        (*inputs)[0].inputsOfProducer() == References{(*inputs)[2]};
  return findsNan ? tracedAlone((*inputs)[2], 2) : std::nullopt;
}

// Whether the softmax is over the keys, all of them and nothing else.
bool normalizesKeys(const Softmax& softmax, const Reference& weights, const std::optional<Index>& numKeys) {
  const int axis = indexOf(weights.map.dims(), kKey);
  return axis >= 0 && softmax.largest.reductionLoops() == Ints{axis} && numKeys &&
         findExtent(weights.array, axis) == numKeys;
}

// Searches the inputs of elementwise ops for the products, and notes the steps on the way.
std::optional<Reference> findProducts(const std::optional<Reference>& scores, std::vector<AttentionStep>& steps) {
  const auto producer = scores && scores->uses(kKey) ? Structured::match(scores->array.definingOp()) : std::nullopt;
  if (producer && isMatrixProduct(*producer)) return scores;
  const auto inputs = producer ? scores->inputsOfProducer() : std::nullopt;
  for (int input = 0; inputs && input < count(*inputs); ++input) {
    if (auto products = findProducts(tracedAlone((*inputs)[input]), steps)) {
      steps.push_back({*scores, input});
      return products;
    }
  }
  return std::nullopt;
}

// Whether the step multiplies or divides all of a batch by one number.
bool isFactor(const AttentionStep& step) {
  const Op* scalar = scalarOpBehind(step.result.array);
  const auto inputs = scalar ? step.result.inputsOfProducer() : std::nullopt;
  if (!inputs || !(scalar->is("arith.mulf") || (scalar->is("arith.divf") && step.input == 0))) return false;
  const Reference factor = (*inputs)[1 - step.input].traced();
  return !factor.uses(kQuery) && !factor.uses(kKey) && !factor.uses(kDepth);
}

Reference withoutFactors(const Reference& operand, std::vector<AttentionStep>& factors) {
  Reference traced = operand.traced();
  for (int input = 0; input < 2 && numReaders(traced.array) == 1; ++input) {
    if (!isFactor({traced, input})) continue;
    factors.push_back({traced, input});
    return withoutFactors(traced.inputsOfProducer().value()[input], factors);
  }
  return traced;
}

// The parallel loops that only this input moves with.
Ints ownLoopsOf(const Structured& mixture, int input) {
  Ints loops = mixture.outputMap().dims();
  std::erase_if(loops, [&](int64_t loop) {
    return !mixture.maps()[input].usesDim(static_cast<int>(loop)) ||
           mixture.maps()[1 - input].usesDim(static_cast<int>(loop));
  });
  return loops;
}

AffineMap loopsOfMixture(const Structured& mixture, int64_t query, int64_t feature) {
  AffineMap loops{kFirstBatch, 0, std::vector<AffineExpr>(mixture.numLoops())};
  loops.results[mixture.reductionLoops()[0]] = AffineExpr::dim(kKey);
  for (int64_t loop : mixture.outputMap().dims())
    loops.results[loop] = AffineExpr::dim(loop == query     ? int{kQuery}
                                          : loop == feature ? int{kFeature}
                                                            : loops.numDims++);
  return loops;
}

Reference resultOf(const Structured& mixture, const AffineMap& loops) {
  Reference own{mixture.op()->result(), mixture.outputMap().after(loops), kFirstBatch};
  const auto copy = Structured::match(own.array.onlyUser());
  if (!copy || !canMove(*copy) || copy->op()->parent() != mixture.op()->parent() ||
      copy->inputs() != Values{own.array} || copy->yielded() != copy->body().argument(0) ||
      !std::ranges::is_permutation(copy->maps()[0].dims(), iota(copy->numLoops())))
    return own;
  const AffineMap inverse =
      AffineMap::projection(copy->numLoops(), positionsIn(copy->maps()[0].dims(), copy->numLoops()));
  return {copy->op()->result(), copy->outputMap().after(inverse).after(own.map), kFirstBatch};
}

Reference operandOf(const Structured& op, int input, const AffineMap& loops) {
  return {op.inputs()[input], op.maps()[input].after(loops), kFirstBatch};
}

std::optional<Attention> matchWithWeights(const Structured& mixture, int input, const AffineMap& loops) {
  const Reference given = operandOf(mixture, input, loops);
  auto weights = given.uses(kKey) ? tracedAlone(given) : std::nullopt;
  const auto guarded = weights ? guardedAgainstNan(*weights) : std::nullopt;
  if (guarded) weights = guarded;
  const auto softmax = weights ? Softmax::match(weights->array.definingOp()) : std::nullopt;
  if (!softmax || !normalizesKeys(*softmax, *weights, findExtent(given.array, indexOf(given.map.dims(), kKey))))
    return std::nullopt;

  std::vector<AttentionStep> steps;
  const auto found = findProducts(tracedAlone({softmax->input, weights->map, kFirstBatch}, 2), steps);
  if (!found) return std::nullopt;
  const Structured products(found->array.definingOp());
  AffineMap ofProducts = loopsOfProducer(products, found->map);
  ofProducts.results[products.reductionLoops()[0]] = AffineExpr::dim(kDepth);
  const int first = operandOf(products, 0, ofProducts).uses(kKey) ? 1 : 0;
  const Reference queries = operandOf(products, first, ofProducts);
  const Reference keys = operandOf(products, 1 - first, ofProducts);
  const Reference values = operandOf(mixture, 1 - input, loops);
  if (queries.uses(kKey) || keys.uses(kQuery) || !queries.isSlice() || !keys.isSlice() || !values.isSlice())
    return std::nullopt;
  std::vector<AttentionStep> factors;
  for (; !steps.empty() && isFactor(steps[0]); steps.erase(steps.begin())) factors.push_back(steps[0]);
  const Reference plainQueries = withoutFactors(queries, factors);
  const Reference plainKeys = withoutFactors(keys, factors);
  return Attention{products,
                   mixture,
                   loops,
                   plainQueries,
                   plainKeys,
                   values.traced(),
                   resultOf(mixture, loops),
                   factors,
                   steps,
                   guarded.has_value()};
}

}  // namespace

std::optional<Attention> Attention::match(const Structured& mixture) {
  if (!isMatrixProduct(mixture)) return std::nullopt;
  for (const int weights : {0, 1}) {
    const Ints features = ownLoopsOf(mixture, 1 - weights);
    // Of the loops that only the weights move with, the keys may move with some. A single query has none.
    const Ints queries = Ints{-1} + ownLoopsOf(mixture, weights);
    if (features.empty() || !mixture.maps()[weights].isProjection()) continue;
    for (auto query = queries.rbegin(); query != queries.rend(); ++query) {
      if (auto found = matchWithWeights(mixture, weights, loopsOfMixture(mixture, *query, features.back())))
        return found;
    }
  }
  return std::nullopt;
}

Indices Attention::extents(Builder& builder) const {
  Indices all(loops.numDims, 1);
  const Indices ofMixture = mixture.extents(builder);
  for (int loop = 0; loop < count(ofMixture); ++loop) all[loops.results[loop].asDim()] = ofMixture[loop];
  all[kDepth] = products.extents(builder)[products.reductionLoops()[0]];
  return all;
}

}  // namespace weft
