#pragma once

#include "ir/dialects/structured.h"
#include "rewrite/rewrite.h"

namespace weft {

/// Rows that may be short, and that follow each other in memory, become one long row.
Outcome mergeShortRows(const Structured& op, Rewriter& rewriter);

}  // namespace weft
