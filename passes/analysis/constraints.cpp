#include "passes/analysis/constraints.h"

#include <functional>
#include <map>
#include <numeric>

#include "ir/support.h"

namespace weft {
namespace {

// Each elimination can square the number of rows.
constexpr size_t kMostRows = 400;
// The product of two such numbers, and the sum of two products, cannot overflow.
constexpr int64_t kLargest = int64_t{1} << 30;

bool cannotOverflow(const AffineExpr& row) {
  const auto fits = [](int64_t number, int64_t limit) { return number >= -limit && number <= limit; };
  return fits(row.constant(), 2 * kLargest) &&
         allOf(row.terms(), [&](const AffineTerm& term) { return fits(term.coefficient, kLargest); });
}

int64_t coefficientIn(const AffineExpr& row, int64_t unknown) {
  const auto term = std::ranges::find(row.terms(), unknown, &AffineTerm::position);
  return term == row.terms().end() ? 0 : term->coefficient;
}

int64_t divisorOf(const AffineExpr& row) {
  int64_t divisor = 0;
  for (const AffineTerm& term : row.terms()) divisor = std::gcd(divisor, term.coefficient);
  return divisor;
}

// Rounds each number down, which for the constant of an inequality loses no integer solution.
AffineExpr dividedBy(const AffineExpr& row, int64_t divisor) {
  AffineExpr quotient = floorDiv(row.constant(), divisor);
  for (const AffineTerm& term : row.terms())
    quotient = quotient + AffineExpr::dim(term.position) * floorDiv(term.coefficient, divisor);
  return quotient;
}

// Euclid's algorithm on the coefficients: each step changes one unknown for another, until one can be solved for.
// Rows that grow too large are dropped, which only allows more solutions.
bool eliminateEqualities(Constraints& system) {
  while (true) {
    for (auto* rows : {&system.zero, &system.nonNegative}) std::erase_if(*rows, std::not_fn(cannotOverflow));
    if (system.zero.empty()) return true;
    AffineExpr& row = system.zero.back();
    const int64_t divisor = divisorOf(row);
    if (divisor == 0 ? row.constant() != 0 : row.constant() % divisor != 0) return false;
    if (divisor == 0) {
      system.zero.pop_back();
      continue;
    }
    const AffineTerm least =
        std::ranges::min(row.terms(), {}, [](const AffineTerm& term) { return std::abs(term.coefficient); });
    const AffineExpr unknown = AffineExpr::dim(least.position);
    const AffineExpr quotient = dividedBy(least.coefficient < 0 ? 0 - row : row, std::abs(least.coefficient));
    const AffineExpr change = std::abs(least.coefficient) == divisor ? 0 - quotient : unknown - quotient;
    for (auto* rows : {&system.zero, &system.nonNegative}) {
      for (AffineExpr& other : *rows) other = other + change * coefficientIn(other, least.position);
    }
  }
}

// Keeps the tightest of the rows that differ only in their constant. False where one cannot hold.
bool tighten(std::vector<AffineExpr>& rows) {
  std::vector<AffineExpr> kept;
  for (const AffineExpr& given : rows) {
    if (given.terms().empty() && given.constant() < 0) return false;
    if (given.terms().empty() || !cannotOverflow(given)) continue;
    const AffineExpr row = dividedBy(given, divisorOf(given));
    const auto parallel =
        std::ranges::find_if(kept, [&](const AffineExpr& other) { return (other - row).asConstant().has_value(); });
    if (parallel == kept.end()) {
      kept.push_back(row);
    } else if (row.constant() < parallel->constant()) {
      *parallel = row;
    }
  }
  rows = std::move(kept);
  return true;
}

// The unknown whose elimination makes the fewest rows.
int64_t cheapestUnknown(const std::vector<AffineExpr>& rows) {
  std::map<int64_t, std::array<int64_t, 2>> numBounds;
  for (const AffineExpr& row : rows) {
    for (const AffineTerm& term : row.terms()) ++numBounds[term.position][term.coefficient > 0 ? 0 : 1];
  }
  return std::ranges::min_element(numBounds, {}, [](const auto& entry) { return entry.second[0] * entry.second[1]; })
      ->first;
}

}  // namespace

bool Constraints::maySolve() const {
  Constraints system = *this;
  if (!eliminateEqualities(system)) return false;
  std::vector<AffineExpr>& rows = system.nonNegative;
  while (tighten(rows)) {
    if (rows.empty() || rows.size() > kMostRows) return true;
    const int64_t unknown = cheapestUnknown(rows);
    std::vector<AffineExpr> next;
    for (const AffineExpr& lower : rows) {
      const int64_t rise = coefficientIn(lower, unknown);
      if (rise == 0) next.push_back(lower);
      for (const AffineExpr& upper : rows) {
        const int64_t fall = -coefficientIn(upper, unknown);
        if (rise > 0 && fall > 0 && next.size() <= kMostRows) next.push_back(lower * fall + upper * rise);
      }
    }
    rows = std::move(next);
  }
  return false;
}

}  // namespace weft
