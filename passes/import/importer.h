// What the importers share: a partial conversion, driven by a table, that also converts function signatures.
#pragma once

#include "passes/builtin_passes.h"

namespace weft {

/// One foreign op on its way to `array` ops.
struct Imported {
  Rewriter& rewriter;
  const Op* op;
  /// Converted already. Operands of type `none` are left out.
  Values operands;
  /// The element type of the result.
  Type element;

  /// The attribute, whether it stood in `{}` or in `<{}>`.
  Attr attr(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t otherwise) const;
  /// `array.NAME`.
  Value apply(std::string_view name, const Values& values, const NamedAttrs& attrs = {}) const;
  Value cast(Value value, Type to) const;
  Value number(int64_t value) const { return rewriter.constant(element, value); }
};

struct ImportRule {
  /// Without the dialect's prefix.
  std::string_view name;
  Arity operands;
  /// Gets `arrayOp`, and gives the result, or nothing to leave the op as it is.
  Value (*build)(const Imported&, std::string_view arrayOp);
  std::string_view arrayOp = {};
};

void runImport(Op* module, std::string_view prefix, std::span<const ImportRule> rules, std::string_view returnOp,
               const std::function<Type(Type)>& convertType);

}  // namespace weft
