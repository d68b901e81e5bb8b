// How the built-in ops reach a context, and the checks that their verifiers share.
#pragma once

#include "ir/builder.h"
#include "ir/support.h"
#include "ir/text/op_parser.h"
#include "ir/text/op_printer.h"

namespace weft {

void addBuiltinOps(Context& context);
void addFuncOps(Context& context);
void addArithOps(Context& context);
void addAffineOps(Context& context);
void addScfOps(Context& context);
void addMemRefOps(Context& context);
void addTensorOps(Context& context);
void addSliceOps(Context& context);
void addReshapeOps(Context& context);
void addStructuredOps(Context& context);
void addTiledLoopOp(Context& context);
void addVectorOps(Context& context);
void addWeftOps(Context& context);
void addArrayOps(Context& context);
void addNamedOps(Context& context);
void addTensorShorthand(Context& context);
void addScfShorthand(Context& context);
void addAffineShorthand(Context& context);
void addBufferizationOps(Context& context);

Type inferIndex(const OpState& state);
Type inferElement(const OpState& state);

/// For an op that gives one element of its first operand.
void verifyLoad(Op* op);
/// For a cast or a reshape, which does nothing where the type stays the same.
Folded foldCast(Op* op);

void requireIndices(const Op* op, const Values& values);
void requireType(const Op* op, std::string_view what, Type actual, Type wanted);
void requireTypes(const Op* op, std::string_view what, const Types& actual, const Types& wanted);
/// The type must be a ranked tensor for an op of the tensor dialect, and a memref for any other.
void requireArray(const Op* op, Type type);
/// The operands from `first` on must be a size for each `?` of the result.
void requireSizes(const Op* op, int first);
/// Operand `position` is an array, and the `rank` operands after it are indices. `extra` more operands follow.
void requireAccess(const Op* op, int position, int extra = 0);
/// The region has these arguments, and its terminator has these operands.
void requireRegion(const Op* op, const Region& region, const Types& arguments, const Types& yielded);
void requireLoopRank(const Op* op, int rank);
void requirePositiveSteps(Op* op);

/// `iter_args(%a = %x) -> (type)`, if the loop has it.
void parseCarried(OpParser& parser, OpState& state, OpParser::Arguments& arguments);
void printCarried(OpPrinter& printer, Op* op);

/// `ins(%a : type)` or `outs(...)`, if that comes next. Returns how many operands the op gained.
int parseOperandGroup(OpParser& parser, OpState& state, std::string_view keyword);
/// `(dims)[symbols]` for a map. The op gains them.
void parseMapOperands(OpParser& parser, OpState& state, const AffineMap& map);
void printMapOperands(OpPrinter& printer, const AffineMap& map, const Op* op, int first);

/// Reads expressions such as `%i + symbol(%n)`, and collects the values in them.
struct InlineAffine {
  AffineExpr parse(OpParser& parser);
  /// For a map whose operands start at `first`.
  static std::string text(OpPrinter& printer, const AffineExpr& expr, const AffineMap& map, const Op* op, int first);

  Values dims;
  Values symbols;
};

/// What follows the condition of `scf.if` and `affine.if`.
void parseBranches(OpParser& parser, OpState& state);
void printBranches(OpPrinter& printer, const Op* op);
void verifyBranches(const Op* op);

/// A terminator that passes on any values.
OpDef terminatorOp(std::string name);
/// The ops that `tensor` and `memref` share.
OpDef dimOp(std::string name);
OpDef castOp(std::string name);
OpDef allocationOp(std::string name);

}  // namespace weft
