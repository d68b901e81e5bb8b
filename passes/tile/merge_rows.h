#pragma once

#include "rewrite/rewrite.h"

namespace weft {

/// Rewrites structured ops on memrefs into others that make better loops.
Patterns loopPreparations();

}  // namespace weft
