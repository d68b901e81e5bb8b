// Sliding windows, convolution, and its transpose.
#include "ir/ranges.h"
#include "passes/import/onnx/window.h"

namespace weft::onnx {
namespace {

// Splits the padding of an axis in two. The odd one goes to the end only under SAME_UPPER.
void spread(const Node& node, Window& window, int axis, const Index& total) {
  window.low[axis] = node.text("auto_pad") == "SAME_UPPER" ? total.floorDiv(2) : total - total.floorDiv(2);
  window.high[axis] = total - window.low[axis];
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

constexpr Rule kWindowRules[] = {
    {"Conv", {2, 3}, WEFT_WINDOW_ATTRS "group", convolution},
    {"ConvTranspose", {2, 3}, WEFT_WINDOW_ATTRS "group output_padding output_shape", transposedConvolution},
};

}  // namespace

std::span<const Rule> windowRules() { return kWindowRules; }

Ints listOf(const Node& node, Name name, int length, int64_t otherwise) {
  Ints list = node.integers(name, Ints(length, otherwise));
  require(
      count(list) == length && allOf(list, [&](int64_t number) { return number >= otherwise && number <= INT32_MAX; }),
      node.op(), "needs '{}' to list {} from {} on", name, counted(length, "number"), otherwise);
  return list;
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

// ONNX leaves it to the runtime how a convolution is rounded.
Expr convolve(const Node& node, Expr x, Expr w) {
  return conv(x, w, paddedWindow(node, x, tapsOf(w)), node.integer("group", 1), x.element().isFloat());
}

}  // namespace weft::onnx
