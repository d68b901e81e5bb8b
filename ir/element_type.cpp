// The 16-bit floats, by way of a double's bits.
#include "ir/element_type.h"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr uint64_t kHalfSign = 0x8000;

struct HalfLayout {
  explicit HalfLayout(int precision)
      : one(uint64_t{1} << (precision - 1)),
        infinity(kHalfSign - one),
        shift(DBL_MANT_DIG - precision),
        rebias((uint64_t{DBL_MAX_EXP} << (precision - 1)) - kHalfSign / 2),
        smallest(std::bit_cast<double>((one + rebias) << shift)) {}

  /// The lowest bit of the exponent.
  uint64_t one;
  uint64_t infinity;
  /// A normal magnitude, plus `rebias` and shifted left by `shift`, is the same number as a double.
  int shift;
  uint64_t rebias;
  double smallest;
};

}  // namespace

double decodeHalf(uint64_t bits, int precision) {
  const HalfLayout layout(precision);
  const uint64_t magnitude = bits & (kHalfSign - 1);
  double size = std::bit_cast<double>((magnitude + layout.rebias) << layout.shift);
  if (magnitude < layout.one) size = layout.smallest * static_cast<double>(magnitude) / static_cast<double>(layout.one);
  if (magnitude >= layout.infinity) size = magnitude == layout.infinity ? HUGE_VAL : NAN;
  return (bits & kHalfSign) != 0 ? -size : size;
}

uint64_t encodeHalf(double number, int precision) {
  const HalfLayout layout(precision);
  const uint64_t sign = std::signbit(number) ? kHalfSign : 0;
  const double size = std::fabs(number);
  if (std::isnan(size)) return sign | layout.infinity | layout.one / 2;
  if (size < layout.smallest) return sign | std::llrint(size / layout.smallest * static_cast<double>(layout.one));
  const auto bits = std::bit_cast<uint64_t>(size);
  const uint64_t rounded =
      (bits + (uint64_t{1} << (layout.shift - 1)) - 1 + (bits >> layout.shift & 1)) >> layout.shift;
  return sign | std::min(rounded - layout.rebias, layout.infinity);
}

}  // namespace weft
