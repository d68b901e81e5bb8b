// Removes a check that two extents agree where earlier checks have made them equal, as `a == b` and `b == c` do for
// `2 * a == a + c`.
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

}  // namespace

void removeImpliedChecks(Op* module, const PassOptions& /*options*/) {
  for (Function function : functionsIn(module)) {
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
}

}  // namespace weft
