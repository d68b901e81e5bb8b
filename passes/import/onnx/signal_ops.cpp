// Fourier transforms, their windows, and the mel scale.
#include <numbers>

#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

int64_t transformLength(const Node& node, const Index& length) {
  require(length.constant().has_value(), node.op(),
          "needs a length that is known at compile time; fix that with --shape or --constant");
  return length.extent();
}

// Cuts the last axis but one to the length, or adds zeros to it.
Expr withLength(Expr x, const Index& length) {
  Indices high(x.rank(), 0);
  high.end()[-2] = length - x.extent(-2);
  return reshape(padOrCrop(x, Indices(x.rank(), 0), high),
                 subrange(x.extents(), 0, x.rank() - 2) + Indices{length, x.extent(-1)});
}

// The second half of a real signal's spectrum is the first, backwards and conjugated.
Expr inverseOfHalf(Expr half, int64_t length) {
  Scope& scope = half.scope();
  const Expr first = withLength(half, length / 2 + 1);
  const Expr second = slice(slice(first, -2, {1, (length + 1) / 2}), -2, {.step = -1});
  const Expr conjugated = half.extent(-1) == 2 ? second * scope.table({2}, half.element(), {1, -1}) : second;
  return slice(fft(concat({first, conjugated}, -2), true), -1, {.stop = 1});
}

Results fourierTransform(const Node& node, Name /*name*/) {
  const int axis = node[0].axis(node.has(2) ? transformLength(node, node.index(2))
                                            : node.integer("axis", node.opset() < 20 ? 1 : -2));
  require(axis + 1 < node[0].rank(), node.op(), "cannot run along the axis of the real and imaginary parts");
  const Expr x = moveAxis(node[0], axis, -2);
  const bool isHalved = node.flag("onesided");
  const bool isInverse = node.flag("inverse");
  const int64_t length =
      transformLength(node, node.index(1, isHalved && isInverse ? x.extent(-2) * 2 - 2 : x.extent(-2)));
  require(length >= 1, node.op(), "cannot have the length {}", length);
  if (isHalved && isInverse) return moveAxis(inverseOfHalf(x, length), -2, axis);
  return moveAxis(fft(withLength(x, length), isInverse, isHalved), -2, axis);
}

// PyTorch leaves out the last axis of a real signal.
Results shortTimeTransform(const Node& node, Name /*name*/) {
  require((node[0].rank() == 2 || node[0].rank() == 3) && (node.has(2) || node.has(3)), node.op(),
          "needs a batch of signals, and a window or a frame length");
  const int64_t length = transformLength(node, node.has(3) ? node.index(3) : node[2].extent(0));
  const Expr frames =
      moveAxis(windows(alignAt(node[0], 0, 3), {1}, {length}, {transformLength(node, node.index(1))}, {1}), 3, 2);
  return fft(node.has(2) ? frames * alignAt(node.shaped(2, {length}), 0, 2) : frames, false,
             node.flag("onesided", true));
}

struct CosineWindow {
  Name name;
  /// Of the cosines of 0, 1 and 2 turns.
  std::array<double, 3> weights;
};

constexpr CosineWindow kCosineWindows[] = {
    {"Blackman", {0.42, -0.5, 0.08}}, {"Hamming", {25.0 / 46, -21.0 / 46, 0}}, {"Hann", {0.5, -0.5, 0}}};

Results cosineWindow(const Node& node, Name name) {
  Scope& scope = node.scope();
  const Type real = node.type(DType::F64);
  const Index size = node.index(0);
  scope.checkAtMost(0, size, "a window cannot have the size {}", {size});
  const Expr period = cast(scope.index(node.flag("periodic", true) ? size : size - 1), real);
  const Expr angle = iota(scope, {size}, 0, real) * (2 * std::numbers::pi) / period;
  const auto& weights = findNamed(kCosineWindows, name)->weights;
  const Expr first = apply("cos", {angle}) * weights[1] + weights[0];
  return cast(first + apply("cos", {angle * 2.0}) * weights[2], node.element("output_datatype", node.type(DType::F32)));
}

// Triangles between bins that lie evenly on the mel scale.
Results melWeights(const Node& node, Name /*name*/) {
  Scope& scope = node.scope();
  const Type real = node.type(DType::F64);
  const auto number = [&](int slot) { return cast(item(node[slot]), real); };
  const auto melOf = [&](int slot) { return apply("log10", {number(slot) / 700.0 + 1.0}) * 2595.0; };
  const auto [numBands, length] = std::array{node.index(0), node.index(1)};
  for (const Index& size : {numBands, length})
    scope.checkAtMost(0, size, "a mel matrix cannot have the size {}", {size});
  const Expr lowest = melOf(3);
  const Expr span = melOf(4) - lowest;
  const Expr step = span / (number(0) + 2.0);
  const Expr bands = iota(scope, {1, numBands}, 1, real);
  const auto binAt = [&](double offset) {
    const Expr hertz = (apply("pow", {10.0, ((bands + offset) * step + lowest) / 2595.0}) - 1.0) * 700.0;
    const Expr scaled = (number(1) + 1.0) * hertz;
    return apply("floor", {scaled / number(2)});
  };
  const auto [low, centre, high] = std::array{binAt(0), binAt(1), binAt(2)};
  const Expr bins = iota(scope, {length.floorDiv(2) + 1, 1}, 0, real);
  const auto ramp = [&](Expr foot, Expr peak) {
    const Expr rise = bins - foot;
    return max(rise / (peak - foot), 0.0);
  };
  const auto [rising, falling] = std::array{ramp(low, centre), ramp(high, centre)};
  const Expr behind = where(bins < high, falling, 0.0);
  const Expr before = where(bins > low, rising, 0.0);
  const Expr sides = where(bins < centre, before, behind);
  return {{cast(where(equal(bins, centre), 1.0, sides), node.element("output_datatype", node.type(DType::F32)))}, 0};
}

constexpr Rule kSignalRules[] = {
    {"BlackmanWindow", 1, "output_datatype=TYPE periodic", cosineWindow, "Blackman"},
    {"DFT", {1, 3}, "axis inverse onesided", fourierTransform},
    {"HammingWindow", 1, "output_datatype=TYPE periodic", cosineWindow, "Hamming"},
    {"HannWindow", 1, "output_datatype=TYPE periodic", cosineWindow, "Hann"},
    {"MelWeightMatrix", 5, "output_datatype=TYPE", melWeights},
    {"STFT", {2, 4}, "onesided", shortTimeTransform},
};

}  // namespace

std::span<const Rule> signalRules() { return kSignalRules; }

}  // namespace weft::onnx
