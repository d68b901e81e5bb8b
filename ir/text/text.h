// IR to and from MLIR's text syntax.
#pragma once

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
};

std::string print(Op* op, const PrintOptions& options = {});

}  // namespace weft
