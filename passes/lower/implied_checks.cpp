// Lets checks of extents prove later ones. A lower bound on an argument's extent becomes a fact for range analysis, so
// that `height >= 1` decides the checks of all the windows behind it. A check that two extents agree goes where earlier
// ones have made them equal, as `a == b` and `b == c` do for `2 * a == a + c`.
#include "ir/dialects/weft.h"
#include "ir/ranges.h"
#include "passes/lower/passes.h"

namespace weft {
namespace {

/// Equalities that are solved for one of their values.
class Equalities {
 public:
  /// The index without the values that have been solved for.
  Index reduced(Index index) const {
    for (const auto& [value, solution] : solved_) {
      if (!contains(index.operands(), value)) continue;
      const auto [map, operands] = Index::toMap({index});
      index = Index::apply(map, mapped(operands, [&, &value = value, &solution = solution](Value operand) {
                             return operand == value ? solution : Index(operand);
                           }))[0];
    }
    return index;
  }

  /// Solves for the latest value that it can, so that all extents come to be stated in the first few.
  void assumeZero(const Index& gap) {
    Values unknowns = gap.operands();
    std::erase_if(unknowns, [&](Value value) { return !contains(Ints{-1, 1}, gap.slopeIn(value).value_or(0)); });
    if (unknowns.empty() || !gap.isShort()) return;
    const Value value = std::ranges::max(unknowns, {}, &Value::id);
    solved_.emplace_back(value, Index(value) - gap * gap.slopeIn(value).value_or(0));
  }

 private:
  std::vector<std::pair<Value, Index>> solved_;
};

void removeImpliedEqualities(Function function) {
  Equalities known;
  for (Op* check : function.op()->collect("weft.check")) {
    const Op* test = check->operand(0).definedBy("arith.cmpi");
    if (!test || scalarOpOf(test)->name != "eq" || !test->operand(0).type().isIndex()) continue;
    const Index gap = known.reduced(Index(test->operand(0)) - test->operand(1));
    if (gap == 0) {
      check->erase();
    } else if (check->parentOp() == function.op()) {
      known.assumeZero(gap);
    }
  }
}

/// `value >= least`.
struct LowerBound {
  Value value;
  int64_t least = 0;
};

// Solves `gap >= 0`, where the gap is a multiple of one value, or of a quotient of that, plus a constant.
LowerBound solve(const Index& gap) {
  const auto isSmall = [](int64_t number) { return number > INT32_MIN && number < INT32_MAX; };
  if (gap.expr().terms().size() != 1 || !isSmall(gap.expr().constant())) return {};
  const AffineTerm& term = gap.expr().terms()[0];
  if (term.coefficient < 1) return {};
  const int64_t least = ceilDiv(-gap.expr().constant(), term.coefficient);
  if (term.isLeaf()) return {gap.valueOf(term), least};
  const int64_t divisor = term.operands[1].asConstant().value_or(0);
  if (divisor < 1 || !isSmall(divisor) || (term.kind != AffineKind::FloorDiv && term.kind != AffineKind::CeilDiv))
    return {};
  return solve(gap.with(term.operands[0]) - least * divisor + (term.kind == AffineKind::CeilDiv ? divisor - 1 : 0));
}

LowerBound boundBy(Value condition) {
  const Op* test = condition.definedBy("arith.cmpi");
  const std::string relation = test ? scalarOpOf(test)->name : "";
  if (!contains(Strings{"sge", "sgt", "sle", "slt"}, relation) || !test->operand(0).type().isIndex() ||
      !allOf(test->operands(), [](Value side) { return Facts::of(side).fits(63); }))
    return {};
  const Index gap = Index(test->operand(0)) - test->operand(1);
  return solve((relation[1] == 'g' ? gap : Index(0) - gap) - (relation[2] == 't' ? 1 : 0));
}

// Adds the op behind the arithmetic that it needs, unless that takes more than the function's arguments.
bool listWithOperands(Op* op, Ops& ops) {
  if (!op || contains(ops, op)) return true;
  const auto isListed = [&](Value operand) { return listWithOperands(operand.definingOp(), ops); };
  const bool isArithmetic = op->has(kConstant) || op->has(kGivesExtent) || op->def().scalar || isAffineArithmetic(op);
  if ((!isArithmetic && op->numResults() > 0) || !allOf(op->operands(), isListed)) return false;
  ops.push_back(op);
  return true;
}

// Such a check moves to the start of the function, since no op may run before the facts that it rests on hold.
void declareLowerBounds(Function function) {
  Ops premises;
  for (Op* check : function.body()) {
    if (!check->is("weft.check")) continue;
    const auto [extent, least] = boundBy(check->operand(0));
    const Op* dim = extent ? extent.definingOp() : nullptr;
    const bool isBound = dim && dim->has(kGivesExtent) && !dim->operand(0).definingOp() &&
                         dim->operand(1).constantInt() && least > Facts::of(extent).least && least <= mostOf(extent);
    if ((!isBound && !check->attr(kPremise)) || !listWithOperands(check, premises) || !isBound) continue;
    const Value array = dim->operand(0);
    auto axes = mapped(iota(array.type().rank()), [&](int axis) { return Facts::ofExtent(array, axis); });
    axes[dim->operand(1).constantInt().value()].least = least;
    function.setArgumentAttr(array.position(), kAxes, Facts::asAxes(check->context(), axes));
    check->setAttr(kPremise, Attr::unit(check->context()));
  }
  for (auto op = premises.rbegin(); op != premises.rend(); ++op) {
    if (*op != function.body().front()) (*op)->moveBefore(function.body().front());
  }
}

}  // namespace

void removeImpliedChecks(Op* module, const PassOptions& /*options*/) {
  for (Function function : functionsIn(module)) {
    declareLowerBounds(function);
    removeImpliedEqualities(function);
  }
}

}  // namespace weft
