// The tensor ops that are not slices or reshapes.
#include "ir/dialects/dialects.h"
#include "ir/dialects/shapes.h"

namespace weft {
namespace {

Folded foldExtract(Op* op) {
  const Attr elements = op->operand(0).constant();
  if (!elements || elements.isSplat()) return elements ? Attr::number(op->type(), elements.scalar()) : Attr();
  int64_t position = 0;
  for (int axis = 0; axis < elements.type().rank(); ++axis) {
    const int64_t index = op->operand(axis + 1).constantInt().value_or(-1);
    if (index < 0 || index >= elements.type().shape()[axis]) return {};
    position = position * elements.type().shape()[axis] + index;
  }
  return Attr::number(op->type(), elements.element(position));
}

void verifyConcat(Op* op) {
  const int64_t axis = op->intAttr("dim");
  require(axis >= 0, op, "needs a dim that is not negative, but has {}", axis);
  const Type joined = concatenatedType(typesOf(op->operands()), axis);
  require(compatible(joined, op->type()), op, "gives {}, not {}", joined, op->type());
}

}  // namespace

void addTensorOps(Context& context) {
  context.registerOp(allocationOp("tensor.empty"));
  context.registerOp(dimOp("tensor.dim"));
  context.registerOp(castOp("tensor.cast"));
  context.registerOp({.name = "tensor.extract",
                      .operands = atLeast(1),
                      .results = 1,
                      .effect = Effect::Reads,
                      .format = "% [ %* ] {} : t0",
                      .infer = inferElement,
                      .verify = verifyLoad,
                      .fold = foldExtract,
                      .accessed = 0});
  context.registerOp({.name = "tensor.concat",
                      .operands = atLeast(1),
                      .results = 1,
                      .format = "dim ( $dim ) %* {} : f",
                      .verify = verifyConcat});
}

}  // namespace weft
