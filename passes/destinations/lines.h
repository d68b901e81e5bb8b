// An update of an array often reads a few of its rows and columns, as an elimination reads those of its pivot. With
// copies of these lines, the array can change in place.
#pragma once

#include "ir/dialects/structured.h"
#include "rewrite/rewrite.h"

namespace weft {

/// Whether the use takes a slice in front of `writer` that has fewer axes than what that op writes.
bool takesLine(const Use& use, const Structured& writer);
/// Lets the readers of each such slice read a copy. `writer` is about to overwrite the array or a part of it.
void setLinesAside(Rewriter& rewriter, Value array, const Structured& writer, bool writesAll);

}  // namespace weft
