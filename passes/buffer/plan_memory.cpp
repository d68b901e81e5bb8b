// Places temporaries. Small ones go on the stack, and the others share one arena, in which each thread has a part of
// its own. Only memory whose size or lifetime is not known on entry stays on the heap.
#include <set>

#include "ir/dialects/weft.h"
#include "passes/buffer/promote.h"
#include "passes/builtin_passes.h"

namespace weft {
namespace {

constexpr int64_t kLargestOnStack = 1024;
constexpr int64_t kStackBudget = 32 * kLargestOnStack;
constexpr int64_t kAlignment = 64;

/// An allocation, or a threaded loop with the allocations within it.
struct Tenant {
  Op* op;
  int64_t first;
  int64_t last;
  /// Bounds on its extents, or on the number of threads.
  Indices factors;
  std::vector<Tenant> inner = {};
  Value offset = {};
  Value bytesEach = {};
};

// The users of the memory through any views, or nothing if it is passed on to where it cannot be followed.
std::optional<std::vector<Op*>> usersOf(Value memref) {
  std::vector<Op*> users;
  for (Values pending = {memref}; !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    for (const Use* use : value.uses()) {
      Op* user = use->user();
      if (user->has(kView)) pending.push_back(user->result());
      const bool givesMemory = anyOf(user->results(), [](Value result) { return result.type().isMemRef(); });
      if (!user->has(kView) && (user->has(kTerminator) || givesMemory)) return std::nullopt;
      users.push_back(user);
    }
  }
  return users;
}

bool isThreaded(Op* op) { return op->is("scf.parallel") && Loop(op).rank() == 1 && op->attr(kThreads); }

class Planner {
 public:
  explicit Planner(Function function) : function_(function), builder_(function.body().front()) {}

  void run() {
    int64_t time = 0;
    number(function_.op(), time);
    findEarlyValues();
    std::vector<Tenant> tenants;
    collect(function_.body(), tenants, true);
    hoist(tenants);
    if (tenants.empty()) return;
    builder_.setLocation(function_.op()->location());
    const Value bytes = layOut(tenants);
    arena_ = builder_.make("weft.arena", {bytes.constant() ? bytes : bytes.named("scratch_bytes")}).named("scratch");
    place(tenants, 0);
  }

 private:
  void number(Op* op, int64_t& time) {
    const int64_t start = time++;
    for (const Region* region : op->regions()) {
      for (Op* inner : *region) number(inner, time);
    }
    spans_[op] = {start, time++};
  }

  bool isEarly(Value value) const { return early_.contains(value); }
  bool canRunEarly(const Op* op) const {
    const bool isScalar = op->regions().empty() && op->effect() == Effect::None && !op->has(kTerminator) &&
                          op->numResults() == 1 && op->type().isScalar();
    return (isScalar || op->is("weft.check")) &&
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
      const auto bound = size.boundAbove([this](Value value) { return isEarly(value); });
      if (!bound) return std::nullopt;
      bounds.push_back(*bound);
    }
    return bounds;
  }

  void visitAllocation(Op* op, std::vector<Tenant>& tenants, bool mayUseArena) {
    Rewriter rewriter(op);
    const auto users = usersOf(op->result());
    const auto remake = [&](std::string_view name) {
      const Value memory = rewriter.create(name, op->operands(), {op->type()})->result();
      rewriter.replace(op, memory);
      return memory;
    };
    if (!users) {
      if (op->is("memref.alloca")) remake("memref.alloc");
      return;
    }
    Op* lastUser = op;
    for (Op* user : *users) {
      if (user->is("memref.dealloc")) {
        user->erase();
        continue;
      }
      while (user->parent() != op->parent()) user = user->parentOp();
      if (lastUser->isBefore(user)) lastUser = user;
    }
    const int64_t bytes = op->type().isStatic() ? op->type().numElements() * byteSize(op->type().dtype()) : INT64_MAX;
    if (bytes <= kLargestOnStack && (stackBytes_ += bytes) <= kStackBudget) {
      remake("memref.alloca");
      return;
    }
    if (const auto bounds = mayUseArena ? boundsOnEntry(extentsOf(rewriter, op->result())) : std::nullopt) {
      return tenants.push_back({op, spans_[op].first, spans_[lastUser].second, *bounds});
    }
    Builder end(lastUser->next());
    end.create("memref.dealloc", {remake("memref.alloc")});
  }

  void collect(const Region& region, std::vector<Tenant>& tenants, bool mayUseArena) {
    std::vector<Op*> ops;
    for (Op* op : region) ops.push_back(op);
    for (Op* op : ops) {
      if (op->is("memref.alloc") || op->is("memref.alloca")) visitAllocation(op, tenants, mayUseArena);
      if (!isThreaded(op)) {
        // Iterations of any other parallel loop would have to share the memory.
        const bool isSerial = op->is("scf.for") || op->is("scf.if");
        for (const Region* inner : op->regions()) collect(*inner, tenants, mayUseArena && isSerial);
        continue;
      }
      const auto threads = boundsOnEntry({Loop(op).range().trips()});
      Tenant team{op, spans_[op].first, spans_[op].second, threads.value_or(Indices())};
      collect(op->body(), team.inner, mayUseArena && threads);
      if (!team.inner.empty()) tenants.push_back(std::move(team));
    }
  }

  static void addOperands(const std::vector<Tenant>& tenants, ValueSet& needed) {
    for (const Tenant& tenant : tenants) {
      for (const Index& factor : tenant.factors) {
        for (Value value : factor.operands()) needed.insert(value);
      }
      addOperands(tenant.inner, needed);
    }
  }

  // The checks move to the entry as well, so that they come before any work and any allocation.
  void hoist(const std::vector<Tenant>& tenants) {
    ValueSet needed;
    addOperands(tenants, needed);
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

  Value bytesOf(Tenant& tenant) {
    if (!tenant.inner.empty()) {
      tenant.bytesEach = layOut(tenant.inner);
      const Index threads = tenant.op->operand(0).constantInt() == 0 && tenant.factors[0].operands().size() == 1
                                ? tenant.factors[0]
                                : maxOf(builder_, {0, tenant.factors[0]});
      return combine("weft.mul_sizes", tenant.bytesEach, threads.materialize(builder_));
    }
    Indices factors = tenant.factors;
    std::stable_partition(factors.begin(), factors.end(), [](const Index& factor) { return factor.constant(); });
    Value bytes = builder_.index(byteSize(tenant.op->type().dtype()));
    bool isAligned = false;
    for (const Index& factor : factors) {
      bytes = combine("weft.mul_sizes", bytes, factor.materialize(builder_));
      isAligned = bytes.constant() ? *bytes.constantInt() % kAlignment == 0 : isAligned;
    }
    if (!isAligned) bytes = (Index(bytes).ceilDiv(kAlignment) * kAlignment).materialize(builder_);
    if (!bytes.constant() && !bytes.isNamed() && tenant.op->result().isNamed())
      bytes.named(str("{}_bytes", tenant.op->result().name()));
    const std::string size = bytes.constant() ? str("{} bytes", *bytes.constantInt()) : "a size known on entry";
    builder_.context().observer().decided(tenant.op->location(),
                                          str("{} takes {} of the arena", describe(tenant.op->result()), size),
                                          "it is a temporary that is too large for the stack, or of no constant size");
    return bytes;
  }

  // Tenants whose lifetimes do not meet share a slot, which is as large as the largest of them.
  Value layOut(std::vector<Tenant>& tenants) {
    struct Slot {
      int64_t freeAfter;
      Indices sizes;
      std::vector<Tenant*> tenants;
    };
    std::vector<Slot> slots;
    for (Tenant& tenant : tenants) {
      const Index bytes = bytesOf(tenant);
      const auto waste = [&](const Slot& slot) {
        if (slot.freeAfter >= tenant.first) return INT64_MAX;
        return contains(slot.sizes, bytes) ? 0 : std::abs((slot.sizes[0] - bytes).constant().value_or(INT64_MAX - 1));
      };
      auto slot = std::ranges::min_element(slots, {}, waste);
      if (slot == slots.end() || waste(*slot) == INT64_MAX) slot = slots.emplace(slots.end());
      slot->freeAfter = tenant.last;
      slot->sizes = pruneExtremes(slot->sizes + Indices{bytes}, -1);
      slot->tenants.push_back(&tenant);
    }
    Value total = builder_.index(0);
    for (const Slot& slot : slots) {
      for (Tenant* tenant : slot.tenants) tenant->offset = total;
      total = combine("weft.add_sizes", total, maxOf(builder_, slot.sizes).materialize(builder_));
    }
    return total;
  }

  void place(const std::vector<Tenant>& tenants, const Index& base) {
    for (const Tenant& tenant : tenants) {
      if (!tenant.inner.empty()) {
        const Loop loop(tenant.op);
        place(tenant.inner,
              base + tenant.offset + (Index(loop.variable()) - loop.lower()).floorDiv(loop.step()) * tenant.bytesEach);
        continue;
      }
      Rewriter rewriter(tenant.op);
      const Values operands = Values{arena_, (base + tenant.offset).materialize(rewriter)} + tenant.op->operands();
      rewriter.replace(tenant.op, rewriter.make("memref.view", operands, tenant.op->type()));
    }
  }

  Function function_;
  Builder builder_;
  std::unordered_map<const Op*, std::pair<int64_t, int64_t>> spans_;
  ValueSet early_;
  int64_t stackBytes_ = 0;
  Value arena_;
};

// A thread cannot return from the function, so a loop with an op that can fail runs on the calling thread.
void keepFailuresSerial(Op* module) {
  const std::vector<Op*> ops = module->collect();
  const std::set<std::string> called = calledNames(module);
  const bool callsCanFail = anyOf(ops, [&](const Op* op) {
    return canFail(op) && op->enclosing("func.func") && called.contains(Function(op->enclosing("func.func")).name());
  });
  for (Op* op : ops) {
    if (!canFail(op) && !(op->is("func.call") && callsCanFail)) continue;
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
