// Resize and Upsample: a gather by coordinates that are computed once for each axis.
#include "ir/builders.h"
#include "ir/dialects/arith.h"
#include "ir/dialects/array.h"
#include "ir/dialects/weft.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

struct ResizedAxis {
  int axis;
  Index from;
  Index to;
  /// An f32, or null where it is just `to / from`.
  Value scale;
};

Value asFloat(const Node& node, const Index& extent) {
  Builder& builder = node.scope().builder();
  return convertNumber(builder, extent.materialize(builder), builder.indexType(), node.type(DType::F32));
}

Index scaledExtent(const Node& node, const Index& extent, Value scale, bool rounds = false) {
  Builder& builder = node.scope().builder();
  if (const auto whole = asWholeNumber(builder, scale)) return extent * *whole;
  const Value exact = builder.make("arith.mulf", {asFloat(node, extent), scale});
  return convertNumber(builder, rounds ? builder.make("math.round", {exact}) : exact, scale.type(),
                       builder.indexType());
}

Values scalesOf(const Node& node, int slot) {
  Builder& builder = node.scope().builder();
  const Type real = node.type(DType::F32);
  Values scales = node.has(slot) ? node.scalars(slot) : mapped(node.reals("scales"), [&](double scale) {
    return node.scope().number(scale, real).value();
  });
  for (Value scale : scales) {
    require(scale.type() == real, node.op(), "needs scales of f32");
    const double number = scale.constant() ? scale.constant().scalar().asFloat() : 1;
    require(number > 0 && number < INT32_MAX, node.op(), "cannot scale by {}", number);
    buildCheck(builder, compare(builder, "ugt", scale, builder.constant(real, 0)), "a scale must be positive", {});
  }
  return scales;
}

// The sizes are only bounds, and all axes take one scale.
void keepAspectRatio(const Node& node, std::vector<ResizedAxis>& axes, bool mayExceed) {
  Builder& builder = node.scope().builder();
  Value scale;
  for (const ResizedAxis& resized : axes) {
    node.scope().checkAtMost(1, resized.from, "an empty axis has no aspect ratio to keep", {});
    const Value ratio = builder.make("arith.divf", {asFloat(node, resized.to), asFloat(node, resized.from)});
    scale = scale ? builder.make(mayExceed ? "arith.maximumf" : "arith.minimumf", {scale, ratio}) : ratio;
  }
  for (ResizedAxis& resized : axes)
    resized = {resized.axis, resized.from, scaledExtent(node, resized.from, scale, true), scale};
}

std::vector<ResizedAxis> resizedAxes(const Node& node, bool isUpsample) {
  const Expr x = node[0];
  const Ints axes = node.integers("axes", weft::iota(x.rank()));
  const Indices sizes = isUpsample ? Indices() : node.indices(3);
  const Values scales = sizes.empty() ? scalesOf(node, isUpsample ? 1 : 2) : Values();
  require(std::max(sizes.size(), scales.size()) == axes.size(), node.op(),
          "needs a scale or a size for each of {} axes", axes.size());
  auto resized = mapped(weft::iota(count(axes)), [&](int64_t at) {
    const Index from = x.extent(axes[at]);
    const Index to = sizes.empty() ? scaledExtent(node, from, scales[at]) : sizes[at];
    if (!sizes.empty()) node.scope().checkAtMost(0, to, "cannot resize to the extent {}", {to});
    return ResizedAxis{x.axis(axes[at]), from, to, sizes.empty() ? scales[at] : Value()};
  });
  const std::string policy = node.text("keep_aspect_ratio_policy", "stretch");
  if (policy != "stretch" && !sizes.empty()) keepAspectRatio(node, resized, policy == "not_smaller");
  std::erase_if(resized, [&](const ResizedAxis& axis) {
    return axis.from == axis.to && (!axis.scale || asWholeNumber(x.builder(), axis.scale) == Index(1));
  });
  return resized;
}

// Where in the input each output lies. A given scale is an f32, and is applied as one; a ratio of extents is exact.
Expr coordinates(const Node& node, const ResizedAxis& resized, Name mode) {
  Scope& scope = node.scope();
  const Type type = node.type(resized.scale ? DType::F32 : DType::F64);
  const Expr at = cast(positions(scope, resized.to, resized.axis, node[0].rank()), type);
  const auto [from, to] = std::pair(cast(scope.index(resized.from), type), cast(scope.index(resized.to), type));
  const Expr exact = resized.scale ? from * scope.wrap(resized.scale) : to;
  const auto unscaled = [&, from = from, to = to](Expr place) {
    return resized.scale ? place / scope.wrap(resized.scale) : place * from / to;
  };
  if (mode == "asymmetric") return unscaled(at);
  if (mode == "align_corners") return where(to > 1.0, at * (from - 1.0) / (to - 1.0), 0.0);
  if (mode == "tf_half_pixel_for_nn") return unscaled(at + 0.5);
  const Expr centre = unscaled(at + 0.5) - 0.5;
  if (mode == "half_pixel_symmetric") return centre + from * 0.5 * (1.0 - to / exact);
  return mode == "pytorch_half_pixel" ? where(to > 1.0, centre, 0.0) : centre;
}

Expr clampedIndex(Expr whole, const ResizedAxis& resized) {
  Scope& scope = whole.scope();
  return min(max(cast(whole, scope.builder().indexType()), 0.0), scope.index(resized.from - 1)).named("source");
}

// Upsample rounds down where it enlarges, and up where it shrinks.
Expr nearest(const Node& node, Expr place, const ResizedAxis& resized, bool isUpsample) {
  if (isUpsample) return where(node.scope().wrap(resized.scale) < 1.0, apply("ceil", {place}), apply("floor", {place}));
  const std::string rounding = node.text("nearest_mode", "round_prefer_floor");
  if (rounding == "round_prefer_floor") return apply("ceil", {place - 0.5});
  return rounding == "round_prefer_ceil" ? apply("floor", {place + 0.5}) : apply(rounding, {place});
}

Exprs ownPositions(Expr x) {
  return mapped(weft::iota(x.rank()),
                [&](int64_t axis) { return positions(x.scope(), x.extent(axis), static_cast<int>(axis), x.rank()); });
}

Expr interpolate(Expr x, Expr place, const ResizedAxis& resized) {
  const Expr below = apply("floor", {place});
  const auto neighbour = [&](Expr whole) {
    Exprs at = ownPositions(x);
    at[resized.axis] = clampedIndex(whole, resized);
    return gather(x, at);
  };
  const Expr weight = cast(place - below, x.element()).named("weight");
  const Expr first = neighbour(below) * (1.0 - weight);
  return first + neighbour(below + 1.0) * weight;
}

// Cubic interpolation, or either kind with a kernel that `antialias` widens by as much as the axis shrinks. Each result
// is a sum over a window of the input, with weights that are computed once for each position on the axis.
Expr resample(const Node& node, Expr x, Expr place, const ResizedAxis& resized) {
  Scope& scope = node.scope();
  const bool isCubic = node.text("mode") == "cubic";
  const int64_t support = isCubic ? 2 : 1;
  const auto asReal = [&](const Index& index) { return cast(scope.index(index), place.element()); };
  Expr narrowing = asReal(1);
  Index reach = support;
  if (node.flag("antialias") && resized.scale) {
    narrowing = min(scope.wrap(resized.scale), 1.0);
    const Expr steps = cast(apply("ceil", {static_cast<double>(support) / narrowing}), node.type(DType::I32));
    reach = asIndex(scope.builder(), node.knownElements(steps).value_or(Values{steps.value()})[0]);
  } else if (node.flag("antialias")) {
    const Expr to = asReal(resized.to);
    narrowing = min(to / asReal(resized.from), 1.0);
    reach = scope.max(support, (resized.from * support).ceilDiv(resized.to));
  }
  // The taps get an axis of their own, in front of the resized one.
  const int rank = x.rank() + 1;
  const Expr centre = moveAxis(alignAt(place, 1, rank), 0, resized.axis);
  const Expr first = apply("floor", {centre}) - asReal(reach - 1);
  const Expr taps = first + cast(positions(scope, reach * 2, resized.axis, rank), place.element());
  const Expr distance = abs(taps - centre) * narrowing;
  Expr weights = isCubic ? cubicKernel(distance, node.real("cubic_coeff_a", -0.75)) : max(1.0 - distance, 0.0);
  if (node.flag("exclude_outside")) weights = where(taps >= 0.0, where(taps < asReal(resized.from), weights, 0.0), 0.0);
  weights = cast(weights / reduce(weights, "add", {resized.axis}, true), x.element()).named("weights");
  const Exprs at = mapped(weft::iota(x.rank()), [&](int axis) {
    return axis == resized.axis ? clampedIndex(taps, resized)
                                : positions(scope, x.extent(axis), axis < resized.axis ? axis : axis + 1, rank);
  });
  return reduce(gather(x, at) * weights, "add", {resized.axis});
}

// Opset 10's Resize is Upsample under another name.
Results resize(const Node& node, Name name) {
  const bool isUpsample = name == "Upsample" || node.opset() < 11;
  const std::string mode = isUpsample ? "asymmetric" : node.text("coordinate_transformation_mode", "half_pixel");
  const bool interpolates = node.text("mode", "nearest") != "nearest";
  const bool hasWindow = interpolates && (node.text("mode") == "cubic" || node.flag("antialias"));
  Expr x = interpolates && !node[0].element().isFloat() ? cast(node[0], node.type(DType::F32)) : node[0];
  Exprs at = ownPositions(x);
  const std::vector<ResizedAxis> axes = resizedAxes(node, isUpsample);
  for (const ResizedAxis& resized : axes) {
    if (!resized.scale)
      node.scope().checkAtMost(node.scope().min(resized.to, 1), resized.from, "cannot resize an empty axis to {}",
                               {resized.to});
    const Expr place = coordinates(node, resized, mode);
    interpolates ? x = hasWindow ? resample(node, x, place, resized) : interpolate(x, place, resized)
                 : at[resized.axis] = clampedIndex(nearest(node, place, resized, isUpsample), resized);
  }
  if (hasWindow && !node[0].element().isFloat()) x = apply("round", {x});
  return interpolates || axes.empty() ? cast(x, node[0].element()) : gather(x, at);
}

// The last attribute of Resize matters only in the mode that it refuses.
constexpr Rule kResizeRules[] = {
    {"Resize",
     {2, 4},
     "antialias axes keep_aspect_ratio_policy=stretch|not_larger|not_smaller mode=nearest|linear|cubic "
     "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|asymmetric|"
     "tf_half_pixel_for_nn nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil "
     "cubic_coeff_a exclude_outside extrapolation_value",
     resize,
     "Resize"},
    {"Upsample", {1, 2}, "mode=nearest|linear|bilinear scales", resize, "Upsample"},
};

}  // namespace

std::span<const Rule> resizeRules() { return kResizeRules; }

}  // namespace weft::onnx
