// Changing which values a loop or a branch carries.
#pragma once

#include "rewrite/rewrite.h"

namespace weft {

/// A copy of the op, in front of it, that takes over the contents of its regions with the arguments that are kept.
Op* rebuild(Rewriter& rewriter, Op* op, const Values& operands, const Types& types,
            FunctionRef<Values(const Region&)> keptArguments);
/// Rebuilds the op with only the results that `keep` marks. The others, and their arguments, must be unused once
/// they are no longer yielded.
Op* dropResults(Rewriter& rewriter, Op* op, const std::vector<bool>& keep);
/// Rebuilds the op with further results. The caller has added what the regions yield; a loop gains the arguments.
Op* addResults(Rewriter& rewriter, Op* op, const Types& types, const Values& inits);

}  // namespace weft
