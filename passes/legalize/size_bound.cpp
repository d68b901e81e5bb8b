// Interval arithmetic on the function that gives a workspace's size.
#include "ir/limits.h"
#include "ir/ranges.h"
#include "passes/legalize/blocks.h"

namespace weft {
namespace {

class SizeBound {
 public:
  SizeBound(Function size, const Values& varying) : result_(size.body().back()->uses()[0]), builder_(result_.user()) {
    for (Value argument : varying) bounds_[argument] = constant(Facts::of(argument).most);
    for (const Op* op : size.op()->collect()) {
      if (op->numResults() == 1 && anyOf(op->operands(), [this](Value operand) { return varies(operand); }))
        bounds_[op->result()] = above(op);
    }
  }

  bool apply() {
    const auto bound = above(result_.value());
    if (bound) result_.set(bound->materialize(builder_));
    return bound.has_value();
  }

 private:
  using Bound = std::optional<Index>;

  static Bound constant(int64_t number) {
    return number > -limits::kElements && number < limits::kElements ? Bound(number) : std::nullopt;
  }

  bool varies(Value value) const { return bounds_.contains(value); }
  Bound above(Value value) const { return varies(value) ? bounds_.at(value) : Bound(value); }

  Bound above(const Op* op) {
    const bool isSaturating = op->is("weft.add_sizes") || op->is("weft.mul_sizes");
    if (!op->type().isIndex() || !(isSaturating || isAffineArithmetic(op) || op->is("arith.select")))
      return op->type().isIndex() ? constant(Facts::of(op->result()).most) : std::nullopt;
    const Indices parts = isAffineArithmetic(op) ? Index::resultsOf(op)
                                                 : mapped(op->operands(isSaturating ? 0 : 1),
                                                          [](Value operand) { return Index(operand); });
    Indices bounds;
    for (const Index& part : parts) {
      if (const Bound bound = above(part)) bounds.push_back(*bound);
    }
    if (op->is("affine.min") && !bounds.empty()) return minOf(builder_, bounds);
    if (bounds.size() < parts.size()) return std::nullopt;
    return isSaturating ? Index(builder_.make(op->name(), materialize(builder_, bounds))) : maxOf(builder_, bounds);
  }

  Bound above(const Index& index) const {
    Index sum = index.expr().constant();
    for (const AffineTerm& term : index.expr().terms()) {
      const Index factor = index.factorOf(term);
      const Bound bound = !anyOf(factor.operands(), [this](Value operand) { return varies(operand); }) ? factor
                          : term.coefficient < 0 ? constant(Facts::of(factor).least)
                                                 : aboveFactor(index, term);
      if (!bound) return std::nullopt;
      sum = sum + *bound * term.coefficient;
    }
    return sum;
  }

  Bound aboveFactor(const Index& index, const AffineTerm& term) const {
    if (term.isLeaf()) return above(index.valueOf(term));
    const auto [left, right] = std::pair(index.with(term.operands[0]), index.with(term.operands[1]));
    const bool grows = term.kind == AffineKind::Product ? isNeverNegative(left) && isNeverNegative(right)
                                                        : term.kind != AffineKind::Mod && right.constant() > 0;
    const auto [mostLeft, mostRight] = std::pair(above(left), above(right));
    return grows && mostLeft && mostRight ? mostLeft->binary(term.kind, *mostRight)
                                          : constant(Facts::of(index.factorOf(term)).most);
  }

  Use& result_;
  Builder builder_;
  ValueMap<Bound> bounds_;
};

}  // namespace

bool boundOver(Function size, const Values& varying) { return SizeBound(size, varying).apply(); }

}  // namespace weft
