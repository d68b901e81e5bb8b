// The part of a contraction's body that is the same for all rows, such as the decoding of narrow weights.
#pragma once

#include "passes/analysis/contraction.h"

namespace weft {

struct ColumnSide {
  /// What it computes from the inputs that it reads as vectors, and those of its values that the rest of the body
  /// takes.
  std::vector<const Op*> ops;
  Values results;
  /// Its only result, if it computes that from constants or from panels: one weight, which packing can decode.
  Value decoded = {};

  /// Empty for a contraction without rows.
  static ColumnSide of(const Structured& op, const Contraction& loops);
};

}  // namespace weft
