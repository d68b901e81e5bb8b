// Ops that sample an image between its pixels: GridSample with its AffineGrid, and RoiAlign.
#include "ir/dialects/weft.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

/// One of the pixels along an axis that a sample is made of.
struct Tap {
  Expr at;
  Expr weight;
  /// Null where the tap always counts.
  Expr isInside;
};

using Taps = std::vector<Tap>;

Expr asReal(Scope& scope, const Index& index, Type real) { return cast(scope.index(index), real); }
Expr both(Expr left, Expr right) { return left && right ? (left & right).named("is_inside") : left ? left : right; }

// Also of NaN and of infinities.
Expr nearestIndex(Expr whole, const Index& extent) {
  Scope& scope = whole.scope();
  return min(max(cast(whole, scope.builder().indexType()), 0.0), scope.index(extent - 1)).named("pixel");
}

// Each combination of a tap from each axis behind the first two, weighted. The taps have the rank of the result.
Exprs weightedPixels(Expr x, Exprs at, const std::vector<Taps>& axes, Expr weight = {}, Expr isInside = {}) {
  if (count(at) == x.rank()) {
    const Expr pixel = gather(x, at);
    const Expr term = weight ? pixel * weight : pixel;
    return {isInside ? where(isInside, term, 0.0) : term};
  }
  Exprs terms;
  for (const Tap& tap : axes[axes.size() + at.size() - x.rank()]) {
    const Expr product = weight && tap.weight ? (weight * tap.weight).named("weight") : tap.weight;
    append(terms, weightedPixels(x, at + Exprs{tap.at}, axes, product, both(isInside, tap.isInside)));
  }
  return terms;
}

Expr combined(const Exprs& terms, Name combine) {
  return std::accumulate(terms.begin() + 1, terms.end(), terms[0], [&](Expr total, Expr term) {
    return apply(combine, {total, term});
  });
}

Tap paddedTap(const Node& node, Expr whole, Expr weight, const Index& extent) {
  const Expr size = asReal(node.scope(), extent, whole.element());
  const std::string padding = node.text("padding_mode", "zeros");
  if (padding == "reflection") {
    // The mirror runs through the outer pixels' centres, or else along their edges.
    const Expr period = node.flag("align_corners") ? max(size * 2.0 - 2.0, 1.0) : size * 2.0;
    const Expr phase = whole - apply("floor", {whole / period}) * period;
    whole = min(phase, period - phase - (node.flag("align_corners") ? 0.0 : 1.0));
  }
  const Expr isPastStart = whole >= 0.0;
  return {nearestIndex(whole, extent), weight,
          padding == "zeros" ? (isPastStart & (whole < size)).named("is_inside") : Expr()};
}

// The coordinate runs from -1 to 1 across the image.
Taps tapsAround(const Node& node, Expr coordinate, const Index& extent) {
  const Expr size = asReal(node.scope(), extent, coordinate.element());
  const Expr fromStart = coordinate + 1.0;
  const Expr place = node.flag("align_corners") ? fromStart / 2.0 * (size - 1.0) : (fromStart * size - 1.0) / 2.0;
  const std::string mode = node.text("mode", "linear");
  if (mode == "nearest") return {paddedTap(node, apply("roundeven", {place}), {}, extent)};
  const Expr below = apply("floor", {place.named("place")}).named("below");
  const Expr fraction = (place - below).named("fraction");
  return mapped(mode.ends_with("cubic") ? Reals{-1, 0, 1, 2} : Reals{0, 1}, [&](double offset) {
    const Expr distance = abs(fraction - offset);
    const Expr weight = mode.ends_with("cubic") ? cubicKernel(distance, -0.75) : 1.0 - distance;
    return paddedTap(node, (below + offset).named("tap"), weight.named("weight"), extent);
  });
}

// The grid lists its coordinates from the last axis to the first.
Results gridSample(const Node& node, Name /*name*/) {
  Scope& scope = node.scope();
  const int rank = node[0].rank();
  require(rank >= 3 && rank <= 5 && node[1].rank() == rank && node[1].element().isFloat(), node.op(),
          "needs an image of 1 to 3 axes, and a grid of floats of the same rank");
  const Expr x = node[0].element().isFloat() ? node[0] : cast(node[0], node[1].element());
  const Expr grid = cast(
      node.shaped(1, Indices{x.extent(0)} + subrange(node[1].extents(), 1, rank - 2) + Indices{rank - 2}), x.element());
  const auto axes = mapped(axesFrom(2, rank), [&](int axis) {
    scope.checkAtMost(1, x.extent(axis), "an empty image cannot be sampled", {});
    const Expr coordinate = itemAt(grid, -1, rank - 1 - axis);
    return tapsAround(node, moveAxis(alignAt(coordinate, 1, rank), 0, 1), x.extent(axis));
  });
  const Exprs planes = {positions(scope, x.extent(0), 0, rank), positions(scope, x.extent(1), 1, rank)};
  return cast(combined(weightedPixels(x, planes, axes), "add"), node[0].element());
}

Results affineGrid(const Node& node, Name /*name*/) {
  Scope& scope = node.scope();
  const Indices size = node.indices(1);
  const int rank = count(size);
  require(rank == 4 || rank == 5, node.op(), "needs the size of an image of 2 or 3 axes");
  const Expr matrices = node.shaped(0, {size[0], rank - 2, rank - 1});
  const auto column = [&](int at) { return moveAxis(alignAt(itemAt(matrices, 2, at), rank - 2, rank), -2, 0); };
  Expr grid = column(rank - 2);
  for (int axis = 2; axis < rank; ++axis) {
    scope.checkAtMost(0, size[axis], "an extent cannot be {}", {size[axis]});
    const Expr twice = cast(positions(scope, size[axis], axis - 1, rank), matrices.element()) * 2.0;
    const Expr length = asReal(scope, size[axis], matrices.element());
    const Expr fromStart = node.flag("align_corners") ? twice / max(length - 1.0, 1.0) : (twice + 1.0) / length;
    const Expr coordinate = fromStart - 1.0;
    grid = grid + coordinate * column(rank - 1 - axis);
  }
  return grid;
}

/// One axis of a region. Its taps have the axes channel, bin row, bin column, sample row and sample column.
struct RegionAxis {
  Taps taps;
  Index numSamples;
};

// A sample more than a pixel outside the image counts as 0.
RegionAxis regionAxis(const Node& node, Expr corners, int axis) {
  Scope& scope = node.scope();
  const Type real = corners.element();
  const int64_t bins = node.integer(axis == 0 ? "output_height" : "output_width", 1);
  const bool isCentred =
      node.text("coordinate_transformation_mode", node.opset() < 16 ? "" : "half_pixel") == "half_pixel";
  const auto edge = [&](int at) {
    return item(itemAt(corners, 0, at)) * node.real("spatial_scale", 1) - (isCentred ? 0.5 : 0.0);
  };
  const Expr start = edge(1 - axis);
  const Expr length = edge(3 - axis) - start;
  const Expr bin = (isCentred ? length : max(length, 1.0)) / static_cast<double>(bins);
  const int64_t stated = node.integer("sampling_ratio", 0);
  const Index numSamples =
      stated > 0 ? stated : scope.max(0, toIndex(cast(apply("ceil", {bin}), node.type(DType::I32))));
  const Expr first = start + cast(positions(scope, bins, 1 + axis, 5), real) * bin;
  const Expr steps = (cast(positions(scope, numSamples, 3 + axis, 5), real) + 0.5) * bin;
  const Expr place = first + steps / asReal(scope, numSamples, real);
  const Index extent = node[0].extent(2 + axis);
  const Expr size = asReal(scope, extent, real);
  const Expr isPastStart = place >= -1.0;
  const Expr isInside = isPastStart & (size >= place);
  const Expr positive = max(place, 0.0);
  const Expr within = min(positive, size - 1.0);
  const Expr below = apply("floor", {within});
  const Expr fraction = within - below;
  return {{{nearestIndex(below, extent), 1.0 - fraction, isInside},
           {nearestIndex(below + 1.0, extent), fraction, isInside}},
          numSamples};
}

// As in ONNX Runtime, `max` takes the greatest of the weighted pixels, and not of the samples that they make.
Results alignRegions(const Node& node, Name /*name*/) {
  Scope& scope = node.scope();
  const Expr x = node[0];
  require(x.rank() == 4 && x.element().isFloat() && node[2].rank() == 1, node.op(),
          "needs images of floats, and a batch index for each region");
  for (const Name name : {"output_height", "output_width"})
    require(node.integer(name, 1) >= 1 && node.integer(name, 1) <= INT32_MAX, node.op(), "needs a positive '{}'", name);
  for (const int axis : {2, 3}) scope.checkAtMost(1, x.extent(axis), "an empty image cannot be sampled", {});
  const Expr regions = node.shaped(1, {node[2].extent(0), 4});
  const Expr batches = checkedIndices(node[2], x, 0);
  const Name combine = node.text("mode") == "max" ? "max" : "add";
  return repeat(scope, regions.extent(0), {}, {}, [&](const Index& region, const Exprs&) {
    const Expr corners = itemAt(regions, 0, region);
    const std::array axes = {regionAxis(node, corners, 0), regionAxis(node, corners, 1)};
    const Exprs planes = {item(itemAt(batches, 0, region)), positions(scope, x.extent(1), 0, 5)};
    const Expr total =
        reduce(combined(weightedPixels(x, planes, {axes[0].taps, axes[1].taps}), combine), combine, {3, 4});
    const Expr numSamples = asReal(scope, axes[0].numSamples * axes[1].numSamples, x.element());
    return Exprs{combine == "max" ? where(numSamples > 0.0, total, 0.0) : total / max(numSamples, 1.0)};
  });
}

constexpr Rule kSamplingRules[] = {
    {"AffineGrid", 2, "align_corners", affineGrid},
    {"GridSample", 2, "align_corners mode=nearest|linear|bilinear|cubic|bicubic padding_mode=zeros|border|reflection",
     gridSample},
    {"RoiAlign", 3,
     "coordinate_transformation_mode=half_pixel|output_half_pixel mode=avg|max output_height output_width "
     "sampling_ratio spatial_scale",
     alignRegions},
};

}  // namespace

std::span<const Rule> samplingRules() { return kSamplingRules; }

Expr cubicKernel(Expr distance, double slope) {
  const Expr near = (distance * (slope + 2) - (slope + 3)) * distance * distance + 1.0;
  const Expr far = (((distance - 5.0) * distance + 8.0) * distance - 4.0) * slope;
  const Expr outer = where(distance < 2.0, far, 0.0);
  return where(distance < 1.0, near, outer);
}

}  // namespace weft::onnx
