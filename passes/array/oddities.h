#pragma once

#include "ir/builders.h"

namespace weft {

/// The integers that are as wide as these floats.
Type wordFor(Type floats);
/// Looks once at each float of the tensor, and gives the union of the words that `flagsOf` makes of them.
Value findOddities(Builder& builder, Value array, FunctionRef<Value(Value)> flagsOf);

}  // namespace weft
