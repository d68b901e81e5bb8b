// What the importers share: a partial conversion of one dialect that also converts function signatures.
#pragma once

#include "ir/dialects/array/nd.h"
#include "passes/import/passes.h"

namespace weft {

/// All attributes of a foreign op, whether they stood in `{}` or in `<{}>`.
NamedAttrs attrsOf(const Op* op);
Attr attrOf(const Op* op, std::string_view name);

/// Throws one Error that lists all that weft lacks for these ops, if there is anything.
void refuseAmong(const Ops& ops);

class Importer {
 public:
  /// `returnOp` is the dialect's own way to end a function.
  Importer(std::string_view prefix, std::string_view returnOp, std::function<Type(Type)> convertType = {});
  virtual ~Importer() = default;

  void run(Op* module);

 protected:
  /// Builds the op's results, or gives nothing to leave it as it is. An absent operand or result is a null Expr.
  virtual std::optional<nd::Exprs> build(Op* op, const nd::Exprs& operands, nd::Scope& scope) = 0;
  /// Called before the first op of a function is built.
  virtual void enter(Function /*function*/, nd::Scope& /*scope*/) {}
  /// Whether a value that is no array may pass between the dialect's ops while they are imported.
  virtual bool isAggregate(Value /*value*/) const { return false; }

  /// Imports an op where it stands.
  Outcome import(Op* op, nd::Scope& scope);
  /// The imported value, or nothing where its type has no dense, ranked form.
  std::optional<nd::Expr> operandFor(Value value, nd::Scope& scope) const;
  Type convert(Type type) const { return conversion_.convert(type); }

 private:
  nd::Scope& scopeFor(Op* op);
  Value asWritten(Op* op, int position, nd::Expr result) const;

  std::string_view prefix_;
  std::string_view returnOp_;
  Conversion conversion_;
  Rewriter* rewriter_ = nullptr;
  std::map<const Region*, nd::Scope> scopes_;
};

}  // namespace weft
