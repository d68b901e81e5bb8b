// The blocks of bytes that a caller owns: the workspace and the state.
#pragma once

#include "passes/pass.h"

namespace weft {

/// Adds such an argument, behind an SPMD function's first two and any other block. `role` is also its name.
Value addBlock(Function function, std::string_view role, int64_t bytes);

/// What the functions for a kernel's extents and workspace take: a scalar argument, or a `?` of an array.
struct SizeParameter {
  Value argument;
  int axis = -1;
};

std::vector<SizeParameter> sizeParametersOf(Function function);

/// Makes a function of sizes give an upper bound on its result, which holds for all values of these arguments within
/// their ranges and does not use them. False if there is none.
bool boundOver(Function size, const Values& varying);

}  // namespace weft
