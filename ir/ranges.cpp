#include "ir/ranges.h"

#include <cmath>

#include "ir/dialects/access.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/structured.h"
#include "ir/limits.h"
#include "ir/support.h"

namespace weft {
namespace {

// A user's bound on an extent may be far above what calls need, so a larger one than any tile has sizes no buffer.
constexpr int64_t kLargestCapacity = 4096;

bool isInfinite(int64_t bound) { return bound == INT64_MIN || bound == INT64_MAX; }

int64_t saturatedSum(int64_t left, int64_t right, int64_t infinity) {
  if (left == infinity || right == infinity) return infinity;
  return checkedAdd(left, right).value_or(left < 0 ? INT64_MIN : INT64_MAX);
}

int64_t saturatedProduct(int64_t left, int64_t right) {
  const int64_t infinity = (left < 0) != (right < 0) ? INT64_MIN : INT64_MAX;
  if (left == 0 || right == 0) return 0;
  return isInfinite(left) || isInfinite(right) ? infinity : checkedMultiply(left, right).value_or(infinity);
}

Facts exactly(int64_t number) { return {number, number, number == INT64_MIN ? 2 : std::abs(number), number, false}; }

// Where the bound is below the guess, it is the better estimate.
Facts between(int64_t least, int64_t most) {
  return {least, most, 1, std::clamp(kAssumedExtent, least, std::max(least, most)), most > kAssumedExtent};
}

Facts sumOf(const Facts& left, const Facts& right) {
  return {saturatedSum(left.least, right.least, INT64_MIN), saturatedSum(left.most, right.most, INT64_MAX),
          std::gcd(left.multiple, right.multiple), saturatedSum(left.typical, right.typical, INT64_MAX),
          left.isGuess || right.isGuess};
}

Facts productOf(const Facts& left, const Facts& right) {
  const auto [least, most] =
      std::minmax({saturatedProduct(left.least, right.least), saturatedProduct(left.least, right.most),
                   saturatedProduct(left.most, right.least), saturatedProduct(left.most, right.most)});
  return {least, most, checkedMultiply(left.multiple, right.multiple).value_or(1),
          saturatedProduct(left.typical, right.typical), left.isGuess || right.isGuess};
}

Facts differenceOf(const Facts& left, const Facts& right) { return sumOf(left, productOf(right, exactly(-1))); }

// A divisor of 0 gives 0.
Facts quotientOf(const AffineTerm& term, const Facts& left, const Facts& right) {
  if (right.least < 0) return {};
  Facts result{.typical = term.apply(left.typical, right.typical), .isGuess = left.isGuess || right.isGuess};
  if (term.kind == AffineKind::Mod) {
    result.least = 0;
    result.most = std::max<int64_t>(0, std::min(right.most - 1, left.least >= 0 ? left.most : INT64_MAX));
    result.multiple = std::gcd(left.multiple, right.multiple);
    return result;
  }
  const auto divided = [&](int64_t bound, int64_t by) { return isInfinite(bound) ? bound : term.apply(bound, by); };
  const int64_t smallest = std::max<int64_t>(right.least, 1);
  result.least = divided(left.least, left.least < 0 ? smallest : right.least == 0 ? 0 : right.most);
  result.most = divided(left.most, left.most >= 0 ? smallest : right.least == 0 ? 0 : right.most);
  if (right.least == 0) result.least = std::min<int64_t>(result.least, 0);
  if (right.least == right.most && left.multiple % smallest == 0) result.multiple = left.multiple / smallest;
  return result;
}

Facts minimumOf(const Facts& left, const Facts& right) {
  const int64_t most = std::min(left.most, right.most);
  return {std::min(left.least, right.least), most, std::gcd(left.multiple, right.multiple),
          std::min(left.typical, right.typical), (left.isGuess || right.isGuess) && most > kAssumedExtent};
}

Facts maximumOf(const Facts& left, const Facts& right) {
  return {std::max(left.least, right.least), std::max(left.most, right.most), std::gcd(left.multiple, right.multiple),
          std::max(left.typical, right.typical), left.isGuess || right.isGuess};
}

Facts eitherOf(const Facts& left, const Facts& right) {
  Facts result = maximumOf(left, right);
  result.least = std::min(left.least, right.least);
  return result;
}

bool isQuotientByConstant(const AffineTerm& term) {
  return (term.kind == AffineKind::FloorDiv || term.kind == AffineKind::CeilDiv) && term.operands[1].asConstant() > 0;
}

bool hasSmallNumbers(const AffineExpr& expr) {
  const auto isSmall = [](int64_t number) {
    return number > -limits::kAnalysedStride && number < limits::kAnalysedStride;
  };
  return isSmall(expr.constant()) &&
         allOf(expr.terms(), [&](const AffineTerm& term) { return isSmall(term.coefficient); });
}

Facts bitwiseAndOf(const Facts& left, const Facts& right) {
  const auto limit = [](const Facts& mask) { return mask.least >= 0 ? mask.most : INT64_MAX; };
  return left.least >= 0 || right.least >= 0 ? between(0, std::min(limit(left), limit(right))) : Facts();
}

struct BinaryRule {
  std::string_view name;
  Facts (*combine)(const Facts&, const Facts&);
};

constexpr BinaryRule kBinaryRules[] = {
    {"arith.addi", sumOf},         {"arith.subi", differenceOf}, {"arith.muli", productOf},  {"arith.addf", sumOf},
    {"arith.subf", differenceOf},  {"arith.mulf", productOf},    {"arith.minsi", minimumOf}, {"arith.maxsi", maximumOf},
    {"affine.min", minimumOf},     {"affine.max", maximumOf},    {"affine.apply", sumOf},    {"weft.add_sizes", sumOf},
    {"weft.mul_sizes", productOf}, {"arith.andi", bitwiseAndOf}};

// What `--extent` and `--typical` have said about an argument.
Attr axesOf(Value value) {
  const Op* owner = value.definingOp() ? nullptr : value.region()->parentOp();
  const bool hasAttrs = owner && value.position() < count(owner->attr("arg_attrs").items());
  return hasAttrs ? owner->attr("arg_attrs").items()[value.position()].get(kAxes) : Attr();
}

Facts declaredFacts(Value array, int axis) {
  const Attr fields = axesOf(array);
  const auto field = [&](std::string_view name, int64_t otherwise) {
    return axis < count(fields.get(name).ints()) ? fields.get(name).ints()[axis] : otherwise;
  };
  Facts facts = between(field("least", 0), field("most", limits::kElements));
  if (field("typical", 0) > 0) std::tie(facts.typical, facts.isGuess) = std::pair(field("typical", 0), false);
  return facts;
}

/// One query. It remembers each value, so that the work is linear however definitions are shared.
class RangeAnalysis {
 public:
  Facts of(const Index& index) { return ofCancelled(index, index.expr()); }

  Facts of(Value value) {
    if (const auto found = known_.find(value); found != known_.end()) return found->second;
    const Type element = value.type().element();
    if (!element.isScalar() || element.isBool() || isUnsigned(element.dtype())) return {};
    const int bits = element.isFloat() ? infoOf(element.dtype()).format.precision + 1 : bitWidth(element.dtype());
    const Facts whole = element.isFloat() ? Facts() : between(INT64_MIN >> (64 - bits), INT64_MAX >> (64 - bits));
    if (depth_ == limits::kAnalysisDepth) return whole;
    ++depth_;
    const Facts facts = infer(value);
    --depth_;
    // Beyond its type, `arith` wraps or rounds.
    const bool isAffine = value.definingOp() && isAffineArithmetic(value.definingOp());
    const bool isExact = facts.fits(bits) && !isInfinite(facts.least) && !isInfinite(facts.most);
    return known_[value] = isExact || isAffine || rangeOfInductionVariable(value) ? facts : whole;
  }

 private:
  Facts of(const Index& index, const AffineExpr& expr) {
    Facts sum = exactly(expr.constant());
    for (const AffineTerm& term : expr.terms()) {
      const auto operand = [&](int at) { return of(index, term.operands[at]); };
      const Facts factor = term.isLeaf()                      ? of(index.valueOf(term))
                           : term.kind == AffineKind::Product ? productOf(operand(0), operand(1))
                                                              : quotientOf(term, operand(0), operand(1));
      sum = sumOf(sum, productOf(factor, exactly(term.coefficient)));
    }
    return sum;
  }

  // k * (x floordiv k) is x less a remainder. Written so, x can cancel against other terms, as in x - x floordiv 2.
  Facts ofCancelled(const Index& index, const AffineExpr& sum) {
    Facts facts = of(index, sum);
    const auto quotient = std::ranges::find_if(sum.terms(), isQuotientByConstant);
    if (sum.terms().size() < 2 || quotient == sum.terms().end()) return facts;
    const auto& [dividend, divisor] = std::pair(quotient->operands[0], quotient->operands[1].constant());
    if (!hasSmallNumbers(sum) || !hasSmallNumbers(dividend) || !hasSmallNumbers(divisor)) return facts;
    const AffineExpr others = sum - AffineExpr::binary(quotient->kind, dividend, divisor) * quotient->coefficient;
    const Facts remainder = quotient->kind == AffineKind::CeilDiv ? between(0, divisor - 1) : between(1 - divisor, 0);
    const Facts scaled = sumOf(ofCancelled(index, others * divisor + dividend * quotient->coefficient),
                               productOf(remainder, exactly(quotient->coefficient)));
    if (!isInfinite(scaled.least)) facts.least = std::max(facts.least, ceilDiv(scaled.least, divisor));
    if (!isInfinite(scaled.most)) facts.most = std::min(facts.most, floorDiv(scaled.most, divisor));
    return facts;
  }

  static Facts ofConstant(Attr constant) {
    if (!constant.isSplat()) return {};
    if (!constant.type().element().isFloat()) return exactly(constant.scalar().asInt());
    const double number = constant.scalar().asFloat();
    return number > 0 && number < INT32_MAX && number == std::floor(number) ? exactly(std::llround(number)) : Facts();
  }

  Facts ofArgument(Value argument) {
    if (const auto range = rangeOfInductionVariable(argument)) {
      const Facts lower = of(range->lower);
      const Facts upper = of(range->upper);
      const int64_t multiple = std::gcd(lower.multiple, of(range->step).multiple);
      const int64_t last = sumOf(upper, exactly(-1)).most;
      return {lower.least, std::max(lower.least, last < 0 || isInfinite(last) ? last : last - floorMod(last, multiple)),
              multiple, std::midpoint(lower.typical, upper.typical), lower.isGuess || upper.isGuess};
    }
    const auto owner = Structured::match(argument.region()->parentOp());
    if (axesOf(argument) && argument.type().isIndex()) return declaredFacts(argument, 0);
    const bool isInput = owner && argument.position() < owner->numInputs();
    return isInput ? of(owner->op()->operand(argument.position())) : Facts();
  }

  Facts ofConversion(const Op* op, bool isSigned) {
    const Type source = op->operand(0).type().element();
    if (source.isBool() || isUnsigned(source.dtype())) return {};
    const Facts facts = of(op->operand(0));
    if (isSigned || facts.least >= 0) return facts;
    return bitWidth(source.dtype()) < 64 ? between(0, (int64_t{1} << bitWidth(source.dtype())) - 1) : Facts();
  }

  Facts ofArithmetic(const Op* op, const BinaryRule& rule) {
    const std::vector<Facts> operands =
        isAffineArithmetic(op) ? mapped(Index::resultsOf(op), [this](const Index& index) { return of(index); })
                               : mapped(op->operands(), [this](Value operand) { return of(operand); });
    // A float that is 0 times a negative one is -0.
    const bool isFloat = op->type().element().isFloat();
    if (isFloat && rule.combine == productOf && operands[0].least <= 0 && operands[1].least <= 0) return {};
    return std::accumulate(operands.begin() + 1, operands.end(), operands[0], rule.combine);
  }

  Facts infer(Value value) {
    Op* op = value.definingOp();
    if (!op) return ofArgument(value);
    if (op->has(kConstant)) return ofConstant(value.constant());
    if (op->has(kGivesExtent))
      return declaredFacts(op->operand(0), static_cast<int>(op->operand(1).constantInt().value_or(limits::kRank)));
    if (indexedLoop(op) >= 0 || op->is("weft.proc_id")) return between(0, limits::kElements);
    if (op->is("weft.num_threads")) return between(1, INT32_MAX);
    if (const BinaryRule* rule = findNamed(kBinaryRules, op->name())) return ofArithmetic(op, *rule);
    if (op->is("arith.extsi") || op->is("arith.sitofp")) return ofConversion(op, true);
    if (op->is("arith.extui") || op->is("arith.uitofp")) return ofConversion(op, false);
    if (op->is("arith.select")) return eitherOf(of(op->operand(1)), of(op->operand(2)));
    const auto yielded = [&](int region) { return of(op->body(region).back()->operand(value.position())); };
    if (op->has(kBranches)) return eitherOf(yielded(0), yielded(1));
    if (op->has(kStructured)) return Structured(op).isElementwise() ? yielded(0) : Facts();
    const bool readsTensor = (op->has(kView) || isScalarLoad(op)) && op->operand(0).type().isTensor();
    return readsTensor && op->operand(0).type().element() == value.type().element() ? of(op->operand(0)) : Facts();
  }

  ValueMap<Facts> known_;
  int depth_ = 0;
};

/// Replaces the values that are not known by their bounds.
class BoundSearch {
 public:
  explicit BoundSearch(FunctionRef<bool(Value)> known) : known_(known) {}

  std::optional<Index> above(const Index& index) {
    Index bound = index.expr().constant();
    for (const AffineTerm& term : index.expr().terms()) {
      const Index factor = index.factorOf(term);
      std::optional<Index> most = factor;
      if (!allOf(factor.operands(), known_)) most = term.coefficient > 0 ? aboveFactor(index, term) : below(factor);
      if (!most) return capacityFor(index).constant() ? std::optional(capacityFor(index)) : std::nullopt;
      bound = bound + *most * term.coefficient;
    }
    return bound;
  }

 private:
  // Products and quotients are bounded as those of sizes are, which are never negative.
  std::optional<Index> aboveFactor(const Index& index, const AffineTerm& term) {
    if (term.isLeaf()) return above(index.valueOf(term));
    const Index divisor = index.with(term.operands[1]);
    const auto left = above(index.with(term.operands[0]));
    const auto right = above(divisor);
    if (!left || !right || term.kind == AffineKind::Mod) return std::nullopt;
    if (term.kind != AffineKind::Product && *right != divisor) return std::nullopt;
    return left->binary(term.kind, *right);
  }

  static std::optional<Index> below(const Index& index) {
    return isNeverNegative(index) ? std::optional<Index>(0) : std::nullopt;
  }

  // For a value that exceeds none of these.
  std::optional<Index> aboveLeast(const Indices& candidates) {
    const auto sizeOf = [](const Index& bound) { return std::pair(mostOf(bound), Facts::of(bound).typical); };
    std::optional<Index> best;
    for (const Index& candidate : candidates) {
      const auto bound = above(candidate);
      if (!best || (bound && sizeOf(*bound) < sizeOf(*best))) best = bound;
    }
    return best;
  }

  // For a value that is one of these. Where no bound is known to be the greatest, they are added.
  std::optional<Index> aboveGreatest(const Indices& choices) {
    std::optional<Index> greatest;
    for (const Index& choice : choices) {
      const auto bound = above(choice);
      if (!bound || isInfinite(Facts::of(*bound).least)) return std::nullopt;
      const Index size = *bound - std::min<int64_t>(Facts::of(*bound).least, 0);
      if (greatest && isNeverNegative(*greatest - size)) continue;
      greatest = !greatest || isNeverNegative(size - *greatest) ? size : size + *greatest;
    }
    return greatest;
  }

  std::optional<Index> aboveSources(Value value) {
    const Op* op = value.definingOp();
    // The limit of a loop that may end early is mostly far beyond its trips.
    if (const auto range = rangeOfInductionVariable(value))
      return mayExit(Loop(value.region()->parentOp())) ? std::nullopt : above(range->upper - 1);
    if (!op) return std::nullopt;
    if (op->is("affine.max")) return aboveGreatest(Index::resultsOf(op));
    if (isAffineArithmetic(op)) return aboveLeast(Index::resultsOf(op));
    if (op->is("arith.select")) return aboveGreatest(toIndices(op->operands(1)));
    if (!op->has(kBranches)) return std::nullopt;
    return aboveGreatest(
        mapped(op->regions(), [&](const Region* way) { return Index(way->back()->operand(value.position())); }));
  }

  std::optional<Index> above(Value value) {
    if (bounds_.contains(value) || depth_ == limits::kAnalysisDepth) return bounds_[value];
    ++depth_;
    const Index capacity = capacityFor(value);
    const std::optional<Index> bound = capacity.constant() ? capacity : aboveSources(value);
    --depth_;
    return bounds_[value] = bound;
  }

  FunctionRef<bool(Value)> known_;
  ValueMap<std::optional<Index>> bounds_;
  int depth_ = 0;
};

}  // namespace

Facts Facts::of(Value value) { return RangeAnalysis().of(value); }
Facts Facts::of(const Index& index) { return RangeAnalysis().of(index); }

Facts Facts::ofResult(const Region& region) {
  RangeAnalysis analysis;
  for (const Op* op : region) {
    for (Value result : op->results()) analysis.of(result);
  }
  return analysis.of(region.back()->operand(0));
}

Attr Facts::asAxes(Context& context, const std::vector<Facts>& axes) {
  const auto list = [&](int64_t Facts::*field) {
    return Attr::integers(context, mapped(axes, [&](const Facts& facts) {
                            return field == &Facts::typical && facts.isGuess
                                       ? 0
                                       : std::clamp<int64_t>(facts.*field, 0, limits::kElements);
                          }));
  };
  return Attr::dictionary(
      context, {{"least", list(&Facts::least)}, {"most", list(&Facts::most)}, {"typical", list(&Facts::typical)}});
}

Facts Facts::ofExtent(Value array, int axis) {
  const auto extent = findExtent(array, axis);
  Facts facts = extent ? of(*extent) : declaredFacts(array, axis);
  facts.least = std::max<int64_t>(facts.least, 0);
  facts.typical = std::clamp<int64_t>(facts.typical, 0, limits::kElements);
  return facts;
}

std::optional<Index> boundAbove(const Index& index, FunctionRef<bool(Value)> known) {
  return BoundSearch(known).above(index);
}

bool hasSmallBound(const Index& extent) {
  const int64_t most = mostOf(extent);
  return most >= 0 && most <= kLargestCapacity;
}

Index capacityFor(const Index& extent) { return hasSmallBound(extent) ? mostOf(extent) : extent; }

}  // namespace weft
