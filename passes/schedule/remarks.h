// Tells the user what was chosen, and where a program will be slower than they may expect. Small cases are passed over.
#pragma once

#include "ir/dialects/schedules.h"
#include "ir/op.h"

namespace weft {

/// Whether the loop has many trips, and with those around it does enough work to matter.
bool isLong(Op* loop);

/// For each large result of a structured op that is stored whole, though the function does not return it.
void remarkOnTemporaries(Op* module);
/// For each long nest that no threads share, and each long innermost loop whose steps wait for each other.
void remarkOnSerialLoops(Op* module);
/// For a long innermost loop that gets no vectors.
void remarkOnScalarLoop(Op* loop, std::string_view reason);

/// For users: "runs on threads, in tiles of [4, 512] out of [?, 512]", with these loops of these extents.
std::string describe(const TileSchedule& tiles, const Ints& loops, const Shape& extents);

}  // namespace weft
