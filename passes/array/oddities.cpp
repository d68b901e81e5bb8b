#include "passes/array/oddities.h"

#include "ir/support.h"

namespace weft {

Type wordFor(Type floats) { return Type::of(floats.context(), floats.dtype() == DType::F32 ? DType::I32 : DType::I64); }

Value findOddities(Builder& builder, Value array, FunctionRef<Value(Value)> flagsOf) {
  const Type word = wordFor(array.type().element());
  const int rank = array.type().rank();
  const Value none =
      buildNamed(builder, "linalg.fill", {builder.constant(word, 0)}, allocate(builder, {}, word))->result();
  const Op* scan = buildGeneric(builder, {array}, {none}, {AffineMap::identity(rank), AffineMap{rank}},
                                std::vector(rank, false), [&](const Values& x) {
                                  return Values{builder.make("arith.ori", {x[1], flagsOf(x[0])})};
                                });
  return builder.make("tensor.extract", {scan->result().named(str("{}_oddities", array.nameOr("operand")))});
}

}  // namespace weft
