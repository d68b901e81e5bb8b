// Which functions and globals of a module stay, and what new ones are called.
#pragma once

#include "ir/dialects/func.h"

namespace weft {

/// Erases the functions and globals that the roots do not lead to.
void keepReachable(Op* module, Ops roots);
/// Leaves only the entry, as the one public function, and what it uses.
Function isolateEntry(Op* module, std::string_view name);

/// Hands out names that no symbol of a module has.
class SymbolNamer {
 public:
  std::string claim(Op* module, const std::string& wanted);

 private:
  SymbolTable symbols_;
  std::map<std::string, int> claimed_;
};

}  // namespace weft
