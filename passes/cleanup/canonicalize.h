#pragma once

#include "rewrite/rewrite.h"

namespace weft {

/// The patterns of `canonicalize`, for passes that run them beside their own.
Patterns canonicalPatterns();

}  // namespace weft
