#include "passes/analysis/extents.h"

#include "ir/support.h"

namespace weft {

Facts factsOfLoop(const Structured& op, int64_t loop) {
  const auto [operand, axis] = op.extentSource(static_cast<int>(loop));
  return Facts::ofExtent(op.op()->operand(operand), axis);
}

Shape typicalExtents(const Structured& op) {
  Shape extents = op.staticExtents();
  for (int loop = 0; loop < count(extents); ++loop) {
    if (extents[loop] != dynamic) continue;
    if (const Facts facts = factsOfLoop(op, loop); !facts.isGuess) extents[loop] = facts.typical;
  }
  return extents;
}

Box estimatedExtents(const Structured& op) {
  const Shape extents = op.staticExtents();
  return mapped(iota(count(extents)), [&](int64_t loop) {
    return std::max(1.0, static_cast<double>(extents[loop] == dynamic ? factsOfLoop(op, loop).typical : extents[loop]));
  });
}

// The last tile of a loop may be short, but the others are typical.
int64_t typicalTrips(const Range& range) {
  const Facts trips = Facts::of(range.trips());
  return std::max<int64_t>(0, trips.most <= INT32_MAX && trips.isGuess ? trips.most : trips.typical);
}

int64_t typicalTripsOrOpen(const Range& range) {
  const Facts trips = Facts::of(range.trips());
  return trips.isGuess ? dynamic : std::max<int64_t>(0, trips.typical);
}

}  // namespace weft
