// Copies between tensors and memrefs.
#pragma once

#include "ir/builders.h"

namespace weft {

/// Sets each element of `target`, a tensor or a memref, to that of an array of the other kind.
Op* copyInto(Builder& builder, Value source, Value target);
/// The array itself if it is a tensor, and else a copy of what it holds now.
Value asTensor(Builder& builder, Value array);
/// A copy of the tensor in new memory.
Value asMemRef(Builder& builder, Value tensor);

}  // namespace weft
