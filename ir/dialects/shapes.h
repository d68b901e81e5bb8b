// Extents, slices and reshapes of tensors and memrefs alike.
#pragma once

#include "ir/builders.h"

namespace weft {

/// `extentOf` without creating an op: nothing where no op gives the extent yet.
std::optional<Index> findExtent(Value array, int axis);
/// Whether each trip of the loop yields this result with the extents that it came in with.
bool keepsExtents(Value loopResult);
/// Whether `extentOf` would do better than a dim op on the array itself.
bool isExtentKnownEarlier(Value array, int axis);

/// Whether the value is a new array whose elements are not set.
inline bool isUninitialized(Value value) { return value.definingOp() && value.definingOp()->has(kAllocates); }
/// What the value is a view of, through any number of views.
Value underlying(Value value);
/// The same through `tensor.cast`s alone.
Value withoutCasts(Value tensor);
/// Whether anything within the op uses a `memref.alloca` from outside it.
bool usesOuterStack(Op* op);

/// The axis counted from 0, where a negative one counts from the end. Throws an Error if there is no such axis.
int normalizeAxis(int64_t axis, int rank);
/// Throws an Error where the tensors cannot be joined.
Type concatenatedType(const Types& parts, int64_t axis);

/// Whether the op gives its array with a part replaced, rather than the part.
inline bool insertsSlice(const Op* op) { return op && op->has(kSlices) && !op->has(kView); }
inline bool extractsSlice(const Op* op) { return op && op->has(kSlices) && op->has(kView); }
/// The array that a slice op picks a part of.
Value slicedArray(const Op* op);
/// For each axis of the part, the axis of the whole that it runs along. Axes of size 1 may be left out.
Ints keptAxes(const Op* op);

/// For each axis of the collapsed array, the neighbouring axes of the expanded one that make it up.
using Groups = std::vector<Ints>;

Groups groupsOf(const Op* reshape);
/// Whether the reshape splits axes, rather than joins them.
bool expands(const Op* reshape);
/// The extents that an `expand_shape` gives.
Indices expandedExtents(const Op* expand);
/// Whether the type proves that each group of axes can be walked with one stride.
bool isCollapsible(Type type, const Groups& groups);
Value collapseShape(Builder& builder, Value array, const Groups& groups);
Value expandShape(Builder& builder, Value array, const Groups& groups, const Indices& extents);

/// The numbers of a mixed list with the op's operands from `next` on in place of what is `dynamic`.
Indices mixedIndices(const Op* op, std::string_view attr, int& next);
/// The reverse: an attribute with the constants. `operands` gains the rest.
Attr mixedAttr(Builder& builder, const Indices& indices, Values& operands);

}  // namespace weft
