// Ops that make arrays, or rearrange their elements.
#include <cmath>

#include "ir/dialects/arith.h"
#include "ir/dialects/array.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "ir/ranges.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

constexpr Name kZeroDelta = "a range cannot have a delta of 0";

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

// As in ONNX Runtime, the span is taken in the elements' type, and divided as a double.
Index lengthOfFloatRange(const Node& node) {
  Builder& builder = node.scope().builder();
  const auto [start, limit, delta] = std::array{node.scalars(0)[0], node.scalars(1)[0], node.scalars(2)[0]};
  const auto [end, stride] = std::pair(asWholeNumber(builder, limit), asWholeNumber(builder, delta));
  // A range up to an extent keeps that extent, so that it is seen to agree with others.
  if (end && !end->constant() && stride && stride->extent() > 0 && start.constant()) {
    const double first = std::floor(start.constant().scalar().asFloat());
    if (std::abs(first) < INT32_MAX) return (*end - static_cast<int64_t>(first)).ceilDiv(*stride);
  }
  const auto widened = [&](Value number) {
    return convertNumber(builder, number, number.type(), node.type(DType::F64));
  };
  buildCheck(builder, compare(builder, "une", delta, builder.constant(delta.type(), 0)), kZeroDelta, {});
  const Value span = widened(builder.make("arith.subf", {limit, start}));
  const Value steps = builder.make("math.ceil", {builder.make("arith.divf", {span, widened(delta)})});
  return convertNumber(builder, steps, steps.type(), builder.indexType());
}

// Where the start comes from the data and the limit moves with it, the length does not depend on the data.
Index lengthOfIntegerRange(const Node& node) {
  const auto [start, limit] = node.bounds(0, 1);
  const Index span = limit[0] - start[0];
  const Index delta = node.indices(2)[0];
  buildCheck(node.scope().builder(), node.scope().compare("ne", delta, 0), kZeroDelta, {});
  return delta.constant().value_or(0) < 0 ? (0 - span).ceilDiv(-std::max(delta.extent(), -INT64_MAX))
                                          : span.ceilDiv(delta);
}

Results range(const Node& node, Name /*name*/) {
  const auto [start, step] = std::pair(item(node[0]), item(node[2]));
  require(item(node[1]).type() == start.type() && step.type() == start.type(), node.op(), "needs inputs of one type");
  const Index length = start.element().isFloat() ? lengthOfFloatRange(node) : lengthOfIntegerRange(node);
  require(length.extent() < limits::kElements, node.op(), "has too many elements");
  return iota(node.scope(), {node.scope().max(0, length)}, 0, start.element()) * step + start;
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

// ONNX clamps the start of a backward slice to the first element, where NumPy would take nothing.
Subscript clampedSubscript(const Node& node, const Index& start, const Index& end, int64_t step, const Index& extent) {
  return {step > 0 || isNeverNegative(start) || start == -1 ? start : node.scope().max(start, 0 - extent), end, step};
}

// A slice whose place comes from the data has a known length only as long as nothing is clamped.
Subscript subscriptAtData(const Node& node, const Index& start, const Index& end, int64_t step, const Index& extent) {
  Scope& scope = node.scope();
  Builder& builder = scope.builder();
  const Value isNegative = scope.compare("slt", start, 0);
  const Index shift = builder.make("arith.select", Values{isNegative} + materialize(builder, {extent, 0}));
  const auto [first, last] = step > 0 ? std::pair(start, end - 1) : std::pair(end + 1, start);
  const auto isWithin = [&](const Index& position) { return scope.compare("ult", position + shift, extent); };
  const auto both = [&](Value left, Value right) { return builder.make("arith.andi", {left, right}); };
  Value keepsLength = both(isWithin(first), isWithin(last));
  if (step > 0) keepsLength = builder.make("arith.ori", {keepsLength, scope.compare("sge", start, end)});
  buildCheck(builder, both(keepsLength, compare(builder, "eq", isNegative, scope.compare("slt", end, 0))),
             "a slice from {} to {} reaches out of an axis of {}, which would change its length", {start, end, extent},
             kChecksIndex);
  return {.start = start + shift, .stop = end + shift, .step = step, .isInRange = true};
}

Results sliceUp(const Node& node, Name /*name*/) {
  const auto [starts, ends] =
      node.has(1) ? node.bounds(1, 2) : std::pair(node.indices(1, "starts"), node.indices(2, "ends"));
  Ints axes = node.constants(3, "axes");
  Ints steps = node.constants(4);
  if (axes.empty()) axes = weft::iota(count(starts));
  if (steps.empty()) steps.assign(starts.size(), 1);
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(), node.op(),
          "needs as many ends, axes and steps as starts");
  const bool readsPlace = node.has(1) && !node.knownElements(node[1]);
  Subscripts subscripts(node[0].rank());
  for (size_t at = 0; at < axes.size(); ++at) {
    const int axis = node[0].axis(axes[at]);
    require(!subscripts[axis].start, node.op(), "repeats an axis");
    const bool hasKnownLength = readsPlace && dependsOnData(starts[at]) && !dependsOnData(ends[at] - starts[at]);
    const auto subscript = hasKnownLength ? subscriptAtData : clampedSubscript;
    subscripts[axis] = subscript(node, starts[at], ends[at], steps[at], node[0].extent(axis));
  }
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
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Index cut = 0 - low[axis] - high[axis];
    if (!isNeverNegative(0 - cut))
      node.scope().checkAtMost(cut, x.extent(axis), "a pad cannot cut {} from an axis of {}", {cut, x.extent(axis)});
  }
  const bool hasValue = node.has(2) && node[2].type().numElements() != 0;
  return padOrCrop(x, low, high, node.text("mode", "constant"),
                   hasValue ? node[2] : node.scope().number(node.real("value", 0), x.element()));
}

Results centreCropOrPad(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const Indices wanted = checkedExtents(node, 1);
  const Ints axes = node.integers("axes", weft::iota(x.rank()));
  require(wanted.size() == axes.size(), node.op(), "needs an extent for each of {} axes", axes.size());
  Indices low(x.rank(), 0);
  Indices high = low;
  for (size_t at = 0; at < axes.size(); ++at) {
    const int axis = x.axis(axes[at]);
    const Index gain = wanted[at] - x.extent(axis);
    low[axis] = node.scope().max(0, gain).floorDiv(2) - node.scope().max(0, 0 - gain).floorDiv(2);
    high[axis] = gain - low[axis];
  }
  return padOrCrop(x, low, high);
}

Results moveBlocks(const Node& node, Name direction) {
  const int64_t block = node.integer("blocksize");
  require(node[0].rank() == 4 && block >= 1 && block <= INT16_MAX, node.op(),
          "needs four axes, and a positive blocksize");
  const Indices e = node[0].extents();
  if (direction == "to depth") {
    const Expr blocks = reshape(node[0], Indices{e[0], e[1], e[2].floorDiv(block), block, e[3].floorDiv(block), block});
    return reshape(transpose(blocks, node.text("mode") == "CRD" ? Ints{0, 1, 3, 5, 2, 4} : Ints{0, 3, 5, 1, 2, 4}),
                   Indices{e[0], e[1] * (block * block), e[2].floorDiv(block), e[3].floorDiv(block)});
  }
  const Index channels = e[1].floorDiv(block * block);
  const Expr blocks =
      node.text("mode") == "CRD"
          ? transpose(reshape(node[0], Indices{e[0], channels, block, block, e[2], e[3]}), {0, 1, 4, 2, 5, 3})
          : transpose(reshape(node[0], Indices{e[0], block, block, channels, e[2], e[3]}), {0, 3, 4, 1, 5, 2});
  return reshape(blocks, Indices{e[0], channels, e[2] * block, e[3] * block});
}

constexpr Rule kShapeRules[] = {
    {"CenterCropPad", 2, "axes", centreCropOrPad},
    {"Concat", atLeast(1), "axis", concatenate},
    {"Constant", 0, "value value_float value_floats value_int value_ints", constant},
    {"ConstantOfShape", 1, "value", constantOfShape},
    {"DepthToSpace", 1, "blocksize mode=DCR|CRD", moveBlocks, "to space"},
    {"Expand", 2, "", expand},
    {"EyeLike", 1, "dtype=TYPE k", eye},
    {"Pad", {1, 4}, "mode=constant|edge|reflect|wrap pads value", padAxes},
    {"Range", 3, "stash_type", range},
    {"Shape", 1, "start end", shape},
    {"Size", 1, "", size},
    {"Slice", {1, 5}, "starts ends axes", sliceUp},
    {"SpaceToDepth", 1, "blocksize mode=DCR|CRD", moveBlocks, "to depth"},
    {"Split", {1, 2}, "axis split num_outputs", splitUp},
    {"Tile", 2, "", tile},
    {"Transpose", 1, "perm", transposeAxes},
    {"Trilu", {1, 2}, "upper", triangle},
};

}  // namespace

std::span<const Rule> shapeRules() { return kShapeRules; }

Expr padOrCrop(Expr x, const Indices& low, const Indices& high, Name mode, Expr value) {
  Scope& scope = x.scope();
  const auto positive = [&](const Index& amount) { return scope.max(0, amount); };
  const Expr cropped =
      slice(x, mapped(weft::iota(x.rank()), [&](int64_t axis) {
              const Index cut = positive(0 - high[axis]);
              return Subscript{positive(0 - low[axis]),
                               cut == 0 ? std::nullopt : std::optional(positive(x.extent(axis) - cut))};
            }));
  // What one end cuts beyond the elements comes off the padding of the other.
  const auto padding = [&](const Indices& own, const Indices& other) {
    return mapped(weft::iota(x.rank()), [&](int64_t axis) {
      if (isNeverNegative(other[axis]) || isNeverNegative(0 - own[axis])) return positive(own[axis]);
      return positive(own[axis] + scope.min(0, x.extent(axis) + other[axis]));
    });
  };
  const Indices before = padding(low, high);
  return pad(cropped, before, padding(high, low), mode, mode == "constant" ? value : Expr());
}

}  // namespace weft::onnx
