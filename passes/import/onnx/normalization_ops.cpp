// The normalizations.
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

// The default of ONNX Runtime's fused normalizations.
constexpr double kEpsilonOfBert = 1e-12;

double epsilonOf(const Node& node) { return node.real("epsilon", kDefaultEpsilon); }

struct Standardized {
  Expr values;
  Expr average;
  Expr inverseDeviation;
};

Standardized standardize(const Node& node, Expr x, const Ints& axes, double epsilon = kDefaultEpsilon) {
  const Expr average = mean(x, axes, true).named("mean");
  const Expr centred = (x - average).named("centred");
  const Expr scale =
      apply("rsqrt", {mean(centred * centred, axes, true).named("variance") + node.real("epsilon", epsilon)})
          .named("scale");
  return {centred * scale, average, scale};
}

// The mean goes first, since the product of a large one could overflow. Before opset 9, each element may have its own.
Results batchNorm(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  // Before opset 14, only its further results tell that it trains.
  const auto isStatistic = [](Value result) { return result.position() > 0 && result.type().str() != "none"; };
  require(!anyOf(node.op()->results(), isStatistic), node.op(), "in training mode is not supported");
  const Indices channels = x.rank() < 2 ? Indices{1} : subrange(x.extents(), 1, node.flag("spatial", true) ? 1 : -1);
  const auto parameter = [&](int slot) {
    return alignAt(cast(node.shaped(slot, channels), x.element()), std::min(1, x.rank() - 1), x.rank());
  };
  const Expr gain = (parameter(1) / sqrt(parameter(4) + epsilonOf(node))).named("gain");
  const Expr scaled = (x - parameter(3)) * gain;
  return scaled + parameter(2);
}

Results instanceNorm(const Node& node, Name /*name*/) {
  const auto parameter = [&](int slot) { return perAxis(node.shaped(slot, {node[0].extent(1)}), node[0], 1); };
  const Expr scaled = standardize(node, node[0], axesFrom(2, node[0].rank())).values * parameter(1);
  return scaled + parameter(2);
}

// The scale and bias are for each group before opset 21, and for each channel since.
Results groupNorm(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const int64_t groups = node.integer("num_groups");
  require(groups >= 1, node.op(), "needs at least one group");
  const Indices channels = {groups, x.extent(1).floorDiv(groups)};
  const Expr grouped = reshape(x, Indices{x.extent(0)} + channels + subrange(x.extents(), 2));
  const auto parameter = [&](int slot) {
    return alignAt(node.opset() < 21 ? node.shaped(slot, {groups}) : reshape(node[slot], channels), 1, grouped.rank());
  };
  return reshape(standardize(node, grouped, axesFrom(2, grouped.rank())).values * parameter(1) + parameter(2),
                 x.extents());
}

Ints trailingAxes(const Node& node) { return axesFrom(node[0].axis(node.integer("axis", -1)), node[0].rank()); }

Results layerNorm(const Node& node, Name /*name*/) {
  const auto [values, average, inverseDeviation] = standardize(node, node[0], trailingAxes(node));
  const Expr scaled = broadcasting("mul", {values, node[1]});
  const Type stash = node.element("stash_type", node.type(DType::F32));
  const Expr result = node.unstretched(node.has(2) ? broadcasting("add", {scaled, node[2]}) : scaled, node[0]);
  return {{result, cast(average, stash), cast(inverseDeviation, stash)}, 1};
}

Expr inverseRootMeanSquare(Expr x, const Ints& axes, double epsilon) {
  return apply("rsqrt", {mean(x * x, axes, true) + epsilon}).named("scale");
}

Results rootMeanSquareNorm(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const Expr scale = inverseRootMeanSquare(x, trailingAxes(node), epsilonOf(node));
  return node.unstretched(broadcasting("mul", {cast(x * scale, node[1].element()), node[1]}), x);
}

// Along the last axis, with the scale in this slot and the bias in the next.
Expr normalizeRows(const Node& node, Expr x, int slot) {
  return plusBias(node, standardize(node, x, {-1}, kEpsilonOfBert).values * node.shaped(slot, {x.extent(-1)}),
                  slot + 1);
}

Expr withSkip(const Node& node, int biasSlot) {
  return plusBias(node, node.unstretched(broadcasting("add", {node[0], node[1]}), node[0]), biasSlot).named("sum");
}

// The two results in the middle are for training.
Results skipLayerNorm(const Node& node, Name /*name*/) {
  const Expr sum = withSkip(node, 4);
  return Exprs{normalizeRows(node, sum, 2), {}, {}, sum};
}

Results skipRootMeanSquareNorm(const Node& node, Name /*name*/) {
  const Expr sum = withSkip(node, 3);
  const Expr scaled = sum * inverseRootMeanSquare(sum, {-1}, node.real("epsilon", kEpsilonOfBert));
  return Exprs{scaled * node.shaped(2, {sum.extent(-1)}), {}, {}, sum};
}

// The sum of a token's embeddings by word, position and segment. The second result counts the tokens within the mask.
Results embedLayerNorm(const Node& node, Name /*name*/) {
  const Expr words = node[0];
  require(words.rank() == 2, node.op(), "needs tokens of the shape [batch, sequence]");
  const Type i32 = node.type(DType::I32);
  const Expr places = node.inputOr(8, iota(node.scope(), {1, words.extent(1)}, 1, i32));
  Expr sum = take(node[2], words, 0);
  sum = node.unstretched(broadcasting("add", {sum, take(node[3], places, 0)}), sum);
  if (node.has(1) || node.has(4)) sum = sum + take(node[4], node.shaped(1, words.extents()), 0);
  const Expr counts = node.has(7) ? reduce(cast(equal(node.shaped(7, words.extents()), 1.0), i32), "add", {1})
                                  : broadcast(node.scope().number(0, i32), {words.extent(0)});
  return Exprs{normalizeRows(node, sum, 5), counts, sum};
}

Results meanVarianceNorm(const Node& node, Name /*name*/) {
  const Ints axes = node.integers("axes", {0, 2, 3});
  const Expr centred = (node[0] - mean(node[0], axes, true)).named("centred");
  return centred / (sqrt(mean(centred * centred, axes, true)) + 1e-9);
}

Results unitNorm(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const Ints axis = {node.integer("axis", -1)};
  const Expr norm =
      node.integer("p", 2) == 1 ? reduce(abs(x), "add", axis, true) : sqrt(reduce(x * x, "add", axis, true));
  return where(equal(norm, 0.0), 0.0, x / norm);
}

Results localResponseNorm(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const int64_t size = node.integer("size");
  require(size >= 1, node.op(), "needs a positive size");
  Indices low(x.rank(), 0);
  Indices high = low;
  low[x.axis(1)] = (size - 1) / 2;
  high[x.axis(1)] = size / 2;
  const Expr squares = reduce(windows(pad(x * x, low, high, "constant"), {1}, {size}, {1}, {1}), "add", {-1});
  return x / apply("pow", {squares * (node.real("alpha", 1e-4) / static_cast<double>(size)) + node.real("bias", 1),
                           node.real("beta", 0.75)});
}

constexpr Rule kNormalizationRules[] = {
    {"BatchNormalization", 5, "epsilon momentum spatial training_mode=0", batchNorm},
    {"GroupNormalization", 3, "epsilon num_groups stash_type=1", groupNorm},
    {"InstanceNormalization", 3, "epsilon", instanceNorm},
    {"LayerNormalization", {2, 3}, "axis epsilon stash_type=1", layerNorm},
    {"LpNormalization", 1, "axis p=1|2", unitNorm},
    {"LRN", 1, "alpha beta bias size", localResponseNorm},
    {"MeanVarianceNormalization", 1, "axes", meanVarianceNorm},
    {"RMSNormalization", 2, "axis epsilon stash_type=1", rootMeanSquareNorm},
    // ONNX Runtime's optimizers put this one into the default domain.
    {"SimplifiedLayerNormalization", 2, "axis epsilon stash_type=1", rootMeanSquareNorm},
    {"com.microsoft.EmbedLayerNormalization", {7, 9}, "epsilon mask_index_type", embedLayerNorm},
    {"com.microsoft.SkipLayerNormalization", {3, 5}, "epsilon", skipLayerNorm},
    {"com.microsoft.SkipSimplifiedLayerNormalization", {3, 4}, "epsilon", skipRootMeanSquareNorm},
};

}  // namespace

std::span<const Rule> normalizationRules() { return kNormalizationRules; }

Expr perAxis(Expr parameter, Expr x, int64_t axis) {
  return parameter.type().numElements() == 1 ? reshape(parameter, Indices())
                                             : alignAt(parameter, x.axis(axis), x.rank());
}

}  // namespace weft::onnx
