// Reads the IR text of earlier releases as today's.
#pragma once

#include "ir/op.h"

namespace weft {

/// Today's name for an op.
std::string_view migratedName(std::string_view opName);
/// Respells the op's attributes, and drops the tuning hints that no longer exist.
void migrateAttrs(OpState& state);

}  // namespace weft
