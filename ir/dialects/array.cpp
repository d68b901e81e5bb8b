// The syntax and type inference of the array ops.
#include "ir/dialects/array_elementwise.h"
#include "ir/dialects/dialects.h"
#include "ir/dialects/shapes.h"

namespace weft {
namespace {

Attr attrsOf(const OpState& state) { return Attr::dictionary(*state.def->context, state.attrs); }

Types numericOperands(const OpState& state, bool needsTensors) {
  const int given = count(state.operands);
  const Arity arity = state.def->operands;
  if (given < arity.least || given > arity.most) {
    fail("'{}' needs {}{}, but has {}", state.def->name, arity.least == arity.most ? "" : "at least ",
         counted(arity.least, "operand"), given);
  }
  Types types = typesOf(state.operands);
  for (Type type : types) {
    if (type.isTensor() || (type.isScalar() && !needsTensors)) continue;
    fail("'{}' needs {}, not {}", state.def->name, needsTensors ? "ranked tensors" : "ranked tensors or scalars", type);
  }
  return types;
}

void requireAccepted(const OpState& state, Accepts accepts, Type element) {
  const bool isAccepted = accepts == Accepts::Floats ? element.isFloat()
                          : accepts == Accepts::Bits ? !element.isFloat()
                                                     : accepts == Accepts::Anything || !element.isBool();
  constexpr std::string_view kNames[] = {"numbers", "floats", "integers or i1"};
  if (!isAccepted)
    fail("'{}' needs {}, not {}; convert with array.cast", state.def->name, kNames[static_cast<int>(accepts)], element);
}

void requireSameElements(const OpState& state, Type left, Type right) {
  if (left.element() == right.element()) return;
  fail("'{}' needs equal element types, but has {} and {}; convert one with array.cast", state.def->name,
       left.element(), right.element());
}

Type inferElementwise(const OpState& state) {
  const Types types = numericOperands(state, false);
  const ElementwiseOp row = findElementwise(*state.def->context, state.def->name);
  const bool hasCondition = row.name == "array.where";
  if (hasCondition && !types[0].element().isBool()) fail("'array.where' needs a condition of i1, not {}", types[0]);
  Type element = types[hasCondition ? 1 : 0].element();
  const bool isIntegerPower = row.name == "array.pow" && element.isFloat() && !types[1].element().isFloat();
  for (Type type : subrange(types, hasCondition ? 1 : 0)) {
    if (!isIntegerPower) requireSameElements(state, element, type);
    requireAccepted(state, row.accepts, type.element());
  }
  if (row.givesBool) element = Type::of(element.context(), DType::Bool);
  return allOf(types, [](Type type) { return type.isScalar(); }) ? element
                                                                 : Type::tensor(broadcastShape(types), element);
}

Type writtenType(const OpState& state) {
  if (state.resultTypes.empty() || !state.resultTypes[0])
    fail("'{}' needs its result type, after a ':'", state.def->name);
  return state.resultTypes[0];
}

Type inferCast(const OpState& state) {
  const Type element = writtenType(state).element();
  if (!element.isScalar()) fail("'array.cast' cannot give {}", element);
  return numericOperands(state, false)[0].withElement(element);
}

Type inferReshape(const OpState& state) {
  const Type source = numericOperands(state, true)[0];
  const Type written = writtenType(state);
  if (!written.isTensor() || written.numDynamic() > 1)
    fail("'array.reshape' needs a tensor type with at most one '?', not {}", written);
  requireSameElements(state, source, written);
  Shape shape = written.shape();
  const int open = indexOf(shape, dynamic);
  if (open >= 0) shape[open] = 1;
  const int64_t known = product(shape);
  const int64_t total = source.numElements();
  if (open >= 0 && known == 0) fail("the '?' of {} could be anything, since another extent is 0", written);
  if (total == dynamic) return written;
  if (open >= 0 ? total % known != 0 : total != known) {
    fail("cannot reshape {}, which has {}, to {}", source, counted(total, "element"), written);
  }
  if (open >= 0) shape[open] = total / known;
  return Type::tensor(shape, source.element());
}

Type inferConcat(const OpState& state) {
  const Types parts = numericOperands(state, true);
  const Attr axis = state.attr("axis");
  if (axis && !axis.isInteger()) fail("the axis must be an integer");
  return concatenatedType(parts, axis.scalar().asInt());
}

Type inferTranspose(const OpState& state) {
  const Type source = numericOperands(state, true)[0];
  const Ints permutation = permutationOf(attrsOf(state), source.rank());
  return Type::tensor(mapped(permutation, [&](int64_t axis) { return source.shape()[axis]; }), source.element());
}

Type inferMatmul(const OpState& state) {
  const Types types = numericOperands(state, true);
  const auto [left, right] = std::pair(types[0], types[1]);
  requireSameElements(state, left, right);
  requireAccepted(state, Accepts::Numbers, left.element());
  if (left.rank() == 0 || right.rank() == 0) fail("cannot multiply {} by {}: each needs an axis", left, right);
  const int64_t inner = right.shape()[std::max(0, right.rank() - 2)];
  if (!compatible(left.shape().back(), inner)) {
    fail("cannot multiply {} by {}: the inner extents {} and {} differ", left, right, left.shape().back(), inner);
  }
  Shape shape = broadcastShape(mapped(types, [](Type type) {
    return Type::tensor(subrange(type.shape(), 0, std::max(0, type.rank() - 2)), type.element());
  }));
  if (left.rank() > 1) shape.push_back(left.shape()[left.rank() - 2]);
  if (right.rank() > 1) shape.push_back(right.shape().back());
  return Type::tensor(shape, left.element());
}

Type inferReduction(const OpState& state) {
  const Type source = numericOperands(state, true)[0];
  const std::string_view name = state.def->name;
  const bool picksOne = name.ends_with("min") || name.ends_with("max");
  const bool givesIndex = name.starts_with("array.arg");
  requireAccepted(state,
                  picksOne                 ? Accepts::Anything
                  : name.ends_with("mean") ? Accepts::Floats
                                           : Accepts::Numbers,
                  source.element());
  const Attr attrs = attrsOf(state);
  const Ints axes = reducedAxes(attrs, source.rank());
  if (givesIndex && axes.size() != 1) fail("'{}' needs one axis, as in {{axis = 0}}", name);
  Shape shape;
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (!contains(axes, axis)) shape.push_back(source.shape()[axis]);
    if (!contains(axes, axis)) continue;
    if (picksOne && source.shape()[axis] == 0)
      fail("'{}' needs an element to pick, but axis {} of {} is empty", name, axis, source);
    if (keepsDims(attrs)) shape.push_back(1);
  }
  return Type::tensor(shape, givesIndex ? Type::of(source.context(), DType::I64) : source.element());
}

struct ShapingOp {
  std::string_view name;
  Arity operands;
  Type (*infer)(const OpState&);
  std::string_view attrs = {};
};

constexpr ShapingOp kShapingOps[] = {
    {"array.cast", 1, inferCast},
    {"array.reshape", 1, inferReshape},
    {"array.concat", atLeast(1), inferConcat, "axis"},
    {"array.transpose", 1, inferTranspose, "perm"},
    {"array.matmul", 2, inferMatmul},
    {"array.reduce_sum", 1, inferReduction, "axes keepdims"},
    {"array.reduce_prod", 1, inferReduction, "axes keepdims"},
    {"array.reduce_mean", 1, inferReduction, "axes keepdims"},
    {"array.reduce_min", 1, inferReduction, "axes keepdims"},
    {"array.reduce_max", 1, inferReduction, "axes keepdims"},
    {"array.argmin", 1, inferReduction, "axis keepdims"},
    {"array.argmax", 1, inferReduction, "axis keepdims"},
};

// A misspelt attribute would silently give another result. Those of a dialect, with a dot, are kept.
void requireKnownAttrs(const OpState& state) {
  const ShapingOp* row = findNamed(kShapingOps, state.def->name);
  const Strings known = split(row ? row->attrs : "", ' ');
  for (const NamedAttr& attr : state.attrs) {
    const bool couldBeMeant = attr.value.isInteger() || attr.value.holdsInts() || attr.value.is(AttrKind::Unit);
    if (known.empty() || contains(known, attr.name) || contains(attr.name, '.') || !couldBeMeant) continue;
    fail("'{}' has no attribute '{}' (it takes {}){}", state.def->name, attr.name, join(known),
         suggest(attr.name, known));
  }
}

void parseArrayOp(OpParser& parser, OpState& state) {
  state.operands = parser.operands();
  parser.attributes(state);
  requireKnownAttrs(state);
  if (parser.accept(":")) state.resultTypes = {parser.type()};
}

void printArrayOp(OpPrinter& printer, Op* op) {
  printer << " " << op->operands();
  printer.attributes(op);
  printer << " : " << op->type();
}

void verifyArrayOp(Op* op) {
  requireKnownAttrs(op->state());
  const Type inferred = inferredType(op);
  require(compatible(inferred, op->type()), op, "gives {}, not {}", inferred, op->type());
}

OpDef arrayOp(std::string_view name, Arity operands, Type (*infer)(const OpState&)) {
  return {.name = std::string(name),
          .operands = operands,
          .results = 1,
          .traits = kRefinesShapes,
          .infer = infer,
          .verify = verifyArrayOp,
          .parse = parseArrayOp,
          .print = printArrayOp};
}

}  // namespace

bool isArrayOp(const Op* op) { return op->def().parse == parseArrayOp; }
bool isElementwiseArrayOp(const Op* op) { return op->def().infer == inferElementwise || op->is("array.cast"); }
Type inferredType(const Op* op) { return op->def().infer(op->state()); }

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

bool keepsDims(Attr attrs) {
  const Attr keep = attrs.get("keepdims");
  if (keep && !keep.isInteger() && !keep.is(AttrKind::Unit)) fail("'keepdims' must be true or false");
  return keep.is(AttrKind::Unit) || keep.scalar().asInt() != 0;
}

Ints permutationOf(Attr attrs, int rank) {
  const Attr given = attrs.get("perm");
  const Ints axes = iota(rank);
  if (!given) return {axes.rbegin(), axes.rend()};
  Ints permutation = mapped(given.ints(), [&](int64_t axis) -> int64_t { return normalizeAxis(axis, rank); });
  if (!given.holdsInts() || !std::ranges::is_permutation(permutation, axes)) {
    fail("perm = {} is not a permutation of the {} axes", given.str(), rank);
  }
  return permutation;
}

void addArrayFunction(Context& context, const ScalarOp& function) {
  if (function.domain != Domain::Float || function.form != ScalarOp::Form::Same || function.name.starts_with("arith."))
    return;
  const bool isCovered =
      anyOf(elementwiseOps(), [&](const ElementwiseOp& row) { return row.onFloats == function.name; });
  OpDef def = arrayOp("array" + function.name.substr(std::min(function.name.find('.'), function.name.size())),
                      function.arity, inferElementwise);
  def.elementwise = &function;
  if (!isCovered && !context.findOp(def.name)) context.registerOp(def);
}

void addArrayOps(Context& context) {
  for (const ElementwiseOp& row : elementwiseOps()) context.registerOp(arrayOp(row.name, row.arity, inferElementwise));
  for (const ShapingOp& row : kShapingOps) context.registerOp(arrayOp(row.name, row.operands, row.infer));
}

}  // namespace weft
