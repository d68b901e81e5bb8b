// What a schedule means at run time, for the passes that apply it and the cost model that prices it.
#pragma once

#include "ir/dialects/loops.h"
#include "ir/dialects/schedules.h"
#include "ir/index.h"
#include "ir/support.h"
#include "target/target.h"

namespace weft {

/// The distribution names of the default pipeline: OpenMP's threads in up to two dimensions, and SPMD callers.
inline constexpr const char* kThreadName = "thread";
inline constexpr const char* kTeamName = "team";
inline constexpr const char* kCallerName = "proc";

/// What the loop's tiles start at multiples of if it is cut evenly, and else 0.
int64_t multipleOf(const TileSchedule& tiles, int64_t loop);
/// For each of the loops with these trip counts that is cut evenly, its number of tiles.
Indices tileCounts(Builder& builder, const TileSchedule& tiles, const Indices& trips, const Strings& loopNames);
/// For each of them, the size of a tile or its limit.
Indices tileSizes(Builder& builder, const TileSchedule& tiles, const Indices& trips, const Strings& loopNames);
/// The same microkernel, for columns that are read in place from memory.
RegisterSchedule streamedVersion(const RegisterSchedule& packed);

/// From how many rows on threads should share those of a product, and each pack all columns. Two threads that share
/// the columns pack nothing twice, but one of them may be a panel short.
Index fewestRowsToShare(const Index& columns, int64_t panel);
/// Whether the loop has an op whose vector form is a math function.
bool callsLibrary(Op* loop);
/// "i", "j", "k", ...
std::string loopName(int64_t loop);

}  // namespace weft
