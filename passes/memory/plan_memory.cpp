// Places temporaries. Small ones go on the stack, and the others share one arena, in which each thread has a part of
// its own. Only memory whose size or lifetime is not known on entry stays on the heap.
#include <set>

#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "passes/analysis/aliasing.h"
#include "passes/cleanup/passes.h"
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
  /// Where its slot starts, and how large that is.
  Value offset = {};
  Value room = {};
  /// For a threaded loop, the part of one thread.
  Value bytesEach = {};
};

/// A number of bytes in a normal form: a constant times indices that are never negative.
struct Size {
  int64_t constant;
  Indices factors = {};
  /// That of a buffer of this size.
  std::string name = {};
  /// Whether one of the factors counts whole cache lines.
  bool isAligned = false;

  bool isAtMost(const Size& other) const {
    return constant <= other.constant && std::ranges::is_permutation(factors, other.factors);
  }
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
    built_.clear();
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
    const Indices extents = extentsOf(rewriter, op->result());
    if (const auto bounds = mayUseArena && !hasLooseBound(op, extents) ? boundsOnEntry(extents) : std::nullopt) {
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

  // Equal arithmetic gives one value, so that the sizes of equal layers compare equal.
  Index once(std::string_view name, const Indices& operands, FunctionRef<Index()> build) {
    std::string key(name);
    for (const Index& operand : operands)
      key += "," + operand.expr().str([](AffineKind, int64_t id) { return str("%{}", id); });
    if (!built_.contains(key)) built_.emplace(key, build());
    return built_.at(key);
  }

  Value combine(std::string_view name, Value left, Value right) {
    const int64_t neutral = name == "weft.mul_sizes" ? 1 : 0;
    return left.constantInt() == neutral    ? right
           : right.constantInt() == neutral ? left
                                            : once(name, {left, right}, [&] {
                                                return builder_.make(name, {left, right});
                                              }).materialize(builder_);
  }

  Size sizeOf(Buffer& buffer) {
    Size size{1, {}, "bytes_for_threads", true};
    Indices factors = buffer.factors;
    if (buffer.inner.empty()) {
      size = {byteSize(buffer.op->type().dtype()), {}, str("{}_bytes", buffer.op->result().nameOr("temporary"))};
    } else {
      buffer.bytesEach = combine("weft.add_sizes", layOut(buffer.inner), builder_.index(kGapBetweenThreads));
      factors.emplace_back(buffer.bytesEach);
    }
    for (const Region* guard : buffer.guards) factors.push_back(isTaken(guard));
    // Within a loop that makes no trip, an extent such as `n - 1` may be negative.
    const bool isAlwaysReached = buffer.inner.empty() && buffer.op->parent() == &function_.body();
    for (const Index& factor : factors) {
      const bool isSafe =
          isAlwaysReached || isNeverNegative(factor) || (buffer.bytesEach && factor == buffer.bytesEach);
      const Index extent = isSafe ? factor : greatestOf({0, factor});
      const int64_t known = extent.constant().value_or(-1);
      if (known >= 0 && checkedMultiply(size.constant, known).value_or(INT64_MAX) <= limits::kElements) {
        size.constant *= known;
      } else {
        size.factors.push_back(extent);
      }
    }
    return size;
  }

  Index greatestOf(const Indices& indices) {
    return once("max", indices, [&] { return maxOf(builder_, indices); });
  }

  // 1 or 0.
  Index isTaken(const Region* branch) {
    const Op* op = branch->parentOp();
    const int64_t whenTrue = branch == &op->body() ? 1 : 0;
    return once(str("select %{}", op->operand(0).id()), {whenTrue}, [&] {
      return builder_.make("arith.select", {op->operand(0), builder_.index(whenTrue), builder_.index(1 - whenTrue)});
    });
  }

  // In whole cache lines.
  Value bytesOf(const Size& size) {
    if (size.factors.empty()) return builder_.index(roundUp(size.constant, kCacheLine));
    Value bytes = builder_.index(size.constant);
    for (const Index& factor : size.factors) bytes = combine("weft.mul_sizes", bytes, factor.materialize(builder_));
    const auto roundedUp = [&] { return named(builder_, Index(bytes).ceilDiv(kCacheLine) * kCacheLine, size.name); };
    if (size.constant % kCacheLine != 0 && !size.isAligned)
      return once("round", {bytes}, roundedUp).materialize(builder_);
    return bytes.isNamed() || bytes.constant() ? bytes : bytes.named(size.name);
  }

  void report(const Buffer& buffer, const Size& size) const {
    if (!buffer.inner.empty()) return;
    const std::string bytes = size.factors.empty() ? str("{} bytes of ", roundUp(size.constant, kCacheLine)) : "";
    builder_.context().observer().decided(buffer.op->location(),
                                          str("{} takes {}scratch memory", describe(buffer.op->result()), bytes),
                                          "it is a temporary that is too large for the stack, or of no constant size");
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
      std::vector<Size> sizes;
      std::vector<Buffer*> buffers;
    };
    std::vector<Slot> slots;
    for (Buffer& buffer : buffers) {
      const Size size = sizeOf(buffer);
      report(buffer, size);
      const Types elements = elementsOf(buffer);
      const auto waste = [&](const Slot& slot) {
        if (slot.freeAfter >= buffer.first || elements.size() > 1 || slot.elements != elements) return INT64_MAX;
        int64_t least = INT64_MAX - 1;
        for (const Size& held : slot.sizes) {
          if (held.isAtMost(size) || size.isAtMost(held)) least = std::abs(held.constant - size.constant);
        }
        return least;
      };
      auto slot = std::ranges::min_element(slots, {}, waste);
      if (slot == slots.end() || waste(*slot) == INT64_MAX) slot = slots.emplace(slots.end());
      slot->freeAfter = buffer.last;
      slot->elements = elements;
      if (!anyOf(slot->sizes, [&](const Size& held) { return size.isAtMost(held); })) {
        std::erase_if(slot->sizes, [&](const Size& held) { return held.isAtMost(size); });
        slot->sizes.push_back(size);
      }
      slot->buffers.push_back(&buffer);
    }
    Value total = builder_.index(0);
    for (const Slot& slot : slots) {
      const Indices sizes = mapped(slot.sizes, [this](const Size& size) { return Index(bytesOf(size)); });
      const Value bytes = greatestOf(sizes).materialize(builder_);
      for (Buffer* buffer : slot.buffers) std::tie(buffer->offset, buffer->room) = std::pair(total, bytes);
      total = combine("weft.add_sizes", total, bytes);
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
                                                         .make("memref.view", {memory, offset, buffer.room},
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
  std::map<std::string, Index> built_;
  /// The threaded loop whose memory is being planned, once the arena is done.
  const Op* planned_ = nullptr;
  int64_t stackBytes_ = 0;
};

// A layer's arena becomes a temporary of each caller, which repeats the arithmetic behind its size.
void passArena(Function layer) {
  const std::vector<Op*> arenas = layer.op()->collect("weft.arena");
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
    const Value memory = builder.make("memref.alloc", {values(arena->operand(0))}, arena->type());
    call->setOperands(call->operands() + Values{memory.named("layer_scratch")});
  }
  const int last = layer.body().numArguments();
  Rewriter(arena).replace(arena, layer.insertArgument(last, arena->type()).namedAfter(arena->result()));
  layer.setArgumentAttr(last, kNoAlias, Attr::unit(layer.op()->context()));
}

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
