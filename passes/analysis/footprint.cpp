#include "passes/analysis/footprint.h"

#include <cmath>

#include "ir/support.h"

namespace weft {
namespace {

// From the least value of the index to the greatest.
double spanOf(const AffineExpr& index, const Box& trips) {
  double span = 1;
  for (const AffineTerm& term : index.terms()) {
    double own = term.isLeaf() ? trips[term.position] : spanOf(term.operands[0], trips);
    if (const auto divisor = term.isLeaf() ? std::nullopt : term.operands[1].asConstant(); divisor > 0) {
      const auto period = static_cast<double>(*divisor);
      own = term.kind == AffineKind::Mod ? std::min(own, period) : std::ceil(own / period);
    }
    span += std::abs(static_cast<double>(term.coefficient)) * std::max(0.0, own - 1);
  }
  return span;
}

}  // namespace

Footprint Footprint::of(Type array, const AffineMap& map, const Box& trips, const Box& whole) {
  if (!array.isArray()) return {};
  const auto element = static_cast<double>(byteSize(array.dtype()));
  Footprint footprint{element, element};
  bool isAdjacent = true;
  for (auto index = map.results.rbegin(); index != map.results.rend(); ++index) {
    const double span = spanOf(*index, trips);
    footprint.bytes *= span;
    if (isAdjacent) footprint.runBytes *= span;
    isAdjacent = isAdjacent && span >= spanOf(*index, whole);
  }
  return footprint;
}

double volumeOf(const Box& box) { return std::accumulate(box.begin(), box.end(), 1.0, std::multiplies()); }

}  // namespace weft
