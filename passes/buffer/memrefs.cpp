#include "passes/buffer/memrefs.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"

namespace weft {

Type memrefFor(Type type) { return type.isArray() ? Type::memref(type.shape(), type.element()) : type; }

Value allocateLike(Builder& builder, Value memref) {
  const Shape& shape = memref.type().shape();
  Values sizes;
  for (int axis = 0; axis < count(shape); ++axis) {
    if (shape[axis] == dynamic) sizes.push_back(extentOf(builder, memref, axis).materialize(builder));
  }
  return builder.create("memref.alloc", sizes, {memrefFor(memref.type())})->result();
}

Value copyOf(Builder& builder, Value memref) {
  const Value copy = allocateLike(builder, memref).namedAfter(memref);
  builder.create("memref.copy", {memref, copy});
  return copy;
}

Value reshaped(Builder& builder, Value memref, Type like) {
  const Type type = memref.type();
  return castTo(
      builder, memref,
      Type::memref(like.shape(), type.element(), type.hasLayout() ? std::optional(type.layout()) : std::nullopt));
}

Value wholeAllocation(Value memref) {
  while (memref.definingOp() && (memref.definingOp()->has(kCast) || memref.definingOp()->has(kReshapes)))
    memref = memref.definingOp()->operand(0);
  return memref.definedBy("memref.alloc") ? memref : Value();
}

Value viewOfSlice(Builder& builder, Value memref, const Op* op) {
  const Ints kept = keptAxes(op);
  if (kept.empty() || count(kept) == memref.type().rank() || !wholeAllocation(memref) ||
      Slice::of(op) != Slice::whole(extentsOf(builder, memref)))
    return extractSlice(builder, memref, Slice::of(op), kept);
  Groups groups(1);
  for (const int64_t axis : iota(memref.type().rank())) {
    if (axis > kept[0] && contains(kept, axis)) groups.emplace_back();
    groups.back().push_back(axis);
  }
  return collapseShape(builder, memref, groups);
}

}  // namespace weft
