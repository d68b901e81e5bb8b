#include "ir/dialects/copies.h"

#include "ir/dialects/weft.h"
#include "ir/support.h"

namespace weft {

Op* copyInto(Builder& builder, Value source, Value target) {
  const int rank = source.type().rank();
  for (int axis = 0; axis < rank; ++axis) {
    checkEqual(builder, extentOf(builder, source, axis), extentOf(builder, target, axis),
               str("cannot copy the extent {{}} into {{}}, on axis {}", axis));
  }
  return buildGeneric(builder, {}, {target}, {AffineMap::identity(rank)}, std::vector(rank, true), [&](const Values&) {
    const Values indices = mapped(iota(rank), [&](int64_t loop) { return loopIndex(builder, loop); });
    return Values{builder.make(source.type().isTensor() ? "tensor.extract" : "memref.load", Values{source} + indices)};
  });
}

Value asTensor(Builder& builder, Value array) {
  if (array.type().isTensor()) return array;
  return copyInto(builder, array, allocate(builder, extentsOf(builder, array), array.type().element()))->result();
}

Value asMemRef(Builder& builder, Value tensor) {
  const Value copy = allocate(builder, extentsOf(builder, tensor), tensor.type().element(), "memref.alloc");
  copyInto(builder, tensor, copy);
  return copy;
}

}  // namespace weft
