// Matchers for the structured ops that take vectors only through shuffles: scans and transposes.
#pragma once

#include "ir/dialects/structured.h"
#include "ir/scalar_op.h"

namespace weft {

/// The `+` of `total = total + x[i]; y[i] = total` along adjacent elements, as `array.scan` is lowered. Else null.
const Combiner* combinerOfScan(const Structured& op);

/// An elementwise op on memrefs that reads an input across its rows, and may compute an element twice.
struct Transpose {
  int input;
  /// The loop along the input's adjacent elements, and that along the output's. Each is followed by the loops that can
  /// merge with it, from the inside out.
  Ints rows;
  Ints columns;

  static std::optional<Transpose> of(const Structured& op);
  int row() const { return static_cast<int>(rows[0]); }
  int column() const { return static_cast<int>(columns[0]); }
};

}  // namespace weft
