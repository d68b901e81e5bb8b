// Places temporaries. Small ones go on the stack, and the others share one arena, in which each thread has a part of
// its own. Only memory whose size or lifetime is not known on entry stays on the heap.
#include <set>

#include "ir/dialects/weft.h"
#include "passes/analysis/aliasing.h"
#include "passes/memory/passes.h"
#include "passes/transform/promote.h"
#include "target/target.h"

namespace weft {
namespace {

// Threads may have small stacks.
constexpr int64_t kLargestOnStack = 1024;
constexpr int64_t kStackBudget = 32 * kLargestOnStack;
// A prefetcher runs on past the end of a thread's part, and would take cache lines from the next thread.
constexpr int64_t kGapBetweenThreads = kPageBytes;

/// An allocation, or a threaded loop with the allocations within it.
struct Buffer {
  Op* op;
  int64_t first;
  int64_t last;
  /// Bounds on its extents, or on the number of threads.
  Indices factors;
  /// The branches around it whose conditions are known on entry. Unless the call takes them all, it needs no memory.
  std::vector<const Region*> guards = {};
  std::vector<Buffer> inner = {};
  Value offset = {};
  Value bytes = {};
  Value bytesEach = {};
};

// The users of the memory through any views, or nothing if it is passed on to where it cannot be followed.
std::optional<std::vector<Op*>> usersOf(Value memref) {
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
    std::vector<Buffer> buffers;
    collect(function_.body(), buffers, true);
    hoist(buffers);
    if (buffers.empty()) return;
    builder_.setLocation(function_.op()->location());
    const Value bytes = layOut(buffers);
    place(buffers,
          builder_.make("weft.arena", {bytes.constant() ? bytes : bytes.named("scratch_bytes")}).named("scratch"), 0);
  }

  // A thread could not report that memory ran out, so sizes that are known by now are allocated for all beforehand.
  void planAround(Op* loop) {
    int64_t time = 0;
    number(loop, time);
    planned_ = loop;
    std::vector<Buffer> buffers;
    collectTeam(loop, buffers, true);
    if (buffers.empty()) return;
    builder_.insertBefore(loop);
    const Value memory =
        builder_.make("memref.alloc", {layOut(buffers)}, Type::memref({dynamic}, builder_.type(DType::I8)));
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

  std::vector<const Region*> guardsOf(const Op* allocation) const {
    std::vector<const Region*> guards;
    for (const Op* op = allocation; op != function_.op() && !allocation->type().isStatic(); op = op->parentOp()) {
      if (op->parentOp()->is("scf.if") && isEarly(op->parentOp()->operand(0))) guards.push_back(op->parent());
    }
    return guards;
  }

  void visitAllocation(Op* op, std::vector<Buffer>& buffers, bool mayUseArena) {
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
    if (const auto bounds = mayUseArena ? boundsOnEntry(extentsOf(rewriter, op->result())) : std::nullopt) {
      return buffers.push_back({op, spans_[op].first, spans_[lastUser].second, *bounds, guardsOf(op)});
    }
    Builder end(lastUser->next());
    end.create("memref.dealloc", {remake("memref.alloc")});
  }

  void collect(const Region& region, std::vector<Buffer>& buffers, bool mayUseArena) {
    std::vector<Op*> ops;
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

  void collectTeam(Op* loop, std::vector<Buffer>& buffers, bool mayUseArena) {
    const auto threads = boundsOnEntry({Loop(loop).range().trips()});
    Buffer team{loop, spans_[loop].first, spans_[loop].second, threads.value_or(Indices())};
    collect(loop->body(), team.inner, mayUseArena && threads);
    if (!team.inner.empty()) buffers.push_back(std::move(team));
  }

  static void addOperands(const std::vector<Buffer>& buffers, ValueSet& needed) {
    for (const Buffer& buffer : buffers) {
      for (const Index& factor : buffer.factors) {
        for (Value value : factor.operands()) needed.insert(value);
      }
      for (const Region* guard : buffer.guards) needed.insert(guard->parentOp()->operand(0));
      addOperands(buffer.inner, needed);
    }
  }

  // The checks move to the entry as well, so that they come before any work and any allocation.
  void hoist(const std::vector<Buffer>& buffers) {
    ValueSet needed;
    addOperands(buffers, needed);
    std::vector<Op*> moved;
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

  Value combine(std::string_view name, Value left, Value right) {
    const int64_t neutral = name == "weft.mul_sizes" ? 1 : 0;
    return left.constantInt() == neutral    ? right
           : right.constantInt() == neutral ? left
                                            : builder_.make(name, {left, right});
  }

  Value bytesOf(Buffer& buffer) {
    if (!buffer.inner.empty()) {
      buffer.bytesEach = combine("weft.add_sizes", layOut(buffer.inner), builder_.index(kGapBetweenThreads));
      const Index threads = buffer.op->operand(0).constantInt() == 0 && buffer.factors[0].operands().size() == 1
                                ? buffer.factors[0]
                                : maxOf(builder_, {0, buffer.factors[0]});
      const Value bytes = combine("weft.mul_sizes", buffer.bytesEach, threads.materialize(builder_));
      return bytes.constant() || bytes.isNamed() ? bytes : bytes.named("bytes_for_threads");
    }
    Indices factors = buffer.factors;
    std::stable_partition(factors.begin(), factors.end(), [](const Index& factor) { return factor.constant(); });
    Value bytes = builder_.index(byteSize(buffer.op->type().dtype()));
    bool isAligned = false;
    // Within a loop that makes no trip, an extent such as `n - 1` may be negative.
    const bool isAlwaysReached = buffer.op->parent() == &function_.body();
    for (const Index& factor : factors) {
      const Index extent = isAlwaysReached || isNeverNegative(factor) ? factor : maxOf(builder_, {0, factor});
      bytes = combine("weft.mul_sizes", bytes, extent.materialize(builder_));
      isAligned = bytes.constant() ? *bytes.constantInt() % kCacheLine == 0 : isAligned;
    }
    const std::string name = str("{}_bytes", buffer.op->result().nameOr("temporary"));
    if (!isAligned) bytes = named(builder_, Index(bytes).ceilDiv(kCacheLine) * kCacheLine, name).materialize(builder_);
    for (const Region* guard : bytes.constant() ? std::vector<const Region*>() : buffer.guards) {
      const Op* branch = guard->parentOp();
      const Value none = builder_.index(0);
      const bool isThen = guard == &branch->body();
      bytes = builder_.make("arith.select", {branch->operand(0), isThen ? bytes : none, isThen ? none : bytes});
    }
    if (!bytes.constant() && !bytes.isNamed()) bytes.named(name);
    const std::string size = bytes.constant() ? str("{} bytes of ", *bytes.constantInt()) : "";
    builder_.context().observer().decided(buffer.op->location(),
                                          str("{} takes {}scratch memory", describe(buffer.op->result()), size),
                                          "it is a temporary that is too large for the stack, or of no constant size");
    return bytes;
  }

  static Types elementsOf(const Buffer& buffer) {
    Types elements = buffer.inner.empty() ? Types{buffer.op->type().element()} : Types();
    for (const Buffer& inner : buffer.inner) {
      for (Type element : elementsOf(inner)) {
        if (!contains(elements, element)) elements.push_back(element);
      }
    }
    return elements;
  }

  // Buffers whose lifetimes do not meet share a slot, which is as large as the largest of them. Under strict aliasing
  // a compiler may reorder accesses of two types, so a slot keeps to one.
  Value layOut(std::vector<Buffer>& buffers) {
    struct Slot {
      int64_t freeAfter;
      Types elements;
      Indices sizes;
      std::vector<Buffer*> buffers;
    };
    std::vector<Slot> slots;
    for (Buffer& buffer : buffers) {
      const Index bytes = buffer.bytes = bytesOf(buffer);
      const Types elements = elementsOf(buffer);
      const auto waste = [&](const Slot& slot) {
        if (slot.freeAfter >= buffer.first || elements.size() > 1 || slot.elements != elements) return INT64_MAX;
        return contains(slot.sizes, bytes) ? 0 : std::abs((slot.sizes[0] - bytes).constant().value_or(INT64_MAX - 1));
      };
      auto slot = std::ranges::min_element(slots, {}, waste);
      if (slot == slots.end() || waste(*slot) == INT64_MAX) slot = slots.emplace(slots.end());
      slot->freeAfter = buffer.last;
      slot->elements = elements;
      slot->sizes = pruneExtremes(slot->sizes + Indices{bytes}, -1);
      slot->buffers.push_back(&buffer);
    }
    Value total = builder_.index(0);
    for (const Slot& slot : slots) {
      for (Buffer* buffer : slot.buffers) buffer->offset = total;
      total = combine("weft.add_sizes", total, maxOf(builder_, slot.sizes).materialize(builder_));
    }
    return total;
  }

  void place(const std::vector<Buffer>& buffers, Value memory, const Index& base) {
    for (const Buffer& buffer : buffers) {
      Rewriter rewriter(buffer.op);
      const Value offset = (base + buffer.offset).materialize(rewriter);
      if (buffer.inner.empty()) {
        rewriter.replace(
            buffer.op, rewriter.make("memref.view", Values{memory, offset} + buffer.op->operands(), buffer.op->type()));
        continue;
      }
      // The threads' part has a name of its own, so that their loop does not depend on where it lies.
      const Value part = offset.constantInt() == 0 ? memory
                                                   : rewriter
                                                         .make("memref.view", {memory, offset, buffer.bytes},
                                                               Type::memref({dynamic}, memory.type().element()))
                                                         .named("thread_scratch");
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

// A thread cannot return from the function, so a loop with an op that can fail runs on the calling thread.
void keepFailuresSerial(Op* module) {
  const std::vector<Op*> ops = module->collect();
  const std::set<std::string> called = calledNames(module);
  const bool callsCanFail = anyOf(ops, [&](const Op* op) {
    return op->has(kMayFail) && op->enclosing("func.func") &&
           called.contains(Function(op->enclosing("func.func")).name());
  });
  for (Op* op : ops) {
    if (!op->has(kMayFail) && !(isCall(op) && callsCanFail)) continue;
    for (Op* loop = op->enclosing("scf.parallel"); loop; loop = loop->enclosing("scf.parallel")) {
      if (loop->attr(kThreads))
        module->context().observer().remark(
            op->location(), "the loop around this runs on one thread, because this can fail at run time");
      loop->setAttr(kThreads, {});
    }
  }
}

}  // namespace

void planMemory(Op* module, const PassOptions& /*options*/) {
  for (Op* allocation : module->collect("memref.alloc")) promoteToValues(allocation);
  for (Function function : functionsIn(module)) Planner(function).run();
  keepFailuresSerial(module);
}

}  // namespace weft
