// The measures and thresholds that all choices of a schedule share; `price.cpp` prices candidates with them. Work is
// counted in units of about one addition or one memory access on one element.
#pragma once

#include "ir/dialects/structured.h"
#include "passes/analysis/extents.h"
#include "passes/schedule/schedule.h"
#include "target/target.h"

namespace weft {

/// Up to this much work for an element takes no longer than storing it and loading it again.
inline constexpr int64_t kCheapWork = 4;
/// Starting OpenMP's threads takes about as long as this much work.
inline constexpr int64_t kWorkWorthThreads = 128 << 10;
/// From this much work on, an op is worth further loop nests, or a remark.
inline constexpr double kLongWork = 8 * kWorkWorthThreads;
/// The numbers of tiles that threads, or callers, share out well and just acceptably.
inline constexpr int64_t kTilesWanted = 16;
inline constexpr int64_t kFewestTiles = 8;
/// The common heights of a register tile divide this.
inline constexpr int64_t kRowMultiple = 24;
/// A long sum of floats adds up so many terms, in each lane, before they join its total. That limits the rounding
/// error.
inline constexpr int64_t kTermsInBlock = 128;

/// The work of the ops of a region for one element or trip, inner loops included.
double workOf(const Region& body);
/// The work of a structured op for each point of its loops, with its loads and stores.
double workPerPoint(const Target& target, const Structured& op);
/// The work of a tile, for a loop nest with this much in all, or with an unknown amount. It is of the order of what
/// starting threads takes.
double workPerTile(std::optional<double> total);
/// A multiple of `multiple`, at most the larger of it and `limit`, that aims at an even number of nearly equal tiles.
/// An open extent gets the largest such size.
int64_t balancedSize(int64_t extent, int64_t limit, int64_t multiple);
/// Gives the threads to the one or two tiled loops with the most trips.
Strings distributionFor(const Ints& sizes, const Shape& extents);
/// How many elements of the widest type within the op fit a vector.
int64_t lanesFor(const Target& target, Op* op);

/// Whether the op has its tiles already, or is to have none.
inline bool isSettled(const Op* op) { return op->attr(kTiles) || op->attr(kSerial); }
/// Whether a serial loop runs long enough for tiles across its trips, and always to its end.
inline bool hasManySteps(Loop loop) {
  return loop.variable().type().isIndex() && !mayExit(loop) && typicalTrips(loop.range()) >= kShortLoop;
}
/// Whether threads, or tiles that the user chose, are around the op already.
bool isWithinParallelLoop(const Op* op);

}  // namespace weft
