// What the array ops mean that take a whole line of their operand at once: sorts and Fourier transforms.
#include <cmath>
#include <complex>
#include <numbers>

#include "ir/dialects/array.h"
#include "runtime/interpreter/meanings.h"
#include "runtime/interpreter/totals.h"

namespace weft {
namespace {

using Complexes = std::vector<std::complex<double>>;

bool comesBefore(Scalar left, Scalar right, DType type) {
  return isLess(left, right, type) || (isFloat(type) && std::isnan(right.asFloat()) && !std::isnan(left.asFloat()));
}

void runSort(Machine& machine, Op* op) {
  const Array source = machine.memory().toArray(op, machine.view(op->operand(0)));
  const Array result(op->type().dtype(), source.shape());
  const int axis = sortedAxis(op);
  const int64_t length = source.shape()[axis];
  const int64_t stride = product(subrange(source.shape(), axis + 1));
  const bool descends = isSet(op->attrs(), "descending");
  const bool givesPlaces = op->is("array.argsort");
  for (int64_t line = 0; line * length < source.size(); ++line) {
    const int64_t first = line / stride * stride * length + line % stride;
    Ints places = iota(length);
    const auto elements = mapped(places, [&](int64_t place) { return source.at(first + place * stride); });
    std::ranges::stable_sort(places, [&](int64_t left, int64_t right) {
      return comesBefore(elements[descends ? right : left], elements[descends ? left : right], source.dtype());
    });
    for (int64_t at = 0; at < length; ++at)
      result.set(first + at * stride, givesPlaces ? Scalar::ofInt(places[at]) : elements[places[at]]);
  }
  machine.give(op, machine.memory().copyOf(op, Memory::wrap(result)));
}

// By decimation in time, on the least factor. `roots` are those of the whole length, which is a multiple of this one.
Complexes transformed(const Complexes& x, const Complexes& roots) {
  const size_t length = x.size();
  if (length == 1) return x;
  size_t factor = 2;
  while (length % factor != 0) ++factor;
  Complexes result(length);
  for (size_t phase = 0; phase < factor; ++phase) {
    Complexes part;
    for (size_t at = phase; at < length; at += factor) part.push_back(x[at]);
    part = transformed(part, roots);
    for (size_t k = 0; k < length; ++k)
      result[k] += part[k % part.size()] * roots[phase * k % length * (roots.size() / length)];
  }
  return result;
}

void runFft(Machine& machine, Op* op) {
  const Array source = machine.memory().toArray(op, machine.view(op->operand(0)));
  Shape shape = source.shape();
  const int64_t numParts = std::exchange(shape.back(), 2);
  const int64_t length = shape.end()[-2];
  const bool isInverse = isSet(op->attrs(), "inverse");
  const double turn = (isInverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
  const Complexes roots =
      mapped(iota(length), [&](int64_t at) { return std::polar(1.0, turn * static_cast<double>(at)); });
  const int64_t numKept = shape.end()[-2] = isSet(op->attrs(), "onesided") ? length / 2 + 1 : length;
  const Array result(source.dtype(), shape);
  for (int64_t first = 0, place = 0; place < result.size(); first += length) {
    const Complexes line = mapped(iota(length), [&](int64_t at) {
      const int64_t real = (first + at) * numParts;
      return std::complex(source.at(real).asFloat(), numParts == 2 ? source.at(real + 1).asFloat() : 0);
    });
    for (const std::complex<double>& number : subrange(transformed(line, roots), 0, static_cast<int>(numKept))) {
      for (const double part : {number.real(), number.imag()})
        result.set(place++, Scalar::ofFloat(isInverse ? part / static_cast<double>(length) : part));
    }
  }
  machine.give(op, machine.memory().copyOf(op, Memory::wrap(result)));
}

constexpr Meaning kLineMeanings[] = {{"array.sort", runSort}, {"array.argsort", runSort}, {"array.fft", runFft}};

}  // namespace

std::span<const Meaning> lineMeanings() { return kLineMeanings; }

}  // namespace weft
