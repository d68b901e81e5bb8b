#include "passes/algebra/quantized.h"

#include "ir/support.h"

namespace weft {
namespace {

// The integers in front of a conversion to a float, or to a wider integer.
std::optional<Quantized::Numbers> numbersBehind(const Reference& converted) {
  constexpr std::pair<std::string_view, bool> kConversions[] = {
      {"arith.sitofp", true}, {"arith.uitofp", false}, {"arith.extsi", true}, {"arith.extui", false}};
  for (const auto& [name, isSigned] : kConversions) {
    const References source = converted.operandsIf(name);
    if (!source.empty() && !source[0].array.type().element().isBool() && !source[0].array.type().element().isIndex() &&
        bitWidth(source[0].array.type().dtype()) <= 32)
      return Quantized::Numbers{source[0], isSigned, Facts::of(converted.array)};
  }
  return std::nullopt;
}

// The zero point may be subtracted from the floats, or before the conversion from integers that cannot wrap.
std::optional<Quantized> withScales(const Reference& steps, const Reference& scales) {
  if (const References difference = steps.operandsIf("arith.subf"); !difference.empty()) {
    const auto integers = numbersBehind(difference[0]);
    return integers ? std::optional(Quantized{*integers, difference[1], scales, 0}) : std::nullopt;
  }
  const auto converted = numbersBehind(steps);
  if (!converted) return std::nullopt;
  const References difference =
      converted->isSigned && converted->range.fits(16) ? converted->stored.operandsIf("arith.subi") : References();
  const auto integers = difference.empty() ? std::nullopt : numbersBehind(difference[0]);
  return integers ? Quantized{*integers, difference[1], scales, 0} : Quantized{*converted, std::nullopt, scales, 0};
}

}  // namespace

Value Quantized::Numbers::asWord(Builder& builder, Value element) const {
  const Type word = builder.type(DType::I32);
  return element.type() == word ? element : builder.make(isSigned ? "arith.extsi" : "arith.extui", {element}, word);
}

std::optional<Quantized> Quantized::match(const Reference& operand, int loop, int64_t trips) {
  const References factors = operand.traced().operandsIf("arith.mulf");
  for (int at = 0; at < count(factors); ++at) {
    auto found = withScales(factors[at], factors[1 - at]);
    if (!found) continue;
    const int64_t ofScales = found->scales.periodIn(loop, trips);
    const int64_t ofZeros = found->zeros ? found->zeros->periodIn(loop, trips) : trips;
    found->blockLength = std::gcd(ofScales, ofZeros);
    if (found->blockLength > 1) return found;
  }
  return std::nullopt;
}

}  // namespace weft
