// Finds an operand of a contraction that is quantized in blocks along the sum, however it was spelled.
#pragma once

#include "ir/ranges.h"
#include "passes/algebra/reference.h"

namespace weft {

/// `(integers - zeros) * scales`, where the zero points and the scales change only from block to block.
struct Quantized {
  /// Integers, which a conversion takes as signed or not, and the range of what that gives.
  struct Numbers {
    Reference stored;
    bool isSigned;
    Facts range;

    /// Given an element of `stored`.
    Value asWord(Builder& builder, Value element) const;
  };

  Numbers integers;
  /// Floats, or integers that are converted like the others.
  std::optional<Reference> zeros;
  Reference scales;
  int64_t blockLength;

  /// `loop` is that of the sum, which has this many trips.
  static std::optional<Quantized> match(const Reference& operand, int loop, int64_t trips);
};

}  // namespace weft
