#include "passes/transform/input_editor.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"

namespace weft {

InputEditor::InputEditor(const Structured& op)
    : op_(op), operands_(op.op()->operands()), maps_(op.maps()), arguments_(op.body().arguments()) {}

Value InputEditor::add(Value input, const AffineMap& map) {
  operands_.insert(operands_.begin() + added_, input);
  maps_.insert(maps_.begin() + added_, map);
  return *arguments_.insert(arguments_.begin() + added_++, op_.body().addArgument(input.type().element()));
}

void InputEditor::replace(Value argument, Value element) {
  const int at = indexOf(arguments_, argument);
  argument.replaceUsesWith(element);
  operands_.erase(operands_.begin() + at);
  maps_.erase(maps_.begin() + at);
  arguments_.erase(arguments_.begin() + at);
}

void InputEditor::redirect(Value argument, Value input, const AffineMap& map) {
  operands_[indexOf(arguments_, argument)] = input;
  maps_[indexOf(arguments_, argument)] = map;
}

Ints InputEditor::loopsWithoutExtent(const AffineMaps& maps) const {
  Ints loops = iota(op_.numLoops());
  for (const AffineMap& map : maps) {
    for (const AffineExpr& index : map.results) std::erase(loops, index.asDim());
  }
  return loops;
}

bool InputEditor::canDrop(Value argument) const {
  AffineMaps others = maps_;
  others.erase(others.begin() + indexOf(arguments_, argument));
  return loopsWithoutExtent(others).empty();
}

void InputEditor::commit(Builder& builder) {
  Op* op = op_.op();
  if (const Ints loops = loopsWithoutExtent(maps_); !loops.empty()) {
    builder.excursion([&] {
      builder.insertBefore(op);
      const Indices extents = op_.extents(builder);
      const Value window = allocate(builder, mapped(loops, [&](int64_t loop) { return extents[loop]; }),
                                    builder.type(DType::I8), op_.isOnTensors() ? "tensor.empty" : "memref.alloc");
      add(window, AffineMap::projection(op_.numLoops(), loops));
    });
  }
  op->setOperands(operands_);
  op->setAttr("indexing_maps", mapsAttr(op->context(), maps_));
  op->body().setArguments(arguments_);
}

}  // namespace weft
