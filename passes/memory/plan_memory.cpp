// Places temporaries. Small ones go on the stack, and the others share one arena, in which each thread has a part of
// its own. Only memory whose size or lifetime is not known on entry stays on the heap.
#include "ir/dialects/weft.h"
#include "passes/analysis/aliasing.h"
#include "passes/cleanup/passes.h"
#include "passes/memory/arena_layout.h"
#include "passes/memory/passes.h"
#include "passes/transform/promote.h"

namespace weft {
namespace {

// Threads may have small stacks.
constexpr int64_t kLargestOnStack = 1024;
constexpr int64_t kStackBudget = 32 * kLargestOnStack;

// The users of the memory through any views, or nothing if it is passed on to where it cannot be followed.
std::optional<Ops> usersOf(Value memref) {
  const std::vector<const Use*> uses = usesThroughViews(memref);
  if (anyOf(uses, [](const Use* use) { return escapes(*use); })) return std::nullopt;
  return mapped(uses, [](const Use* use) { return use->user(); });
}

bool isThreaded(Op* op) { return isConcurrentLoop(op) && Loop(op).rank() == 1 && op->attr(kThreads); }

class Planner {
 public:
  explicit Planner(Function function) : function_(function), builder_(function.body().front()) {}

  void run() {
    findEarlyValues();
    planArena();
    for (Op* op : function_.op()->collect("scf.parallel")) {
      if (isThreaded(op) && !op->collect("memref.alloc").empty()) planAround(op);
    }
  }

 private:
  void planArena() {
    int64_t time = 0;
    number(function_.op(), time);
    std::vector<Temporary> buffers;
    collect(function_.body(), buffers, true);
    hoist(buffers);
    if (buffers.empty()) return;
    builder_.setLocation(function_.op()->location());
    const Value bytes = layOut(builder_, buffers);
    place(buffers,
          builder_.make("weft.arena", {bytes.constant() ? bytes : bytes.named("scratch_bytes")}).named("scratch"), 0);
  }

  // A thread could not report that memory ran out, so sizes that are known by now are allocated for all beforehand.
  void planAround(Op* loop) {
    int64_t time = 0;
    number(loop, time);
    planned_ = loop;
    std::vector<Temporary> buffers;
    collectTeam(loop, buffers, true);
    if (buffers.empty()) return;
    builder_.insertBefore(loop);
    const Value memory =
        builder_.make("memref.alloc", {layOut(builder_, buffers)}, Type::memref({dynamic}, builder_.type(DType::I8)));
    place(buffers, memory.named("thread_scratch"), 0);
    Builder(loop->next()).create("memref.dealloc", {memory});
  }

  void number(Op* op, int64_t& time) {
    const int64_t start = time++;
    for (const Region* region : op->regions()) {
      for (Op* inner : *region) number(inner, time);
    }
    spans_[op] = {start, time++};
  }

  bool isEarly(Value value) const { return planned_ ? !planned_->defines(value) : early_.contains(value); }
  bool canRunEarly(const Op* op) const {
    const bool isScalar = op->regions().empty() && op->effect() == Effect::None && !op->has(kTerminator) &&
                          op->numResults() == 1 && op->type().isScalar();
    return (isScalar || op->def().effect == Effect::Checks) &&
           allOf(op->operands(), [this](Value operand) { return isEarly(operand); });
  }

  void findEarlyValues() {
    early_.insert(function_.body().arguments().begin(), function_.body().arguments().end());
    for (const Op* op : function_.body()) {
      if (canRunEarly(op) && op->numResults() == 1) early_.insert(op->result());
    }
  }

  std::optional<Indices> boundsOnEntry(const Indices& sizes) const {
    Indices bounds;
    for (const Index& size : sizes) {
      const auto bound = boundAbove(size, [this](Value value) { return isEarly(value); });
      if (!bound) return std::nullopt;
      bounds.push_back(*bound);
    }
    return bounds;
  }

  // Outside loops, an extent that is not known on entry depends on data, and is mostly far below its bound. The product
  // of two such bounds, as for all pairs of the rows that a mask keeps, could pass all memory.
  bool hasLooseBound(const Op* allocation, const Indices& extents) const {
    for (const Op* op = allocation->parentOp(); op; op = op->parentOp()) {
      if (op->has(kLoop)) return false;
    }
    return std::ranges::count_if(extents, [this](const Index& extent) {
             return !capacityFor(extent).constant() &&
                    !allOf(extent.operands(), [this](Value value) { return isEarly(value); });
           }) > 1;
  }

  std::vector<const Region*> guardsOf(const Op* allocation) const {
    std::vector<const Region*> guards;
    for (const Op* op = allocation; op != function_.op() && !allocation->type().isStatic(); op = op->parentOp()) {
      if (op->parentOp()->is("scf.if") && isEarly(op->parentOp()->operand(0))) guards.push_back(op->parent());
    }
    return guards;
  }

  void visitAllocation(Op* op, std::vector<Temporary>& buffers, bool mayUseArena) {
    Rewriter rewriter(op);
    const auto users = usersOf(op->result());
    const auto remake = [&](std::string_view name) {
      const Value memory = rewriter.create(name, op->operands(), {op->type()})->result();
      rewriter.replace(op, memory);
      return memory;
    };
    if (!users) {
      if (!op->has(kMayFail)) remake("memref.alloc");
      return;
    }
    Op* lastUser = op;
    for (Op* user : *users) {
      if (user->is("memref.dealloc")) {
        user->erase();
        continue;
      }
      user = user->ancestorIn(op->parent());
      if (lastUser->isBefore(user)) lastUser = user;
    }
    const int64_t bytes = op->type().isStatic() ? op->type().numBytes() : INT64_MAX;
    if (bytes <= kLargestOnStack && (stackBytes_ += bytes) <= kStackBudget) {
      remake("memref.alloca");
      return;
    }
    const Indices extents = extentsOf(rewriter, op->result());
    if (const auto bounds = mayUseArena && !hasLooseBound(op, extents) ? boundsOnEntry(extents) : std::nullopt) {
      return buffers.push_back({op, spans_[op].first, spans_[lastUser].second, *bounds, guardsOf(op)});
    }
    Builder end(lastUser->next());
    end.create("memref.dealloc", {remake("memref.alloc")});
  }

  void collect(const Region& region, std::vector<Temporary>& buffers, bool mayUseArena) {
    Ops ops;
    for (Op* op : region) ops.push_back(op);
    for (Op* op : ops) {
      if (op->has(kAllocates) && op->type().isMemRef() && !op->is("weft.arena") && (!planned_ || op->has(kMayFail)))
        visitAllocation(op, buffers, mayUseArena);
      if (isThreaded(op)) {
        collectTeam(op, buffers, mayUseArena);
        continue;
      }
      // Iterations of any other parallel loop would have to share the memory.
      const bool isSerial = op->has(kSequential) || op->has(kBranches);
      for (const Region* inner : op->regions()) collect(*inner, buffers, mayUseArena && isSerial);
    }
  }

  void collectTeam(Op* loop, std::vector<Temporary>& buffers, bool mayUseArena) {
    const auto threads = boundsOnEntry({Loop(loop).range().trips()});
    Temporary team{loop, spans_[loop].first, spans_[loop].second, threads.value_or(Indices())};
    collect(loop->body(), team.inner, mayUseArena && threads);
    if (!team.inner.empty()) buffers.push_back(std::move(team));
  }

  static void addOperands(const std::vector<Temporary>& buffers, ValueSet& needed) {
    for (const Temporary& buffer : buffers) {
      for (const Index& factor : buffer.factors) {
        for (Value value : factor.operands()) needed.insert(value);
      }
      for (const Region* guard : buffer.guards) needed.insert(guard->parentOp()->operand(0));
      addOperands(buffer.inner, needed);
    }
  }

  // The checks move to the entry as well, so that they come before any work and any allocation.
  void hoist(const std::vector<Temporary>& buffers) {
    ValueSet needed;
    addOperands(buffers, needed);
    Ops moved;
    for (Op* op = function_.body().back(); op; op = op->previous()) {
      if (!canRunEarly(op) || (op->numResults() == 1 && !op->has(kConstant) && !needed.contains(op->result())))
        continue;
      for (Value operand : op->operands()) needed.insert(operand);
      moved.push_back(op);
    }
    Op* rest = function_.body().front();
    for (auto op = moved.rbegin(); op != moved.rend(); ++op) {
      if (*op == rest) rest = rest->next();
      (*op)->moveBefore(rest);
    }
    builder_.insertBefore(rest);
  }

  void place(const std::vector<Temporary>& buffers, Value memory, const Index& base) {
    for (const Temporary& buffer : buffers) {
      Rewriter rewriter(buffer.op);
      const Value offset = (base + buffer.offset).materialize(rewriter);
      if (buffer.inner.empty()) {
        rewriter.replace(
            buffer.op, rewriter.make("memref.view", Values{memory, offset} + buffer.op->operands(), buffer.op->type()));
        continue;
      }
      // The threads' part has a name of its own, so that their loop does not depend on where it lies.
      const Type bytes = Type::memref({dynamic}, memory.type().element());
      const Value part =
          buffers.size() == 1 && base == 0
              ? memory
              : rewriter.make("memref.view", {memory, offset, buffer.room}, bytes).named("thread_scratch");
      const Loop loop(buffer.op);
      place(buffer.inner, part, (Index(loop.variable()) - loop.lower()).floorDiv(loop.step()) * buffer.bytesEach);
    }
  }

  Function function_;
  Builder builder_;
  std::unordered_map<const Op*, std::pair<int64_t, int64_t>> spans_;
  ValueSet early_;
  /// The threaded loop whose memory is being planned, once the arena is done.
  const Op* planned_ = nullptr;
  int64_t stackBytes_ = 0;
};

// A layer's arena becomes a temporary of each caller, which repeats the arithmetic behind its size.
void passArena(Function layer) {
  const Ops arenas = layer.op()->collect("weft.arena");
  if (arenas.empty()) return;
  Op* arena = arenas[0];
  for (Op* call : layer.op()->parentOp()->collect("func.call")) {
    if (call->attr("callee").text() != layer.name()) continue;
    Builder builder(call);
    Mapping values;
    values.map(layer.body().arguments(), call->operands());
    for (const Op* op = layer.body().front(); op != arena; op = op->next()) {
      if (op->has(kGivesExtent)) {
        const auto axis = static_cast<int>(op->operand(1).constantInt().value());
        values.map(op->result(), extentOf(builder, values(op->operand(0)), axis).materialize(builder));
      } else {
        builder.clone(op, values);
      }
    }
    const Value bytes = values(arena->operand(0));
    const Value memory =
        builder.make("memref.alloc", {bytes.constant() ? bytes : bytes.named("layer_bytes")}, arena->type());
    call->setOperands(call->operands() + Values{memory.named("layer_scratch")});
  }
  const int last = layer.body().numArguments();
  Rewriter(arena).replace(arena, layer.insertArgument(last, arena->type()).namedAfter(arena->result()));
  layer.setArgumentAttr(last, kNoAlias, Attr::unit(layer.op()->context()));
}

// The share of a thread can report a check that fails. With any other op that can fail, a loop runs on the calling
// thread.
void keepFailuresSerial(Op* module) {
  const Ops ops = module->collect();
  const std::set<std::string> called = calledNames(module);
  const bool callsCanFail = anyOf(ops, [&](const Op* op) {
    return op->has(kMayFail) && op->enclosing("func.func") &&
           called.contains(Function(op->enclosing("func.func")).name());
  });
  for (Op* op : ops) {
    if (!op->has(kMayFail) && !(isCall(op) && callsCanFail)) continue;
    for (Op* loop = op->enclosing("scf.parallel"); loop; loop = loop->enclosing("scf.parallel")) {
      if (op->is("weft.check") && loop->attr(kTripPerThread)) continue;
      if (loop->attr(kThreads))
        module->context().observer().remark(
            op->location(), "the loop around this runs on one thread, because this can fail at run time");
      loop->setAttr(kThreads, {});
    }
  }
}

}  // namespace

void planMemory(Op* module, const PassOptions& options) {
  for (Op* allocation : module->collect("memref.alloc")) promoteToValues(allocation);
  for (Function function : functionsIn(module)) {
    Planner(function).run();
    if (!function.op()->attr(kLayer)) continue;
    passArena(function);
    eliminateCommonSubexpressions(module, options);
  }
  keepFailuresSerial(module);
}

}  // namespace weft
