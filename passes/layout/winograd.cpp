// Winograd's F(2x2, 3x3), after Lavin and Gray: a 3x3 convolution gets 2x2 results from 16 products for each pair of
// channels, in place of 36. Sums turn each filter and each 4x4 patch into 4x4 points, which are multiplied as 16
// matrices and summed back. A sum of integers stays exact.
//
// With floats, a result's error grows with the largest pixel of its window times the largest tap of its filter, even
// where those two never meet. So neither array may have an outlier, and no point may overflow. The filters are checked
// here. Each call checks its image, and if that fails, runs the convolution as it was written.
#include "ir/dialects/shapes.h"
#include "passes/algebra/outliers.h"
#include "passes/analysis/convolution.h"
#include "passes/layout/passes.h"
#include "passes/schedule/cost_model.h"

namespace weft {
namespace {

// F(2x2, 3x3), along one axis.
constexpr int64_t kTaps = 3;
constexpr int64_t kResults = 2;
constexpr int64_t kPoints = kTaps + kResults - 1;

// Through the three transforms, a product of a pixel and a tap grows at most 4 * 9 * 9 times.
constexpr double kMostGrowth = 512;

// A word with two signed halves, `low` and `high`, is `low + 65536 * high` once this bit is flipped and taken away.
constexpr int64_t kSignOfLowHalf = 1 << 15;

// The loops of the new ops. `p` and `q` run over the points of a patch or over its results, and are unrolled.
enum Loops : uint8_t { kN, kY, kX, kChannel, kP, kQ, kNumLoops };
// The axes of the points. With `q` near the end, the 16 of a patch do not crowd one set of the L1 cache.
constexpr std::array<int64_t, kNumLoops> kAxesOfPoints = {kP, kN, kY, kX, kQ, kChannel};

bool pays(const Target& target, const Structured& op, const Convolution2D& convolution) {
  const Shape& shape = op.output().type().shape();
  const int64_t channels = convolution.filters.type().shape()[convolution.channelAxis];
  const Box extents = estimatedExtents(op);
  const Ints loops = op.outputMap().dims();
  // A batch of which nothing is known may be 1.
  double pixels = typicalExtents(op)[loops[kN]] == dynamic ? 1 : extents[loops[kN]];
  double patches = pixels;
  for (const int axis : {kY, kX}) {
    pixels *= extents[loops[axis]];
    patches *= std::ceil(extents[loops[axis]] / kResults);
  }
  const auto [c, f] = std::pair(static_cast<double>(channels), static_cast<double>(shape[3]));
  // The transforms are bound by memory: moving one element takes about as long as a vector's multiply-adds. Patches
  // move once, and the products are written and read back. Filters also come from memory first.
  const double moved = patches * (c + 2 * f) + 3 * c * f;
  const double steps = kPoints * kPoints * (patches * c * f + static_cast<double>(lanesFor(target, op.op())) * moved);
  return shape[3] != dynamic && steps + kLongWork < kTaps * kTaps * pixels * c * f;
}

class Winograd {
 public:
  Winograd(Rewriter& rewriter, const Structured& op, const Convolution2D& convolution)
      : rewriter_(rewriter),
        op_(op),
        convolution_(convolution),
        element_(op.output().type().element()),
        extents_(extentsOf(rewriter, op.output())),
        patches_{extents_[kN], extents_[kY].ceilDiv(kResults), extents_[kX].ceilDiv(kResults)} {}

  /// For floats, `largestTap` is the greatest magnitude in the filters.
  Value run(double largestTap) {
    const Value filters = transformFilters();
    const Value results = transformResults(multiply(transformPatches(), filters));
    const Value wanted =
        castTo(rewriter_, extractSlice(rewriter_, results, Slice::whole(extents_)), op_.output().type());
    if (!element_.isFloat()) return wanted;
    const auto asWritten = [&] {
      Op* copy = op_.cloneWith(rewriter_, op_.inputs() + Values{zeroed(wanted)});
      copy->setAttr(kCold, Attr::unit(copy->context()));
      return copy->results();
    };
    const auto asTheyAre = [&] { return Values{wanted}; };
    const auto channels = static_cast<double>(convolution_.filters.type().shape()[convolution_.channelAxis]);
    const double limit = infoOf(element_.dtype()).format.largest / kMostGrowth / std::max(1.0, channels * largestTap);
    return buildIf(rewriter_, hasNoOutlier(rewriter_, convolution_.image, limit), asTheyAre, asWritten)->result();
  }

 private:
  /// Given a row or a column of a square, the value for the trip of a loop.
  using Transform = FunctionRef<Value(int loop, const Values& line)>;

  static AffineExpr dim(int64_t loop) { return AffineExpr::dim(loop); }
  static Ints axesOfPoints() { return {kAxesOfPoints.begin(), kAxesOfPoints.end()}; }

  Value add(Value left, Value right) {
    return rewriter_.make(element_.isFloat() ? "arith.addf" : "arith.addi", {left, right});
  }
  Value subtract(Value left, Value right) {
    return rewriter_.make(element_.isFloat() ? "arith.subf" : "arith.subi", {left, right});
  }
  Value apply(std::string_view name, Value left, int64_t right) {
    return rewriter_.make(name, {left, rewriter_.constant(element_, right)});
  }

  // A pair of integers becomes one number, so that an addition adds both.
  Value asSummand(Value factor) {
    if (element_.isFloat()) return factor;
    if (factor.type() == element_)
      return apply("arith.subi", apply("arith.xori", factor, kSignOfLowHalf), kSignOfLowHalf);
    const Value bytes = rewriter_.make("arith.extsi", {factor}, element_);
    const Value low = apply("arith.shrsi", apply("arith.shli", bytes, 24), 24);
    return add(low, apply("arith.shli", apply("arith.shrsi", bytes, 8), 16));
  }

  Value asFactor(Value sum) {
    return element_.isFloat() ? sum : apply("arith.xori", apply("arith.addi", sum, kSignOfLowHalf), kSignOfLowHalf);
  }

  // Undoes the doubling of the filters' points. For integers that takes the two bits that `weft.headroom` promises.
  Value quartered(Value sum) {
    if (!element_.isFloat()) return apply("arith.shrsi", sum, 2);
    return rewriter_.make("arith.mulf", {sum, rewriter_.constant(Attr::number(element_, Scalar::ofFloat(0.25)))});
  }

  Value zeroed(Value array) {
    return buildNamed(rewriter_, "linalg.fill", {rewriter_.constant(element_, 0)}, array)->result();
  }

  Indices extentsOfPoints(const Index& channels, int64_t side) const {
    const Indices loops = patches_ + Indices{channels, side, side};
    return mapped(axesOfPoints(), [&](int64_t loop) { return loops[loop]; });
  }

  // One value for each trip, and the last for all further ones. The choice folds once the loop is unrolled.
  Value choose(int loop, const Values& values) {
    Value chosen = values.back();
    for (int trip = count(values) - 2; trip >= 0; --trip) {
      const Value isTrip = compare(rewriter_, "eq", loopIndex(rewriter_, loop), rewriter_.index(trip));
      chosen = rewriter_.make("arith.select", {isTrip, values[trip], chosen});
    }
    return chosen;
  }

  // The rows of the square are transformed for the last loop, and their results for the one before.
  Value transformSquare(const Values& square, int length, int lastLoop, Transform transform) {
    const auto row = [&](int64_t at) {
      return transform(lastLoop, subrange(square, static_cast<int>(at) * length, length));
    };
    return transform(lastLoop - 1, mapped(iota(length), row));
  }

  Value pointOf(const Values& factors, int length, int lastLoop, Transform transform) {
    const Values square =
        mapped(subrange(factors, 0, length * length), [&](Value factor) { return asSummand(factor); });
    return asFactor(transformSquare(square, length, lastLoop, transform));
  }

  // An elementwise op whose last two loops are unrolled.
  Value buildSquares(const Values& inputs, const Indices& extents, const AffineMaps& maps,
                     FunctionRef<Value(const Values&)> element) {
    const auto body = [&](const Values& elements) { return Values{element(elements)}; };
    Op* op = buildGeneric(rewriter_, inputs, {allocate(rewriter_, extents, element_)}, maps,
                          std::vector(extents.size(), true), body);
    op->setAttr(kUnrollAndJam,
                rewriter_.integerAttr(product(subrange(Structured(op).staticExtents(), count(extents) - 2))));
    return op->result();
  }

  // The points are doubled along each axis, which keeps integers whole.
  Value transformFilters() {
    enum FilterLoops : uint8_t { kPanel, kDepth, kColumn, kFilterP, kFilterQ, kNumFilterLoops };
    const Shape& shape = convolution_.filters.type().shape();
    AffineMaps maps(kTaps * kTaps, AffineMap::projection(kNumFilterLoops, {kPanel, kDepth, kDepth, kDepth, kColumn}));
    for (int tap = 0; tap < count(maps); ++tap) {
      maps[tap].results[convolution_.rowAxis] = tap / kTaps;
      maps[tap].results[convolution_.columnAxis] = tap % kTaps;
    }
    const auto points = [&](int loop, const Values& g) {
      const Value ends = add(g[0], g[2]);
      return choose(loop, {add(g[0], g[0]), add(g[1], ends), subtract(g[1], ends), add(g[2], g[2])});
    };
    return buildSquares(
               Values(maps.size(), convolution_.filters),
               {kPoints, kPoints, shape[0], shape[convolution_.channelAxis], shape[4]},
               maps + AffineMaps{AffineMap::projection(kNumFilterLoops, {kFilterP, kFilterQ, kPanel, kDepth, kColumn})},
               [&](const Values& taps) { return pointOf(taps, kTaps, kFilterQ, points); })
        .named("filter_points");
  }

  // Behind an odd extent the last line comes again, which only reaches results that are dropped.
  Value inWholePatches(Value image) {
    const Indices own = extentsOf(rewriter_, image);
    Indices extents = own;
    for (int axis : {kY, kX})
      extents[axis] = minOf(rewriter_, {patches_[axis] * kResults + (kTaps - 1), patches_[axis] * kPoints});
    if (extents == own) return image;
    const auto gather = [&](const Values&) {
      Values at = mapped(iota(count(own)), [&](int64_t loop) { return loopIndex(rewriter_, loop); });
      for (int axis : {kY, kX})
        at[axis] = rewriter_.make("arith.minsi", {at[axis], (own[axis] - 1).materialize(rewriter_)});
      return Values{rewriter_.make("tensor.extract", Values{image} + at)};
    };
    return buildGeneric(rewriter_, {}, {allocate(rewriter_, extents, image.type().element())},
                        {AffineMap::identity(count(own))}, std::vector(own.size(), true), gather)
        ->result()
        .named("extended");
  }

  // The points of a line d are d0 - d2, d1 + d2, d1 - d2 and d1 - d3.
  Value transformPatches() {
    const Value image = inWholePatches(convolution_.image);
    const auto termsOf = [](int64_t patch, int64_t point) {
      const auto third = [](const AffineExpr& index) { return AffineExpr::binary(AffineKind::FloorDiv, index, 3); };
      return std::array{dim(patch) * kResults + third(dim(point) + 2), dim(patch) * kResults + third(dim(point)) + 2};
    };
    AffineMaps maps;
    for (const AffineExpr& row : termsOf(kY, kP)) {
      for (const AffineExpr& column : termsOf(kX, kQ))
        maps.push_back({kNumLoops, 0, {dim(kN), row, column, dim(kChannel)}});
    }
    const auto points = [&](int loop, const Values& terms) {
      const Value difference = subtract(terms[0], terms[1]);
      return choose(loop, {difference, add(terms[0], terms[1]), difference});
    };
    return buildSquares(Values(maps.size(), image), extentsOfPoints(extentOf(rewriter_, image, kChannel), kPoints),
                        maps + AffineMaps{AffineMap::projection(kNumLoops, axesOfPoints())},
                        [&](const Values& terms) { return pointOf(terms, 2, kQ, points); })
        .named("patch_points");
  }

  // One more loop runs over the channels of the image.
  Value multiply(Value patches, Value filters) {
    const auto byPanel = [&](AffineKind kind) {
      return AffineExpr::binary(kind, dim(kChannel), filters.type().shape().back());
    };
    const AffineMaps maps = {
        AffineMap::projection(kNumLoops + 1, subrange(axesOfPoints(), 0, kNumLoops - 1) + Ints{kNumLoops}),
        {kNumLoops + 1, 0, {dim(kP), dim(kQ), byPanel(AffineKind::FloorDiv), dim(kNumLoops), byPanel(AffineKind::Mod)}},
        AffineMap::projection(kNumLoops + 1, axesOfPoints())};
    std::vector isParallel(kNumLoops + 1, true);
    isParallel.back() = false;
    const Value zeros = zeroed(allocate(rewriter_, extentsOfPoints(extents_[kChannel], kPoints), element_));
    const auto step = [&](const Values& x) {
      return Values{add(x[2], element_.isFloat()
                                  ? rewriter_.make("arith.mulf", {x[0], x[1]})
                                  : rewriter_.make("weft.dot_halves", {x[0], x[1], rewriter_.constant(element_, 0)}))};
    };
    return buildGeneric(rewriter_, {patches, filters}, {zeros}, maps, isParallel, step)->result().named("products");
  }

  // The results of a line m are m0 + m1 + m2 and m1 - m2 - m3.
  Value transformResults(Value products) {
    const Values terms = mapped(iota(kTaps * kTaps), [&](int64_t term) {
      Slice slice = Slice::whole(extentsOfPoints(extents_[kChannel], kResults));
      slice.offsets[indexOf(axesOfPoints(), kP)] = term / kTaps;
      slice.offsets[indexOf(axesOfPoints(), kQ)] = term % kTaps;
      return extractSlice(rewriter_, products, slice);
    });
    const AffineMaps maps = AffineMaps(terms.size(), AffineMap::projection(kNumLoops, axesOfPoints())) +
                            AffineMaps{AffineMap::projection(kNumLoops, {kN, kY, kP, kX, kQ, kChannel})};
    const auto results = [&](int loop, const Values& m) {
      return choose(loop, {add(add(m[0], m[1]), m[2]), subtract(subtract(m[0], m[1]), m[2])});
    };
    const Indices extents = {patches_[kN], patches_[kY], kResults, patches_[kX], kResults, extents_[kChannel]};
    const Value squares = buildSquares(terms, extents, maps, [&](const Values& m) {
                            return quartered(transformSquare(m, kTaps, kQ, results));
                          }).named("results");
    return collapseShape(rewriter_, squares, {{0}, {1, 2}, {3, 4}, {5}}).named("results");
  }

  Rewriter& rewriter_;
  const Structured& op_;
  Convolution2D convolution_;
  Type element_;
  Indices extents_;
  /// How many there are along n, y and x.
  Indices patches_;
};

Outcome transform(const Target& target, const Structured& op, Rewriter& rewriter) {
  const auto convolution = op.isOnTensors() ? Convolution2D::of(op) : std::nullopt;
  if (!convolution || op.op()->attr(kCold)) return Outcome::Skipped;
  if (isSettled(op.op())) return rewriter.skip("it has a schedule of its own");
  const Shape& taps = convolution->filters.type().shape();
  if (taps[convolution->rowAxis] != kTaps || taps[convolution->columnAxis] != kTaps)
    return rewriter.skip("it is not 3x3");
  if (op.output().type().element().isFloat()) {
    if (!allows(op.yielded().definingOp(), "reassoc")) return rewriter.skip("its sum has no fastmath<reassoc>");
  } else if (!convolution->product->attr(kHeadroom) || op.output().type().dtype() != DType::I32) {
    return rewriter.skip("its integers could overflow");
  }
  if (!op.initialValue() || op.initialValue().constant() != Attr::splat(op.output().type().element(), Scalar()))
    return rewriter.skip("it starts from other numbers than 0");
  if (!pays(target, op, *convolution)) return rewriter.skip("it has too few channels or pixels");
  const Attr filters = convolution->filters.constant();
  const bool isExact = !op.output().type().element().isFloat();
  const double largestTap = isExact ? 0 : filters ? largestUnlessOutlier(filters).value_or(HUGE_VAL) : HUGE_VAL;
  if (largestTap > FLT_MAX / kMostGrowth) return rewriter.skip("its filters may have an outlier");
  op.op()->context().observer().decided(op.op()->location(), "computed by Winograd's method",
                                        "it has enough channels and pixels to pay for the sums around its products");
  return rewriter.replace(op.op(), Winograd(rewriter, op, *convolution).run(largestTap));
}

}  // namespace

void applyWinograd(Op* module, const PassOptions& options) {
  const Target target = Target::named(options.text("target", "native"));
  applyOnce(module, {structuredPattern("winograd", [&](const Structured& op, Rewriter& rewriter) {
              return transform(target, op, rewriter);
            })});
}

}  // namespace weft
