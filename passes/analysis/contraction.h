// Reductions whose results can be held in vector registers: products, convolutions, windows and pooling alike.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

/// A structured op seen as `out[batch, m, n] += f(a[batch, m, k], b[batch, k, n], ...)`. Each name stands for a set of
/// loops, listed from the outermost in and without those of one trip, and an index may be any sum of them.
struct Contraction {
  Ints batch;
  /// The loops along which some operand with columns stays, so that its vectors serve several rows.
  Ints m;
  /// The loops that the same inputs move with as with the output's last axis.
  Ints n;
  Ints k;

  /// The loop along the rows of a register tile, or -1, and the one along its vectors.
  int row() const { return m.empty() ? -1 : static_cast<int>(m.back()); }
  int column() const { return static_cast<int>(n.back()); }
  bool hasColumns(const AffineMap& map) const { return map.usesDim(column()); }
  bool hasRows(const AffineMap& map) const { return !m.empty() && map.usesDim(row()); }
  /// Whether all rows read the same columns of this operand, which then pay for being packed.
  bool isSharedByRows(const AffineMap& map) const;
  /// Whether one row of a tile reads a few trips of the loop later what another reads now, as along a window.
  bool slidesAlongRows(const AffineMaps& maps, int64_t step) const;

  static std::optional<Contraction> of(const Structured& op);
  /// For any loops with these extents. The first `numInputs` operands are read, and the next is the output.
  static std::optional<Contraction> of(const AffineMaps& maps, int numInputs, const Shape& extents);
};

/// Whether the body has only scalar ops on numbers, so that it applies to vectors as it stands.
bool isPlainArithmetic(const Structured& op);

}  // namespace weft
