// A gather's indices are checked by their least and greatest, in passes of their own. For a row of a sparse matrix,
// whose length changes from trip to trip, those take longer than the gather. There, each index is checked as it is
// used.
#include "ir/dialects/weft.h"
#include "passes/algebra/passes.h"
#include "passes/analysis/body.h"
#include "passes/schedule/schedule.h"

namespace weft {
namespace {

// A comparison that holds for all elements if it does for their extreme.
struct Bound {
  std::string_view name;
  std::string_view predicate;
};

constexpr Bound kBounds[] = {{"arith.maxsi", "slt"}, {"arith.maxui", "slt"}, {"arith.minsi", "sge"}};

/// `check(cmp(cast(extract(extreme(indices))), limit))`, where nothing else uses the extreme.
struct ExtremeCheck {
  Op* check;
  /// The ops from the extract to the condition.
  Ops steps;
  Value indices;

  static std::optional<ExtremeCheck> of(Op* check);
};

std::optional<ExtremeCheck> ExtremeCheck::of(Op* check) {
  const auto isStep = [](const Op* op) {
    const bool widens = op->is("arith.extsi") || op->is("arith.extui") || op->is("arith.index_cast");
    return widens || op->is("arith.ori") || op->is("arith.cmpi") || op->is("tensor.extract");
  };
  Ops steps;
  Op* op = check->operand(0).definingOp();
  for (; op && isStep(op); op = op->operand(0).definingOp()) steps.insert(steps.begin(), op);
  const auto extreme = Structured::match(op);
  const auto step =
      extreme && extreme->numInputs() == 1 && op->type().rank() == 0 ? extreme->accumulation() : std::nullopt;
  const Bound* bound = step ? findNamed(kBounds, step->first->name) : nullptr;
  if (!bound || step->second != extreme->body().argument(0) || !extreme->startsFromNeutral() ||
      extreme->maps()[0] != AffineMap::identity(extreme->numLoops()) || !op->result().hasOneUse())
    return std::nullopt;
  const auto isPrivate = [&](const Op* own) {
    return own->result().allUses([&](const Use& use) { return use.user() == check || contains(steps, use.user()); });
  };
  const auto keepsOrder = [&](const Op* own) {
    if (own->is("arith.cmpi")) return own->operand(0).type().isIndex() && scalarOpOf(own)->name == bound->predicate;
    if (own->is("arith.ori")) return own->type().isBool();
    if (own->is("arith.extui") && own != steps[1]) return false;
    // The first cast must read the element with the sign that the extreme did. Its result is signed.
    return own != steps[1] || own->is("arith.extui") == (bound->name == "arith.maxui");
  };
  if (steps.size() < 2 || !allOf(steps, isPrivate) || !allOf(steps, keepsOrder)) return std::nullopt;
  return ExtremeCheck{check, steps, extreme->inputs()[0]};
}

bool isRagged(Value array, const Op* loop) {
  return anyOf(iota(array.type().rank()), [&](int axis) {
    const auto extent = findExtent(array, axis);
    return extent && anyOf(extent->operands(), [&](Value value) { return loop->defines(value); });
  });
}

// The first op behind the check that could use an index.
Op* nextGather(const Op* check) {
  Op* op = check->next();
  while (op && (op->has(kStructured) ? gathersOf(Structured(op)).empty() : op->regions().empty() && !isCall(op)))
    op = op->next();
  return op;
}

// Whether the op reaches the array through this input alone, and only reductions to one number read it before.
bool isFirstToRead(const Structured& op, int input) {
  const Value array = op.inputs()[input];
  const auto isSameMemory = [&](Value other) { return underlying(other) == underlying(array); };
  if (std::ranges::count_if(inputsOf(op.op()), isSameMemory) > 1) return false;
  return array.allUses([&](const Use& use) {
    const Op* user = use.user()->ancestorIn(op.op()->parent());
    if (user == op.op()) return use.user() == user && use.position() == input;
    return user && (op.op()->isBefore(user) || user->has(kGivesExtent) ||
                    (user->has(kStructured) && user->numResults() == 1 && user->type().rank() == 0));
  });
}

Outcome fuseIndexCheck(Op* op, Rewriter& rewriter) {
  const auto found = op->attr(kChecksIndex) && op->parentOp()->has(kLoop) ? ExtremeCheck::of(op) : std::nullopt;
  if (!found || !isRagged(found->indices, op->parentOp())) return rewriter.skip("it is not on a ragged row of indices");
  const auto user = Structured::match(nextGather(op));
  const int input = user && user->isGeneric() ? indexOf(user->inputs(), found->indices) : -1;
  if (input < 0 || user->maps()[input] != AffineMap::identity(user->numLoops()))
    return rewriter.skip("no gather visits each index once");
  if (!isFirstToRead(*user, input)) return rewriter.skip("an index could be used before it is checked");
  rewriter.insertAtStart(user->body());
  Mapping values;
  values.map(found->steps[0]->result(), user->body().argument(input));
  for (const Op* step : subrange(found->steps, 1)) rewriter.clone(step, values);
  rewriter.clone(op, values);
  return rewriter.erase(op);
}

}  // namespace

void fuseIndexChecks(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"fuse-index-check", "weft.check", fuseIndexCheck}}, Order::Backward);
}

}  // namespace weft
