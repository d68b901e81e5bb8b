#include "passes/transform/widen.h"

#include "ir/dialects/vector.h"
#include "ir/support.h"

namespace weft {

Value widened(Builder& builder, Value value, int64_t lanes) {
  return value.type().isVector() ? value : broadcast(builder, value, lanes);
}

Value applyToLanes(Builder& builder, const Op* op, Values operands, int64_t lanes) {
  const bool isWide = anyOf(operands, [](Value operand) { return operand.type().isVector(); });
  for (int at = op->def().scalar && op->def().scalar->form == ScalarOp::Form::Select ? 1 : 0;
       isWide && at < count(operands); ++at)
    operands[at] = widened(builder, operands[at], lanes);
  Value result;
  builder.excursion([&] {
    builder.setLocation(op->location());
    result = builder.make(op->name(), operands, isWide ? Type::vector(lanes, op->type()) : op->type(),
                          op->attrs().entries());
  });
  return result.isNamed() || !result.definingOp() ? result : result.namedAfter(op->result());
}

}  // namespace weft
