// What the built-in passes are written with. pipeline.cpp names them and orders them.
#pragma once

#include "ir/dialects/access.h"
#include "ir/dialects/func.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/structured.h"
#include "ir/support.h"
#include "passes/analysis/constants.h"
#include "passes/analysis/extents.h"
#include "passes/passes.h"

namespace weft {

/// A pattern for every structured op.
Pattern structuredPattern(std::string name, std::function<Outcome(const Structured&, Rewriter&)> apply);

}  // namespace weft
