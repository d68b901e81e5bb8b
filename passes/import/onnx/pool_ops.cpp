// Pooling, and the two ops that undo a sliding window.
#include "ir/dialects/arith.h"
#include "passes/import/onnx/window.h"

namespace weft::onnx {
namespace {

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

// The position in all of `x` of each element, which within an image may count the first axis fastest.
Expr flatPositions(Expr x, bool isColumnMajor) {
  Ints order = weft::iota(x.rank());
  if (isColumnMajor) std::reverse(order.begin() + 2, order.end());
  Expr flat = x.scope().index(0);
  for (const int64_t axis : order) {
    const Expr earlier = flat * x.scope().index(x.extent(axis));
    flat = earlier + positions(x.scope(), x.extent(axis), static_cast<int>(axis), x.rank());
  }
  return flat;
}

class Pool {
 public:
  explicit Pool(const Node& node)
      : node_(node),
        rank_(node[0].rank()),
        sizes_(listOf(node, "kernel_shape", std::max(rank_ - 2, 0), 1)),
        window_(paddedWindow(node, node[0], {sizes_.begin(), sizes_.end()})),
        low_(Indices(2, 0) + window_.low),
        high_(Indices(2, 0) + window_.high),
        overhang_(Indices(2, 0) + overhangOf(node, window_)) {}

  /// The windows, whose own axes come last.
  Expr windowsOver(Expr x, Scalar filler) const {
    const Indices beyond = mapped(weft::iota(rank_), [&](int64_t axis) { return high_[axis] + overhang_[axis]; });
    return windowsOf(pad(x, low_, beyond, "constant", node_.scope().number(filler, x.element())).named("padded"));
  }

  Expr reduced(Expr taps, Name combine) const { return reduce(taps, combine, axesFrom(rank_, 2 * rank_ - 2)); }

  /// What an average is divided by.
  Operand counts() const {
    Scope& scope = node_.scope();
    const Indices none(rank_, 0);
    const Type real = node_[0].element();
    const bool countsPadding = node_.flag("count_include_pad");
    if (overhang_ == none && (countsPadding || (low_ == none && high_ == none)))
      return static_cast<double>(product(sizes_));
    const Expr ones = broadcast(scope.number(1, real), Indices(2, 1) + subrange(node_[0].extents(), 2));
    const Expr counted = pad(ones, low_, high_, "constant", scope.number(countsPadding ? 1 : 0, real));
    return reduced(windowsOf(pad(counted, none, overhang_, "constant")), "add").named("counts");
  }

 private:
  Expr windowsOf(Expr padded) const {
    return windows(padded, axesFrom(2, rank_), window_.sizes, window_.strides, window_.dilations, true);
  }

  const Node& node_;
  int rank_;
  Ints sizes_;
  Window window_;
  Indices low_;
  Indices high_;
  Indices overhang_;
};

Results averagePool(const Node& node, Name /*name*/) {
  const Pool pool(node);
  const Expr total = pool.reduced(pool.windowsOver(node[0], {}), "add");
  return total / pool.counts();
}

// Of equal maxima, the index is that of the first in row-major order.
Results maxPool(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const Pool pool(node);
  const DType type = x.element().dtype();
  const Scalar lowest =
      isUnsigned(type) ? Scalar() : findCombiner(isFloat(type) ? "arith.maximumf" : "arith.maxsi")->neutral(type);
  const Expr taps = pool.windowsOver(x, lowest);
  const Expr greatest = pool.reduced(taps, "max");
  if (!node.gives(1)) return greatest;
  const Index size = productOf(x.extents());
  const Expr isEqual = equal(taps, alignAt(greatest, 0, taps.rank()));
  const Expr isGreatest = isEqual | apply("isnan", {taps});
  const Expr places = pool.windowsOver(flatPositions(x, false), Scalar::ofInt(INT64_MAX));
  Expr first = pool.reduced(where(isGreatest, places, node.scope().index(size - 1)), "min");
  if (node.flag("storage_order"))
    first = gather(reshape(flatPositions(x, true), Indices{size}), {min(first, node.scope().index(size - 1))});
  return Exprs{greatest, cast(first, node.type(DType::I64))};
}

Results normPool(const Node& node, Name scope) {
  const double power = node.real("p", 2);
  const Expr powers = power == 2 ? node[0] * node[0] : apply("pow", {abs(node[0]), power});
  const auto overWindows = [&] {
    const Pool pool(node);
    return pool.reduced(pool.windowsOver(powers, {}), "add");
  };
  const Expr total = scope == "global" ? reduce(powers, "add", axesFrom(2, powers.rank()), true) : overWindows();
  return power == 2 ? sqrt(total) : apply("pow", {total, 1 / power});
}

// The indices count in the shape that the window implies. A larger `output_shape` adds zeros at the ends.
Results unpool(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const Ints sizes = listOf(node, "kernel_shape", std::max(x.rank() - 2, 0), 1);
  const Window window = windowOf(node, x, {sizes.begin(), sizes.end()});
  Indices extents = x.extents();
  for (int axis = 0; axis < window.numAxes(); ++axis) {
    Index& extent = extents[axis + 2];
    extent = (extent - 1) * window.strides[axis] + window.span(axis) - window.low[axis] - window.high[axis];
    node.scope().checkAtMost(0, extent, "an extent cannot be {}", {extent});
  }
  const Expr zeros = broadcast(node.scope().number(0, x.element()), {productOf(extents)});
  const Expr result = reshape(scatter(zeros, node.shaped(1, x.extents()), x, 0, "set"), extents);
  const Indices wanted = node.has(2) ? node.indices(2) : extents;
  require(wanted.size() == extents.size(), node.op(), "needs an output extent for each axis");
  return pad(result, Indices(x.rank(), 0),
             mapped(weft::iota(x.rank()), [&](int64_t axis) { return wanted[axis] - extents[axis]; }), "constant");
}

// The inverse of taking windows: each element is added to the pixel that it would come from.
Results columnsToImage(const Node& node, Name /*name*/) {
  Scope& scope = node.scope();
  const Indices image = node.indices(1);
  const Indices block = node.indices(2);
  require(node[0].rank() == 3 && image.size() == block.size(), node.op(),
          "needs three axes, and a block of the image's rank");
  for (const Index& extent : image + block) scope.checkAtMost(1, extent, "an extent cannot be {}", {extent});
  const Indices planes = {node[0].extent(0), node[0].extent(1).floorDiv(productOf(block))};
  const Expr one = broadcast(scope.number(0, node[0].element()), Indices(2, 1) + image);
  const Window window = windowOf(node, one, block);
  const Expr padded = pad(one, Indices(2, 0) + window.low, Indices(2, 0) + window.high, "constant");
  const int rank = padded.rank();
  const Expr pixels = windows(flatPositions(padded, false), axesFrom(2, rank), block, window.strides, window.dilations);
  const Expr places = transpose(pixels, Ints{0, 1} + axesFrom(rank, pixels.rank()) + axesFrom(2, rank));
  const Indices size = {productOf(places.extents())};
  const Expr zeros = broadcast(scope.number(0, one.element()), planes + Indices{productOf(padded.extents())});
  const Expr sums = scatterAt(zeros, reshape(places, size), reshape(node[0], planes + size), 2, "add");
  return slice(reshape(sums, planes + subrange(padded.extents(), 2)),
               Subscripts(2) + mapped(weft::iota(count(image)), [&](int64_t axis) {
                 return Subscript{.start = window.low[axis], .stop = window.low[axis] + image[axis], .isInRange = true};
               }));
}

Results globalPool(const Node& node, Name combine) {
  const Ints axes = axesFrom(2, node[0].rank());
  return combine == "max" ? reduce(node[0], combine, axes, true) : mean(node[0], axes, true);
}

constexpr Rule kPoolRules[] = {
    {"AveragePool", 1, WEFT_WINDOW_ATTRS "ceil_mode count_include_pad", averagePool},
    {"Col2Im", 3, "dilations pads strides", columnsToImage},
    {"GlobalAveragePool", 1, "", globalPool, "add"},
    {"GlobalLpPool", 1, "p", normPool, "global"},
    {"GlobalMaxPool", 1, "", globalPool, "max"},
    {"LpPool", 1, WEFT_WINDOW_ATTRS "ceil_mode p", normPool},
    {"MaxPool", 1, WEFT_WINDOW_ATTRS "ceil_mode storage_order", maxPool},
    {"MaxUnpool", {2, 3}, "kernel_shape pads strides", unpool},
};

}  // namespace

std::span<const Rule> poolRules() { return kPoolRules; }

}  // namespace weft::onnx
