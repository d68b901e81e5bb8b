// Splits a loop into several over the same range, where one part of its body gains by a nest of its own: a sum that
// can then be raised, loops that can then change places, or statements that can then run on vectors. Statements keep
// their order. A private buffer that two parts share gains an axis for the loop's trips.
#include "passes/analysis/extents.h"
#include "passes/nests/nest.h"

namespace weft {
namespace {

class Splitter {
 public:
  explicit Splitter(Op* loop) : loop_(loop), rewriter_(loop) {
    for (Op* op : loop->body()) {
      if (op->effect() != Effect::None && !op->has(kAllocates)) statements_.push_back(op);
    }
    accesses_ = mapped(statements_, accessesIn);
  }

  void run() {
    const std::vector<Ops> parts = chooseParts();
    if (parts.size() < 2) return;
    for (Op* op : loop_->body()) {
      if (op->has(kAllocates) && std::ranges::count_if(parts, [&](const auto& part) {
                                   return anyOf(part, [&](Op* user) { return uses(user, op); });
                                 }) > 1)
        expand(op);
    }
    for (const Ops& part : parts) keepOnly(part);
    loop_->erase();
  }

 private:
  // Whether the statement needs a result of the op, directly or through ops that have no effects.
  bool uses(Op* statement, const Op* op) const {
    Ops pending = statement->collect();
    for (size_t at = 0; at < pending.size(); ++at) {
      for (Value operand : pending[at]->operands()) {
        Op* source = operand.definingOp();
        if (source == op) return true;
        if (source && source->parentOp() == loop_ && source->effect() == Effect::None && !contains(pending, source))
          append(pending, source->collect());
      }
    }
    return false;
  }

  // The trips of the loop, counted so that the same number serves the loops around it too.
  Range tripsToHold() const {
    Range range = arithmeticRangeOf(loop_);
    if (range.step != 1 || !range.upper.constant()) return range;
    return {range.lower.constant() || !isNeverNegative(range.lower) ? range.lower : 0, range.upper};
  }

  bool mayExpand(const Op* allocation) const {
    double bytes = byteSize(allocation->type().dtype()) * static_cast<double>(typicalTrips(tripsToHold()));
    for (int axis = 0; axis < allocation->type().rank(); ++axis)
      bytes *= static_cast<double>(Facts::ofExtent(allocation->result(), axis).typical);
    return bytes <= kLargeBytes && tripsToHold().step == 1 && allocation->type().rank() < 8 &&
           !anyOf(allocation->operands(), [&](Value size) { return loop_->defines(size); }) &&
           allocation->result().allUses(
               [](const Use& use) { return isScalarLoad(use.user()) || isScalarStore(use.user()); });
  }

  void expand(Op* allocation) {
    const Range range = tripsToHold();
    rewriter_.insertBefore(loop_);
    // Where there is no trip, any of these may be negative.
    const Indices extents =
        mapped(Indices{range.trips()} + extentsOf(rewriter_, allocation->result()), [&](const Index& extent) {
          return maxOf(rewriter_, {0, extent});
        });
    const Value wider =
        allocate(rewriter_, extents, allocation->type().element(), "memref.alloc").namedAfter(allocation->result());
    for (Use* use : allocation->result().uses()) {
      Op* access = use->user();
      Builder builder(access);
      Values operands = access->operands();
      operands[use->position()] = wider;
      operands.insert(operands.begin() + use->position() + 1,
                      (Index(Loop(loop_).variable()) - range.lower).materialize(builder));
      access->setOperands(operands);
    }
    allocation->erase();
  }

  // For each statement, whether a new loop may start with it.
  std::vector<bool> findCuts() const {
    std::vector<bool> mayCut(statements_.size(), true);
    const auto tie = [&](int first, int last) {
      std::fill(mayCut.begin() + first + 1, mayCut.begin() + last + 1, false);
    };
    for (int last = 1; last < count(statements_); ++last) {
      for (int first = 0; first < last; ++first) {
        if (std::find(mayCut.begin() + first + 1, mayCut.begin() + last + 1, true) == mayCut.begin() + last + 1) break;
        if (uses(statements_[last], statements_[first]) || findCarried(loop_, accesses_[last], accesses_[first]))
          tie(first, last);
      }
    }
    for (const Op* op : loop_->body()) {
      if (!op->has(kAllocates) || mayExpand(op)) continue;
      Ints users = iota(count(statements_));
      std::erase_if(users, [&](int64_t at) { return !uses(statements_[at], op); });
      if (!users.empty()) tie(static_cast<int>(users.front()), static_cast<int>(users.back()));
    }
    return mayCut;
  }

  // A nest gains from the loop around it if it has a recurrence or a sum, or does not run along memory.
  static bool wantsOuterLoop(Op* statement) {
    if (!statement->is("scf.for")) return false;
    const PerfectNest nest = PerfectNest::from(statement);
    const auto runsAcross = [&](const Op* access) {
      return std::abs(strideOf(access, nest.variables().back()).value_or(2)) > 1;
    };
    return !nest.holdsLoops() &&
           (!allOf(nest.loops, [](Op* loop) { return isFree(loop); }) || anyOf(accessesIn(statement), runsAcross));
  }

  enum class Kind : uint8_t { Free, Serial, Nest };

  Kind kindOf(const Ops& piece) const {
    Ops accesses;
    for (Op* statement : piece) append(accesses, accessesIn(statement));
    if (wantsOuterLoop(piece.back()) && allOf(subrange(piece, 0, count(piece) - 1), isScalarLoad)) return Kind::Nest;
    return findCarried(loop_, accesses, accesses) ? Kind::Serial : Kind::Free;
  }

  // Pieces that gain nothing by being apart stay together.
  std::vector<Ops> chooseParts() const {
    if (statements_.size() < 2 || (isFree(loop_) && !anyOf(statements_, wantsOuterLoop))) return {};
    const std::vector<bool> mayCut = findCuts();
    std::vector<Ops> pieces;
    for (int at = 0; at < count(statements_); ++at)
      (mayCut[at] ? pieces.emplace_back() : pieces.back()).push_back(statements_[at]);
    std::vector<Ops> parts;
    Kind last = Kind::Nest;
    for (const Ops& piece : pieces) {
      const Kind kind = kindOf(piece);
      const bool joins =
          kind == last && kind != Kind::Nest && (kind == Kind::Serial || kindOf(parts.back() + piece) == Kind::Free);
      append(joins ? parts.back() : parts.emplace_back(), piece);
      last = kind;
    }
    return parts;
  }

  void keepOnly(const Ops& part) {
    rewriter_.insertBefore(loop_);
    Mapping values;
    const Op* copy = rewriter_.clone(loop_, values);
    const Op* original = loop_->body().back()->previous();
    for (Op *op = copy->body().back()->previous(), *previous = nullptr; op;
         op = previous, original = original->previous()) {
      previous = op->previous();
      const bool isUsed = anyOf(op->results(), [](Value result) { return result.isUsed(); });
      if (!contains(part, original) && !isUsed) op->erase();
    }
  }

  Op* loop_;
  Rewriter rewriter_;
  Ops statements_;
  std::vector<Ops> accesses_;
};

}  // namespace

void splitLoops(Op* module, const PassOptions& /*options*/) {
  for (Op* loop : loopsInnermostFirst(module)) Splitter(loop).run();
}

}  // namespace weft
