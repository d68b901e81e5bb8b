// The `array` dialect: whole-array values with NumPy's rules.
#pragma once

#include "ir/builder.h"
#include "ir/scalar_op.h"

namespace weft {

bool isArrayOp(const Op* op);
/// Whether the op computes each element from the same element of its operands, after broadcasting.
bool isElementwiseArrayOp(const Op* op);
/// Registers `array.NAME` for a function of floats.
void addArrayFunction(Context& context, const ScalarOp& function);

/// The type that the operands give, which may have other `?`s than the written one.
Type inferredType(const Op* op);
/// The shape that arrays of these types stretch to. Throws an Error where they cannot.
Shape broadcastShape(const Types& types);
/// The axes that a reduction, `argmin` or `argmax` works along, sorted.
Ints reducedAxes(Attr attrs, int rank);
/// The `axis` of an op whose result has the rank of its operand, counted from 0.
int axisOf(const Op* op);
/// The axis that `array.sort` or `array.argsort` works along.
int sortedAxis(const Op* op);
/// Whether the attribute stands alone or is true. Throws an Error if it is no flag.
bool isSet(Attr attrs, std::string_view flag);
inline bool keepsDims(Attr attrs) { return isSet(attrs, "keepdims"); }
/// What a composite builds, as a region of its own that takes the operands.
Region* expansionOf(const OpState& state);

/// `iN` in place of `siN` and `uiN`.
Type signless(Type type);
Value toSignless(Builder& builder, Value value);
/// Throws an Error unless the `builtin.unrealized_conversion_cast` changes only signedness, the one that has a meaning.
void requireSignCast(const Op* op);
/// Builds what `array.NAME` does to signless scalars, whose types before that were `types`.
Value buildElementwise(Builder& builder, std::string_view opName, const Values& scalars, const Types& types);
/// Builds what `array.cast` does to a signless scalar.
Value convertNumber(Builder& builder, Value scalar, Type from, Type to);
/// Builds what the elementwise op does to one signless element of each operand.
Value buildScalarForm(Builder& builder, const Op* op, const Values& scalars);
/// The scalar op behind `array.NAME` for this element type, such as `arith.maxui`.
std::string scalarOpFor(Context& context, std::string_view opName, Type element);

}  // namespace weft
