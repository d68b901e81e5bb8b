#pragma once

#include "ir/builder.h"

namespace weft {

/// Builds the run-time checks for the extents that the op needs to agree, where they are not known to.
void checkExtents(Builder& builder, Op* op);
/// Checks the sizes of what `subject` names, unless they are known not to be negative.
void checkNotNegative(Builder& builder, Values sizes, std::string_view subject);

}  // namespace weft
