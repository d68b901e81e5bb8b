// Whether linear equalities and inequalities can hold together for integers.
#pragma once

#include "ir/affine.h"

namespace weft {

/// Each expression is a constant plus multiples of dimensions, which are the unknowns.
struct Constraints {
  std::vector<AffineExpr> zero;
  std::vector<AffineExpr> nonNegative;

  /// False only where there is no solution. Equalities are solved exactly. Inequalities are eliminated after Fourier
  /// and Motzkin, which may miss that all solutions are fractions, and is given up where the numbers grow too large.
  bool maySolve() const;
};

}  // namespace weft
