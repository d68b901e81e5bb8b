#include "ir/affine.h"

#include "ir/support.h"

namespace weft {
namespace {

int order(int64_t left, int64_t right) { return left < right ? -1 : left > right ? 1 : 0; }

// Orders terms by what they multiply, whatever their coefficients.
int compareFactors(const AffineTerm& left, const AffineTerm& right) {
  if (left.kind != right.kind) return left.kind < right.kind ? -1 : 1;
  if (left.isLeaf()) return order(left.position, right.position);
  const int first = left.operands[0].compare(right.operands[0]);
  return first != 0 ? first : left.operands[1].compare(right.operands[1]);
}

int64_t apply(AffineKind kind, int64_t left, int64_t right) {
  switch (kind) {
    case AffineKind::FloorDiv: return floorDiv(left, right);
    case AffineKind::CeilDiv: return ceilDiv(left, right);
    case AffineKind::Mod: return floorMod(left, right);
    default: return wrappingMultiply(left, right);
  }
}

using LeafName = FunctionRef<std::string(AffineKind, int64_t)>;

std::string operandText(const AffineExpr& expr, LeafName nameOfLeaf) {
  const auto& terms = expr.terms();
  const bool isLeaf = terms.size() == 1 && terms[0].isLeaf() && terms[0].coefficient == 1 && expr.constant() == 0;
  return terms.empty() || isLeaf ? expr.str(nameOfLeaf) : "(" + expr.str(nameOfLeaf) + ")";
}

std::string factorText(const AffineTerm& term, LeafName nameOfLeaf) {
  if (term.isLeaf()) return nameOfLeaf(term.kind, term.position);
  constexpr std::string_view kOperators[] = {"*", "floordiv", "ceildiv", "mod"};
  return str("{} {} {}", operandText(term.operands[0], nameOfLeaf),
             kOperators[static_cast<int>(term.kind) - static_cast<int>(AffineKind::Product)],
             operandText(term.operands[1], nameOfLeaf));
}

}  // namespace

AffineExpr::AffineExpr(AffineTerm term) { terms_.push_back(std::move(term)); }
AffineExpr AffineExpr::dim(int64_t position) { return AffineExpr({1, AffineKind::Dim, position, {}}); }
AffineExpr AffineExpr::symbol(int64_t position) { return AffineExpr({1, AffineKind::Symbol, position, {}}); }

AffineExpr operator+(const AffineExpr& left, const AffineExpr& right) {
  AffineExpr sum = left;
  sum.constant_ = wrappingAdd(left.constant_, right.constant_);
  for (const AffineTerm& term : right.terms_) {
    const auto place = std::partition_point(sum.terms_.begin(), sum.terms_.end(),
                                            [&](const AffineTerm& other) { return compareFactors(other, term) < 0; });
    if (place == sum.terms_.end() || compareFactors(*place, term) != 0) {
      sum.terms_.insert(place, term);
      continue;
    }
    place->coefficient = wrappingAdd(place->coefficient, term.coefficient);
    if (place->coefficient == 0) sum.terms_.erase(place);
  }
  return sum;
}

AffineExpr AffineExpr::scaled(int64_t factor) const {
  AffineExpr result = *this;
  result.constant_ = wrappingMultiply(constant_, factor);
  for (AffineTerm& term : result.terms_) term.coefficient = wrappingMultiply(term.coefficient, factor);
  std::erase_if(result.terms_, [](const AffineTerm& term) { return term.coefficient == 0; });
  return result;
}

// Multiples of the divisor pass through the division; only the rest stays under it.
AffineExpr AffineExpr::dividedBy(AffineKind kind, int64_t divisor) const {
  AffineExpr quotient;
  AffineExpr rest = constant_;
  for (AffineTerm term : terms_) {
    const bool divides = term.coefficient % divisor == 0;
    if (divides) term.coefficient /= divisor;
    (divides ? quotient : rest).terms_.push_back(std::move(term));
  }
  // (x floordiv a + c) floordiv b is (x + c * a) floordiv (a * b), and so for ceildiv, as behind several strides.
  const AffineTerm* inner = rest.terms_.size() == 1 ? rest.terms_.data() : nullptr;
  if (kind != AffineKind::Mod && inner && inner->kind == kind && inner->coefficient == 1) {
    const int64_t first = inner->operands[1].asConstant().value_or(0);
    const auto isSmall = [](int64_t number) { return number > -(1 << 16) && number < 1 << 16; };
    if (first > 0 && isSmall(first) && isSmall(divisor) && isSmall(constant_))
      return quotient + (inner->operands[0] + constant_ * first).dividedBy(kind, first * divisor);
  }
  const AffineExpr remainder =
      rest.terms_.empty() ? AffineExpr(apply(kind, constant_, divisor)) : AffineExpr({1, kind, 0, {rest, divisor}});
  return kind == AffineKind::Mod ? remainder : quotient + remainder;
}

AffineExpr AffineExpr::binary(AffineKind kind, const AffineExpr& left, const AffineExpr& right) {
  const auto constant = right.asConstant();
  if (kind == AffineKind::Product) {
    if (constant) return left.scaled(*constant);
    if (left.terms_.empty()) return right.scaled(left.constant_);
  } else if (constant && *constant > 0) {
    return left.dividedBy(kind, *constant);
  } else if (left == 0 || (constant && left.terms_.empty())) {
    return apply(kind, left.constant_, right.constant_);
  } else if (constant == 0) {
    return 0;
  } else if (constant && *constant != INT64_MIN) {
    // Text holds only positive divisors.
    return left.scaled(-1).dividedBy(kind, -*constant).scaled(kind == AffineKind::Mod ? -1 : 1);
  }
  return AffineExpr({1, kind, 0, {left, right}});
}

std::optional<int64_t> AffineExpr::asConstant() const {
  return terms_.empty() ? std::optional(constant_) : std::nullopt;
}

int AffineExpr::asDim() const {
  if (constant_ != 0 || terms_.size() != 1 || terms_[0].kind != AffineKind::Dim) return -1;
  return terms_[0].coefficient == 1 ? static_cast<int>(terms_[0].position) : -1;
}

bool AffineExpr::usesDim(int position) const {
  bool found = false;
  forEachLeaf([&](AffineKind kind, int64_t at) { found |= kind == AffineKind::Dim && at == position; });
  return found;
}

int AffineExpr::size() const {
  int total = count(terms_);
  for (const AffineTerm& term : terms_) {
    for (const AffineExpr& operand : term.operands) total += operand.size();
  }
  return total;
}

int AffineExpr::compare(const AffineExpr& other) const {
  if (terms_.size() != other.terms_.size()) return order(count(terms_), count(other.terms_));
  for (size_t at = 0; at < terms_.size(); ++at) {
    if (const int result = compareFactors(terms_[at], other.terms_[at])) return result;
    if (const int result = order(terms_[at].coefficient, other.terms_[at].coefficient)) return result;
  }
  return order(constant_, other.constant_);
}

AffineExpr AffineExpr::substitute(Leaf replacement) const {
  AffineExpr sum = constant_;
  for (const AffineTerm& term : terms_) {
    const AffineExpr factor = term.isLeaf() ? replacement(term.kind, term.position)
                                            : binary(term.kind, term.operands[0].substitute(replacement),
                                                     term.operands[1].substitute(replacement));
    sum = sum + factor.scaled(term.coefficient);
  }
  return sum;
}

void AffineExpr::forEachLeaf(FunctionRef<void(AffineKind, int64_t)> visit) const {
  for (const AffineTerm& term : terms_) {
    if (term.isLeaf()) visit(term.kind, term.position);
    for (const AffineExpr& operand : term.operands) operand.forEachLeaf(visit);
  }
}

int64_t AffineTerm::apply(int64_t left, int64_t right) const { return weft::apply(kind, left, right); }

int64_t AffineExpr::evaluate(const int64_t* dims, const int64_t* symbols) const {
  int64_t sum = constant_;
  for (const AffineTerm& term : terms_) {
    const int64_t factor = term.isLeaf() ? (term.kind == AffineKind::Dim ? dims : symbols)[term.position]
                                         : apply(term.kind, term.operands[0].evaluate(dims, symbols),
                                                 term.operands[1].evaluate(dims, symbols));
    sum = wrappingAdd(sum, wrappingMultiply(term.coefficient, factor));
  }
  return sum;
}

std::string AffineExpr::str(LeafName nameOfLeaf) const {
  std::string text;
  // Writes the sign that joins a number to the text so far, and returns what is left of the number.
  const auto joined = [&](int64_t number) {
    if (text.empty()) return number;
    const bool subtracts = number < 0 && number != INT64_MIN;
    text += subtracts ? " - " : " + ";
    return subtracts ? -number : number;
  };
  for (const AffineTerm& term : terms_) {
    const int64_t coefficient = joined(term.coefficient);
    const std::string factor = factorText(term, nameOfLeaf);
    const std::string grouped = term.isLeaf() ? factor : "(" + factor + ")";
    text += coefficient == 1 ? factor : coefficient == -1 ? "-" + grouped : weft::str("{} * {}", grouped, coefficient);
  }
  if (constant_ != 0 || text.empty()) {
    const int64_t rest = joined(constant_);
    text += std::to_string(rest);
  }
  return text;
}

AffineMap AffineMap::identity(int rank) { return projection(rank, iota(rank)); }

AffineMap AffineMap::projection(int numDims, const Ints& dims) {
  return {numDims, 0, mapped(dims, [](int64_t dim) { return dim < 0 ? AffineExpr(0) : AffineExpr::dim(dim); })};
}

Ints AffineMap::dims() const {
  return mapped(results, [](const AffineExpr& result) -> int64_t { return result.asDim(); });
}

bool AffineMap::usesDim(int position) const {
  return anyOf(results, [&](const AffineExpr& result) { return result.usesDim(position); });
}

bool AffineMap::isProjection() const {
  const Ints picked = dims();
  for (int at = 0; at < numResults(); ++at) {
    if (picked[at] < 0 ? !results[at].asConstant() : indexOf(picked, picked[at]) != at) return false;
  }
  return true;
}

AffineMap AffineMap::after(const AffineMap& inner) const {
  return {inner.numDims, 0, mapped(results, [&](const AffineExpr& result) {
            return result.substitute([&](AffineKind, int64_t position) { return inner.results[position]; });
          })};
}

Ints AffineMap::evaluate(const Ints& inputs) const {
  return mapped(results, [&](const AffineExpr& expr) { return expr.evaluate(inputs.data(), inputs.data() + numDims); });
}

std::string AffineMap::str() const {
  const auto name = [](AffineKind kind, int64_t at) {
    return weft::str("{}{}", kind == AffineKind::Dim ? 'd' : 's', at);
  };
  const auto names = [&](AffineKind kind, int number) {
    return join(mapped(iota(number), [&](int64_t at) { return name(kind, at); }));
  };
  return weft::str("affine_map<({}){} -> ({})>", names(AffineKind::Dim, numDims),
                   numSymbols > 0 ? "[" + names(AffineKind::Symbol, numSymbols) + "]" : "",
                   join(mapped(results, [&](const AffineExpr& result) { return result.str(name); })));
}

}  // namespace weft
