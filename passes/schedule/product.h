// What the choices of a register tile and of cache blocks ask about a contraction.
#pragma once

#include "passes/analysis/contraction.h"
#include "passes/schedule/cost_model.h"

namespace weft {

/// Up to so many rows go one at a time through weights that come from memory.
inline constexpr int64_t kFewRows = 2;

/// The trips of an op's loops within a tile.
struct TileExtents {
  Shape most;
  /// Whether the last tile may have fewer, which the code then finds out at run time.
  std::vector<bool> isRagged;

  static TileExtents whole(const Structured& op);
};

/// The extent, where an open one is taken to be large.
int64_t orLarge(int64_t extent);
double tripsOf(const Ints& loops, const Shape& extents);

/// The op as a contraction, if vectors along its results suit it better than vectors along its sums.
std::optional<Contraction> contractionForRegisters(Op* op);
/// The trips of the innermost loop of the set, once its neighbours that allow it have been merged into it.
int64_t mergedExtent(const Structured& op, const Ints& loops, const Shape& extents);
/// The first input whose columns all rows share, or else any with columns.
int columnOperand(const Structured& op, const Contraction& loops);
/// The width of the panels that this input comes in, or 0.
int64_t prepackedWidth(const Structured& op, const Contraction& loops);

/// Whether so many rows read narrow weights that those are decoded beforehand, a block at a time.
bool decodesOnce(const Structured& op, const Contraction& loops);
/// Whether the rows are open and may be one or two, as the tokens of a decoder are. Those of an image do not count.
bool mayHaveFewRows(const Structured& op, const Contraction& loops);
/// The size of an element of that input, as the microkernel reads it.
int64_t columnBytes(const Structured& op, const Contraction& loops);
/// KC and NC: a block of B that fills about half of L2, while a micropanel of A stays in L1.
std::pair<int64_t, int64_t> blockOfColumns(const Target& target, int64_t elementBytes);
/// Whether the operand with the columns has to be cut into blocks to stay in cache.
bool needsBlocking(const Target& target, const Structured& op, const Contraction& loops);

/// The same microkernel, for columns that are read in place from memory.
RegisterSchedule streamedVersion(const RegisterSchedule& packed);

/// The smallest M at which threads should split M rather than N. Splitting M makes every thread pack all of B;
/// splitting N may leave one thread a panel short.
Index fewestRowsToShare(const Index& columns, int64_t panel);

}  // namespace weft
