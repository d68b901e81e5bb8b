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
/// Each loop's tile size: 0 if it is untiled, and an upper bound if it is cut evenly. The last size is divided by the
/// trip counts of the `dividedBy` loops, and then balanced if the schedule says so.
Indices tileSizes(Builder& builder, const TileSchedule& tiles, const Indices& trips, const Strings& loopNames);

}  // namespace weft
