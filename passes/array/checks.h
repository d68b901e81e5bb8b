#pragma once

#include "ir/builder.h"

namespace weft {

/// Builds the run-time checks for the extents that the op needs to agree, where they are not known to.
void checkExtents(Builder& builder, Op* op);

}  // namespace weft
