#include "passes/transform/extraction.h"

#include "ir/builders.h"
#include "ir/dialects/access.h"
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

// The nearest of its views that has a name, short of the arena.
Value namedSource(Value value) {
  while (!value.isNamed() && value.definingOp() && value.definingOp()->has(kView) && !value.definedBy("memref.view"))
    value = value.definingOp()->operand(0);
  return value;
}

// A dense array with open extents passes as a flat one, or C++ would take each of its extents again for each array.
bool passesFlat(Type type) { return type.isMemRef() && type.rank() > 1 && !type.isStatic() && !type.hasLayout(); }

/// Gives the callee a value for each one of the caller that its ops need.
struct Binder {
  Builder outside;
  Builder inside;
  FunctionRef<bool(Value)> isRebuilt;
  Extraction& extraction;

  Value bind(Value value) {
    Mapping& values = extraction.values;
    if (values(value) != value) return values(value);
    if (isRebuilt(value)) {
      for (Value operand : value.definingOp()->operands()) bind(operand);
      return inside.clone(value.definingOp(), values)->result(value.position());
    }
    values.map(value, passesFlat(value.type()) ? passFlat(value) : pass(value));
    return values(value);
  }

  Value pass(Value value) const {
    extraction.arguments.push_back(value);
    const Op* origin = underlying(value).definingOp();
    return extraction.callee.body()
        .addArgument(value.type())
        .named(isGlobalReference(origin) ? origin->attr(origin->def().symbol).text()
                                         : nameInSource(namedSource(value)));
  }

  Value passFlat(Value array) {
    const Indices extents = mapped(extentsOf(outside, array), [&](const Index& extent) {
      const auto [map, operands] = Index::toMap({extent});
      return Index::apply(map, mapped(operands, [&](Value operand) { return Index(bind(operand)); }))[0];
    });
    const Groups all = {iota(array.type().rank())};
    return castTo(inside, expandShape(inside, pass(collapseShape(outside, array, all)), all, extents), array.type());
  }
};

// Extents come first, in the order of the axes that they follow from. Other numbers follow, then the arrays that are
// read, those that are written, and scratch memory.
Ints rankOf(Value given, Value argument) {
  if (given.type().isMemRef()) return {!mayBeWritten(argument) ? 2 : isScratch(given) ? 4 : 3};
  const Op* op = given.definingOp();
  if (op && op->attr(kVariable) && op->numOperands() == 1) return rankOf(op->operand(0), argument);
  if (!op && given.type().isIndex() && given.region()->parentOp()->has(kIsolated)) return {0, given.position()};
  if (!op || !op->has(kGivesExtent)) return {1};
  return {0, op->operand(0).position(), op->operand(1).constantInt().value_or(0)};
}

void sortArguments(Extraction& extraction) {
  Region& body = extraction.callee.body();
  const auto ranks = mapped(
      body.arguments(), [&](Value argument) { return rankOf(extraction.arguments[argument.position()], argument); });
  Ints order = iota(count(ranks));
  std::ranges::stable_sort(order, {}, [&](int64_t at) { return ranks[at]; });
  body.setArguments(mapped(order, [&](int at) { return body.argument(at); }));
  extraction.arguments = mapped(order, [&](int64_t at) { return extraction.arguments[at]; });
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

Extraction Extraction::of(Function caller, const Ops& ops, FunctionRef<bool(Value)> isRebuilt) {
  Builder builder(caller.op());
  builder.setLocation(ops.back()->location());
  const Function callee = Function::create(builder, "", {});
  builder.insertAtEnd(callee.body());
  Extraction extraction{callee};
  Binder binder{Builder(ops.back()), builder, isRebuilt, extraction};
  for (Op* op : ops) {
    for (Value input : inputsOf(op)) binder.bind(input);
    builder.clone(op, extraction.values);
  }
  builder.create("func.return");
  sortArguments(extraction);
  callee.updateType();
  callee.op()->setAttr("sym_visibility", builder.stringAttr("private"));
  describeArguments(callee, extraction.arguments);
  return extraction;
}

Op* Extraction::call(Function function, Op* last) const {
  if (function.op() != callee.op()) {
    const Ops kept = function.op()->collect();
    for (size_t at = 0; const Op* op : callee.op()->collect()) {
      if (computesData(op)) op->context().observer().merged(op->location(), kept[at]->location());
      ++at;
    }
  }
  return Builder(last).create("func.call", arguments, function.type().results(),
                              {{"callee", Attr::symbol(last->context(), function.name())}});
}

bool canExtract(Op* op, bool mayAllocate) {
  return !anyOf(op->collect(), [&](const Op* inner) {
    return (inner->has(kMayFail) && !(mayAllocate && inner->has(kAllocates))) || isCall(inner) ||
           inner->is("memref.dealloc");
  });
}

bool isScratch(Value memref) {
  const Type type = memref.type();
  return type.shape() == Shape{dynamic} && type.dtype() == DType::I8 && !memref.definedBy("memref.collapse_shape");
}

std::string nameInSource(Value value) {
  const Op* dim = value.isNamed() ? nullptr : value.definedBy("memref.dim");
  if (dim && dim->operand(1).constantInt() && dim->operand(0).isNamed())
    return nameOfExtent(dim->operand(0).name(), dim->operand(1).constantInt().value());
  return std::string(value.nameOr(value.definedBy("weft.num_threads") ? "thread_count"
                                  : value.definedBy("memref.view")    ? "temporary"
                                                                      : ""));
}

bool haveSameForm(Function left, Function right) {
  return haveSameForm(left.op(), right.op(), [](Value, Value) { return false; });
}

bool isLiteral(Value value) {
  const Op* op = value.definingOp();
  if (!isGlobalReference(op)) return op && op->has(kConstant);
  return op->type().dtype() == DType::I32 && op->type().numElements() <= kMostUnrolledTrips;
}

void eraseDeadOps(const Region& body) {
  for (Op *op = body.back()->previous(), *previous = nullptr; op; op = previous) {
    previous = op->previous();
    if (op->isDead()) op->erase();
  }
}

}  // namespace weft
