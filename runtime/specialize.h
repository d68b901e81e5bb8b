#pragma once

#include "ir/dialects/func.h"
#include "runtime/kernel.h"

namespace weft {

/// Applies the `shapes`, `extents`, `typical`, `constants` and `state` of the options to the function's arguments.
void specialize(Function function, const Options& options);

}  // namespace weft
