// Frees loops from the dependences that only come from reusing a variable. A scalar that a loop carries moves to
// memory, where the other passes find it, and memory that each trip writes before reading gets a copy of its own in
// that trip.
#include "passes/analysis/aliasing.h"
#include "passes/analysis/extents.h"
#include "passes/nests/nest.h"
#include "passes/transform/loop_ops.h"
#include "passes/transform/promote.h"

namespace weft {
namespace {

Outcome demoteCarried(Op* op, Rewriter& rewriter) {
  const Loop loop(op);
  const bool areScalars = allOf(op->results(), [](Value result) { return result.type().isScalar(); });
  if (op->numResults() == 0 || !areScalars || op->attr(kSerial) || findOpaque(op) || accessesIn(op).empty())
    return Outcome::Skipped;
  const Values cells = mapped(loop.carried(), [&](Value carried) {
    const Value cell =
        rewriter.create("memref.alloca", {}, {Type::memref({}, carried.type())})->result().namedAfter(carried);
    rewriter.create("memref.store", {loop.initOf(carried), cell});
    return cell;
  });
  const auto loadAll = [&] { return mapped(cells, [&](Value cell) { return rewriter.make("memref.load", {cell}); }); };
  const Loop plain =
      buildFor(rewriter, loop.range(), loop.variable().name(), {}, [&](const Values& variable, const Values&) {
        const Values next = rewriter.inlineRegion(op->body(), variable + loadAll());
        for (int at = 0; at < count(cells); ++at) rewriter.create("memref.store", {next[at], cells[at]});
        return Values();
      });
  plain.op()->setAttr(kNote, op->attr(kNote));
  return rewriter.replace(op, loadAll());
}

// The loop, with a range from 0 in steps of 1 that is the same throughout `outer`, whose variable the index is.
Op* countingLoop(const Index& index, const Op* outer) {
  const Values operands = index.operands();
  if (operands.size() != 1 || index != Index(operands[0]) || operands[0].definingOp()) return nullptr;
  Op* loop = operands[0].region()->parentOp();
  if (!loop->is("scf.for") || loop == outer || !outer->contains(loop) || operands[0] != Loop(loop).variable())
    return nullptr;
  const Range range = Loop(loop).range();
  return range.lower == 0 && range.step == 1 && !outer->defines(Loop(loop).upper()) ? loop : nullptr;
}

/// The extents of what a trip of the loop sets before it reads any of it, if the accesses stay within that.
std::optional<Indices> findCovered(Op* loop, const Ops& accesses) {
  const Indices first = subscriptsOf(accesses[0]);
  const auto counters = mapped(first, [&](const Index& subscript) { return countingLoop(subscript, loop); });
  const Op* statement = accesses[0];
  int depth = 0;
  for (; statement->parentOp() != loop; statement = statement->parentOp(), ++depth) {
    if (!contains(counters, statement->parentOp())) return std::nullopt;
  }
  if (!Access(accesses[0]).isStore() || depth != count(counters)) return std::nullopt;
  const Indices extents = mapped(counters, [](Op* counter) { return Loop(counter).range().upper; });
  const auto staysWithin = [&](const Op* access) {
    const Indices subscripts = subscriptsOf(access);
    if (statement->contains(access)) return subscripts == first;
    return allOf(iota(count(extents)), [&](int64_t axis) {
      if (extents[axis].constant() == Access(access).array().type().shape()[axis]) return true;
      if (Op* counter = countingLoop(subscripts[axis], loop)) return Loop(counter).range().upper == extents[axis];
      return subscripts[axis].constant().value_or(-1) >= 0 &&
             subscripts[axis].extent() < extents[axis].constant().value_or(0);
    });
  };
  return allOf(accesses, staysWithin) ? std::optional(extents) : std::nullopt;
}

class Privatizer {
 public:
  explicit Privatizer(Value memory) : memory_(memory), rewriter_(memory.region()->front()) {}

  void run(const Ops& loops) {
    for (Op* loop : loops) {
      const Ops accesses = accessesTo(loop);
      if (loop->defines(memory_) || !anyOf(accesses, isScalarLoad) || contains(accesses, nullptr)) continue;
      const auto extents = findCovered(loop, accesses);
      if (!extents || !isSmall(*extents)) continue;
      uses_.push_back({loop, accesses, *extents});
      taken_.insert(accesses.begin(), accesses.end());
    }
    const bool isRead = !isUninitialized(memory_) || !memory_.allUses([&](const Use& use) {
      return isScalarStore(use.user()) || use.user()->is("memref.dealloc") || taken_.contains(use.user());
    });
    for (const Private& use : uses_) {
      const Ops chain = chainAround(use);
      // A loop that is serial anyway is not worth the copy out of its last trip.
      if (!isRead || (!chain.empty() && mayBecomeFree(chain[0], use.accesses))) privatize(use, isRead ? chain : Ops());
    }
    if (isRead || uses_.empty()) return;
    for (const Use* use : memory_.uses()) use->user()->erase();
    memory_.definingOp()->erase();
  }

 private:
  struct Private {
    Op* loop;
    Ops accesses;
    Indices extents;
  };

  // A buffer that would not stay in L2 is an array of the program's, not a temporary.
  bool isSmall(const Indices& extents) const {
    const Shape shape = extentsOf(extents);
    if (contains(shape, dynamic)) return shape.size() == 1;
    const int64_t most = kCachedBytes / byteSize(memory_.type().dtype());
    const auto isFew = [&](int64_t number) { return number > 0 && number <= most; };
    return shape.size() <= 3 && allOf(shape, isFew) && isFew(product(shape));
  }

  // Null stands for an access that an inner loop has claimed, or that may reach the memory by another name.
  Ops accessesTo(Op* loop) const {
    Ops accesses;
    for (Op* access : accessesIn(loop)) {
      if (mayAlias(Access(access).array(), memory_))
        accesses.push_back(Access(access).array() == memory_ && !taken_.contains(access) ? access : nullptr);
    }
    return accesses;
  }

  // The loop, and those directly around it that reach the memory only through it, whose last trips are known ahead.
  Ops chainAround(const Private& use) const {
    Ops chain;
    Values bounds;
    for (const Index& extent : use.extents) append(bounds, extent.operands());
    for (Op* outer = use.loop; isAnalyzable(outer) && !outer->defines(memory_); outer = outer->parentOp()) {
      if (accessesTo(outer).size() != use.accesses.size() ||
          anyOf(bounds, [&](Value bound) { return outer->defines(bound); }))
        break;
      chain.push_back(outer);
      append(bounds, outer->operands());
    }
    return chain;
  }

  static bool mayBecomeFree(Op* loop, const Ops& privateOnes) {
    Ops others = accessesIn(loop);
    std::erase_if(others, [&](Op* access) { return contains(privateOnes, access); });
    return !findCarried(loop, others, others);
  }

  void privatize(const Private& use, const Ops& chain) {
    rewriter_.insertAtStart(use.loop->body());
    const Indices sizes = mapped(use.extents, [&](const Index& extent) { return maxOf(rewriter_, {0, extent}); });
    const Value own =
        allocate(rewriter_, sizes, memory_.type().element(), sizes.empty() ? "memref.alloca" : "memref.alloc")
            .namedAfter(memory_);
    for (Op* access : use.accesses) access->setOperand(access->def().accessed, own);
    rewriter_.insertBefore(use.loop->body().back());
    if (!chain.empty()) copyOut(own, use.extents, chain);
    promoteToValues(own.definingOp());
  }

  void copyOut(Value own, const Indices& extents, const Ops& chain) {
    Value isLast = rewriter_.constant(rewriter_.type(DType::Bool), 1);
    for (Op* loop : chain) {
      const Value next = (Index(Loop(loop).variable()) + Loop(loop).step()).materialize(rewriter_);
      isLast = rewriter_.make("arith.andi", {compare(rewriter_, "sge", next, Loop(loop).upper()), isLast});
    }
    guard(rewriter_, isLast.named("is_last"), [&] { copyElements(own, extents, {}); });
  }

  void copyElements(Value own, const Indices& extents, const Values& indices) {
    if (indices.size() == extents.size()) {
      rewriter_.create("memref.store", Values{rewriter_.make("memref.load", Values{own} + indices), memory_} + indices);
    } else {
      forEach(rewriter_, {0, extents[indices.size()]}, "at",
              [&](Value index) { copyElements(own, extents, indices + Values{index}); });
    }
  }

  Value memory_;
  Rewriter rewriter_;
  std::vector<Private> uses_;
  std::unordered_set<const Op*> taken_;
};

}  // namespace

void privatize(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"demote-carried", "scf.for", demoteCarried}}, Order::Backward);
  std::vector<std::pair<Value, Ops>> written;
  ValueMap<size_t> positions;
  for (Op* loop : loopsInnermostFirst(module)) {
    for (const Op* store : loop->collect("memref.store")) {
      const auto [entry, isNew] = positions.try_emplace(Access(store).array(), written.size());
      if (isNew) written.push_back({Access(store).array(), {}});
      Ops& loops = written[entry->second].second;
      if (loops.empty() || loops.back() != loop) loops.push_back(loop);
    }
  }
  for (const auto& [memory, loops] : written) Privatizer(memory).run(loops);
}

}  // namespace weft
