// What each value is in C++: an expression, or an index that is kept in affine form.
#pragma once

#include "codegen/code_lines.h"
#include "codegen/expression.h"
#include "codegen/names.h"
#include "codegen/prelude.h"
#include "ir/scalar_op.h"

namespace weft {

/// What the functions of one file share.
struct FileState {
  Names names = {};
  /// The target whose code is being printed, and what that code needs.
  const Target* target = nullptr;
  Needs needs = {};
  /// A kernel with a workspace has no thread-local storage, and so no message for a failure.
  bool hasWorkspace = false;

  bool isIso() const { return target->has(kIsoCpp); }
  std::string spelled(std::string code) const { return isIso() ? inIsoCpp(std::move(code)) : code; }
  /// Adds the lines that end a call with this status if the condition holds. `format` is printf's.
  void failIf(CodeLines& lines, const std::string& condition, std::string_view status, const std::string& format,
              const std::vector<std::string>& numbers) const;
};

/// Emits the ops that compute numbers and vectors.
class ValueEmitter {
 public:
  ValueEmitter(FileState& file, CodeLines& lines) : file_(file), lines_(lines) {}

  /// False for an op of another kind.
  bool emit(const Op* op);

  Expr exprOf(Value value) const;
  /// A mask gets lanes of 32 bits, as variables have them.
  Expr storable(Value value) const { return withMaskBits(exprOf(value), value.type(), 32); }
  /// The value as an expression that may be repeated anywhere in its scope.
  Expr stable(Value value);
  /// One lane of a stable vector, as a scalar.
  static Expr laneOf(const Expr& vector, Type type, const std::string& lane);
  /// Declares a vector, and fills it lane by lane.
  Expr buildLanes(Type type, FunctionRef<Expr(const std::string& lane)> element);

  void bind(Value value, Expr expr) { exprs_[value] = std::move(expr); }
  /// Gives the value its own constant, or folds it into its one use.
  void define(Value value, Expr expr);
  Expr declare(std::string_view name, Type type, const Expr& expr);

  AffineExpr indexOf(Value value);
  /// Stands for a C++ variable of type int64_t in affine expressions.
  AffineExpr atom(const std::string& name, bool isAlwaysPositive = false);
  /// Binds a loop variable or an extent, which is far from overflowing.
  void bindIndex(Value value, const AffineExpr& index);
  Expr print(const AffineExpr& index) const;

 private:
  bool isPositive(const AffineExpr& index) const;
  void defineIndex(Value value, const AffineExpr& index);
  bool emitIndexOp(const Op* op);
  void emitScalarOp(const Op* op);
  void emitConstant(const Op* op);
  void emitBroadcast(const Op* op);
  void emitStep(const Op* op);
  void emitShuffle(const Op* op);
  void emitMask(const Op* op);
  void emitThreadCount(const Op* op);
  void emitClock(const Op* op);
  void emitReduction(const Op* op);
  void emitConversion(const Op* op);
  Expr apply(const ScalarOp& op, Exprs operands, const Types& types, Type result);
  Expr applyToScalars(const ScalarOp& op, Exprs operands, const Types& types, Type result);
  Expr applyToVectors(const ScalarOp& op, Exprs operands, const Types& types, Type result);
  Expr simple(const Expr& expr, Type type) { return expr.isSimple() ? expr : declare("operand", type, expr); }
  static Expr withMaskBits(const Expr& expr, Type type, int bits);
  bool updatesInPlace(Value value, const Expr& expr);

  FileState& file_;
  CodeLines& lines_;
  ValueMap<Expr> exprs_;
  ValueMap<AffineExpr> indices_;
  std::vector<std::string> atoms_;
  std::set<int64_t> positiveAtoms_;
  ValueMap<AffineExpr> opaqueIndices_;
};

}  // namespace weft
