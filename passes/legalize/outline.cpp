// Host compilers take more than linear time in the size of a function, so each loop nest of a large one moves to a
// function of its own. Nests of the same form, as the repeated layers of a model are, share one. What is left reads as
// the list of the layers: a callee works out its own tiles and threads from a few extents.
#include "ir/dialects/access.h"
#include "passes/analysis/constants.h"
#include "passes/analysis/equivalence.h"
#include "passes/legalize/extent_names.h"
#include "passes/legalize/nest_names.h"
#include "passes/legalize/passes.h"
#include "passes/transform/extraction.h"

namespace weft {
namespace {

// A function reads best in one piece up to this many nests and ops, and the function of a nest up to a quarter of
// those.
constexpr size_t kMostNests = 5;
constexpr size_t kMostOps = 2000;
// A callee that would take more arguments than this works out the extents of the layers again.
constexpr size_t kMostArguments = 16;
// A nest of fewer ops is no longer than its call, unless there are very many.
constexpr size_t kFewestOps = 12;
constexpr size_t kMostSmallNests = 32;

using Ops = std::vector<Op*>;

// Whether it is a loop that can neither end the call nor pass anything on.
bool isPlainNest(Op* op) {
  return op->has(kLoop) && op->numResults() == 0 && !anyOf(op->collect(), [](const Op* inner) {
           return inner->has(kMayFail) || isCall(inner) || inner->is("memref.dealloc");
         });
}

void findNests(const Region& region, Ops& nests) {
  for (Op* op : region) {
    const bool isPlain = isPlainNest(op);
    if (isPlain) nests.push_back(op);
    if (isPlain || (!op->has(kBranches) && !op->has(kSequential))) continue;
    if (op->has(kLoop) && anyOf(op->results(), [](Value result) { return result.type().isVector(); })) continue;
    for (const Region* inner : op->regions()) findNests(*inner, nests);
  }
}

// The nests of the several ops that a tile or a step computes one after the other.
void findInnerNests(const Op* outer, Ops& nests) {
  const auto isLoadedVector = [](Value input) {
    const Op* source = input.definingOp();
    return input.type().isVector() && (!source || source->effect() != Effect::None || source->has(kLoop));
  };
  for (const Region* region : outer->regions()) {
    Ops own;
    for (Op* op : *region) {
      if (isPlainNest(op) && !anyOf(inputsOf(op), isLoadedVector)) own.push_back(op);
    }
    if (anyOf(own, [&](const Op* nest) { return nest->location().offset != own[0]->location().offset; })) {
      append(nests, own);
      continue;
    }
    for (const Op* op : *region) findInnerNests(op, nests);
  }
}

// The borders of a padded array are such a run of nests: fills for one op, with no other work between them.
bool continues(Op* earlier, Op* nest) {
  const Op* before = nest->previous();
  while (before && before->effect() == Effect::None) before = before->previous();
  return before == earlier && nest->location().offset == earlier->location().offset && !readsMemory(earlier) &&
         !readsMemory(nest);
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
  void outlineThreads(Function function, bool all) {
    for (Op* loop : function.op()->collect("scf.parallel")) {
      Ops body;
      for (Op* op : loop->body()) body.push_back(op);
      body.pop_back();
      if (loop->attr(kThreads) && !body.empty() && (all || anyOf(loop->collect("scf.for"), isLongScalarLoop)))
        move(function, body, nameOfNest(loop), "");
    }
  }

  void run(Function function, const PassOptions& options) {
    Ops nests;
    findNests(function.body(), nests);
    const bool isLarge = nests.size() > kMostNests || (nests.size() > 1 && function.op()->collect().size() > kMostOps);
    if (isLarge) extents_.merge(nameExtents(function));
    const Ops slots = findSlots(function);
    for (const Op* slot : slots) slots_.insert(slot->result());
    if (isLarge && options.flag("sizes")) outlineSizes(function, slots);
    outlineThreads(function, options.flag("threads"));
    nests.clear();
    findNests(function.body(), nests);
    if (isLarge) moveNests(function, nests);
    eraseDeadOps(function);
  }

 private:
  // No vector crosses a call. A temporary does, but no part of it.
  bool isRebuilt(Value value) const {
    const Op* op = value.definingOp();
    if (isLiteral(value)) return true;
    if (!op || slots_.contains(value) || op->effect() != Effect::None || !op->regions().empty()) return false;
    if (value.type().isMemRef()) return op->has(kView) && !op->is("memref.view");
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

  void moveNests(Function function, const Ops& nests) {
    std::unordered_map<uint32_t, int> numNests;
    for (Op* nest : nests) numNests[nest->location().offset] += readsMemory(nest) ? 1 : 0;
    for (size_t first = 0, end = 1; first < nests.size(); first = end++) {
      while (end < nests.size() && continues(nests[end - 1], nests[end])) ++end;
      Op* nest = nests[first];
      if (nest->collect().size() >= kFewestOps || end > first + 1 || nests.size() > kMostSmallNests)
        move(function, Ops(&nests[first], &nests[first] + (end - first)),
             nameOfNest(nest, numNests[nest->location().offset] > 1), noteOfNest(nest));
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
    Ops parts;
    if (own.op()->collect().size() > kMostOps / 4) findInnerNests(extraction.callee.body().back()->previous(), parts);
    if (parts.size() > 1) moveNests(own, parts);
    eraseDeadOps(own);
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

// A constant that all calls pass is named in the callee instead.
void bindConstants(Function callee, const Ops& calls) {
  for (int at = callee.body().numArguments() - 1; at >= 0; --at) {
    const Op* global = calls[0]->operand(at).definingOp();
    if (!isGlobalReference(global)) continue;
    const Value argument = callee.body().argument(at).named("weights");
    const auto passesIt = [&](const Op* call) {
      return call->operand(at).definingOp() && call->operand(at).definingOp()->attrs() == global->attrs();
    };
    if (!allOf(calls, passesIt)) continue;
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
