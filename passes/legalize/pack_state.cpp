// Moves all states into one block that the caller owns. An extent is stored less its lower bound, so that a block of
// zeros is the reset state.
#include "passes/legalize/blocks.h"
#include "passes/legalize/passes.h"
#include "target/target.h"

namespace weft {
namespace {

struct Part {
  Value state;
  int64_t offset;
  /// What a stored number lacks.
  int64_t bias;
};

Value viewOf(Builder& builder, Value block, const Part& part) {
  const Type type = part.state.type();
  return builder.make("memref.view", {block, builder.index(part.offset)}, Type::memref(type.shape(), type.element()))
      .named(type.isScalar() ? str("stored_{}", part.state.nameOr("number")) : std::string(part.state.nameOr("state")));
}

Value biased(Builder& builder, Value number, int64_t bias) {
  return bias == 0 ? number : (Index(number) + bias).materialize(builder);
}

Value loadNumber(Builder& builder, Value view, const Part& part) {
  return biased(builder, builder.make("memref.load", {view}), part.bias).namedAfter(part.state);
}

// Erases the checks that depend on these values, and what only those needed.
void dropChecksOn(Function function, ValueSet values) {
  const Ops ops = function.op()->collect();
  for (Op* op : ops) {
    if (!anyOf(op->operands(), [&](Value operand) { return values.contains(operand); })) continue;
    for (Value result : op->results()) values.insert(result);
    if (op->def().effect == Effect::Checks) op->erase();
  }
  applyGreedily(function.op(), {});
}

// The function for the results' extents takes the state only where those depend on it.
void packForExtents(Function extents, const std::vector<SizeParameter>& parameters, const std::vector<Part>& parts,
                    int64_t bytes) {
  require(count(parameters) == extents.body().numArguments(), extents.op(), "does not take its function's extents");
  const Values owners = mapped(parameters, [](const SizeParameter& parameter) { return parameter.argument; });
  std::vector<Part> numbers;
  ValueSet arguments;
  for (const Part& part : parts) {
    if (!part.state.type().isScalar()) continue;
    numbers.push_back({extents.body().argument(indexOf(owners, part.state)), part.offset, part.bias});
    arguments.insert(numbers.back().state);
  }
  dropChecksOn(extents, arguments);
  Builder builder(extents.body().front());
  Value block;
  for (const Part& part : numbers) {
    if (part.state.isUsed() && !block) {
      block = addBlock(extents, "state", bytes);
      extents.setArgumentAttr(block.position(), kReadOnly, Attr::unit(builder.context()));
    }
    if (part.state.isUsed()) part.state.replaceUsesWith(loadNumber(builder, viewOf(builder, block, part), part));
    extents.eraseArgument(part.state.position());
  }
}

void pack(Function function) {
  std::vector<Part> parts;
  int64_t bytes = 0;
  for (Value state : function.states()) {
    const Type type = state.type();
    require(type.isScalar() || (type.isMemRef() && type.isStatic()), function.op(),
            "needs --carry-state and --bufferize for its state");
    bytes = roundUp(bytes, type.isScalar() ? int64_t{sizeof(int64_t)} : kCacheLine);
    parts.push_back(
        {state, bytes, function.argumentAttr(state.position(), kAxes) && type.isIndex() ? Facts::of(state).least : 0});
    bytes += type.isScalar() ? byteSize(type.dtype()) : type.numBytes();
  }
  if (const Attr extents = function.op()->attr(kExtents))
    packForExtents(Function(SymbolTable().find(function.op()->parentOp(), extents.text())), sizeParametersOf(function),
                   parts, bytes);

  const Value block = addBlock(function, "state", bytes);
  Builder start(function.body().front());
  start.setLocation(function.op()->location());
  Builder end(function.body().back());
  Ints fed;
  for (const Part& part : parts) {
    const Value view = viewOf(start, block, part);
    part.state.replaceUsesWith(part.state.type().isScalar() ? loadNumber(start, view, part) : view);
    fed.push_back(function.resultFeeding(part.state));
    if (part.state.type().isScalar())
      end.create("memref.store", {biased(end, function.returned()[fed.back()], -part.bias), view});
  }
  for (const Part& part : parts) function.eraseArgument(part.state.position());
  for (int result = count(function.returned()) - 1; result >= 0; --result) {
    if (contains(fed, result)) function.eraseResult(result);
  }
}

}  // namespace

void packState(Op* module, const PassOptions& /*options*/) {
  for (Function function : functionsIn(module)) {
    if (!function.states().empty()) pack(function);
  }
}

}  // namespace weft
