#pragma once

#include "ir/dialects/structured.h"

namespace weft {

/// exp(x - max(x)) / sum(exp(x - max(x))) as five ops, where only the quotient is seen from outside.
struct Softmax {
  Value input;
  Structured largest;

  /// Given the op that may be the quotient.
  static std::optional<Softmax> match(Op* op);
};

}  // namespace weft
