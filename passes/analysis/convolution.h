#pragma once

#include "ir/dialects/structured.h"

namespace weft {

/// A dense layer with channels last and its filters in panels:
/// `out[n, y, x, f] += image[n, y + r, x + s, c] * filters[f / width, ..., f % width]`.
struct Convolution2D {
  Value image;
  Value filters;
  /// The multiplication of floats, or the `weft.dot_halves` or `weft.dot_pairs`, that gives each term.
  const Op* product;
  /// The axes of the filters for r, s and c.
  int rowAxis;
  int columnAxis;
  int channelAxis;

  static std::optional<Convolution2D> of(const Structured& op);
};

}  // namespace weft
