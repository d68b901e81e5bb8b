// Quantizers write an integer layer as a float one behind DequantizeLinear, and expect it to run on the integers. The
// scales then leave the sum, which becomes exact.
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

// So many products of two differences of bytes fit an i32.
constexpr int64_t kMostTerms = 32768;

/// An array that is `(bytes - zero) * scale`.
struct Dequantized {
  Value bytes;
  Expr centred;
  Expr scale;
};

Value bytesBehind(Value words) {
  while (const Op* view = words.definedBy("array.reindex")) words = view->operand(0);
  const Op* cast = words.definedBy("array.cast");
  return cast && bitWidth(cast->operand(0).type().dtype()) == 8 ? cast->operand(0) : Value();
}

std::optional<Dequantized> dequantizedFrom(Expr x) {
  const Op* product = x.value().definedBy("array.mul");
  const Op* cast = product && x.element().isFloat() ? product->operand(0).definedBy("array.cast") : nullptr;
  if (!cast || cast->operand(0).type() != x.type().withElement(x.builder().type(DType::I32))) return std::nullopt;
  const Op* difference = cast->operand(0).definedBy("array.sub");
  const Value bytes = bytesBehind(difference ? difference->operand(0) : cast->operand(0));
  const Value zero = difference ? bytesBehind(difference->operand(1)) : bytes;
  if (!bytes || !zero || zero.type().element() != bytes.type().element()) return std::nullopt;
  return Dequantized{bytes, x.scope().wrap(cast->operand(0)), x.scope().wrap(product->operand(1))};
}

bool isSingle(Expr scale) { return scale.type().isStatic() && scale.type().numElements() == 1; }

// Null unless the scales are a constant, or a view of one.
Attr constantBehind(Value scales) {
  while (const Op* view = scales.definedBy("array.reindex")) scales = view->operand(0);
  return scales.constant();
}

// Whether the product of the single scale with each of the others is known to neither overflow nor underflow.
bool haveNormalProducts(Expr single, Expr others) {
  const auto [left, right] = std::pair(constantBehind(single.value()), constantBehind(others.value()));
  return left && right && allOf(weft::iota(right.type().numElements()), [&, left = left, right = right](int64_t at) {
           const double scale = right.element(at).asFloat();
           return scale == 0 || infoOf(single.element().dtype()).format.isNormal(left.scalar().asFloat() * scale);
         });
}

}  // namespace

Expr productOnIntegers(Expr x, Expr w, int filterAxis, int64_t resultAxis, FunctionRef<Expr(Expr, Expr)> product) {
  const auto [data, weights] = std::pair(dequantizedFrom(x), dequantizedFrom(w));
  if (!data || !weights || !weights->bytes.constant() || !isSingle(data->scale) || w.rank() < 2 || !w.type().isStatic())
    return product(x, w);
  const int64_t filters = w.type().shape()[filterAxis];
  Shape perFilter(w.rank(), 1);
  perFilter[filterAxis] = filters;
  // Without pairs of channels, as in a depthwise layer, floats are quicker.
  const bool hasPairs = w.type().shape()[1 - filterAxis] % 2 == 0 && w.type().numElements() <= kMostTerms * filters;
  // The product of two doubles has no wider type to go to.
  const bool mayScale = x.element().dtype() == DType::F32 || haveNormalProducts(data->scale, weights->scale);
  if (!hasPairs || !mayScale || !(isSingle(weights->scale) || weights->scale.type().shape() == perFilter))
    return product(x, w);
  const Expr sums = product(data->centred, weights->centred).named("sums");
  const Type real = haveNormalProducts(data->scale, weights->scale) ? x.element() : x.builder().type(DType::F64);
  const Expr ofWeights = cast(reshape(weights->scale, Indices{weights->scale.type().numElements()}), real);
  const Expr scales = ofWeights * cast(reshape(data->scale, Indices()), real);
  return cast(cast(sums, real) * perAxis(scales, sums, resultAxis), x.element());
}

}  // namespace weft::onnx
