// An update of an array often reads a few of its rows and columns, as an elimination reads those of its pivot. With
// copies of these lines, the array can change in place.
#pragma once

#include "ir/dialects/structured.h"
#include "rewrite/rewrite.h"

namespace weft {

/// Whether the use takes a slice in front of `writer`, with fewer axes longer than 1 than `written` has.
bool takesLine(const Use& use, const Op* writer, Type written);
/// All such slices of the array.
Ops linesOf(Value array, const Op* writer, Type written);
/// Lets the readers of the line read a copy. If an elementwise op is to overwrite the whole array, its tiles may each
/// copy their own part of a column.
void setAside(Rewriter& rewriter, Op* line, const std::optional<Structured>& overwriter = {});

}  // namespace weft
