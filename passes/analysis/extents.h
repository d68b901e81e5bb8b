// The trip counts that the cost model plans for. They steer choices, and never prove anything.
#pragma once

#include "ir/dialects/structured.h"
#include "ir/ranges.h"

namespace weft {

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
