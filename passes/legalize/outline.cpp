// Host compilers take more than linear time in the size of a function, so each loop nest of a large one moves to a
// function of its own. Nests of the same form, as the repeated layers of a model are, share one.
#include "passes/analysis/aliasing.h"
#include "passes/analysis/equivalence.h"
#include "passes/legalize/passes.h"
#include "passes/transform/extraction.h"

namespace weft {
namespace {

// A function reads best in one piece up to this many nests and ops.
constexpr size_t kMostNests = 5;
constexpr size_t kMostOps = 2000;
// A nest of fewer ops is no longer than its call, unless there are very many.
constexpr size_t kFewestOps = 12;
constexpr size_t kMostSmallNests = 32;

// A nest stays whole, unless it can end the call or passes memory on.
void findNests(const Region& region, std::vector<Op*>& nests) {
  for (Op* op : region) {
    const bool isPlain = op->has(kLoop) && op->numResults() == 0 && !anyOf(op->collect(), [](const Op* inner) {
                           return inner->has(kMayFail) || isCall(inner) || inner->is("memref.dealloc");
                         });
    if (isPlain) nests.push_back(op);
    if (isPlain || (!op->has(kBranches) && !op->has(kSequential))) continue;
    if (op->has(kLoop) && anyOf(op->results(), [](Value result) { return result.type().isVector(); })) continue;
    for (const Region* inner : op->regions()) findNests(*inner, nests);
  }
}

bool isLongScalarLoop(Op* loop) {
  const std::vector<Op*> ops = subrange(loop->collect(), 1);
  return (loop->attr(kDependence) || (loop->attr(kUnroll) && anyOf(ops, isScalarStore))) &&
         !anyOf(ops, [](const Op* op) { return op->has(kLoop); });
}

// No vector crosses a call.
bool belongsInNest(Value value) {
  const Op* op = value.definingOp();
  return isLiteral(value) || (op && op->effect() == Effect::None && op->regions().empty() &&
                              (value.type().isVector() || (op->is("affine.apply") && !op->attr(kVariable))));
}

class Outliner {
 public:
  // What OpenMP makes of a threaded loop inherits neither `__restrict` nor wishes to unroll under g++, and no
  // instruction set under clang. Only scalar loops miss the first two.
  void outlineThreads(Function function, bool all) {
    for (Op* loop : function.op()->collect("scf.parallel")) {
      std::vector<Op*> body;
      for (Op* op : loop->body()) body.push_back(op);
      body.pop_back();
      if (loop->attr(kThreads) && !body.empty() && (all || anyOf(loop->collect("scf.for"), isLongScalarLoop)))
        move(function, body);
    }
    eraseDeadOps(function);
  }

  void run(Function function) {
    std::vector<Op*> nests;
    findNests(function.body(), nests);
    if (nests.size() <= kMostNests && (nests.size() < 2 || function.op()->collect().size() <= kMostOps)) return;
    for (Op* nest : nests) {
      if (nest->collect().size() >= kFewestOps || nests.size() > kMostSmallNests) move(function, {nest});
    }
    eraseDeadOps(function);
  }

 private:
  // After the last array that the nest writes.
  static std::string nameFor(Function callee) {
    std::string_view name = "nest";
    callee.op()->walk([&](const Op* op) {
      const auto access = Access::match(op);
      const Value array = access && access->isStore() ? underlying(access->array()) : Value();
      if (array && array.isNamed() && !array.definedBy("memref.alloca") && !array.type().element().isIndex() &&
          !array.name().ends_with("scratch"))
        name = array.name();
    });
    return str("compute_{:.40}", name);
  }

  // The ops follow each other, and nothing after them uses their results.
  void move(Function caller, const std::vector<Op*>& ops) {
    Op* nest = ops.back();
    const Extraction extraction = Extraction::of(caller, ops, belongsInNest);
    Function callee = extraction.callee;
    callee.op()->setAttr(kNoInline, Attr::unit(nest->context()));
    std::vector<Function>& alike = functions_[hashOfForm(callee.op())];
    const auto equal = std::ranges::find_if(alike, [&](Function known) { return haveSameForm(known, callee); });
    if (equal != alike.end()) {
      callee.op()->erase();
      callee = *equal;
    } else {
      const std::string name = names_.claim(caller.op()->parentOp(), nameFor(callee));
      callee.op()->setAttr("sym_name", Attr::string(nest->context(), name));
      alike.push_back(callee);
    }
    extraction.call(callee, nest)->setAttr(kNote, nest->attr(kNote));
    for (auto op = ops.rbegin(); op != ops.rend(); ++op) (*op)->erase();
  }

  SymbolNamer names_;
  std::unordered_map<size_t, std::vector<Function>> functions_;
};

}  // namespace

void outline(Op* module, const PassOptions& options) {
  std::unordered_map<const Op*, Outliner> outliners;
  for (Function function : functionsIn(module)) {
    if (function.op()->attr(kNoInline)) continue;
    Outliner& outliner = outliners[function.op()->parentOp()];
    outliner.outlineThreads(function, options.flag("threads"));
    outliner.run(function);
    if (function.op()->attr(kLayer)) function.op()->setAttr(kNoInline, Attr::unit(module->context()));
  }
}

}  // namespace weft
