// The math library's functions on vectors: by a polynomial of the prelude, by glibc's libmvec, or a lane at a time.
#pragma once

#include <compare>
#include <string>

#include "ir/scalar.h"
#include "target/target.h"

namespace weft {

struct MathCall {
  /// As in `<math.h>`, for doubles.
  std::string function;
  int arity;
  DType element;
  int64_t lanes;

  auto operator<=>(const MathCall&) const = default;

  std::string helperName() const { return "vector_" + function; }
  /// The overload of that helper for these vectors.
  std::string definition(const Target& target, bool isInList) const;
};

}  // namespace weft
