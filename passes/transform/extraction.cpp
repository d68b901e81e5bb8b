#include "passes/transform/extraction.h"

#include "ir/builders.h"
#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/constants.h"
#include "passes/analysis/equivalence.h"
#include "passes/analysis/extents.h"

namespace weft {
namespace {

// The temporaries in an arena that one nest uses are all alive, and so lie apart.
bool mayShareMemory(Value left, Value right) {
  const auto allocationOf = [](Value memref) {
    while (memref.definingOp() && memref.definingOp()->has(kView) && !memref.definedBy("memref.view"))
      memref = memref.definingOp()->operand(0);
    return memref;
  };
  const auto isPlanned = [&](Value memref) {
    const Value origin = underlying(memref);
    const Op* owner = origin.region()->parentOp();
    return origin.definedBy("weft.arena") || (owner->attr(kLayer) && allocationOf(memref).definedBy("memref.view"));
  };
  return isPlanned(left) && isPlanned(right) ? allocationOf(left) == allocationOf(right) : mayAlias(left, right);
}

// The nearest of its views that has a name: a temporary's own, rather than the arena's.
Value namedSource(Value value) {
  while (!value.isNamed() && value.definingOp() && value.definingOp()->has(kView))
    value = value.definingOp()->operand(0);
  return value;
}

void bind(Builder& builder, Region& body, Value value, Mapping& values, Values& arguments,
          FunctionRef<bool(Value)> isRebuilt) {
  if (values(value) != value) return;
  if (!isRebuilt(value)) {
    arguments.push_back(value);
    const Value argument = body.addArgument(value.type()).namedAfter(namedSource(value));
    if (const Op* dim = value.definedBy("memref.dim");
        dim && !value.isNamed() && dim->operand(1).constantInt() && dim->operand(0).isNamed())
      argument.named(str("{}_dim{}", dim->operand(0).name(), *dim->operand(1).constantInt()));
    if (const Op* origin = underlying(value).definingOp(); isGlobalReference(origin))
      argument.named(origin->attr(origin->def().symbol).text());
    return values.map(value, argument);
  }
  for (Value operand : value.definingOp()->operands()) bind(builder, body, operand, values, arguments, isRebuilt);
  builder.clone(value.definingOp(), values);
}

void describeArguments(Function callee, const Values& arguments) {
  const Attr unit = Attr::unit(callee.op()->context());
  const auto isWritten = mapped(callee.body().arguments(),
                                [](Value argument) { return argument.type().isMemRef() && mayBeWritten(argument); });
  for (int at = 0; at < count(arguments); ++at) {
    if (!arguments[at].type().isMemRef()) continue;
    if (!isWritten[at]) callee.setArgumentAttr(at, kReadOnly, unit);
    const bool isShared = anyOf(iota(count(arguments)), [&](int64_t other) {
      return other != at && (isWritten[at] || isWritten[other]) && mayShareMemory(arguments[at], arguments[other]);
    });
    if (!isShared) callee.setArgumentAttr(at, kNoAlias, unit);
  }
}

}  // namespace

Extraction Extraction::of(Function caller, const std::vector<Op*>& ops, FunctionRef<bool(Value)> isRebuilt) {
  Builder builder(caller.op());
  builder.setLocation(ops.back()->location());
  const Function callee = Function::create(builder, "", {});
  builder.insertAtEnd(callee.body());
  Mapping values;
  Values arguments;
  for (Op* op : ops) {
    for (Value input : inputsOf(op)) bind(builder, callee.body(), input, values, arguments, isRebuilt);
    builder.clone(op, values);
  }
  builder.create("func.return");
  callee.updateType();
  callee.op()->setAttr("sym_visibility", builder.stringAttr("private"));
  describeArguments(callee, arguments);
  return {callee, arguments};
}

Op* Extraction::call(Function function, Op* last) const {
  return Builder(last).create("func.call", arguments, {}, {{"callee", Attr::symbol(last->context(), function.name())}});
}

bool haveSameForm(Function left, Function right) {
  return haveSameForm(left.op(), right.op(), [](Value, Value) { return false; });
}

bool isLiteral(Value value) {
  const Op* op = value.definingOp();
  if (!isGlobalReference(op)) return op && op->has(kConstant);
  return op->type().dtype() == DType::I32 && op->type().numElements() <= kMostUnrolledTrips;
}

void eraseDeadOps(Function function) {
  for (Op *op = function.body().back()->previous(), *previous = nullptr; op; op = previous) {
    previous = op->previous();
    if (op->isDead()) op->erase();
  }
}

}  // namespace weft
