#include "passes/analysis/convolution.h"

#include "ir/support.h"
#include "passes/analysis/body.h"
#include "passes/analysis/contiguity.h"

namespace weft {
namespace {

const Op* pairedProductOfSum(const Structured& op) {
  const auto sum = op.accumulation();
  const Op* term = sum && sum->first->name == "arith.addi" ? sum->second.definingOp() : nullptr;
  const bool isPaired = term && (term->is("weft.dot_halves") || term->is("weft.dot_pairs"));
  return isPaired && term->operand(2).constantInt() == 0 ? term : nullptr;
}

}  // namespace

std::optional<Convolution2D> Convolution2D::of(const Structured& op) {
  if (op.numInputs() != 2 || op.numOutputs() != 1) return std::nullopt;
  const Op* product = op.output().type().element().isFloat() ? productOfSum(op) : pairedProductOfSum(op);
  const Ints out = op.outputMap().dims();
  if (!product || !std::ranges::is_permutation(product->operands(0, 2), subrange(op.body().arguments(), 0, 2)) ||
      out.size() != 4 || !std::ranges::is_permutation(out, op.parallelLoops()))
    return std::nullopt;
  const auto column = static_cast<int>(out[3]);
  const int weights = panelWidth(op.maps()[1], column) > 0 ? 1 : 0;
  const Value filters = op.inputs()[weights];
  const AffineMap& ofImage = op.maps()[1 - weights];
  const AffineMap& ofFilters = op.maps()[weights];
  if (ofImage.numResults() != 4 || ofImage.results[0].asDim() != out[0] || ofFilters.numResults() != 5 ||
      !filters.type().isStatic() || panelWidth(ofFilters, column) != filters.type().shape().back() ||
      axisWith(ofFilters, column) != 0)
    return std::nullopt;
  const Ints steps = {(ofImage.results[1] - AffineExpr::dim(out[1])).asDim(),
                      (ofImage.results[2] - AffineExpr::dim(out[2])).asDim(), ofImage.results[3].asDim()};
  if (!std::ranges::is_permutation(steps, op.reductionLoops()) ||
      !std::ranges::is_permutation(steps, subrange(ofFilters.dims(), 1, 3)))
    return std::nullopt;
  return Convolution2D{
      op.inputs()[1 - weights],     filters, product, axisWith(ofFilters, steps[0]), axisWith(ofFilters, steps[1]),
      axisWith(ofFilters, steps[2])};
}

}  // namespace weft
