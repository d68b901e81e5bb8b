#include "ir/scalar.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include "ir/support.h"

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are copied as the low bytes of 64 bits");

template <class Number>
std::optional<Number> parseWhole(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

Scalar Scalar::of(int64_t value, DType type) {
  return (isFloat(type) ? ofFloat(static_cast<double>(value)) : ofInt(value)).fitted(type);
}

Scalar Scalar::load(const void* address, DType type) {
  int64_t bits = 0;
  std::memcpy(&bits, address, byteSize(type));
  if (isFloat(type)) return ofFloat(infoOf(type).format.decode(bits));
  return type == DType::Bool ? ofInt(bits != 0 ? 1 : 0) : Scalar(bits).fitted(type);
}

void Scalar::store(void* address, DType type) const {
  const uint64_t bits = isFloat(type) ? infoOf(type).format.encode(asFloat()) : bits_;
  std::memcpy(address, &bits, byteSize(type));
}

double Scalar::toDouble(DType type) const {
  if (isFloat(type)) return asFloat();
  return isUnsigned(type) ? static_cast<double>(static_cast<uint64_t>(bits_)) : static_cast<double>(bits_);
}

Scalar Scalar::fitted(DType type) const {
  if (isFloat(type)) return ofFloat(infoOf(type).format.decode(infoOf(type).format.encode(asFloat())));
  const int unused = 64 - bitWidth(type);
  const uint64_t atTop = static_cast<uint64_t>(bits_) << unused;
  if (isUnsigned(type) || type == DType::Bool) return ofInt(static_cast<int64_t>(atTop >> unused));
  return ofInt(static_cast<int64_t>(atTop) >> unused);
}

std::string Scalar::str(DType type) const {
  if (type == DType::Bool) return bits_ != 0 ? "true" : "false";
  if (isUnsigned(type)) return std::to_string(static_cast<uint64_t>(bits_));
  if (!isFloat(type)) return std::to_string(bits_);
  if (std::isnan(asFloat())) return "nan";

  const bool fitsFloat = bitWidth(type) <= 32;
  std::string text = fitsFloat ? weft::str("{}", static_cast<float>(asFloat())) : weft::str("{}", asFloat());
  // Text is read through a double, and for a few floats that second rounding lands on a neighbour.
  if (parse(text, type) != *this) text = weft::str("{:.9g}", asFloat());
  if (std::isfinite(asFloat()) && text.find('.') == std::string::npos) {
    text.insert(std::min(text.find('e'), text.size()), ".0");
  }
  return text;
}

std::optional<Scalar> Scalar::parse(std::string_view text, DType type) {
  if (type == DType::Bool && (text == "true" || text == "false")) return ofInt(text == "true" ? 1 : 0);
  if (text.starts_with('+')) text.remove_prefix(1);
  if (isFloat(type)) {
    const auto value = parseWhole<double>(text);
    return value ? std::optional(ofFloat(*value).fitted(type)) : std::nullopt;
  }
  const auto ifItFits = [type](auto value) -> std::optional<Scalar> {
    if (!value) return std::nullopt;
    const Scalar number = ofInt(static_cast<int64_t>(*value));
    if (number.fitted(type) != number) return std::nullopt;
    return number;
  };
  return isUnsigned(type) ? ifItFits(parseWhole<uint64_t>(text)) : ifItFits(parseWhole<int64_t>(text));
}

}  // namespace weft
