// The loop operations that passes build their nests from: iterate, split with a rule for the tail, and version.
#pragma once

#include "ir/builders.h"

namespace weft {

/// An `scf.for` that carries nothing.
Op* forEach(Builder& builder, const Range& range, std::string_view name, FunctionRef<void(Value)> body);

/// Runs `body` on the carried values for as long as `test` holds for them.
Values repeatWhile(Builder& builder, const Values& inits, FunctionRef<Value(const Values&)> test,
                   FunctionRef<Values(const Values&)> body);

/// What becomes of the last tile of a split loop where the tile size does not divide the trips.
enum class Tail : uint8_t {
  Shorten,    ///< it has fewer trips
  ShiftBack,  ///< it starts earlier and repeats some trips, so the loop must have a whole tile
};

struct Tile {
  Index first;
  Index length;
};

/// The tile at `first`, of a range whose step is the tile size. What has to be computed for the tail gets the name.
Tile tileAt(Builder& builder, const Range& tiles, const Index& first, Tail tail, std::string_view name);
/// Where the last whole tile of such a range ends, so that the tail can be peeled.
Index endOfWholeTiles(Builder& builder, const Range& tiles, std::string_view name);

/// Builds `fast` for where the test holds and `general` for elsewhere, or just one of them if the test is constant.
Values version(Builder& builder, Value test, FunctionRef<Values()> fast, FunctionRef<Values()> general);
/// Builds the body for where the test holds.
void guard(Builder& builder, Value test, FunctionRef<void()> body);
/// `arith.cmpi` on indices.
Value compareIndices(Builder& builder, std::string_view predicate, const Index& left, const Index& right);
/// The variable of a nest's loop: "i", "j", "k", ...
std::string loopName(int64_t loop);

}  // namespace weft
