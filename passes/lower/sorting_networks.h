// The comparators of Batcher's sorting networks. Each leaves the lesser of two keys at the lower position.
#pragma once

#include "ir/builders.h"

namespace weft {

/// For a length that is known now.
std::vector<std::pair<int, int>> comparatorsFor(int length);
/// Builds loops over the comparators for any length.
void forEachComparator(Builder& builder, const Index& length, FunctionRef<void(const Index&, const Index&)> body);

}  // namespace weft
