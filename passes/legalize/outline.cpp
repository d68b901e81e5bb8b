// Host compilers take more than linear time in the size of a function, so each loop nest of a large one moves to a
// function of its own. Nests of the same form, as the repeated layers of a model are, share one. What is left reads as
// the list of the layers: a callee works out its own tiles and threads from a few extents.
#include "ir/dialects/access.h"
#include "passes/analysis/equivalence.h"
#include "passes/legalize/extent_names.h"
#include "passes/legalize/nest_names.h"
#include "passes/legalize/passes.h"
#include "passes/transform/extraction.h"

namespace weft {
namespace {

// A function reads best in one piece up to this many ops, and the function of a nest up to a fifth of those.
constexpr size_t kMostOps = 2000;
// A callee that would take more arguments than this works out the extents of the layers again.
constexpr size_t kMostArguments = 16;
// A nest of fewer ops is no longer than its call, unless there are very many.
constexpr size_t kFewestOps = 12;
constexpr size_t kMostSmallNests = 32;

// Whether the op gives an array that was passed flat its shape back.
bool shapesArgument(const Op* op) {
  return op->is("memref.expand_shape") && !op->operand(0).definingOp() &&
         op->operand(0).type().shape() == Shape{dynamic};
}

// As variables, the extents of the arrays that a callee takes stay out of the addresses in its inner loops.
void nameExtentsOfArguments(Function callee) {
  for (const Op* op : callee.body()) {
    if (!shapesArgument(op)) continue;
    for (int axis = 0, next = 1; axis < op->type().rank(); ++axis) {
      const Value extent = op->type().shape()[axis] == dynamic ? op->operand(next++) : Value();
      if (extent && extent.definingOp() && !extent.isNamed())
        extent.named(nameOfExtent(op->operand(0).nameOr("array"), axis));
    }
  }
}

bool isLongScalarLoop(Op* loop) {
  const Ops ops = subrange(loop->collect(), 1);
  return (loop->attr(kDependence) || (loop->attr(kUnroll) && anyOf(ops, isScalarStore))) &&
         !anyOf(ops, [](const Op* op) { return op->has(kLoop); });
}

// The size of the arena, and where its slots lie, in the order of their definitions.
Ops findSlots(Function function) {
  ValueSet slots;
  function.op()->walk([&](const Op* op) {
    if (op->is("weft.arena")) slots.insert(op->operand(0));
    if (!op->is("memref.view") || op->operand(0).definedBy("memref.view")) return;
    slots.insert(op->operand(1));
    if (op->type() == op->operand(0).type()) slots.insert(op->operand(2));
  });
  Ops ops;
  for (Op* op : function.body()) {
    if ((isAffineArithmetic(op) || op->def().scalar) && slots.contains(op->result())) ops.push_back(op);
  }
  return ops;
}

class Outliner {
 public:
  // What OpenMP makes of a threaded loop inherits neither `__restrict` nor wishes to unroll under g++, and no
  // instruction set under clang. Only scalar loops miss the first two.
  void outlineThreads(Function function, const Region& region, bool all) {
    for (Op* loop : region) {
      // Inner loops go first, since moving a body erases them.
      for (const Region* inner : loop->regions()) outlineThreads(function, *inner, all);
      if (!loop->is("scf.parallel") || !loop->attr(kThreads)) continue;
      Ops body;
      for (Op* op : loop->body()) body.push_back(op);
      body.pop_back();
      if (!body.empty() && (all || anyOf(loop->collect("scf.for"), isLongScalarLoop)))
        move(function, body, nameOfNest({loop}), "");
    }
  }

  void run(Function function, const PassOptions& options) {
    const int numNests = count(findNests(function.body()));
    const bool isLarge = numNests > kMostNests || function.op()->attr(kLayer) ||
                         (numNests > 1 && function.op()->collect().size() > kMostOps);
    if (isLarge) extents_.merge(nameExtents(function));
    const Ops slots = findSlots(function);
    for (const Op* slot : slots) slots_.insert(slot->result());
    if (isLarge && options.flag("sizes")) outlineSizes(function, slots);
    outlineThreads(function, function.body(), options.flag("threads"));
    if (isLarge) moveNests(function, findNests(function.body()));
    eraseDeadOps(function.body());
  }

 private:
  // No vector crosses a call. A temporary does, but no part of it.
  bool isRebuilt(Value value) const {
    const Op* op = value.definingOp();
    if (isLiteral(value)) return true;
    if (!op || slots_.contains(value) || op->effect() != Effect::None || !op->regions().empty()) return false;
    if (value.type().isMemRef()) return op->has(kView) && !op->is("memref.view") && !shapesArgument(op);
    const bool isOfIndices = allOf(typesOf(op->operands()), [](Type type) { return type.isIndex() || type.isBool(); });
    return value.type().isVector() || (op->numOperands() > 0 && isOfIndices);
  }

  Extraction extract(Function caller, const Ops& ops) const {
    Extraction plain =
        Extraction::of(caller, ops, [this](Value value) { return !extents_.contains(value) && isRebuilt(value); });
    const auto numWeights =
        std::ranges::count_if(plain.arguments, [](Value array) { return isGlobalReference(array.definingOp()); });
    if (plain.arguments.size() - numWeights <= kMostArguments) return plain;
    plain.callee.op()->erase();
    return Extraction::of(caller, ops, [this](Value value) { return isRebuilt(value); });
  }

  // With open extents, the arithmetic behind the slots is longer than the list of the layers.
  void outlineSizes(Function function, const Ops& slots) {
    if (slots.empty() || function.op()->collect("weft.arena").empty()) return;
    const Extraction sizes = extract(function, slots);
    if (allOf(sizes.arguments, [](Value argument) { return argument.definedBy("weft.num_threads") != nullptr; }))
      return sizes.callee.op()->erase();
    for (const Op* slot : slots) sizes.callee.appendResult(sizes.values(slot->result()));
    sizes.callee.updateType();
    sizes.callee.op()->setAttr(kSizes, Attr::unit(function.op()->context()));
    name(sizes.callee, "lay_out_arena");
    const Op* call = sizes.call(sizes.callee, slots.back());
    for (int at = 0; at < count(slots); ++at) {
      const Value slot = call->result(at).namedAfter(slots[at]->result());
      for (Use* use : slots[at]->result().uses()) {
        if (call->isBefore(use->user()->ancestorIn(&function.body()))) use->set(slot);
      }
    }
  }

  void moveNests(Function function, const Nests& nests) {
    std::unordered_map<uint32_t, int> numNests;
    for (const Ops& nest : nests) numNests[nest[0]->location().offset] += readsMemory(nest) ? 1 : 0;
    for (const Ops& nest : nests) {
      if (opsOf(nest).size() >= kFewestOps || nests.size() > kMostSmallNests)
        move(function, nest, nameOfNest(nest, numNests[nest[0]->location().offset] > 1), noteOfNest(nest));
    }
  }

  void name(Function callee, const std::string& wanted) {
    callee.op()->setAttr("sym_name",
                         Attr::string(callee.op()->context(), names_.claim(callee.op()->parentOp(), wanted)));
  }

  // The ops are in one region, and nothing after them uses their results.
  void move(Function caller, const Ops& ops, const std::string& wanted, const std::string& note) {
    Context& context = caller.op()->context();
    const Extraction extraction = extract(caller, ops);
    const Function own = extraction.callee;
    own.op()->setAttr(kNoInline, Attr::unit(context));
    if (own.op()->collect().size() > kMostOps / 5) moveNests(own, findInnerNests(own.body().back()->previous()));
    eraseDeadOps(own.body());
    nameExtentsOfArguments(own);
    std::vector<Function>& alike = functions_[hashOfForm(own.op())];
    const auto equal = std::ranges::find_if(alike, [&](Function known) { return haveSameForm(known, own); });
    const Function callee = equal == alike.end() ? alike.emplace_back(own) : *equal;
    if (callee.op() == own.op()) name(callee, wanted);
    Op* call = extraction.call(callee, ops.back());
    if (!note.empty()) call->setAttr(kNote, Attr::string(context, note));
    if (callee.op() != own.op()) own.op()->erase();
    for (auto op = ops.rbegin(); op != ops.rend(); ++op) (*op)->erase();
  }

  SymbolNamer names_;
  std::unordered_map<size_t, std::vector<Function>> functions_;
  /// What a callee takes as arguments, although it could compute it.
  ValueSet extents_;
  ValueSet slots_;
};

// Where a callee would take too many arguments, it names the constants that all calls pass. Others stay arguments,
// since g++ hoists the loads of a constant that it knows out of a microkernel, and spills them.
void bindConstants(Function callee, const Ops& calls) {
  const bool hasTooMany = callee.body().arguments().size() > kMostArguments;
  for (int at = callee.body().numArguments() - 1; at >= 0; --at) {
    const Op* global = calls[0]->operand(at).definingOp();
    if (!isGlobalReference(global)) continue;
    const Value argument = callee.body().argument(at).named("weights");
    const auto passesIt = [&](const Op* call) {
      return call->operand(at).definingOp() && call->operand(at).definingOp()->attrs() == global->attrs();
    };
    if (!hasTooMany || !allOf(calls, passesIt)) continue;
    Mapping none;
    argument.replaceUsesWith(Builder(callee.body().front()).clone(global, none)->result());
    callee.eraseArgument(at);
    for (Op* call : calls) call->setOperands(call->operands(0, at) + call->operands(at + 1));
  }
  callee.updateType();
}

}  // namespace

void outline(Op* module, const PassOptions& options) {
  std::unordered_map<const Op*, Outliner> outliners;
  for (Function function : functionsIn(module)) {
    if (function.op()->attr(kNoInline)) continue;
    outliners[function.op()->parentOp()].run(function, options);
    if (function.op()->attr(kLayer)) function.op()->setAttr(kNoInline, Attr::unit(module->context()));
  }
  SymbolTable symbols;
  std::unordered_map<const Op*, Ops> calls;
  for (Op* call : module->collect("func.call")) calls[symbols.resolve(call)].push_back(call);
  // A callee stands in front of its first caller.
  const std::vector<Function> functions = functionsIn(module);
  for (auto callee = functions.rbegin(); callee != functions.rend(); ++callee) {
    if (callee->op()->attr(kNoInline) && !callee->isPublic() && calls.contains(callee->op()))
      bindConstants(*callee, calls.at(callee->op()));
  }
}

}  // namespace weft
