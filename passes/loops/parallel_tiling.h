#pragma once

#include "ir/dialects/loops.h"
#include "passes/passes.h"

namespace weft {

/// `tileParallelLoop` for sizes that may be known only at run time. A size of 0 leaves that dimension whole, in the
/// inner loop alone.
TiledLoops tileParallel(Rewriter& rewriter, Loop loop, const Indices& sizes, RaggedTiles ragged);
/// A copy of the regions of the loop's `scf.reduce`.
std::vector<Region*> copyReducers(Builder& builder, Loop loop);
/// A copy of the loop's body at these indices. Returns the terms of its reductions.
Values copyBodyAt(Builder& builder, Loop loop, const Indices& point);

}  // namespace weft
