// A sum of a few terms for each of many results becomes an elementwise op, which fuses and vectorizes as any other.
#pragma once

#include "ir/dialects/structured.h"
#include "rewrite/rewrite.h"

namespace weft {

/// For each term, the map from the axes of the result to the loops. Empty unless the op is such a sum.
AffineMaps termsOfShortSum(const Structured& op);
Outcome unrollSum(const Structured& op, const AffineMaps& points, Rewriter& rewriter);

}  // namespace weft
