// Host compilers take more than linear time in the size of a function, so each loop nest of a large one moves to a
// function of its own. Nests of the same form, as the repeated layers of a model are, share one.
#include "passes/analysis/aliasing.h"
#include "passes/analysis/equivalence.h"
#include "passes/legalize/passes.h"
#include "passes/transform/symbols.h"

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

// Constants belong in the loops, and no vector crosses a call.
bool isRebuilt(Value value) {
  const Op* op = value.definingOp();
  return op && op->effect() == Effect::None && op->regions().empty() &&
         (op->has(kConstant) || value.type().isVector() || (op->is("affine.apply") && !op->attr(kVariable)));
}

// The temporaries in an arena that one nest uses are all alive, and so lie apart.
bool mayShareMemory(Value left, Value right) {
  const auto allocationOf = [](Value memref) {
    while (memref.definingOp() && memref.definingOp()->has(kView) && !memref.definedBy("memref.view"))
      memref = memref.definingOp()->operand(0);
    return memref;
  };
  const auto isPlanned = [&](Value memref) { return underlying(memref).definedBy("weft.arena") != nullptr; };
  return isPlanned(left) && isPlanned(right) ? allocationOf(left) == allocationOf(right) : mayAlias(left, right);
}

// The nearest of its views that has a name: a temporary's own, rather than the arena's.
Value namedSource(Value value) {
  while (!value.isNamed() && value.definingOp() && value.definingOp()->has(kView))
    value = value.definingOp()->operand(0);
  return value;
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
  static void eraseDeadOps(Function function) {
    for (Op *op = function.body().back()->previous(), *previous = nullptr; op; op = previous) {
      previous = op->previous();
      if (op->isDead()) op->erase();
    }
  }

  static void bind(Builder& builder, Region& body, Value value, Mapping& values, Values& arguments) {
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
    for (Value operand : value.definingOp()->operands()) bind(builder, body, operand, values, arguments);
    builder.clone(value.definingOp(), values);
  }

  static void describeArguments(Function callee, const Values& arguments) {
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
    Builder builder(caller.op());
    builder.setLocation(nest->location());
    Function callee = Function::create(builder, "", {});
    builder.insertAtEnd(callee.body());
    Mapping values;
    Values arguments;
    for (Op* op : ops) {
      for (Value input : inputsOf(op)) bind(builder, callee.body(), input, values, arguments);
      builder.clone(op, values);
    }
    builder.create("func.return");
    callee.updateType();
    callee.op()->setAttr("sym_visibility", builder.stringAttr("private"));
    callee.op()->setAttr(kNoInline, Attr::unit(builder.context()));
    describeArguments(callee, arguments);

    std::vector<Function>& alike = functions_[hashOfForm(callee.op())];
    const auto equal = std::ranges::find_if(alike, [&](Function known) {
      return haveSameForm(known.op(), callee.op(), [](Value, Value) { return false; });
    });
    if (equal != alike.end()) {
      callee.op()->erase();
      callee = *equal;
    } else {
      callee.op()->setAttr("sym_name", builder.stringAttr(names_.claim(caller.op()->parentOp(), nameFor(callee))));
      alike.push_back(callee);
    }
    Builder(nest)
        .create("func.call", arguments, {}, {{"callee", Attr::symbol(builder.context(), callee.name())}})
        ->setAttr(kNote, nest->attr(kNote));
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
  }
}

}  // namespace weft
