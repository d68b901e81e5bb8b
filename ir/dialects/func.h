// Functions, and finding what a symbol names.
#pragma once

#include <map>
#include <set>

#include "../builder.h"
#include "weft_attrs.h"

namespace weft {

/// On a function: it stays one. On an argument: no other reaches the same memory where either is written.
inline constexpr std::string_view kNoInline = "no_inline";
inline constexpr std::string_view kNoAlias = "llvm.noalias";
/// On an argument: the function only reads this memory.
inline constexpr std::string_view kUnwritten = "llvm.readonly";
/// On an argument or a result: its name in a model. On an argument: its symbolic extents, as in `0:batch,2:height`.
inline constexpr std::string_view kGraphName = "onnx.name";
inline constexpr std::string_view kSymbols = "onnx.dim_params";
/// On a function: the labels of a classifier, in the order of its scores.
inline constexpr std::string_view kLabels = "onnx.labels";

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
  /// What the user calls an argument: its name in a model, or else in the IR.
  std::string argumentName(int position) const;
  /// For each axis of an argument the symbol that a model gives it, or nothing.
  std::vector<std::string> symbolsOf(int position) const;
  /// The name that a model gives a result, or nothing.
  std::string_view resultName(int position) const;
  /// False while another dialect's return still ends it.
  bool hasReturn() const { return !isDeclaration() && body().back()->has(kTerminator); }
  Values returned() const { return body().back()->operands(); }
  /// Makes the signature follow the body's arguments and returned values.
  void updateType() const;

  /// The arguments that results feed from call to call, and the position of the result for one of them.
  Values states() const;
  int resultFeeding(Value state) const {
    return static_cast<int>(argumentAttr(state.position(), kState).scalar().asInt());
  }

  Attr argumentAttr(int position, std::string_view name) const;
  void setArgumentAttr(int position, std::string_view name, Attr value) const;
  Attr resultAttr(int position, std::string_view name) const;
  void setResultAttr(int position, std::string_view name, Attr value) const;
  /// The axes of a result whose extents depend on the contents of arrays.
  Ints axesFromData(int position) const { return resultAttr(position, kFromData).ints(); }
  /// These keep the signature and its attributes in step. An argument that goes must be unused.
  Value insertArgument(int position, Type type) const;
  void eraseArgument(int position) const;
  void appendResult(Value value) const;
  void eraseResult(int position) const;

 private:
  void setListedAttr(std::string_view list, size_t length, int position, std::string_view name, Attr value) const;
  void editAttrs(std::string_view list, FunctionRef<void(Attrs&)> edit) const;

  Op* op_;
};

/// What the header, generated code, messages and `--extent` call an axis of the array, as in `x_dim0`.
std::string nameOfExtent(std::string_view array, int64_t axis);

/// An empty `builtin.module`.
Op* createModule(Context& context, Location location = {});
/// Adds a function to the module. `build` fills its body, given its arguments, and returns its results.
Function buildFunction(Op* module, std::string_view name, const Types& argumentTypes,
                       FunctionRef<Values(Builder&, const Values&)> build);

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
