// The trip counts that the cost model plans for. They steer choices, and never prove anything.
#pragma once

#include "ir/dialects/structured.h"
#include "ir/ranges.h"

namespace weft {

/// A loop of up to this many trips fills no vector, and is better unrolled.
inline constexpr int64_t kShortLoop = 4;
/// A window of up to this many taps, as of a 3x3 filter, is unrolled too: each tap is one load and one step.
inline constexpr int64_t kSmallWindow = 9;
/// Host compilers unroll a loop of up to this many trips completely, and so does weft.
inline constexpr int64_t kMostUnrolledTrips = 16;
/// From this many trips on, a loop fills several vectors, and what it costs to start no longer counts.
inline constexpr int64_t kLongLoop = 32;
/// Below this many adjacent elements, the ends of a row take a good part of its time.
inline constexpr int64_t kShortRow = 256;
/// An array of up to this many elements stays in L1, and is copied in no time.
inline constexpr int64_t kSmallArray = 1024;
/// So many bytes stay in L2, and so many overflow the last cache of the smaller targets. They serve the passes that all
/// targets of a list share.
inline constexpr int64_t kCachedBytes = 256 * 1024;
inline constexpr int64_t kLargeBytes = int64_t{8} << 20;
/// A further pass over an operand, to pack, transpose or scan it, pays once each element is read this often.
inline constexpr int64_t kReuseWorthPass = 16;

/// Trip counts or extents, as estimates.
using Box = std::vector<double>;

Facts factsOfLoop(const Structured& op, int64_t loop);
/// The fixed or typical extent of each loop, and `dynamic` where there is only a guess.
Shape typicalExtents(const Structured& op);
/// An estimate of at least 1 for each loop. Behind a stride of 4, a guess is a quarter of what it was before.
Box estimatedExtents(const Structured& op);

int64_t typicalTrips(const Range& range);
/// The same, but `dynamic` where that is only a guess.
int64_t typicalTripsOrOpen(const Range& range);

}  // namespace weft
