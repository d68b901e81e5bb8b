// expand_shape and collapse_shape, on tensors and on memrefs.
#include "ir/dialects/dialects.h"
#include "ir/dialects/shapes.h"

namespace weft {
namespace {

bool splitsAxes(std::string_view opName) { return opName.ends_with(".expand_shape"); }

Shape pick(const Shape& shape, const Ints& axes) {
  return mapped(axes, [&](int64_t axis) { return shape[axis]; });
}

Shape collapsedShape(const Shape& expanded, const Groups& groups) {
  return mapped(groups, [&](const Ints& group) {
    return contains(pick(expanded, group), dynamic) ? dynamic : product(pick(expanded, group));
  });
}

Type collapsedType(Type type, const Groups& groups) {
  const Shape shape = collapsedShape(type.shape(), groups);
  if (type.isTensor()) return Type::tensor(shape, type.element());
  if (!type.hasLayout()) return Type::memref(shape, type.element());
  Layout layout{{}, type.layout().offset};
  for (Ints group : groups) {
    while (group.size() > 1 && type.shape()[group.back()] == 1) group.pop_back();
    layout.strides.push_back(type.layout().strides[group.back()]);
  }
  return Type::memref(shape, type.element(), layout);
}

Type expandedType(Type type, const Groups& groups, const Shape& shape) {
  if (type.isTensor()) return Type::tensor(shape, type.element());
  if (!type.hasLayout()) return Type::memref(shape, type.element());
  Layout layout{Ints(shape.size(), 1), type.layout().offset};
  for (int at = 0; at < count(groups); ++at) {
    int64_t stride = type.layout().strides[at];
    for (auto axis = groups[at].rbegin(); axis != groups[at].rend(); ++axis) {
      layout.strides[*axis] = stride;
      stride = stride == dynamic || shape[*axis] == dynamic ? dynamic
                                                            : checkedMultiply(stride, shape[*axis]).value_or(dynamic);
    }
  }
  return Type::memref(shape, type.element(), layout);
}

void parseReshape(OpParser& parser, OpState& state) {
  state.operands = {parser.operand()};
  state.setAttr("reassociation", parser.attribute());
  if (splitsAxes(state.def->name)) {
    parser.expect("output_shape");
    state.setAttr("static_output_shape",
                  Attr::intArray(Type::of(parser.context(), DType::I64), parser.mixedList(state)));
  }
  parser.attributes(state);
  parser.expect(":");
  state.operands[0] = parser.typed(state.operands[0]);
  parser.expect("into");
  state.resultTypes = {parser.type()};
}

void printReshape(OpPrinter& printer, Op* op) {
  printer << " " << op->operand(0) << " " << op->attr("reassociation").str();
  if (expands(op)) {
    int next = 1;
    printer << " output_shape ";
    printer.mixedList(op->attr("static_output_shape").ints(), op, next);
  }
  printer.attributes(op, {"reassociation", "static_output_shape"});
  printer << " : " << op->operand(0).type() << " into " << op->type();
}

void verifyReshape(Op* op) {
  const Type source = op->operand(0).type();
  const Type result = op->type();
  requireArray(op, source);
  requireArray(op, result);
  const auto [expanded, collapsed] = expands(op) ? std::pair(result, source) : std::pair(source, result);
  op->attr("reassociation", AttrKind::Array);
  const Groups groups = groupsOf(op);
  Ints axes;
  for (const Ints& group : groups) append(axes, group);
  const bool coversAxes =
      groups.empty() ? expanded.numElements() == 1 : axes == iota(expanded.rank()) && !contains(groups, Ints());
  require(coversAxes, op, "needs groups that list the axes of {} in order", expanded);
  require(collapsedShape(expanded.shape(), groups) == collapsed.shape() && source.element() == result.element(), op,
          "cannot turn {} into {} with these groups", source, result);
  if (expands(op)) {
    const Ints& extents = op->intsAttr("static_output_shape");
    require(extents == result.shape(), op, "has the output_shape [{}], but gives {}", join(extents), result);
    requireSizes(op, 1);
  }
  if (!source.isMemRef()) return;
  const Type actual = expands(op) ? expandedType(source, groups, result.shape()) : collapsedType(source, groups);
  require(compatible(actual.layout().strides, result.layout().strides) &&
              compatible(actual.layout().offset, result.layout().offset),
          op, "gives {}, not {}", actual, result);
  const bool isDecidable = source.isStatic() && !contains(source.layout().strides, dynamic);
  require(expands(op) || !isDecidable || isCollapsible(source, groups), op, "needs contiguous axes, which {} lacks",
          source);
}

Attr groupsAttr(Context& context, const Groups& groups) {
  return Attr::array(context, mapped(groups, [&](const Ints& group) { return Attr::integers(context, group); }));
}

}  // namespace

Groups groupsOf(const Op* reshape) {
  return mapped(reshape->attr("reassociation").items(), [](Attr group) { return group.ints(); });
}

Indices expandedExtents(const Op* expand) {
  int next = 1;
  return mixedIndices(expand, "static_output_shape", next);
}

bool expands(const Op* reshape) { return splitsAxes(reshape->name()); }

bool isCollapsible(Type type, const Groups& groups) {
  if (!type.hasLayout() || contains(type.shape(), 0)) return true;
  const Ints strides = type.layout().strides;
  return allOf(groups, [&](Ints group) {
    std::erase_if(group, [&](int64_t axis) { return type.shape()[axis] == 1; });
    for (int at = 1; at < count(group); ++at) {
      const auto [outer, inner, extent] =
          std::tuple(strides[group[at - 1]], strides[group[at]], type.shape()[group[at]]);
      if (contains(Ints{outer, inner, extent}, dynamic) || checkedMultiply(inner, extent) != outer) return false;
    }
    return true;
  });
}

Value collapseShape(Builder& builder, Value array, const Groups& groups) {
  return builder.make(array.type().isTensor() ? "tensor.collapse_shape" : "memref.collapse_shape", {array},
                      collapsedType(array.type(), groups), {{"reassociation", groupsAttr(builder.context(), groups)}});
}

Value expandShape(Builder& builder, Value array, const Groups& groups, const Indices& extents) {
  Values operands = {array};
  const Attr shape = mixedAttr(builder, extents, operands);
  const Shape collapsed = collapsedShape(shape.ints(), groups);
  const Type type = array.type();
  const auto layout = type.hasLayout() ? std::optional(type.layout()) : std::nullopt;
  operands[0] = castTo(
      builder, array,
      type.isTensor() ? Type::tensor(collapsed, type.element()) : Type::memref(collapsed, type.element(), layout));
  return builder.make(type.isTensor() ? "tensor.expand_shape" : "memref.expand_shape", operands,
                      expandedType(operands[0].type(), groups, shape.ints()),
                      {{"reassociation", groupsAttr(builder.context(), groups)}, {"static_output_shape", shape}});
}

void addReshapeOps(Context& context) {
  for (const char* name :
       {"tensor.expand_shape", "tensor.collapse_shape", "memref.expand_shape", "memref.collapse_shape"}) {
    context.registerOp({.name = name,
                        .operands = splitsAxes(name) ? atLeast(1) : 1,
                        .results = 1,
                        .traits = kView | kReshapes,
                        .verify = verifyReshape,
                        .fold = foldCast,
                        .parse = parseReshape,
                        .print = printReshape});
  }
}

}  // namespace weft
