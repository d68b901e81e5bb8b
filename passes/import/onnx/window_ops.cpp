// Convolution, its transpose, and pooling.
#include <cmath>

#include "ir/dialects/arith.h"
#include "ir/dialects/array.h"
#include "ir/ranges.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

/// A window that slides along all axes but the first two.
struct Window : Sliding {
  Indices sizes;

  int numAxes() const { return count(sizes); }
  Index span(int axis) const { return (sizes[axis] - 1) * dilations[axis] + 1; }
};

Ints listOf(const Node& node, Name name, int length, int64_t otherwise) {
  Ints list = node.integers(name, Ints(length, otherwise));
  require(
      count(list) == length && allOf(list, [&](int64_t number) { return number >= otherwise && number <= INT32_MAX; }),
      node.op(), "needs '{}' to list {} from {} on", name, counted(length, "number"), otherwise);
  return list;
}

// Splits the padding of an axis in two. The odd one goes to the end only under SAME_UPPER.
void spread(const Node& node, Window& window, int axis, const Index& total) {
  window.low[axis] = node.text("auto_pad") == "SAME_UPPER" ? total.floorDiv(2) : total - total.floorDiv(2);
  window.high[axis] = total - window.low[axis];
}

Window windowOf(const Node& node, Expr x, const Indices& sizes) {
  const int numAxes = count(sizes);
  require(numAxes >= 1 && x.rank() == numAxes + 2, node.op(),
          "needs an input with two more axes than its window, not {}", x.type());
  const Ints stated = node.integers("kernel_shape", extentsOf(sizes));
  require(compatible(stated, extentsOf(sizes)), node.op(), "has a kernel_shape that its weights do not");
  const Ints pads = node.text("auto_pad") == "VALID" ? Ints(2 * sizes.size(), 0) : listOf(node, "pads", 2 * numAxes, 0);
  return {{listOf(node, "strides", numAxes, 1),
           listOf(node, "dilations", numAxes, 1),
           {pads.begin(), pads.begin() + numAxes},
           {pads.begin() + numAxes, pads.end()}},
          sizes};
}

// With the padding that `auto_pad` asks for.
Window paddedWindow(const Node& node, Expr x, const Indices& sizes) {
  Window window = windowOf(node, x, sizes);
  for (int axis = 0; axis < window.numAxes() && node.text("auto_pad").starts_with("SAME"); ++axis) {
    const Index extent = x.extent(axis + 2);
    const int64_t stride = window.strides[axis];
    const Index total = (extent.ceilDiv(stride) - 1) * stride + window.span(axis) - extent;
    spread(node, window, axis, isNeverNegative(window.span(axis) - stride) ? total : node.scope().max(0, total));
  }
  return window;
}

Indices tapsOf(Expr w) { return subrange(w.extents(), std::min(2, w.rank())); }
Expr withBias(const Node& node, Expr y) { return node.has(2) ? y + perAxis(node.shaped(2, {y.extent(1)}), y, 1) : y; }
Results convolution(const Node& node, Name /*name*/) {
  return withBias(node,
                  productOnIntegers(node[0], node[1], 0, 1, [&](Expr x, Expr w) { return convolve(node, x, w); }));
}

Results transposedConvolution(const Node& node, Name /*name*/) {
  const auto [x, w] = std::pair(node[0], node[1]);
  Window window = windowOf(node, x, tapsOf(w));
  const int numAxes = window.numAxes();
  const Ints extra = listOf(node, "output_padding", numAxes, 0);
  const Ints wanted = node.integers("output_shape");
  const int64_t groups = node.integer("group", 1);
  require(groups >= 1 && (wanted.empty() || count(wanted) >= numAxes), node.op(),
          "needs a group, and an output extent for each axis");
  Indices extents;
  for (int axis = 0; axis < numAxes; ++axis) {
    const int64_t stride = window.strides[axis];
    const Index full = (x.extent(axis + 2) - 1) * stride + extra[axis] + window.span(axis);
    const bool isSame = node.text("auto_pad").starts_with("SAME");
    const Index excess = full - (wanted.empty() ? x.extent(axis + 2) * stride : wanted.end()[axis - numAxes]);
    if (isSame) {
      spread(node, window, axis, excess);
    } else if (!wanted.empty()) {
      // A shape beyond the full result gets its zeros at the end.
      spread(node, window, axis, node.scope().max(0, excess));
      window.high[axis] = excess - window.low[axis];
    }
    extents.push_back(full - window.low[axis] - window.high[axis]);
    node.scope().checkAtMost(1, extents.back(), "a transposed convolution cannot have the extent {}", {extents.back()});
  }
  return withBias(node, convolveTransposed(x, w, window, extents, groups));
}

// What `ceil_mode` adds behind the padding, so that a last window fits if it starts within the input.
Indices overhangOf(const Node& node, const Window& window) {
  Scope& scope = node.scope();
  return mapped(weft::iota(window.numAxes()), [&](int64_t axis) -> Index {
    if (!node.flag("ceil_mode") || node.text("auto_pad", "NOTSET") != "NOTSET") return 0;
    const Index start = node[0].extent(axis + 2) + window.low[axis];
    const Index room = start + window.high[axis] - window.span(static_cast<int>(axis));
    return scope.max(0, scope.min(room.ceilDiv(window.strides[axis]), (start - 1).floorDiv(window.strides[axis])) *
                                window.strides[axis] -
                            room);
  });
}

Results pool(const Node& node, Name combine) {
  const Expr x = node[0];
  const Ints sizes = listOf(node, "kernel_shape", std::max(x.rank() - 2, 0), 1);
  const Window window = paddedWindow(node, x, {sizes.begin(), sizes.end()});
  const Indices none(x.rank(), 0);
  const auto [low, high, overhang] =
      std::tuple(Indices(2, 0) + window.low, Indices(2, 0) + window.high, Indices(2, 0) + overhangOf(node, window));
  const Indices beyond = mapped(weft::iota(x.rank()), [&, high = high, overhang = overhang](int64_t axis) {
    return high[axis] + overhang[axis];
  });
  const auto pooled = [&](Expr padded) {
    return reduce(windows(padded, axesFrom(2, x.rank()), window.sizes, window.strides, window.dilations, true), combine,
                  axesFrom(x.rank(), 2 * x.rank() - 2));
  };
  const DType type = x.element().dtype();
  const Scalar lowest =
      isUnsigned(type) ? Scalar() : findCombiner(isFloat(type) ? "arith.maximumf" : "arith.maxsi")->neutral(type);
  const Expr total =
      pooled(pad(x, low, beyond, "constant", node.scope().number(combine == "max" ? lowest : Scalar(), x.element()))
                 .named("padded"));
  if (combine == "max") return total;
  const bool countsPadding = node.flag("count_include_pad");
  if (overhang == none && (countsPadding || (low == none && high == none)))
    return total / static_cast<double>(product(sizes));
  const Expr ones = broadcast(node.scope().number(1, x.element()), Indices(2, 1) + subrange(x.extents(), 2));
  const Expr counted = pad(ones, low, high, "constant", node.scope().number(countsPadding ? 1 : 0, x.element()));
  return total / pooled(pad(counted, none, overhang, "constant")).named("counts");
}

Results globalPool(const Node& node, Name combine) {
  const Ints axes = axesFrom(2, node[0].rank());
  return combine == "max" ? reduce(node[0], combine, axes, true) : mean(node[0], axes, true);
}

constexpr Rule kWindowRules[] = {
    {"AveragePool", 1, WEFT_WINDOW_ATTRS "ceil_mode count_include_pad", pool, "add"},
    {"Conv", {2, 3}, WEFT_WINDOW_ATTRS "group", convolution},
    {"ConvTranspose", {2, 3}, WEFT_WINDOW_ATTRS "group output_padding output_shape", transposedConvolution},
    {"GlobalAveragePool", 1, "", globalPool, "add"},
    {"GlobalMaxPool", 1, "", globalPool, "max"},
    {"MaxPool", 1, WEFT_WINDOW_ATTRS "ceil_mode storage_order", pool, "max"},
};

}  // namespace

std::span<const Rule> windowRules() { return kWindowRules; }

// ONNX leaves it to the runtime how a convolution is rounded.
Expr convolve(const Node& node, Expr x, Expr w) {
  return conv(x, w, paddedWindow(node, x, tapsOf(w)), node.integer("group", 1), x.element().isFloat());
}

}  // namespace weft::onnx
