// What callers of a generated file see: its C header, and the trampolines through which weft itself calls.
#pragma once

#include "codegen/function_emitter.h"
#include "ir/support.h"

namespace weft {

/// A function with C linkage.
struct Export {
  std::string name;
  EmittedFunction code;
};

struct Interface {
  /// The function as each target has it.
  std::vector<Function> entries;
  /// The entry, and then its `_extents` if it has one.
  std::vector<Export> exports = {};
  bool hasErrors = false;
  /// Some processors have the instructions of none of the targets.
  bool mayLackTarget = false;

  std::string header(std::string_view signature) const;
  std::string trampolines() const;

 private:
  void documentArrays(CodeLines& lines) const;
  void documentArena(CodeLines& lines) const;
};

/// The parameters for the `?`s of a result.
Strings extentNames(const std::string& array, Type type);

}  // namespace weft
