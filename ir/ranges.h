// Range analysis: what is known at compile time about the numbers that a value can take. Extents are values like any
// other, so checks, the arena and the cost model all ask here.
#pragma once

#include "ir/index.h"

namespace weft {

/// The one guess for an extent, or any other index, about which the program and the user say nothing.
inline constexpr int64_t kAssumedExtent = 256;

/// Facts about an integer, or about every element of an array of them. A float has facts only where it is a whole
/// number other than -0. Affine arithmetic is taken not to wrap.
struct Facts {
  int64_t least = INT64_MIN;
  int64_t most = INT64_MAX;
  /// It is a multiple of this. Only the number 0 has 0 here.
  int64_t multiple = 1;
  /// What to tune for, and whether that rests on `kAssumedExtent` and so may well be far too small.
  int64_t typical = kAssumedExtent;
  bool isGuess = true;

  static Facts of(Value value);
  static Facts of(const Index& index);
  static Facts ofExtent(Value array, int axis);
  /// Of the first value that the region gives, however long the chain of ops behind it is.
  static Facts ofResult(const Region& region);

  /// The `weft.axes` that says this of an argument of the type `index`.
  Attr asAxes(Context& context) const { return asAxes(context, {*this}); }
  /// The same for the axes of an array.
  static Attr asAxes(Context& context, const std::vector<Facts>& axes);

  /// Whether a signed integer of this width holds it.
  bool fits(int bits) const { return least >> (bits - 1) >= -1 && most >> (bits - 1) <= 0; }
  /// For a number that is bounded.
  int64_t magnitude() const { return std::max(-least, most); }
};

inline bool isNeverNegative(const Index& index) { return Facts::of(index).least >= 0; }
inline bool isMultipleOf(const Index& index, int64_t factor) { return Facts::of(index).multiple % factor == 0; }
inline int64_t mostOf(const Index& index) { return Facts::of(index).most; }

/// An index that is never less and uses only `known` values, if the loops and minimums behind this one give one.
std::optional<Index> boundAbove(const Index& index, FunctionRef<bool(Value)> known);
/// Whether a buffer may as well have room for the most that the extent can be.
bool hasSmallBound(const Index& extent);
/// The size for an axis of a buffer that holds so many: a constant if there is a small bound, as within a tile.
Index capacityFor(const Index& extent);

}  // namespace weft
