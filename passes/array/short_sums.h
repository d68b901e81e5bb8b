#pragma once

#include "ir/dialects/structured.h"
#include "rewrite/rewrite.h"

namespace weft {

/// A reduction of a few terms, as over three coordinates or colours, becomes an elementwise op that spells them out.
/// It then fuses with its neighbours, and vectors run along another loop.
Outcome unrollShortSum(const Structured& op, Rewriter& rewriter);

}  // namespace weft
