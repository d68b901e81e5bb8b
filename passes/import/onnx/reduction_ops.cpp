// Reductions, scans and softmax.
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

Ints axesOf(const Node& node) {
  const Ints axes = node.constants(1, "axes");
  return axes.empty() && !node.flag("noop_with_empty_axes") ? weft::iota(node[0].rank()) : axes;
}

Expr total(const Node& node, Expr x, Name combine = "add") {
  return reduce(x, combine, axesOf(node), node.flag("keepdims", true));
}
Expr asFloats(const Node& node) { return node[0].element().isFloat() ? node[0] : cast(node[0], node.type(DType::F64)); }

Results plain(const Node& node, Name combine) { return total(node, node[0], combine); }
Results average(const Node& node, Name /*name*/) { return mean(node[0], axesOf(node), node.flag("keepdims", true)); }
Results sumOfSizes(const Node& node, Name /*name*/) { return total(node, abs(node[0])); }
Results sumOfSquares(const Node& node, Name /*name*/) { return total(node, node[0] * node[0]); }
Results logOfSum(const Node& node, Name /*name*/) { return cast(log(total(node, asFloats(node))), node[0].element()); }

Results length(const Node& node, Name /*name*/) {
  const Expr x = asFloats(node);
  return cast(sqrt(total(node, x * x)), node[0].element());
}

Results logOfSumOfPowers(const Node& node, Name /*name*/) {
  const Expr x = asFloats(node);
  const Expr largest = reduce(x, "max", axesOf(node), true);
  const Expr shift = where(apply("isinf", {largest}), 0.0, largest);
  return cast(log(total(node, exp(x - shift))) + total(node, shift), node[0].element());
}

Expr reversed(Expr x, int64_t axis) { return slice(x, axis, {.step = -1}); }

Results position(const Node& node, Name combine) {
  const int64_t axis = node.integer("axis", 0);
  if (!node.flag("select_last_index")) return argExtreme(node[0], combine, axis, node.flag("keepdims", true));
  const Expr fromEnd = argExtreme(reversed(node[0], axis), combine, axis, node.flag("keepdims", true));
  return cast(node.scope().index(node[0].extent(axis) - 1), fromEnd.element()) - fromEnd;
}

Results running(const Node& node, Name combine) {
  item(node[1]);
  const int axis = node[0].axis(node.constants(1)[0]);
  Expr x = node.flag("reverse") ? reversed(node[0], axis) : node[0];
  if (node.flag("exclusive")) {
    Indices low(x.rank(), 0);
    low[axis] = 1;
    x = slice(pad(x, low, Indices(x.rank(), 0), "constant", node.scope().number(combine == "mul" ? 1 : 0, x.element())),
              axis, {.stop = -1});
  }
  return node.flag("reverse") ? reversed(scan(x, combine, axis), axis) : scan(x, combine, axis);
}

// Before opset 13, all axes from the given one on count as one.
Ints softmaxAxes(const Node& node) {
  return node.opset() >= 13 ? Ints{node[0].axis(node.integer("axis", -1))}
                            : axesFrom(node[0].axis(node.integer("axis", 1)), node[0].rank());
}

Results normalizedPowers(const Node& node, Name /*name*/) { return softmax(node[0], softmaxAxes(node)); }

Results logSoftmax(const Node& node, Name /*name*/) {
  const Expr shifted = node[0] - reduce(node[0], "max", softmaxAxes(node), true).named("largest");
  return shifted - log(reduce(exp(shifted), "add", softmaxAxes(node), true).named("total"));
}

Results hardmax(const Node& node, Name /*name*/) {
  const Ints axes = softmaxAxes(node);
  const Indices extents = node[0].extents();
  const auto first = static_cast<int>(axes[0]);
  const Expr x =
      reshape(node[0], subrange(extents, 0, first) + Indices{productOf(subrange(extents, first, count(axes)))} +
                           subrange(extents, first + count(axes)));
  const Expr isFirst =
      equal(argExtreme(x, "max", first, true, true), iota(node.scope(), x.extents(), first, node.type(DType::I64)));
  return reshape(cast(isFirst, x.element()), extents);
}

constexpr Rule reduces(Name name, Results (*build)(const Node&, Name), Name combine = {}) {
  return {name, {1, 2}, "axes keepdims noop_with_empty_axes", build, combine};
}

constexpr Rule kReductionRules[] = {
    {"ArgMax", 1, "axis keepdims select_last_index", position, "max"},
    {"ArgMin", 1, "axis keepdims select_last_index", position, "min"},
    {"CumProd", 2, "exclusive reverse", running, "mul"},
    {"CumSum", 2, "exclusive reverse", running, "add"},
    {"Hardmax", 1, "axis", hardmax},
    {"LogSoftmax", 1, "axis", logSoftmax},
    {"Softmax", 1, "axis", normalizedPowers},
    reduces("ReduceL1", sumOfSizes),
    reduces("ReduceL2", length),
    reduces("ReduceLogSum", logOfSum),
    reduces("ReduceLogSumExp", logOfSumOfPowers),
    reduces("ReduceMax", plain, "max"),
    reduces("ReduceMean", average),
    reduces("ReduceMin", plain, "min"),
    reduces("ReduceProd", plain, "mul"),
    reduces("ReduceSum", plain, "add"),
    reduces("ReduceSumSquare", sumOfSquares),
};

}  // namespace

std::span<const Rule> reductionRules() { return kReductionRules; }

}  // namespace weft::onnx
