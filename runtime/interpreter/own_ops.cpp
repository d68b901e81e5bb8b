// Runs an embedder's op by the function on arrays that its definition gives.
#include "runtime/interpreter/meanings.h"

namespace weft {
namespace {

// An element of a memref that was never written arrives as 0.
Array copyIn(Machine& machine, const Op* op, Value operand) {
  Strided view = machine.asArray(op, operand);
  if (!operand.type().isMemRef()) return machine.memory().toArray(op, view);
  return machine.memory().copyOf(op, view).buffer->storage;
}

// Only what has changed counts as written, so that an op which just reads shared memory makes no race.
void copyOut(Machine& machine, const Op* op, const Array& array, const Strided& view) {
  int64_t position = 0;
  forEachIndex(view.shape, [&](const Ints& index) {
    const Element before = machine.memory().load(op, view, index);
    const Scalar now = array.at(position++);
    if (before.unwritten || before.value != now) machine.memory().store(op, view, index, {now});
  });
}

}  // namespace

void runOwnOp(Machine& machine, Op* op) {
  require(!anyOf(op->operands() + op->results(), [](Value value) { return value.type().isVector(); }), op,
          "cannot be interpreted on vectors");
  const Arrays operands = mapped(op->operands(), [&](Value operand) { return copyIn(machine, op, operand); });
  const Arrays results = op->def().interpret(op, operands);
  for (const Use& use : op->uses()) {
    if (use.value().type().isMemRef() && op->def().effect == Effect::Writes)
      copyOut(machine, op, operands[use.position()], machine.view(use.value()));
  }
  require(count(results) == op->numResults(), op, "has {}, but its meaning gives {}",
          counted(op->numResults(), "result"), results.size());
  for (Value result : op->results()) {
    const Array& array = results[result.position()];
    require(array.dtype() == result.type().dtype() && compatible(array.shape(), result.type().shape()), op,
            "gives {}, but its meaning gives {}", result.type(), array.typeName());
    machine[result] =
        result.type().isScalar() ? Datum(Element{array.at(0)}) : machine.memory().copyOf(op, Memory::wrap(array));
  }
}

}  // namespace weft
