// Scans of a whole array, by which a call picks the fast version of an op only where that is safe.
#pragma once

#include "ir/builders.h"

namespace weft {

/// An outlier among constants is over 2 to this power times the geometric mean of the nonzero magnitudes. In data, it
/// is over twice that factor times their median.
inline constexpr int kOutlierBits = 10;

struct Total {
  Type type;
  std::string_view name;
};

/// Reduces the tensor to totals that start at 0. `step` gets an element and the totals, and gives the new totals.
Values reduceToScalars(Builder& builder, Value array, const std::vector<Total>& totals, ScalarBody step);
/// An `i1`: whether the floats of the tensor hold no outlier, no NaN and no magnitude above the limit.
Value hasNoOutlier(Builder& builder, Value array, double limit);
/// The greatest magnitude of a constant, or nothing if that is an outlier or not finite.
std::optional<double> largestUnlessOutlier(Attr elements);

}  // namespace weft
