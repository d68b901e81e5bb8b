// Looks for inputs on which the passes change a result.
#pragma once

#include "runtime/stages.h"
#include "tools/testing/testing.h"

namespace weft::testing {

/// What went wrong, with the seed and the smallest extents that show it; empty if nothing did. The first stage must be
/// the program as it was read.
std::string findCounterexample(const Stages& stages, const Trials& trials);

}  // namespace weft::testing
