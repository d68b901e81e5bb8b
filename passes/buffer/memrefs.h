// Builders for the memrefs that stand for tensors.
#pragma once

#include "ir/builders.h"

namespace weft {

Type memrefFor(Type type);
Value allocateLike(Builder& builder, Value memref);
Value copyOf(Builder& builder, Value memref);
/// The memref with the static extents of the type.
Value reshaped(Builder& builder, Value memref, Type like);
/// The allocation that the value is all of, in the same order, or null.
Value wholeAllocation(Value memref);
/// The part that a `tensor.extract_slice` picks. One that only drops axes of 1 is a reshape, so that it can still be a
/// result's own memory.
Value viewOfSlice(Builder& builder, Value memref, const Op* op);

}  // namespace weft
