#include "passes/transform/widen.h"

#include "ir/dialects/vector.h"
#include "ir/support.h"

namespace weft {
namespace {

// A vector math library takes a scalar slow path for each lane with 0, as idle lanes have. None of these has one for 2.
constexpr std::string_view kSlowAtZero[] = {"math.log",  "math.log2",  "math.log10",
                                            "math.powf", "math.atan2", "math.acosh"};

}  // namespace

Value widened(Builder& builder, Value value, int64_t lanes) {
  return value.type().isVector() ? value : broadcast(builder, value, lanes);
}

Value applyToLanes(Builder& builder, const Op* op, Values operands, int64_t lanes, Value active) {
  const bool isWide = anyOf(operands, [](Value operand) { return operand.type().isVector(); });
  for (int at = op->def().scalar && op->def().scalar->form == ScalarOp::Form::Select ? 1 : 0;
       isWide && at < count(operands); ++at)
    operands[at] = widened(builder, operands[at], lanes);
  Value result;
  builder.excursion([&] {
    builder.setLocation(op->location());
    for (Value& operand : operands) {
      if (active && isWide && !operand.constant() && contains(kSlowAtZero, op->name()))
        operand = builder.make("arith.select", {active, operand, builder.constant(operand.type(), 2)});
    }
    result = builder.make(op->name(), operands, isWide ? Type::vector(lanes, op->type()) : op->type(),
                          op->attrs().entries());
  });
  return result.isNamed() || !result.definingOp() ? result : result.namedAfter(op->result());
}

}  // namespace weft
