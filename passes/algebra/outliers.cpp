// The bits of a magnitude, read as an integer, are its binary logarithm to within 0.09, scaled and shifted. They are 0
// for 0, and greatest for NaN.
#include "passes/algebra/outliers.h"

#include <cmath>

#include "ir/support.h"

namespace weft {
namespace {

int64_t allButSign(DType type) { return INT64_MAX >> (64 - bitWidth(type)); }

}  // namespace

Values reduceToScalars(Builder& builder, Value array, const std::vector<Total>& totals, ScalarBody step) {
  const int rank = array.type().rank();
  const Values zeros = mapped(totals, [&](const Total& total) {
    return buildNamed(builder, "linalg.fill", {builder.constant(total.type, 0)}, allocate(builder, {}, total.type))
        ->result();
  });
  const Op* scan =
      buildGeneric(builder, {array}, zeros, AffineMaps{AffineMap::identity(rank)} + AffineMaps(totals.size(), {rank}),
                   std::vector(rank, false), step);
  return mapped(scan->results(), [&](Value result) {
    return builder.make("tensor.extract", {result.named(totals[result.position()].name)});
  });
}

// The median of the logarithms is at least their mean less their standard deviation, by Cantelli's inequality. So a
// "no data" value is found even where it fills half of the array.
Value hasNoOutlier(Builder& builder, Value array, double limit) {
  const Type real = array.type().element();
  const Type word = builder.type(wordOf(real.dtype()));
  const FloatFormat& format = infoOf(real.dtype()).format;
  const auto number = [&](double value) { return builder.constant(Attr::number(real, Scalar::ofFloat(value))); };
  const auto binary = [&](std::string_view name, Value left, Value right) { return builder.make(name, {left, right}); };
  const auto asReal = [&](Value bits) { return builder.make("arith.sitofp", {bits}, real); };
  const auto logarithm = [&](Value bits) {
    const Value unbiased = binary("arith.subi", bits, builder.constant(word, static_cast<int64_t>(format.encode(1))));
    return binary("arith.mulf", asReal(unbiased), number(std::ldexp(1, 1 - format.precision)));
  };
  const auto step = [&](const Values& x) {
    const Value bits = binary("arith.andi", builder.make("arith.bitcast", {x[0]}, word),
                              builder.constant(word, allButSign(real.dtype())));
    const Value isNonzero = asReal(binary("arith.minsi", bits, builder.constant(word, 1)));
    const Value log = binary("arith.mulf", logarithm(bits), isNonzero);
    return Values{binary("arith.maxsi", x[1], bits), binary("arith.addf", x[2], isNonzero),
                  binary("arith.addf", x[3], log), binary("arith.addf", x[4], binary("arith.mulf", log, log))};
  };
  const Values totals = reduceToScalars(
      builder, array, {{word, "largest_bits"}, {real, "num_nonzero"}, {real, "sum_of_logs"}, {real, "sum_of_squares"}},
      step);
  const auto meanOf = [&](Value sum) {
    return binary("arith.divf", sum, binary("arith.maximumf", totals[1], number(1)));
  };
  const Value mean = meanOf(totals[2]).named("mean_log");
  const Value square = binary("arith.mulf", mean, mean);
  const Value variance = binary("arith.subf", meanOf(totals[3]), square);
  const Value deviation = builder.make("math.sqrt", {builder.make("math.absf", {variance})});
  const Value most = binary("arith.addf", binary("arith.subf", mean, deviation), number(kOutlierBits + 1));
  const Value isSmall =
      compare(builder, "sle", totals[0], builder.constant(word, static_cast<int64_t>(format.encode(limit))));
  return binary("arith.andi", isSmall, compare(builder, "ole", logarithm(totals[0]), most)).named("has_no_outlier");
}

std::optional<double> largestUnlessOutlier(Attr elements) {
  const DType type = elements.type().dtype();
  const std::string& bytes = elements.text();
  int64_t largest = 0;
  double sum = 0;
  double numNonzero = 0;
  for (size_t at = 0; at < bytes.size(); at += byteSize(type)) {
    const int64_t bits = Scalar::load(&bytes[at], wordOf(type)).asInt() & allButSign(type);
    largest = std::max(largest, bits);
    sum += static_cast<double>(bits);
    numNonzero += bits != 0 ? 1 : 0;
  }
  const double magnitude = infoOf(type).format.decode(largest);
  const double margin = std::ldexp(kOutlierBits, infoOf(type).format.precision - 1);
  const bool isTypical = sum >= (static_cast<double>(largest) - margin) * numNonzero;
  return isTypical && std::isfinite(magnitude) ? std::optional(magnitude) : std::nullopt;
}

}  // namespace weft
