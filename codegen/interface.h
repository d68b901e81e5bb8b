// What callers of a generated file see: its C header, and the trampolines through which weft itself calls.
#pragma once

#include "codegen/function_emitter.h"
#include "ir/support.h"

namespace weft {

struct Interface {
  std::string symbol;
  /// The function as each target has it. The parameters of `entry` refer to the last.
  std::vector<Function> entries;
  /// The functions with C linkage: `SYMBOL`, `SYMBOL_workspace` and `SYMBOL_extents`.
  EmittedFunction entry = {};
  std::optional<EmittedFunction> workspace = {};
  std::optional<EmittedFunction> extents = {};
  bool canFail = false;
  /// Whether there is a `SYMBOL_error`.
  bool hasMessages = false;
  /// Some processors have the instructions of none of the targets.
  bool mayLackTarget = false;

  /// Nothing for a kernel without a state.
  std::optional<int64_t> stateBytes() const;
  std::string header(std::string_view signature) const;
  std::string trampolines() const;
};

/// The parameters for the `?`s of a result.
Strings extentNames(const std::string& array, Type type);

}  // namespace weft
