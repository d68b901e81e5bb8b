#pragma once

#include "ir/dialects/structured.h"
#include "rewrite/rewrite.h"

namespace weft {

/// Replaces a `weft` contraction by a fill with zero and its `linalg` namesake, and returns the latter.
Op* expandOverwrite(Rewriter& rewriter, const Structured& op);
/// Replaces a named op by a `linalg.generic`.
Op* generalize(Rewriter& rewriter, const Structured& op);

}  // namespace weft
