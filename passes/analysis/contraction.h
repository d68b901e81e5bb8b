#pragma once

#include "ir/dialects/structured.h"

namespace weft {

/// A structured op seen as `out[m, n] += f(a[m, k], b[k, n])`, however its loops and axes are ordered. Its other
/// loops are batches.
struct Contraction {
  int a;  ///< operand positions
  int b;
  int m;  ///< -1 where there are no rows
  int n;
  int k;

  static std::optional<Contraction> of(const Structured& op);
};

/// Whether the loop runs along the last axis of the operand that is longer than 1.
bool runsAlongLastAxis(const Structured& op, int operand, int64_t loop);

}  // namespace weft
