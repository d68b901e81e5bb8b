// Ops that read or write by an array of indices.
#include "ir/dialects/arith.h"
#include "ir/dialects/array.h"
#include "ir/dialects/shapes.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

std::string combinerOf(const Node& node) {
  return node.text("reduction", "none") == "none" ? "set" : node.text("reduction");
}

// The index into each axis of the data, for an array of indices into one of them.
Exprs elementIndices(const Node& node) {
  const auto [x, at] = std::pair(node[0], node[1]);
  require(at.rank() == x.rank(), node.op(), "needs indices of the rank of its data");
  const int along = x.axis(node.integer("axis", 0));
  return mapped(weft::iota(x.rank()), [&, x = x, at = at](int64_t axis) {
    if (axis == along) return checkedIndices(at, x, along);
    node.scope().checkAtMost(at.extent(axis), x.extent(axis),
                             str("the indices have the extent {{}} on axis {}, but the data only {{}}", axis),
                             {at.extent(axis), x.extent(axis)});
    return positions(node.scope(), at.extent(axis), static_cast<int>(axis), x.rank());
  });
}

// The index into each axis from `first` on, for indices whose last axis lists those.
Exprs tupleIndices(const Node& node, int64_t first) {
  const int64_t length = node[1].extent(-1).extent();
  require(length >= 1 && first >= 0 && first < node[1].rank() && first + length <= node[0].rank(), node.op(),
          "needs the last axis of its indices to have a fixed extent, from 1 to the rank of its data");
  return mapped(weft::iota(length), [&](int64_t at) {
    return checkedIndices(slice(node[1], -1, {.start = at, .isIndex = true}), node[0], static_cast<int>(first + at));
  });
}

// The leading axes that the indices cover become one.
Expr scatterFlat(const Node& node, const Exprs& at) {
  const Indices extents = node[0].extents();
  Expr flat = at[0];
  for (int axis = 1; axis < count(at); ++axis) flat = flat * node.scope().index(extents[axis]) + at[axis];
  const Indices rest = subrange(extents, count(at));
  const Expr rows = reshape(node[0], Indices{productOf(subrange(extents, 0, count(at)))} + rest);
  return reshape(scatterAt(rows, flat, broadcast(node.shaped(2, flat.extents() + rest), flat.extents() + rest), 0,
                           combinerOf(node)),
                 extents);
}

Results gatherSlices(const Node& node, Name /*name*/) { return take(node[0], node[1], node.integer("axis", 0)); }
Results gatherElements(const Node& node, Name /*name*/) { return gather(node[0], elementIndices(node)); }
Results scatterElements(const Node& node, Name /*name*/) { return scatterFlat(node, elementIndices(node)); }
Results scatterTuples(const Node& node, Name /*name*/) { return scatterFlat(node, tupleIndices(node, 0)); }

Results gatherTuples(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const int64_t batches = node.integer("batch_dims", 0);
  const Exprs tuple = tupleIndices(node, batches);
  const int shift = node[1].rank() - 1 - static_cast<int>(batches) - count(tuple);
  return gather(x, mapped(weft::iota(x.rank()), [&](int64_t axis) {
                  if (axis >= batches && axis < batches + count(tuple))
                    return alignAt(tuple[axis - batches], 0, x.rank() + shift);
                  return positions(node.scope(), x.extent(axis), static_cast<int>(axis) + (axis < batches ? 0 : shift),
                                   x.rank() + shift);
                }));
}

Results oneHot(const Node& node, Name /*name*/) {
  Scope& scope = node.scope();
  const int rank = node[0].rank() + 1;
  const int axis = normalizeAxis(node.integer("axis", -1), rank);
  item(node[1]);
  const Value given = node.scalars(1)[0];
  const Index depth = given.type().isFloat()
                          ? convertNumber(scope.builder(), given, given.type(), scope.builder().indexType())
                          : node.indices(1)[0];
  scope.checkAtMost(0, depth, "the depth cannot be {}", {depth});
  Indices extents = node[0].extents();
  extents.insert(extents.begin() + axis, 1);
  const Expr at = reshape(cast(node[0], scope.builder().indexType()), extents);
  const auto value = [&](int64_t which) { return slice(node[2], 0, {.start = which, .isIndex = true}); };
  return where(equal(where(at < 0.0, at + scope.index(depth), at), positions(scope, depth, axis, rank)), value(1),
               value(0));
}

Results reverseSequences(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const auto [batch, time] = std::array{x.axis(node.integer("batch_axis", 1)), x.axis(node.integer("time_axis", 0))};
  require(batch != time, node.op(), "needs two different axes");
  const Expr lengths = alignAt(cast(node.shaped(1, {x.extent(batch)}), x.builder().indexType()), batch, x.rank());
  const Expr steps = positions(node.scope(), x.extent(time), time, x.rank());
  const Expr mirrored = lengths - 1.0 - steps;
  return gatherAlong(x, checkedIndices(where(steps < lengths, mirrored, steps), x, time), time);
}

// Each batch has its own place in a cache for the new part, which under `circular` wraps around.
Results updateCache(const Node& node, Name /*name*/) {
  Scope& scope = node.scope();
  const Expr cache = node[0];
  const int axis = cache.axis(node.integer("axis", -2));
  require(axis > 0 && node[1].rank() == cache.rank(), node.op(),
          "needs an update of its cache's rank, and an axis behind the batch");
  Indices extents = cache.extents();
  const Index capacity = std::exchange(extents[axis], node[1].extent(axis));
  const Expr starts = node.has(2) ? cast(node.shaped(2, {extents[0]}), scope.builder().indexType())
                                  : broadcast(scope.index(0), {extents[0]});
  const bool wraps = node.text("mode") == "circular";
  const Index end = extents[axis] + (wraps ? 0 : toIndex(reduce(max(starts, 0.0), "max", {0})));
  scope.checkAtMost(end, capacity, "an update ends at {}, but its cache holds {}", {end, capacity});
  const Expr places = positions(scope, capacity, axis, cache.rank());
  const Expr ahead = places - alignAt(starts, 0, cache.rank());
  const Expr offsets = wraps ? apply("mod", {ahead, scope.index(capacity)}) : ahead;
  const Expr last = scope.index(extents[axis] - 1);
  const Expr within = max(min(offsets, last), 0.0);
  const Expr padded =
      pad(node.shaped(1, extents), Indices(cache.rank(), 0),
          mapped(weft::iota(cache.rank()), [&](int own) { return Index(own == axis ? 1 : 0); }), "constant");
  const Expr fresh = gatherAlong(padded, within, axis);
  const Expr isPastStart = offsets >= 0.0;
  return where(isPastStart & (last >= offsets), fresh, cache);
}

constexpr Rule kIndexRules[] = {
    {"Gather", 2, "axis", gatherSlices},
    {"GatherElements", 2, "axis", gatherElements},
    {"GatherND", 2, "batch_dims", gatherTuples},
    {"OneHot", 3, "axis", oneHot},
    {"ReverseSequence", 2, "batch_axis time_axis", reverseSequences},
    {"Scatter", 3, "axis", scatterElements},
    {"ScatterElements", 3, "axis reduction=none|add|mul|min|max", scatterElements},
    {"ScatterND", 3, "reduction=none|add|mul|min|max", scatterTuples},
    {"TensorScatter", {2, 3}, "axis mode=linear|circular", updateCache},
};

}  // namespace

std::span<const Rule> indexRules() { return kIndexRules; }

}  // namespace weft::onnx
