// A batch norm behind a convolution becomes part of its weights and bias, where all of them are constants.
#include <cmath>

#include "passes/import/importer.h"
#include "passes/import/onnx/import.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

// Null unless it is a constant of floats with one slice for each of these channels.
Attr constantFor(Value value, int64_t channels) {
  const Op* op = value.definedBy("onnx.Constant");
  const Attr elements = op ? attrOf(op, "value") : Attr();
  const bool fits = elements.is(AttrKind::Dense) && elements.type().element().isFloat() && elements.type().rank() > 0 &&
                    (channels == dynamic || elements.type().shape() == Shape{channels});
  return fits ? elements : Attr();
}

Value constantLike(Rewriter& rewriter, Type type, FunctionRef<double(int64_t)> elementAt) {
  const int size = byteSize(type.dtype());
  std::string bytes(type.numElements() * size, '\0');
  for (int64_t at = 0; at < type.numElements(); ++at)
    Scalar::ofFloat(elementAt(at)).store(&bytes[at * size], type.dtype());
  return rewriter
      .create({&rewriter.context().foreignOp("onnx.Constant"),
               rewriter.location(),
               {},
               {type},
               {{"value", Attr::dense(type, std::move(bytes))}}})
      ->result();
}

}  // namespace

Outcome foldBatchNorm(Op* norm, Rewriter& rewriter) {
  Op* conv = norm->numOperands() == 5 && norm->numResults() == 1 ? norm->operand(0).definedBy("onnx.Conv") : nullptr;
  if (!conv || conv->numResults() != 1 || !conv->result().hasOneUse() || conv->numOperands() < 2 ||
      conv->numOperands() > 3 || conv->parent() != norm->parent() || !obstaclesOf(norm).empty())
    return rewriter.skip("it is not all that reads a convolution");
  const Attr weights = constantFor(conv->operand(1), dynamic);
  if (!weights || !conv->operand(1).hasOneUse() || weights.type().numElements() == 0)
    return rewriter.skip("the weights are not the convolution's own");
  const int64_t filters = weights.type().shape()[0];
  const bool hasBias = conv->numOperands() == 3 && !conv->operand(2).definedBy("onnx.NoValue");
  // The scale, the offset, the mean, the variance, and perhaps the bias.
  const Attrs terms = mapped(norm->operands(1) + (hasBias ? conv->operands(2) : Values()),
                             [&](Value operand) { return constantFor(operand, filters); });
  const Attr epsilon = attrOf(norm, "epsilon");
  if (contains(terms, Attr()) || (epsilon && !(epsilon.is(AttrKind::Number) && epsilon.type().isFloat())))
    return rewriter.skip("it has no constant for each filter");
  const auto term = [&](int position, int64_t filter) { return terms[position].element(filter).asFloat(); };
  const auto gains = mapped(iota(filters), [&](int64_t filter) {
    return term(0, filter) / std::sqrt(term(3, filter) + (epsilon ? epsilon.scalar().asFloat() : kDefaultEpsilon));
  });
  const int64_t perFilter = weights.type().numElements() / filters;
  const auto scaledWeight = [&](int64_t at) { return weights.element(at).asFloat() * gains[at / perFilter]; };
  const auto shiftedBias = [&](int64_t filter) {
    return ((hasBias ? term(4, filter) : 0) - term(2, filter)) * gains[filter] + term(1, filter);
  };
  const FloatFormat& format = infoOf(weights.type().dtype()).format;
  for (int64_t at = 0; at < weights.type().numElements(); ++at) {
    const double scaled = std::abs(scaledWeight(at));
    const bool underflows = scaled > 0 && scaled < format.smallest && format.isNormal(weights.element(at).asFloat());
    if (underflows || !(scaled <= format.largest)) return rewriter.skip("a weight would overflow or underflow");
  }
  if (!allOf(iota(filters), [&](int64_t filter) { return std::abs(shiftedBias(filter)) <= format.largest; }))
    return rewriter.skip("a bias would overflow");

  rewriter.insertBefore(conv);
  const Value scaled = constantLike(rewriter, weights.type(), scaledWeight);
  const Value bias = constantLike(rewriter, Type::tensor({filters}, weights.type().element()), shiftedBias);
  rewriter.update(conv, [&] {
    conv->setOperands({conv->operand(0), scaled.namedAfter(conv->operand(1)), bias.namedAfter(norm->operand(2))});
  });
  norm->context().observer().merged(norm->location(), conv->location());
  return rewriter.replace(norm, conv->result());
}

}  // namespace weft::onnx
