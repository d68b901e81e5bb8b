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

Type inferIndex(const OpState& state);
Type inferElement(const OpState& state);

void requireIndices(const Op* op, const Values& values);
void requireType(const Op* op, std::string_view what, Type actual, Type wanted);
void requireTypes(const Op* op, std::string_view what, const Types& actual, const Types& wanted);
/// The type must be a ranked tensor for an op of the tensor dialect, and a memref for any other.
void requireArray(const Op* op, Type type);
/// Operand `position` is an array, and the `rank` operands after it are indices. `extra` more operands follow.
void requireAccess(const Op* op, int position, int extra = 0);
/// The region has these arguments, and its terminator has these operands.
void requireRegion(const Op* op, const Region& region, const Types& arguments, const Types& yielded);
void requireLoopRank(const Op* op, int rank);
void requirePositiveSteps(Op* op);

/// `iter_args(%a = %x) -> (type)`, if the loop has it.
void parseCarried(OpParser& parser, OpState& state, OpParser::Arguments& arguments);
void printCarried(OpPrinter& printer, Op* op);

/// A terminator that passes on any values.
OpDef terminatorOp(std::string name);
/// The ops that `tensor` and `memref` share.
OpDef dimOp(std::string name);
OpDef castOp(std::string name);
OpDef allocationOp(std::string name);

}  // namespace weft
