#pragma once

#include "ir/dialects/structured.h"

namespace weft {

/// The loops of the op, from the outermost in.
Ints chooseOrder(const Structured& op);

}  // namespace weft
