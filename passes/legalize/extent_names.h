#pragma once

#include "ir/dialects/func.h"

namespace weft {

/// Gives the open extents of the function's temporaries names, and returns all the values that they are stated in.
ValueSet nameExtents(Function function);

}  // namespace weft
