#include "ir/dialects/shapes.h"

#include "ir/dialects/loops.h"
#include "ir/dialects/structured.h"
#include "ir/support.h"

namespace weft {
namespace {

// The value that this one has the extent of the axis from, or null.
Value shapeSource(Value array, int axis) {
  Op* op = array.definingOp() ? array.definingOp() : array.region()->parentOp();
  if (!op) return {};
  if (op->is("linalg.tiled_loop") || op->is("weft.on_processors")) {
    return array.definingOp() ? Loop(op).inits()[array.position()] : Loop(op).initOf(array);
  }
  if (!array.definingOp()) return {};
  if (op->has(kStructured)) return Structured(op).outputs()[array.position()];
  if (op->is("tensor.insert_slice")) return op->operand(1);
  if (op->is("tensor.concat") && op->intAttr("dim") != axis) return op->operand(0);
  if (!op->name().ends_with("cast") || !op->has(kView)) return {};
  const Type source = op->operand(0).type();
  return source.kind() == array.type().kind() && compatible(source.shape(), array.type().shape()) ? op->operand(0)
                                                                                                  : Value();
}

// The position among an allocation's operands of its first size, or -1 for any other op.
int firstSizeOperand(const Op* op) {
  if (op->is("tensor.empty") || op->is("memref.alloc") || op->is("memref.alloca") || op->is("weft.arena")) return 0;
  return op->is("memref.view") ? 2 : -1;
}

// Dim ops stand right behind the definition of their array, where all later queries find and share them.
Value sharedDim(Builder& builder, Value array, int axis) {
  const std::string_view name = array.type().isTensor() ? "tensor.dim" : "memref.dim";
  Op* first = array.definingOp() ? array.definingOp()->next() : array.region()->front();
  for (Op* op = first; op && op != builder.insertionPoint() && (op->has(kConstant) || op->name().ends_with(".dim"));
       op = op->next()) {
    if (op->is(name) && op->operand(0) == array && op->operand(1).constantInt() == axis) return op->result();
  }
  Value extent;
  builder.excursion([&] {
    first ? builder.insertBefore(first) : builder.insertAtEnd(*array.region());
    extent = builder.make(name, {array, builder.index(axis)});
  });
  return extent;
}

}  // namespace

bool isExtentKnownEarlier(Value array, int axis) {
  const Op* op = array.definingOp();
  if (array.type().shape()[axis] != dynamic || shapeSource(array, axis)) return true;
  return op && (firstSizeOperand(op) >= 0 || isSliceOp(op) || op->is("tensor.concat") ||
                (op->has(kView) && op->name().ends_with("_shape")));
}

Index extentOf(Builder& builder, Value array, int axis) {
  while (array.type().shape()[axis] == dynamic && shapeSource(array, axis)) array = shapeSource(array, axis);
  const Shape& shape = array.type().shape();
  if (shape[axis] != dynamic) return shape[axis];
  if (!isExtentKnownEarlier(array, axis)) return sharedDim(builder, array, axis);

  const Op* op = array.definingOp();
  if (isSliceOp(op)) return Slice::of(op).sizes[keptAxes(op)[axis]];
  if (op->is("tensor.concat")) {
    // A part that is a concatenation itself is left to a dim op, so that long chains cause no recursion.
    Index total = 0;
    for (Value part : op->operands()) {
      total =
          total + (part.definedBy("tensor.concat") ? sharedDim(builder, part, axis) : extentOf(builder, part, axis));
    }
    return total;
  }
  if (op->name().ends_with(".expand_shape")) return expandedExtents(op)[axis];
  if (op->name().ends_with(".collapse_shape")) {
    const Groups groups = groupsOf(op);
    Index total = 1;
    for (int64_t part : groups[axis]) total = total * extentOf(builder, op->operand(0), static_cast<int>(part));
    return total;
  }
  return op->operand(firstSizeOperand(op) + static_cast<int>(std::count(shape.begin(), shape.begin() + axis, dynamic)));
}

Indices extentsOf(Builder& builder, Value array) {
  return mapped(iota(array.type().rank()),
                [&](int64_t axis) { return extentOf(builder, array, static_cast<int>(axis)); });
}

Value allocate(Builder& builder, const Indices& extents, Type element, std::string_view opName) {
  Values sizes;
  const Shape shape = mixedAttr(builder, extents, sizes).ints();
  const Type type = opName == "tensor.empty" ? Type::tensor(shape, element) : Type::memref(shape, element);
  return builder.create(opName, sizes, {type})->result();
}

Value castTo(Builder& builder, Value array, Type type) {
  if (array.type() == type) return array;
  if (!compatible(array.type(), type) && array.type().isArray() && type.isArray()) {
    fail(builder.location(), "a value of type {} cannot be used as {}", array.type(), type);
  }
  return builder.make(type.isMemRef() ? "memref.cast" : "tensor.cast", {array}, type).namedAfter(array);
}

Value underlying(Value value) {
  while (value.definingOp() && value.definingOp()->has(kView)) value = value.definingOp()->operand(0);
  return value;
}

int normalizeAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) fail("there is no axis {} in an array of rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Type concatenatedType(const Types& parts, int64_t axis) {
  const Type first = parts.at(0);
  for (Type part : parts) {
    if (!part.isTensor()) fail("only ranked tensors can be joined, not {}", part);
    if (part.element() != first.element()) fail("cannot join {} and {}; convert one with array.cast", first, part);
    if (part.rank() != first.rank()) fail("cannot join {} and {}, whose ranks differ", first, part);
  }
  const int along = normalizeAxis(axis, first.rank());
  Shape shape = first.shape();
  for (Type part : subrange(parts, 1)) {
    for (int at = 0; at < first.rank(); ++at) {
      const int64_t extent = part.shape()[at];
      if (at == along) {
        shape[at] = extent == dynamic || shape[at] == dynamic ? dynamic : product({shape[at] + extent});
      } else if (!compatible(shape[at], extent)) {
        fail("cannot join {} and {} along axis {}: on axis {} the extents {} and {} differ", first, part, along, at,
             shape[at], extent);
      } else if (extent != dynamic) {
        shape[at] = extent;
      }
    }
  }
  return Type::tensor(shape, first.element());
}

Indices mixedIndices(const Op* op, std::string_view attr, int& next) {
  return mapped(op->attr(attr).ints(),
                [&](int64_t number) { return number == dynamic ? Index(op->operand(next++)) : Index(number); });
}

Attr mixedAttr(Builder& builder, const Indices& indices, Values& operands) {
  // A negative constant stays an operand: as an extent it is an error only if the op is reached.
  Ints numbers = mapped(indices, [](const Index& index) { return index.extent() < 0 ? dynamic : index.extent(); });
  for (size_t at = 0; at < indices.size(); ++at) {
    if (numbers[at] == dynamic) operands.push_back(indices[at].materialize(builder));
  }
  return Attr::intArray(builder.type(DType::I64), numbers);
}

}  // namespace weft
