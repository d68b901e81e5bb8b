// Functions, and finding what a symbol names.
#pragma once

#include <map>
#include <set>

#include "ir/builder.h"
#include "ir/dialects/weft_attrs.h"

namespace weft {

/// On a function: it stays one. On an argument: no other reaches the same memory where either is written.
inline constexpr std::string_view kNoInline = "no_inline";
inline constexpr std::string_view kNoAlias = "llvm.noalias";

/// A view of `func.func`.
class Function {
 public:
  explicit Function(Op* op) : op_(op) {}
  static std::optional<Function> match(Op* op);
  /// An empty function. Its result types are set by `updateType` once it has a `func.return`.
  static Function create(Builder& builder, std::string_view name, const Types& argumentTypes);

  Op* op() const { return op_; }
  Region& body() const { return op_->body(); }
  const std::string& name() const { return op_->attr("sym_name").text(); }
  Type type() const { return op_->attr("function_type").type(); }
  bool isPublic() const;
  bool isDeclaration() const { return body().empty(); }
  /// The name that a model gives a result, or nothing.
  std::string_view resultName(int position) const;
  /// False while another dialect's return still ends it.
  bool hasReturn() const { return !isDeclaration() && body().back()->has(kTerminator); }
  Values returned() const { return body().back()->operands(); }
  /// Makes the signature follow the body's arguments and returned values.
  void updateType() const;

  Attr argumentAttr(int position, std::string_view name) const;
  void setArgumentAttr(int position, std::string_view name, Attr value) const;

 private:
  Op* op_;
};

/// Whether the op ends a function, and gives its results.
inline bool isReturn(const Op* op) { return op->has(kTerminator) && op->parentOp() && op->parentOp()->has(kIsolated); }
/// Whether the op runs the function that it names.
inline bool isCall(const Op* op) { return !op->def().symbol.empty() && op->def().effect == Effect::Writes; }
/// Whether the op gives the memory of the global that it names.
inline bool isGlobalReference(const Op* op) { return op && !op->def().symbol.empty() && !isCall(op); }

/// The functions with bodies, in all modules under `root`.
std::vector<Function> functionsIn(Op* root);
/// The names that the calls under `root` refer to.
std::set<std::string> calledNames(Op* root);
/// The function of this name; without a name the only public one, or else the only one.
Function findEntry(Op* root, std::string_view name = {});

/// Finds what `func.call` and `memref.get_global` refer to, reading each module once.
class SymbolTable {
 public:
  /// Null where the nearest module has no such symbol.
  Op* resolve(const Op* user);
  Op* find(Op* module, const std::string& name);

 private:
  std::map<Op*, std::unordered_map<std::string, Op*>> modules_;
};

}  // namespace weft
