// IR to and from MLIR's text syntax.
#pragma once

#include <functional>

#include "../context.h"

namespace weft {

/// Parses and verifies a file's text. The result is a `builtin.module` that holds the file's top-level ops.
Op* parse(Context& context, std::string text, std::string fileName = "<text>");
Type parseType(Context& context, std::string text);

struct PrintOptions {
  /// Prints every op as `"dialect.op"(operands) {attributes} : type`.
  bool generic = false;
  /// Names values by their order alone, so that texts compare regardless of names.
  bool renumber = false;
  /// If set, gains the source line of each printed line, or 0.
  std::vector<int>* sourceLines = nullptr;
  /// If set, takes a long text in pieces as it grows. `print` then returns only the last piece.
  std::function<void(std::string_view)> spill = {};
  /// Gives each op its `loc(...)`.
  bool locations = false;
  /// If set, picks the constants that are printed as `kElided`, which cannot be read back.
  std::function<bool(Attr)> elides = {};
};

inline constexpr std::string_view kElided = "dense_resource<__elided__>";

std::string print(Op* op, const PrintOptions& options = {});

}  // namespace weft
