// The few functions and types that generated code carries. A file gets only those that it mentions.
#pragma once

#include "codegen/code_lines.h"

namespace weft {

bool isSupportName(std::string_view name);

/// Words that stand for no code, but ask for a warning to be turned off.
inline constexpr const char* kUsesSimdPragma = "weft_uses_simd";
inline constexpr const char* kMayCompareNeedlessly = "weft_may_compare_needlessly";
inline constexpr const char* kHasFixedArray = "weft_has_fixed_array";
/// Words that ask for IEEE 754 arithmetic under any flags, and for threads that survive a fork.
inline constexpr const char* kComputesFloats = "weft_computes_floats";
inline constexpr const char* kUsesThreads = "weft_uses_threads";

/// The includes, types and functions behind the identifiers. `mathCalls` has `NAME TYPE ARITY` for each vector
/// function.
std::string supportCode(Identifiers used, const Identifiers& mathCalls);
/// Only the functions, for a part of a file that has these instructions. `shared` gains what the file must provide.
std::string supportCodeWith(std::string_view features, Identifiers used, const Identifiers& mathCalls,
                            Identifiers& shared);

}  // namespace weft
