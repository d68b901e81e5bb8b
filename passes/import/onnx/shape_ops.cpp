// Ops that make arrays, or only rearrange their elements.
#include <cmath>

#include "ir/dialects/shapes.h"
#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

Expr constantOf(const Node& node, Attr value) { return node.scope().wrap(node.scope().builder().constant(value)); }

Results constant(const Node& node, Name /*name*/) {
  if (node.attr("value").is(AttrKind::Dense)) return constantOf(node, node.attr("value"));
  for (const Name name : {"value_float", "value_int", "value_floats", "value_ints"}) {
    if (!node.attr(name)) continue;
    const bool isList = name.ends_with('s');
    const Type written = node.op()->type().element();
    const bool holdsFloats = name.starts_with("value_float");
    const Type element = written.isScalar() && written.isFloat() == holdsFloats
                             ? written
                             : node.type(holdsFloats ? DType::F32 : DType::I64);
    const auto numbers = holdsFloats ? mapped(isList ? node.reals(name) : Reals{node.real(name, 0)}, Scalar::ofFloat)
                                     : mapped(isList ? node.integers(name) : Ints{node.integer(name)}, Scalar::ofInt);
    const size_t size = byteSize(element.dtype());
    std::string bytes(numbers.size() * size, '\0');
    for (size_t at = 0; at < numbers.size(); ++at) numbers[at].store(&bytes[at * size], element.dtype());
    return constantOf(node, Attr::dense(Type::tensor(isList ? Shape{count(numbers)} : Shape(), element), bytes));
  }
  fail("'onnx.Constant' needs its value, with the elements written out");
}

Indices checkedExtents(const Node& node, int slot) {
  Indices extents = node.indices(slot);
  for (const Index& extent : extents) node.scope().checkAtMost(0, extent, "an extent cannot be {}", {extent});
  return extents;
}

Results constantOfShape(const Node& node, Name /*name*/) {
  const Attr value = node.attr("value");
  require(!value || value.is(AttrKind::Dense), node.op(), "needs its value as dense<> elements");
  return broadcast(value ? item(constantOf(node, value)) : node.scope().number(0, node.type(DType::F32)),
                   checkedExtents(node, 0));
}

Results range(const Node& node, Name /*name*/) {
  const auto [start, step] = std::pair(item(node[0]), item(node[2]));
  item(node[1]);
  const double delta = node.realConstants(2)[0];
  require(delta != 0, node.op(), "cannot have a delta of 0");
  Index length;
  if (start.element().isFloat()) {
    const double steps = std::ceil((node.realConstants(1)[0] - node.realConstants(0)[0]) / delta);
    require(steps < static_cast<double>(limits::kElements), node.op(), "has too many elements");
    length = static_cast<int64_t>(std::max(steps, 0.0));
  } else {
    const int64_t stride = std::max(node.constants(2)[0], -INT64_MAX);
    length = node.scope().max(
        0, ((node.indices(1)[0] - node.indices(0)[0]) * (stride < 0 ? -1 : 1)).ceilDiv(std::abs(stride)));
  }
  return iota(node.scope(), {length}, 0, start.element()) * step + start;
}

// How far each of the last two axes' elements lies above the diagonal.
Expr aboveDiagonal(Expr x) {
  return positions(x.scope(), x.extent(-1), 1, 2) - positions(x.scope(), x.extent(-2), 0, 2);
}

Results eye(const Node& node, Name /*name*/) {
  return cast(equal(aboveDiagonal(node[0]), node.scope().index(node.integer("k", 0))),
              node.element("dtype", node[0].element()));
}

Results triangle(const Node& node, Name /*name*/) {
  const Expr diagonal = node.scope().index(node.has(1) ? toIndex(node[1]) : 0);
  return where(apply(node.flag("upper", true) ? "ge" : "le", {aboveDiagonal(node[0]), diagonal}), node[0], 0.0);
}

Expr asInteger(const Node& node, const Index& index) {
  const Type type = node.type(DType::I64);
  return index.constant() ? node.scope().number(Scalar::ofInt(index.extent()), type)
                          : cast(node.scope().index(index), type);
}

Results shape(const Node& node, Name /*name*/) {
  const int64_t rank = node[0].rank();
  const auto bound = [&](int64_t given) { return std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank); };
  const Exprs parts = mapped(axesFrom(bound(node.integer("start", 0)), bound(node.integer("end", rank))),
                             [&](int64_t axis) { return broadcast(asInteger(node, node[0].extent(axis)), {1}); });
  return parts.empty() ? broadcast(asInteger(node, 0), {0}) : concat(parts, 0);
}

Results size(const Node& node, Name /*name*/) { return asInteger(node, productOf(node[0].extents())); }

Results reshapeTo(const Node& node, Name /*name*/) {
  const Indices given = node.indices(1);
  return reshape(node[0], mapped(weft::iota(count(given)), [&](int64_t axis) -> std::optional<Index> {
                   if (given[axis] == -1) return std::nullopt;
                   return given[axis] == 0 && !node.flag("allowzero") ? node[0].extent(axis) : given[axis];
                 }));
}

Results flatten(const Node& node, Name /*name*/) {
  const int64_t given = node.integer("axis", 1);
  const int axis = given == node[0].rank() ? node[0].rank() : node[0].axis(given);
  return reshape(
      node[0], Indices{productOf(subrange(node[0].extents(), 0, axis)), productOf(subrange(node[0].extents(), axis))});
}

Results squeeze(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const Ints axes = mapped(node.constants(1, "axes"), [&](int64_t axis) -> int64_t { return x.axis(axis); });
  require(!axes.empty() || x.type().isStatic(), node.op(),
          "without axes needs fixed extents, but has {}; fix them with --shape", x.type());
  Indices kept;
  Ints sources;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool drops = axes.empty() ? x.extent(axis) == 1 : contains(axes, axis);
    const std::string message = str("cannot squeeze axis {} of {}, whose extent is {{}}", axis, x.name());
    if (drops) weft::checkEqual(x.builder(), x.extent(axis), 1, message);
    sources.push_back(drops ? -1 : count(kept));
    if (!drops) kept.push_back(x.extent(axis));
  }
  return reindex(x, AffineMap::projection(count(kept), sources), kept);
}

Results unsqueeze(const Node& node, Name /*name*/) {
  const Ints given = node.constants(1, "axes");
  const int rank = node[0].rank() + count(given);
  const Ints axes = mapped(given, [&](int64_t axis) -> int64_t { return normalizeAxis(axis, rank); });
  Ints kept = weft::iota(rank);
  std::erase_if(kept, [&](int64_t axis) { return contains(axes, axis); });
  require(count(kept) == node[0].rank(), node.op(), "repeats an axis");
  return reshape(node[0], mapped(weft::iota(rank), [&](int64_t axis) {
                   return contains(axes, axis) ? 1 : node[0].extent(indexOf(kept, axis));
                 }));
}

Results transposeAxes(const Node& node, Name /*name*/) {
  const Ints axes = weft::iota(node[0].rank());
  return transpose(node[0], node.integers("perm", {axes.rbegin(), axes.rend()}));
}

Results expand(const Node& node, Name /*name*/) {
  const Exprs pair =
      stretchOnes({node[0], broadcast(node.scope().number(0, node[0].element()), checkedExtents(node, 1))});
  return broadcast(pair[0], min(pair[0], pair[1]).extents());
}

Results tile(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const Indices repeats = checkedExtents(node, 1);
  require(count(repeats) == x.rank(), node.op(), "needs a repeat for each axis of {}", x.type());
  if (x.rank() == 0) return x;
  return gather(x, mapped(weft::iota(x.rank()), [&](int64_t axis) {
                  const Expr at =
                      positions(node.scope(), x.extent(axis) * repeats[axis], static_cast<int>(axis), x.rank());
                  return repeats[axis] == 1 ? at : apply("rem", {at, node.scope().index(x.extent(axis))});
                }));
}

Results concatenate(const Node& node, Name /*name*/) {
  Exprs parts = node.inputs();
  std::erase_if(parts, [](Expr part) { return part.type().shape() == Shape{0}; });
  return parts.empty() ? node[0] : concat(parts, node.integer("axis"));
}

Results splitUp(const Node& node, Name /*name*/) {
  const int64_t axis = node.integer("axis", 0);
  const Index extent = node[0].extent(axis);
  const int numParts = node.op()->numResults();
  Indices lengths = node.indices(1, "split");
  require((lengths.empty() || count(lengths) == numParts) && node.integer("num_outputs", numParts) == numParts,
          node.op(), "needs a length for each result");
  const bool isGiven = !lengths.empty();
  lengths.resize(numParts, extent.ceilDiv(numParts));
  Index end = 0;
  const Exprs parts = mapped(lengths, [&](const Index& length) {
    node.scope().checkAtMost(0, length, "a part cannot have the length {}", {length});
    const Index start = std::exchange(end, end + length);
    return slice(node[0], axis, {start, end});
  });
  if (isGiven)
    weft::checkEqual(node.scope().builder(), end, extent, "the parts of a split add up to {}, but the axis has {}");
  return parts;
}

Results sliceUp(const Node& node, Name /*name*/) {
  const auto [starts, ends] = std::pair(node.indices(1, "starts"), node.indices(2, "ends"));
  Ints axes = node.constants(3, "axes");
  Ints steps = node.constants(4);
  if (axes.empty()) axes = weft::iota(count(starts));
  if (steps.empty()) steps.assign(starts.size(), 1);
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(), node.op(),
          "needs as many ends, axes and steps as starts");
  Subscripts subscripts(node[0].rank());
  for (size_t at = 0; at < axes.size(); ++at) subscripts[node[0].axis(axes[at])] = {starts[at], ends[at], steps[at]};
  return slice(node[0], subscripts);
}

Results padAxes(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const Indices pads = node.indices(1, "pads");
  const Ints axes = node.has(3) ? node.constants(3) : weft::iota(x.rank());
  require(pads.size() == 2 * axes.size(), node.op(), "needs two amounts for each of {} axes", axes.size());
  Indices low(x.rank(), 0);
  Indices high = low;
  for (size_t at = 0; at < axes.size(); ++at)
    std::tie(low[x.axis(axes[at])], high[x.axis(axes[at])]) = std::pair(pads[at], pads[at + axes.size()]);
  const bool hasValue = node.has(2) && node[2].type().numElements() != 0;
  return padOrCrop(x, low, high, node.text("mode", "constant"),
                   hasValue ? node[2] : node.scope().number(node.real("value", 0), x.element()));
}

Results moveBlocks(const Node& node, Name direction) {
  const int64_t block = node.integer("blocksize");
  require(node[0].rank() == 4 && block >= 1 && block <= INT16_MAX, node.op(),
          "needs four axes, and a positive blocksize");
  const Indices e = node[0].extents();
  if (direction == "to depth") {
    const Expr blocks = reshape(node[0], Indices{e[0], e[1], e[2].floorDiv(block), block, e[3].floorDiv(block), block});
    return reshape(transpose(blocks, {0, 3, 5, 1, 2, 4}),
                   Indices{e[0], e[1] * (block * block), e[2].floorDiv(block), e[3].floorDiv(block)});
  }
  const Index channels = e[1].floorDiv(block * block);
  const Expr blocks =
      node.text("mode") == "CRD"
          ? transpose(reshape(node[0], Indices{e[0], channels, block, block, e[2], e[3]}), {0, 1, 4, 2, 5, 3})
          : transpose(reshape(node[0], Indices{e[0], block, block, channels, e[2], e[3]}), {0, 3, 4, 1, 5, 2});
  return reshape(blocks, Indices{e[0], channels, e[2] * block, e[3] * block});
}

constexpr Rule kRules[] = {
    {"Concat", atLeast(1), "axis", concatenate},
    {"Constant", 0, "value value_float value_floats value_int value_ints", constant},
    {"ConstantOfShape", 1, "value", constantOfShape},
    {"DepthToSpace", 1, "blocksize mode=DCR|CRD", moveBlocks, "to space"},
    {"Expand", 2, "", expand},
    {"EyeLike", 1, "dtype=TYPE k", eye},
    {"Flatten", 1, "axis", flatten},
    {"Pad", {1, 4}, "mode=constant|edge|reflect|wrap pads value", padAxes},
    {"Range", 3, "", range},
    {"Reshape", 2, "allowzero", reshapeTo},
    {"Shape", 1, "start end", shape},
    {"Size", 1, "", size},
    {"Slice", {1, 5}, "starts ends axes", sliceUp},
    {"SpaceToDepth", 1, "blocksize", moveBlocks, "to depth"},
    {"Split", {1, 2}, "axis split num_outputs", splitUp},
    {"Squeeze", {1, 2}, "axes", squeeze},
    {"Tile", 2, "", tile},
    {"Transpose", 1, "perm", transposeAxes},
    {"Trilu", {1, 2}, "upper", triangle},
    {"Unsqueeze", {1, 2}, "axes", unsqueeze},
};

}  // namespace

std::span<const Rule> shapeRules() { return kRules; }

Expr padOrCrop(Expr x, const Indices& low, const Indices& high, Name mode, Expr value) {
  Scope& scope = x.scope();
  const auto positive = [&](const Index& amount) { return scope.max(0, amount); };
  const Expr cropped =
      slice(x, mapped(weft::iota(x.rank()), [&](int64_t axis) {
              const Index cut = positive(0 - high[axis]);
              return Subscript{positive(0 - low[axis]),
                               cut == 0 ? std::nullopt : std::optional(positive(x.extent(axis) - cut))};
            }));
  return pad(cropped, mapped(low, positive), mapped(high, positive), mode, mode == "constant" ? value : Expr());
}

}  // namespace weft::onnx
