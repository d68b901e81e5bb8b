// Sequences whose length is known at compile time. They leave no trace.
#include "ir/dialects/shapes.h"
#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "passes/import/onnx/import.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

constexpr Name kSequenceOp = "onnx.ImportedSequence";

// The position in the slot, counted from 0. It may be `last` at most, and is that if it is left out.
int64_t positionIn(const Node& node, int slot, int64_t length, int64_t last) {
  const Index given = node.index(slot, last);
  require(given.constant().has_value(), node.op(), "needs a position that is known at compile time");
  const int64_t position = given.extent() < 0 && node.has(slot) ? given.extent() + length : given.extent();
  require(position >= 0 && position <= last, node.op(), "has the position {} in a sequence of {}", given.extent(),
          length);
  return position;
}

Results constructSequence(const Node& node, Name /*name*/) { return sequenceOf(node.scope(), node.inputs()); }
Results sequenceLength(const Node& node, Name /*name*/) {
  return node.scope().number(count(itemsOf(node[0])), node.type(DType::I64));
}

Results sequenceAt(const Node& node, Name /*name*/) {
  const Exprs items = itemsOf(node[0]);
  return items[positionIn(node, 1, count(items), count(items) - 1)];
}

Results insertItem(const Node& node, Name /*name*/) {
  Exprs items = itemsOf(node[0]);
  items.insert(items.begin() + positionIn(node, 2, count(items), count(items)), node[1]);
  return sequenceOf(node.scope(), items);
}

Results eraseItem(const Node& node, Name /*name*/) {
  Exprs items = itemsOf(node[0]);
  items.erase(items.begin() + positionIn(node, 1, count(items), count(items) - 1));
  return sequenceOf(node.scope(), items);
}

Results joinSequence(const Node& node, Name /*name*/) {
  const Exprs items = itemsOf(node[0]);
  require(!items.empty(), node.op(), "cannot join an empty sequence");
  return node.flag("new_axis") ? stack(items, node.integer("axis")) : concat(items, node.integer("axis"));
}

// A scalar is the length of all parts but the last.
Indices lengthsOfParts(const Node& node, const Index& extent) {
  if (node.has(1) && node[1].rank() > 0) return node.indices(1);
  const Index each = node.index(1, 1);
  require(each.extent() >= 1 && extent.constant(), node.op(),
          "needs a constant length for its parts and a fixed extent to split; fix that with --shape");
  const int64_t numParts = ceilDiv(extent.extent(), each.extent());
  require(numParts <= limits::kUnrolledAtImport, node.op(), "would give {} parts, and the limit is {}", numParts,
          limits::kUnrolledAtImport);
  return mapped(weft::iota(numParts), [&](int64_t at) { return node.scope().min(each, extent - each * at); });
}

Results splitToSequence(const Node& node, Name /*name*/) {
  const int64_t axis = node.integer("axis", 0);
  const bool dropsAxis = !node.has(1) && !node.flag("keepdims", true);
  Index end = 0;
  const Exprs parts = mapped(lengthsOfParts(node, node[0].extent(axis)), [&](const Index& length) {
    node.scope().checkAtMost(0, length, "a part cannot have the length {}", {length});
    const Index start = std::exchange(end, end + length);
    return slice(node[0], axis, {.start = start, .stop = end, .isIndex = dropsAxis});
  });
  checkEqual(node.scope().builder(), end, node[0].extent(axis),
             "the parts of a split add up to {}, but the axis has {}");
  return sequenceOf(node.scope(), parts);
}

constexpr Rule kSequenceRules[] = {
    {"ConcatFromSequence", 1, "axis new_axis", joinSequence},
    {"SequenceAt", 2, "", sequenceAt},
    {"SequenceConstruct", atLeast(1), "", constructSequence},
    {"SequenceEmpty", 0, "dtype", constructSequence},
    {"SequenceErase", {1, 2}, "", eraseItem},
    {"SequenceInsert", {2, 3}, "", insertItem},
    {"SequenceLength", 1, "", sequenceLength},
    {"SplitToSequence", {1, 2}, "axis keepdims", splitToSequence},
};

}  // namespace

std::span<const Rule> sequenceRules() { return kSequenceRules; }

bool isSequence(Value value) { return value.definedBy(kSequenceOp) != nullptr; }

Expr sequenceOf(Scope& scope, const Exprs& items) {
  Builder& builder = scope.builder();
  const Values values = mapped(items, [](Expr item) {
    if (isSequence(item.value())) fail("a sequence cannot hold another");
    return item.value();
  });
  const Type type = Type::foreign(builder.context(), std::string(kSequenceType));
  return scope.wrap(
      builder.create({&builder.context().foreignOp(std::string(kSequenceOp)), builder.location(), values, {type}})
          ->result());
}

Exprs itemsOf(Expr sequence) {
  if (!isSequence(sequence.value())) fail("{} is no sequence", sequence.name());
  return mapped(sequence.value().definingOp()->operands(), [&](Value item) { return sequence.scope().wrap(item); });
}

}  // namespace weft::onnx
