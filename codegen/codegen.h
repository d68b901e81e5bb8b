// Lowered IR to standalone C++17 and its C header. The emitter only prints what the IR says.
#pragma once

#include "codegen/weights.h"
#include "ir/dialects/func.h"
#include "target/target.h"

namespace weft {

struct EmitOptions {
  /// Empty for `weft_` and the function's name.
  std::string symbol = {};
  /// For the comment at the top: the function as the user wrote it, and the host compiler's flags.
  std::string signature = {};
  std::string flags = {};
  bool lineDirectives = false;
};

struct GeneratedCode {
  std::string symbol = {};
  /// To be built, it needs the lines for its weights behind it.
  std::string source = {};
  Weights weights = {};
  std::string header = {};
  /// Defines `SYMBOL_call` and, with `?` results, `SYMBOL_call_extents`. Each takes an array with the address of
  /// every scalar argument and the value of every pointer, so that any kernel can be called through one C type.
  std::string trampolines = {};
  /// For each line of the source, the line of the input that it comes from, and those whose ops it holds as
  /// expressions.
  std::vector<std::vector<int>> sourceLines = {};
  /// Whether a call may leave something in a global for the next.
  bool hasState = false;
};

/// The function as it was lowered for one target.
struct Variant {
  Function entry;
  Target target;
};

/// Of several variants, the code runs the first that the processor has the instructions for. Throws an Error at the
/// first op or type that has no C++ form.
GeneratedCode generateCode(const std::vector<Variant>& variants, const EmitOptions& options);

}  // namespace weft
