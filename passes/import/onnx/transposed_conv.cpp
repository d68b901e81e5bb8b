// A transposed convolution as ordinary ones. With a stride, the results at `q * stride + phase` take only the taps
// `phase + t * stride`. So each phase is a filter of its own on the input as it is, and a gather interleaves them.
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

// Puts `stride - 1` zeros behind each element.
Expr spreadOut(Expr x, const Ints& strides) {
  Indices apart = subrange(x.extents(), 0, 2);
  Indices together = apart;
  Indices gaps = {0, 0};
  for (int axis = 0; axis < count(strides); ++axis) {
    append(apart, {x.extent(axis + 2), 1});
    append(gaps, {0, strides[axis] - 1});
    together.push_back(x.extent(axis + 2) * strides[axis]);
  }
  return reshape(pad(reshape(x, apart), Indices(gaps.size(), 0), gaps, "constant"), together);
}

/// Neighbouring phases along an axis that have equally many taps.
struct Phases {
  int64_t first;
  int64_t count;
  Index taps;
};

class Polyphase {
 public:
  Polyphase(Expr x, Expr w, const Sliding& sliding, const Indices& extents, int64_t groups)
      : sliding_(sliding), extents_(extents), numAxes_(count(extents)), groups_(groups), filters_(w.extent(1)) {
    // Where the phases are not regular or not known, zeros between the inputs stand in for the stride.
    Ints gaps(numAxes_, 1);
    for (int axis = 0; axis < numAxes_; ++axis) {
      if (sliding.dilations[axis] > 1 || !w.extent(axis + 2).constant() || !filters_.constant())
        std::swap(gaps[axis], sliding_.strides[axis]);
    }
    x_ = product(gaps) > 1 ? spreadOut(x, gaps) : x;
    mirrored_ = reshape(slice(w, Subscripts(2) + Subscripts(numAxes_, {.step = -1})),
                        Indices{groups, w.extent(0).floorDiv(groups)} + subrange(w.extents(), 1));
  }

  Expr build() const {
    if (sliding_.strides == Ints(numAxes_, 1))
      return convolve(mapped(weft::iota(numAxes_), [&](int axis) { return phasesOf(axis)[0]; }));
    Scope& scope = x_.scope();
    const Expr channel = positions(scope, filters_ * groups_, 1, x_.rank());
    const Expr filters = scope.index(filters_);
    const Expr zero = scope.index(0);
    Exprs at = {positions(scope, x_.extent(0), 0, x_.rank()), groups_ == 1 ? zero : channel / filters};
    Exprs places = {groups_ == 1 ? channel : apply("rem", {channel, filters})};
    for (int axis = 0; axis < numAxes_; ++axis) {
      const Expr stride = scope.index(sliding_.strides[axis]);
      const Expr place = positions(scope, extents_[axis], axis + 2, x_.rank()) + scope.index(skipped(axis));
      at.push_back(apply("rem", {place, stride}));
      places.push_back(place / stride);
    }
    return gather(allPhases({}), at + places);
  }

 private:
  Index tapsOf(int axis) const { return mirrored_.extent(axis + 3); }
  // The phases in front of the first result.
  Index skipped(int axis) const { return sliding_.low[axis].mod(sliding_.strides[axis]); }
  Index placesOf(int axis) const { return (skipped(axis) + extents_[axis]).ceilDiv(sliding_.strides[axis]); }

  // Unless the stride divides the taps, the first phases have one more.
  std::vector<Phases> phasesOf(int axis) const {
    const int64_t stride = sliding_.strides[axis];
    const Index each = tapsOf(axis).floorDiv(stride);
    const int64_t longer = stride == 1 ? 0 : tapsOf(axis).extent() % stride;
    if (longer == 0) return {{0, stride, each}};
    return {{0, longer, each + 1}, {longer, stride - longer, each}};
  }

  // Its axes are batch, group, the phases, filter and the places. The first phases are chosen already.
  Expr allPhases(const std::vector<Phases>& chosen) const {
    const int axis = count(chosen);
    if (axis < numAxes_) {
      const Exprs parts =
          mapped(phasesOf(axis), [&](const Phases& next) { return allPhases(chosen + std::vector{next}); });
      return parts.size() == 1 ? parts[0] : concat(parts, axis + 2);
    }
    Indices extents = {x_.extent(0), groups_};
    for (const Phases& phases : chosen) extents.emplace_back(phases.count);
    extents.push_back(filters_);
    const int numOuter = count(extents);
    AffineMap map{numOuter + numAxes_, 0, {AffineExpr::dim(0), AffineExpr()}};
    for (int outer = 1; outer < numOuter; ++outer)
      map.results[1] = map.results[1] * extents[outer].extent() + AffineExpr::dim(outer);
    for (int inner = 0; inner < numAxes_; ++inner) {
      map.results.push_back(AffineExpr::dim(numOuter + inner));
      extents.push_back(placesOf(inner));
    }
    const bool isEmpty = anyOf(chosen, [](const Phases& phases) { return phases.taps == 0; });
    return isEmpty ? broadcast(x_.scope().number(0, x_.element()), extents) : reindex(convolve(chosen), map, extents);
  }

  // Its filters run through the groups, these phases, and a group's own filters.
  Expr convolve(const std::vector<Phases>& chosen) const {
    const int rank = 3 + 2 * numAxes_;
    AffineMap map = AffineMap::projection(rank, {0, numAxes_ + 2, numAxes_ + 1});
    Indices counts = {groups_};
    Indices taps;
    Indices low = {0, 0};
    Indices high = low;
    for (int axis = 0; axis < numAxes_; ++axis) {
      const Phases& phases = chosen[axis];
      const int64_t stride = sliding_.strides[axis];
      const int64_t last = (tapsOf(axis) - 1 - (phases.taps - 1) * stride - phases.first).extent();
      map.results.push_back(AffineExpr::dim(numAxes_ + 3 + axis) * stride - AffineExpr::dim(axis + 1) + last);
      counts.emplace_back(phases.count);
      taps.push_back(phases.taps);
      const Index first = sliding_.low[axis].floorDiv(stride);
      low.push_back((phases.taps - 1) * sliding_.dilations[axis] - first);
      high.push_back(first + placesOf(axis) - x_.extent(axis + 2));
    }
    counts.push_back(filters_);
    const Indices within = Indices{mirrored_.extent(1)} + taps;
    const Expr filters = reshape(reindex(mirrored_, map, counts + within), Indices{productOf(counts)} + within);
    return conv(padOrCrop(x_, low, high), filters, {.dilations = sliding_.dilations}, groups_);
  }

  Sliding sliding_;
  Indices extents_;
  int numAxes_;
  int64_t groups_;
  Index filters_;
  Expr x_;
  /// By group, channel, filter and taps.
  Expr mirrored_;
};

}  // namespace

Expr convolveTransposed(Expr x, Expr w, const Sliding& sliding, const Indices& extents, int64_t groups) {
  return Polyphase(x, w, sliding, extents, groups).build();
}

}  // namespace weft::onnx
