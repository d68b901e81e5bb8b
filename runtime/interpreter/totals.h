// The running totals of the array ops that combine elements. They are doubles, or integers that wrap at 64 bits.
#pragma once

#include "runtime/interpreter/row.h"

namespace weft {

class Totals {
 public:
  /// `combine` is a `combine` attribute's text. Each total starts as its neutral element.
  Totals(std::string_view combine, DType type, int64_t number);

  /// Combines each term into the total at its place, in order.
  void add(const Places& places, const Row& terms);

  Row row;

 private:
  enum class Kind : uint8_t { Add, Mul, Min, Max, And, Or, Set };

  Scalar neutral() const;
  Scalar combined(Scalar total, Scalar term) const;

  Kind kind_;
  DType type_;
};

bool isLess(Scalar left, Scalar right, DType type);

}  // namespace weft
