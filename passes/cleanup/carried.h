// Changing which values an `scf.for` or `scf.if` carries.
#pragma once

#include "rewrite/rewrite.h"

namespace weft {

/// Rebuilds the op with only the results that `keep` marks. The others, and their arguments, must be unused once
/// they are no longer yielded.
Op* dropResults(Rewriter& rewriter, Op* op, const std::vector<bool>& keep);
/// Rebuilds the op with further results. The caller has added what the regions yield; a loop gains the arguments.
Op* addResults(Rewriter& rewriter, Op* op, const Types& types, const Values& inits);

}  // namespace weft
