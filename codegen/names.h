// C++ identifiers, comments and string literals from text that users chose.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/function_ref.h"

namespace weft {

/// Hands out identifiers that hide nothing in scope and collide with no keyword, macro or support function.
class Names {
 public:
  std::string claim(std::string_view wanted);
  /// Runs `work`, and then frees the names that it claimed.
  void scope(FunctionRef<void()> work);

 private:
  std::unordered_set<std::string> live_;
  std::unordered_map<std::string, int> numClaims_;
  std::vector<std::pair<std::string, std::string>> claims_;  // each stem and the name made from it
};

/// The text with `_` for all that an identifier cannot hold.
std::string identifierCharacters(std::string_view text);
/// Whether a function of this name can be defined with C linkage.
bool isUsableSymbol(const std::string& name);
/// Text that stays within a `//` comment.
std::string commentText(std::string_view text);
std::string stringLiteral(std::string_view text);
void forEachIdentifier(std::string_view code, FunctionRef<void(std::string_view)> visit);

/// The name of a file without its folders.
std::string baseName(std::string_view path);

}  // namespace weft
