#pragma once

#include "ir/dialects/func.h"
#include "runtime/kernel.h"

namespace weft {

/// Fixes the extents and values of the function's arguments, as `options.shapes` and `options.constants` say.
void specialize(Function function, const Options& options);

}  // namespace weft
