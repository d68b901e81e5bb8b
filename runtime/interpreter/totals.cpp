#include "runtime/interpreter/totals.h"

#include <cmath>

#include "ir/support.h"

namespace weft {
namespace {

constexpr std::string_view kKinds[] = {"add", "mul", "min", "max", "and", "or", "set"};

}  // namespace

bool isLess(Scalar left, Scalar right, DType type) {
  if (isFloat(type)) return left.asFloat() < right.asFloat();
  return isUnsigned(type) ? static_cast<uint64_t>(left.asInt()) < static_cast<uint64_t>(right.asInt())
                          : left.asInt() < right.asInt();
}

Totals::Totals(std::string_view combine, DType type, int64_t number)
    : kind_(static_cast<Kind>(indexOf(kKinds, combine))), type_(type) {
  row.numbers.assign(number, neutral());
}

Scalar Totals::neutral() const {
  if (kind_ != Kind::Min && kind_ != Kind::Max)
    return Scalar::of(kind_ == Kind::Mul ? 1 : kind_ == Kind::And ? -1 : 0, type_);
  if (isFloat(type_)) return Scalar::ofFloat(kind_ == Kind::Min ? HUGE_VAL : -HUGE_VAL);
  const int64_t least =
      isUnsigned(type_) || type_ == DType::Bool ? 0 : static_cast<int64_t>(uint64_t{1} << (bitWidth(type_) - 1));
  return Scalar::of(kind_ == Kind::Min ? ~least : least, type_);
}

inline Scalar Totals::combined(Scalar total, Scalar term) const {
  switch (kind_) {
    case Kind::Add:
      return isFloat(type_) ? Scalar::ofFloat(total.asFloat() + term.asFloat())
                            : Scalar::ofInt(wrappingAdd(total.asInt(), term.asInt()));
    case Kind::Mul:
      return isFloat(type_) ? Scalar::ofFloat(total.asFloat() * term.asFloat())
                            : Scalar::ofInt(wrappingMultiply(total.asInt(), term.asInt()));
    case Kind::And: return Scalar::ofInt(total.asInt() & term.asInt());
    case Kind::Or: return Scalar::ofInt(total.asInt() | term.asInt());
    case Kind::Set: return term;
    default:
      const bool wins = kind_ == Kind::Min ? isLess(term, total, type_) : isLess(total, term, type_);
      return wins || (isFloat(type_) && std::isnan(term.asFloat())) ? term : total;
  }
}

void Totals::add(const Places& places, const Row& terms) {
  for (int64_t lane = 0; lane < places.length; ++lane) {
    Scalar& total = row.numbers[places[lane]];
    total = combined(total, terms.numbers[lane * terms.step()]);
  }
  for (int64_t lane = 0; (!terms.unwritten.empty() || kind_ == Kind::Set) && lane < places.length; ++lane) {
    if (terms[lane].unwritten || kind_ == Kind::Set)
      row.set(places[lane], {row.numbers[places[lane]], terms[lane].unwritten});
  }
}

}  // namespace weft
