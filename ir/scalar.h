// Single numbers, shared by constants, the folder, the interpreter and arrays.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "element_type.h"

namespace weft {

using Ints = std::vector<int64_t>;
using Shape = Ints;
/// An extent, stride or offset that is known only at run time: `?` in text.
inline constexpr int64_t dynamic = INT64_MIN;

/// A number whose type is known from elsewhere. A float is held as a double. An integer is extended to 64 bits:
/// with its sign, unless its type is unsigned or Bool.
class Scalar {
 public:
  Scalar() = default;
  static Scalar ofInt(int64_t value) { return Scalar(value); }
  static Scalar ofFloat(double value) { return Scalar(std::bit_cast<int64_t>(value)); }
  /// The number in this type, whether that is a float or an integer.
  static Scalar of(int64_t value, DType type);
  static Scalar load(const void* address, DType type);

  int64_t asInt() const { return bits_; }
  double asFloat() const { return std::bit_cast<double>(bits_); }
  double toDouble(DType type) const;
  /// Wraps an integer, or rounds a float, to the type.
  Scalar fitted(DType type) const;
  void store(void* address, DType type) const;
  /// The shortest text that reads back as the same number.
  std::string str(DType type) const;
  /// Reads `3`, `-2.5`, `nan` or `true`. Nothing where the text is not a number that the type can hold.
  static std::optional<Scalar> parse(std::string_view text, DType type);

  bool operator==(const Scalar&) const = default;

 private:
  explicit Scalar(int64_t bits) : bits_(bits) {}
  int64_t bits_ = 0;
};

inline int64_t wrappingAdd(int64_t left, int64_t right) {
  return static_cast<int64_t>(static_cast<uint64_t>(left) + static_cast<uint64_t>(right));
}

inline int64_t wrappingMultiply(int64_t left, int64_t right) {
  return static_cast<int64_t>(static_cast<uint64_t>(left) * static_cast<uint64_t>(right));
}

}  // namespace weft
