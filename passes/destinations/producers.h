// Letting the ops that compute a tensor write straight to where it is going.
#pragma once

#include "ir/dialects/structured.h"
#include "rewrite/rewrite.h"

namespace weft {

/// The ops that compute the tensor one in the place of the other, last first, if only `user` needs their results and
/// the first overwrites its output.
Ops producersOf(Value tensor, const Op* user);
/// Moves such ops to the insertion point, and lets them start from the destination.
void redirect(Rewriter& rewriter, const Ops& producers, Value destination);

}  // namespace weft
