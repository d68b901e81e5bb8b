// The `weft` program as a function, for tools that add ops and passes of their own. Link to `weft::cli`.
#pragma once

#include "../../runtime/kernel.h"

namespace weft {

/// Does what `weft` does with these arguments, and returns its exit status. It prints and sets signal handlers, so
/// call it from `main`.
int runCommandLine(int argc, const char* const* argv, const Extension& extend = {});

}  // namespace weft
