// The types that the primitive array ops give.
#include <map>
#include "ir/dialects/array/composite.h"
#include "ir/dialects/shapes.h"

#include "ir/limits.h"

namespace weft::nd {
namespace {

Attr attrsOf(const OpState& state) { return Attr::dictionary(*state.def->context, state.attrs); }

int axisOf(const OpState& state, int rank) {
  const Attr axis = state.attr("axis");
  if (axis && !axis.isInteger()) fail("the axis must be an integer");
  return normalizeAxis(axis.scalar().asInt(), rank);
}

void requireCombiner(const OpState& state, Type element, const Strings& known) {
  const std::string& combine = state.attr("combine").text();
  requireOneOf("combine", combine, known);
  if (combine != "set")
    requireAccepted(state.def->name, findElementwise(element.context(), "array." + combine).accepts, element);
}

// The written type, whose `?`s the operands from `first` on give.
Type sizedType(const OpState& state, int first) {
  const Type type = writtenType(state);
  if (!type.isTensor() || !type.element().isScalar()) fail("'{}' gives a tensor, not {}", state.def->name, type);
  const Types sizes = typesOf(subrange(state.operands, first));
  if (count(sizes) != type.numDynamic() || !allOf(sizes, [](Type size) { return size.isIndex(); }))
    fail("'{}' needs an index for each '?' of {}, but has ({})", state.def->name, type, join(sizes));
  return type;
}

Type inferCast(const OpState& state) {
  const Type element = writtenType(state).element();
  if (!element.isScalar()) fail("'array.cast' cannot give {}", element);
  return numericOperands(state, false)[0].withElement(element);
}

Type inferIota(const OpState& state) {
  const Type type = sizedType(state, 0);
  axisOf(state, type.rank());
  return type;
}

Type inferReindex(const OpState& state) {
  const Type source = numericOperands(state, false)[0];
  const Type type = sizedType(state, 1);
  requireSameElements(state.def->name, source, type);
  const AffineMap& map = state.attr("map").map();
  const auto isSum = [](const AffineExpr& index) {
    return allOf(index.terms(), [](const AffineTerm& term) { return term.isLeaf(); });
  };
  if (!state.attr("map").is(AttrKind::Map) || map.numDims != type.rank() || map.numSymbols > 0 ||
      map.numResults() != source.rank() || !allOf(map.results, isSum))
    fail("'array.reindex' needs a map of sums from the axes of {} to those of {}", type, source);
  return type;
}

Type inferGather(const OpState& state) {
  const Types types = numericOperands(state, false);
  const Types at = subrange(types, 1);
  if (!types[0].isTensor() || count(at) != types[0].rank() ||
      !allOf(at, [](Type type) { return type.element().isIndex(); }))
    fail("'array.gather' needs a tensor, and an array of index for each of its axes");
  return Type::tensor(broadcastShape(at), types[0].element());
}

Type inferScatterAt(const OpState& state) {
  const Types types = numericOperands(state, true);
  const Shape& whole = types[0].shape();
  const int axis = axisOf(state, count(whole));
  requireSameElements(state.def->name, types[0], types[2]);
  requireCombiner(state, types[0].element(), {"set", "add", "mul", "min", "max"});
  const Shape updates = subrange(whole, 0, axis) + types[1].shape() + subrange(whole, axis + 1);
  if (!types[1].element().isIndex() || !compatible(updates, types[2].shape()))
    fail("'array.scatter_at' needs an array of index, and values with the extents [{}]", join(updates));
  return types[0];
}

Type inferConcat(const OpState& state) {
  const Types parts = numericOperands(state, true);
  if (state.attr("axis") && !state.attr("axis").isInteger()) fail("the axis must be an integer");
  return concatenatedType(parts, state.attr("axis").scalar().asInt());
}

Type inferContract(const OpState& state) {
  const Types types = numericOperands(state, true);
  requireSameElements(state.def->name, types[0], types[1]);
  requireAccepted(state.def->name, Accepts::Numbers, types[0].element());
  std::map<int64_t, int64_t> extents;
  for (int factor = 0; factor < 2; ++factor) {
    const Ints& loops = state.attr(factor == 0 ? "left" : "right").ints();
    if (count(loops) != types[factor].rank()) fail("'array.contract' needs a loop for each axis of {}", types[factor]);
    for (int axis = 0; axis < count(loops); ++axis) {
      const int64_t extent = types[factor].shape()[axis];
      if (loops[axis] == -1 && extent == 1) continue;
      int64_t& joint = extents.try_emplace(loops[axis], extent).first->second;
      if (!compatible(joint, extent))
        fail("cannot multiply {} by {}: the extents {} and {} differ", types[0], types[1], joint, extent);
      if (joint == dynamic) joint = extent;
    }
  }
  const Attr rank = state.attr("rank");
  const bool areNumbered =
      extents.empty() || (extents.begin()->first == 0 && extents.rbegin()->first == count(extents) - 1);
  if (!areNumbered || !rank.isInteger() || rank.scalar().asInt() < 0 || rank.scalar().asInt() > count(extents) ||
      count(extents) > limits::kRank + 1)
    fail("'array.contract' needs at most {} loops that count from 0, and the rank of its result", limits::kRank + 1);
  return Type::tensor(mapped(weft::iota(rank.scalar().asInt()), [&](int64_t loop) { return extents[loop]; }),
                      types[0].element());
}

Type inferReduce(const OpState& state) {
  const Type source = numericOperands(state, true)[0];
  requireCombiner(state, source.element(), {"add", "mul", "min", "max", "and", "or"});
  const Attr attrs = attrsOf(state);
  const Ints axes = reducedAxes(attrs, source.rank());
  Shape shape;
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (keepsDims(attrs) || !contains(axes, axis)) shape.push_back(contains(axes, axis) ? 1 : source.shape()[axis]);
  }
  return Type::tensor(shape, source.element());
}

Type inferScan(const OpState& state) {
  const Type source = numericOperands(state, true)[0];
  requireCombiner(state, source.element(), {"add", "mul", "min", "max"});
  axisOf(state, source.rank());
  return source;
}

Type inferSort(const OpState& state) {
  const Type source = numericOperands(state, true)[0];
  state.attr("axis") ? axisOf(state, source.rank()) : normalizeAxis(-1, source.rank());
  isSet(attrsOf(state), "descending");
  return state.def->name == "array.sort" ? source : source.withElement(Type::of(source.context(), DType::I64));
}

Type inferFft(const OpState& state) {
  const Type source = numericOperands(state, true)[0];
  requireAccepted(state.def->name, Accepts::Floats, source.element());
  isSet(attrsOf(state), "inverse");
  Shape shape = source.shape();
  if (source.rank() < 2 || (shape.back() != 1 && shape.back() != 2))
    fail("'array.fft' needs a last axis of 2, for the real and the imaginary part, behind another; {} has none",
         source);
  const int64_t length = shape.end()[-2];
  if (length < 1 || length > limits::kTransformLength)
    fail("a Fourier transform needs a length from 1 to {} that is known at compile time, not {}",
         limits::kTransformLength, join(Ints{length}));
  shape.back() = 2;
  if (isSet(attrsOf(state), "onesided")) shape.end()[-2] = length / 2 + 1;
  return Type::tensor(shape, source.element());
}

constexpr Primitive kPrimitives[] = {
    {"array.cast", 1, "", inferCast},
    {"array.iota", atLeast(0), "axis", inferIota},
    {"array.reindex", atLeast(1), "map", inferReindex},
    {"array.gather", atLeast(1), "or_zero", inferGather},
    {"array.scatter_at", 3, "axis combine", inferScatterAt},
    {"array.concat", atLeast(1), "axis", inferConcat},
    {"array.contract", 2, "left right rank reassoc", inferContract},
    {"array.reduce", 1, "axes combine keepdims", inferReduce},
    {"array.scan", 1, "axis combine", inferScan},
    {"array.sort", 1, "axis descending", inferSort},
    {"array.argsort", 1, "axis descending", inferSort},
    {"array.fft", 1, "inverse onesided", inferFft},
};

}  // namespace

std::span<const Primitive> primitives() { return kPrimitives; }

Type inferElementwise(const OpState& state) {
  const Types types = numericOperands(state, false);
  const ElementwiseOp row = findElementwise(*state.def->context, state.def->name);
  const bool hasCondition = row.name == "array.where";
  if (hasCondition && !types[0].element().isBool()) fail("'array.where' needs a condition of i1, not {}", types[0]);
  Type element = types[hasCondition ? 1 : 0].element();
  const bool isIntegerPower = row.name == "array.pow" && element.isFloat() && !types[1].element().isFloat();
  for (Type type : subrange(types, hasCondition ? 1 : 0)) {
    if (!isIntegerPower) requireSameElements(row.name, element, type);
    requireAccepted(row.name, row.accepts, type.element());
  }
  if (row.givesBool) element = Type::of(element.context(), DType::Bool);
  return allOf(types, [](Type type) { return type.isScalar(); }) ? element
                                                                 : Type::tensor(broadcastShape(types), element);
}

}  // namespace weft::nd

namespace weft {

Shape broadcastShape(const Types& types) {
  Shape shape;
  for (const Type& type : types) {
    if (type.rank() > count(shape)) shape.insert(shape.begin(), type.rank() - shape.size(), 1);
    for (int axis = 0; axis < type.rank(); ++axis) {
      int64_t& joint = shape[shape.size() - type.rank() + axis];
      const int64_t extent = type.shape()[axis];
      if (extent == 1) continue;
      if (joint != 1 && !compatible(joint, extent)) {
        fail("cannot broadcast {} together: the extents {} and {} differ", join(types, " and "), joint, extent);
      }
      if (joint == 1 || joint == dynamic) joint = extent;
    }
  }
  return shape;
}

Ints reducedAxes(Attr attrs, int rank) {
  const Attr one = attrs.get("axis");
  const Attr many = attrs.get("axes");
  if ((one && !one.isInteger()) || (many && !many.holdsInts()))
    fail("'axis' must be an integer, and 'axes' a list of integers");
  if (!one && !many) return iota(rank);
  Ints axes = mapped(one ? Ints{one.scalar().asInt()} : many.ints(),
                     [&](int64_t axis) -> int64_t { return normalizeAxis(axis, rank); });
  std::sort(axes.begin(), axes.end());
  if (std::adjacent_find(axes.begin(), axes.end()) != axes.end()) fail("the axes [{}] repeat one", join(many.ints()));
  return axes;
}

int axisOf(const Op* op) { return normalizeAxis(op->attr("axis").scalar().asInt(), op->type().rank()); }

int sortedAxis(const Op* op) { return normalizeAxis(op->attr("axis") ? op->intAttr("axis") : -1, op->type().rank()); }

bool isSet(Attr attrs, std::string_view flag) {
  const Attr value = attrs.get(flag);
  if (value && !value.isInteger() && !value.is(AttrKind::Unit)) fail("'{}' must be true or false", flag);
  return value.is(AttrKind::Unit) || value.scalar().asInt() != 0;
}

}  // namespace weft
