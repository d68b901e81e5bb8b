// Sorts and Fourier transforms do the same steps on every row, whatever its data. So a block of rows is transposed, and
// each row takes one lane of the vectors.
#pragma once

#include "ir/dialects/array/nd.h"
#include "target/target.h"

namespace weft {

/// A cache line of 32-bit elements.
inline constexpr int64_t kRowsInBlock = kCacheLine / sizeof(int32_t);

/// A parallel loop over blocks of `lanes` rows of a matrix. `work` gets a block with a column for each row, and gives
/// one whose columns have `length` signless elements. The result has those as its rows. The last block is filled up
/// with zeros, and a single whole block needs no loop.
nd::Expr mapRowBlocks(nd::Expr rows, int64_t lanes, const Index& length, Type element, std::string_view note,
                      FunctionRef<nd::Expr(nd::Expr)> work);

}  // namespace weft
