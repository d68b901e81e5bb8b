// Matrix products, and the quantized ops.
#include <cmath>

#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

Expr multiply(Expr a, Expr b) {
  const Exprs factors = stretchOnes({a, b}, 2);
  return matmul(factors[0], factors[1]);
}

Results matrixProduct(const Node& node, Name /*name*/) {
  return node[1].rank() == 2 ? productOnIntegers(node[0], node[1], 1, -1, multiply) : multiply(node[0], node[1]);
}
Results einsteinSum(const Node& node, Name /*name*/) { return einsum(node.text("equation"), node.inputs(), true); }

// Integers with a factor other than 1 are scaled and added as doubles, and rounded once.
Results gemm(const Node& node, Name /*name*/) {
  const auto factor = [&](Expr x, Name flag) { return transpose(x, node.flag(flag) ? Ints{1, 0} : Ints{0, 1}); };
  const auto [alpha, beta] = std::pair(node.real("alpha", 1), node.has(2) ? node.real("beta", 1) : 0);
  const Expr product = productOnIntegers(node[0], node[1], node.flag("transB") ? 0 : 1, 1, [&](Expr a, Expr b) {
    return matmul(factor(a, "transA"), factor(b, "transB"));
  });
  const bool isExact = product.element().isFloat() || (alpha == 1 && (beta == 0 || beta == 1));
  const auto scaled = [&](Expr term, double by) {
    term = isExact ? term : cast(term, node.type(DType::F64));
    return by == 1 ? term : term * by;
  };
  const Expr sum =
      beta == 0 ? scaled(product, alpha) : broadcasting("add", {scaled(product, alpha), scaled(node[2], beta)});
  return cast(node.unstretched(sum, product), product.element());
}

// The integers as i32, less their zero point for each index of the axis, if there is one.
Expr centred(const Node& node, Expr integers, Expr zero, int64_t axis) {
  const Type wide = node.type(DType::I32);
  const Expr x = cast(integers, wide);
  if (!zero || isZero(zero)) return x;
  const Expr given = cast(zero, wide);
  const Expr aligned = given.rank() > 1 || given.rank() == x.rank() ? given : perAxis(given, x, axis);
  return given.type().isStatic() ? x - aligned : node.unstretched(broadcasting("sub", {x, aligned}), x);
}

Expr centred(const Node& node, int slot, int zeroSlot, int64_t axis) {
  return centred(node, node[slot], node.inputOr(zeroSlot, {}), axis);
}

Expr perAxisOrBlock(const Node& node, Expr parameter, Expr x, int64_t axis) {
  const int64_t block = node.integer("block_size", 0);
  return block == 0 || parameter.rank() == 0 ? perAxis(parameter, x, axis) : perBlock(node, parameter, x, axis, block);
}

Results quantize(const Node& node, Name /*name*/) {
  const int64_t axis = node.integer("axis", 1);
  const Expr zero = node.inputOr(2, node.scope().number(0, node.element("output_dtype", node.type(DType::U8))));
  const Type real = node[1].element().isFloat() ? node[1].element() : node.type(DType::F32);
  const auto spread = [&](Expr parameter) { return perAxisOrBlock(node, parameter, node[0], axis); };
  const Expr x = cast(node[0], real);
  const Expr steps = x / spread(cast(node[1], real));
  return quantized(steps, spread(zero));
}

Results dequantize(const Node& node, Name /*name*/) {
  const int64_t axis = node.integer("axis", 1);
  const Expr x = unpackedInput(node, 0, node[0]);
  const Expr zero = node.has(2) ? unpackedInput(node, 2, node[2]) : Expr();
  const bool hasBlocks = zero && node.integer("block_size", 0) != 0;
  const Expr steps =
      cast(centred(node, x, hasBlocks ? perAxisOrBlock(node, zero, x, axis) : zero, axis), node[1].element());
  const Expr real = steps * perAxisOrBlock(node, node[1], x, axis);
  return {{cast(real, node.element("output_dtype", real.element()))}, node.integer("output_dtype", 0) == 0 ? 1 : 0};
}

Results quantizeDynamically(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const Expr least = min(reduce(x, "min", weft::iota(x.rank())), 0.0);
  const Expr range = max(reduce(x, "max", weft::iota(x.rank())), 0.0) - least;
  const Expr scale = where(equal(range, 0.0), 1.0, range / 255.0);
  const Expr zero = quantized(-least / scale, node.scope().number(0, node.type(DType::U8)));
  return Exprs{quantized(x / scale, zero), scale, zero};
}

Results integerProduct(const Node& node, Name /*name*/) {
  return multiply(centred(node, 0, 2, -2), centred(node, 1, 3, -1));
}
Results integerConvolution(const Node& node, Name /*name*/) {
  return convolve(node, centred(node, 0, 2, 1), centred(node, 1, 3, 0));
}

// The inputs are two factors, each followed by its scale and zero point, and then the result's scale and zero point.
Expr requantized(const Node& node, Expr sums, int64_t leftAxis, int64_t rightAxis) {
  const auto parameter = [&](int slot, int64_t axis) {
    return node[slot].rank() > 1 ? node[slot] : perAxis(node[slot], sums, axis);
  };
  const Exprs scales = {parameter(1, leftAxis), parameter(4, rightAxis), parameter(6, leftAxis)};
  // ONNX Runtime rounds the product of the first two scales. Where that is no normal number, doubles take over.
  const FloatFormat& format = infoOf(scales[0].element().dtype()).format;
  const Exprs wide = mapped(scales, [&](Expr scale) { return cast(scale, node.type(DType::F64)); });
  const Expr both = scales[0] * scales[1];
  const Expr rescued = cast(wide[0] * wide[1] / wide[2], both.element());
  const Expr ratio = where((abs(both) >= format.smallest) & (abs(both) < HUGE_VAL), both / scales[2], rescued);
  const Expr scale = min(max(ratio, -format.largest), format.largest);
  return quantized(cast(sums, scale.element()) * scale, parameter(7, leftAxis));
}

Results quantizedProduct(const Node& node, Name /*name*/) {
  return requantized(node, multiply(centred(node, 0, 2, -2), centred(node, 3, 5, -1)).named("sums"), -2, -1);
}

Results quantizedConvolution(const Node& node, Name /*name*/) {
  const Expr sums = convolve(node, centred(node, 0, 2, 1), centred(node, 3, 5, 0)).named("sums");
  return requantized(node, node.has(8) ? sums + perAxis(node.shaped(8, {sums.extent(1)}), sums, 1) : sums, 1, 1);
}

constexpr Rule kProductRules[] = {
    {"ConvInteger", {2, 4}, WEFT_WINDOW_ATTRS "group", integerConvolution},
    {"DequantizeLinear", {2, 3}, "axis block_size output_dtype=TYPE", dequantize},
    {"DynamicQuantizeLinear", 1, "", quantizeDynamically},
    {"Einsum", atLeast(1), "equation", einsteinSum},
    {"Gemm", {2, 3}, "alpha beta transA transB", gemm},
    {"MatMul", 2, "", matrixProduct},
    {"MatMulInteger", {2, 4}, "", integerProduct},
    {"QLinearConv", {8, 9}, WEFT_WINDOW_ATTRS "group", quantizedConvolution},
    {"QLinearMatMul", 8, "", quantizedProduct},
    {"QuantizeLinear", {2, 3}, "axis block_size output_dtype=TYPE precision=0|1 saturate", quantize},
};

}  // namespace

std::span<const Rule> productRules() { return kProductRules; }

Expr quantized(Expr steps, Expr zero) {
  return cast(apply("roundeven", {steps}) + cast(zero, steps.element()), zero.element());
}

}  // namespace weft::onnx
