// compress and nonzero, whose extents depend on data.
#include "ir/dialects/array/composite.h"

namespace weft::nd {
namespace {

// The positions at which a mask with one axis holds. Each goes to the place that the running count gives it, and the
// others to a spare place behind them all.
Expr truePositions(Expr mask) {
  Scope& scope = mask.scope();
  const Index length = mask.extent(0);
  const Expr ones = cast(mask, scope.builder().indexType());
  const Expr places = where(mask, scan(ones, "add", 0).named("running_count") - 1.0, scope.index(length));
  const Expr none = broadcast(scope.index(0), {length + 1});
  const Expr all = scatterAt(none, places.named("places"), positions(scope, length, 0, 1), 0, "set");
  const Index number = boundedCount(reduce(ones, "add", {0}), length);
  return slice(all.named("kept"), 0, {.start = 0, .stop = number, .isInRange = true});
}

constexpr Composite kMaskOps[] = {
    {"array.compress", 2, "axis",
     [](const Call& call) { return compress(call.tensor(0), call.tensor(1), call.integer("axis", 0)); }},
    {"array.nonzero", 1, "", [](const Call& call) { return nonzero(call.tensor(0)); }}};

}  // namespace

std::span<const Composite> maskOps() { return kMaskOps; }

Index boundedCount(Expr number, const Index& bound) {
  Builder& builder = number.builder();
  return minOf(builder, {maxOf(builder, {toIndex(number), 0}), bound}, "count");
}

Expr compress(Expr x, Expr mask, int64_t axis) {
  if (mask.rank() != 1 || !mask.element().isBool())
    fail("a mask has one axis of i1, but {} is {}", mask.name(), mask.type());
  x.scope().checkAtMost(
      mask.extent(0), x.extent(axis),
      str("a mask of {{}} is longer than axis {} of {}, whose extent is {{}}", x.axis(axis), x.name()),
      {mask.extent(0), x.extent(axis)});
  return gatherAlong(x, alignAt(truePositions(mask), x.axis(axis), x.rank()), axis);
}

Expr nonzero(Expr x) {
  if (x.rank() == 0) fail("{} has no axis, and so no indices", x.name());
  Scope& scope = x.scope();
  const Indices extents = x.extents();
  const Expr mask = reshape(cast(x, x.builder().type(DType::Bool)), Indices{productOf(extents)});
  const Expr flat = alignAt(truePositions(mask), 1, 2);
  const Exprs rows = mapped(weft::iota(x.rank()), [&](int axis) {
    const Expr lines = flat / scope.index(productOf(subrange(extents, axis + 1)));
    return cast(axis == 0 ? lines : apply("rem", {lines, scope.index(extents[axis])}), x.builder().type(DType::I64));
  });
  return concat(rows, 0);
}

}  // namespace weft::nd
