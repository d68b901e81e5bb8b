// The text of the helpers that generated code may carry.
#pragma once

#include <span>
#include <string_view>

namespace weft {

struct Snippet {
  /// The identifier that it defines.
  std::string_view name;
  std::string_view code;
};

/// Each may use those before it.
std::span<const Snippet> snippets();

}  // namespace weft
