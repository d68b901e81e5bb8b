// The bits of a magnitude, read as an integer, are its binary logarithm to within 0.09, scaled and shifted. They are 0
// for 0, and greatest for NaN.
#include "passes/algebra/outliers.h"

#include <cmath>

#include "ir/support.h"

namespace weft {
namespace {

int64_t allButSign(DType type) { return INT64_MAX >> (64 - bitWidth(type)); }
double outlierMargin(DType type) { return std::ldexp(kOutlierBits, infoOf(type).format.precision - 1); }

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

Value hasNoOutlier(Builder& builder, Value array, double limit) {
  const Type real = array.type().element();
  const Type word = builder.type(wordOf(real.dtype()));
  const auto asReal = [&](Value bits) { return builder.make("arith.sitofp", {bits}, real); };
  const auto step = [&](const Values& x) {
    const Value sign = builder.constant(word, allButSign(real.dtype()));
    const Value bits = builder.make("arith.andi", {builder.make("arith.bitcast", {x[0]}, word), sign});
    const Value isNonzero = builder.make("arith.minsi", {bits, builder.constant(word, 1)});
    return Values{builder.make("arith.maxsi", {x[1], bits}), builder.make("arith.addf", {x[2], asReal(bits)}),
                  builder.make("arith.addf", {x[3], asReal(isNonzero)})};
  };
  const Values totals =
      reduceToScalars(builder, array, {{word, "largest_bits"}, {real, "sum_of_bits"}, {real, "num_nonzero"}}, step);
  const Value margin = builder.constant(Attr::number(real, Scalar::ofFloat(outlierMargin(real.dtype()))));
  const Value leastSum =
      builder.make("arith.mulf", {builder.make("arith.subf", {asReal(totals[0]), margin}), totals[2]});
  const Value limitBits = builder.constant(word, static_cast<int64_t>(infoOf(real.dtype()).format.encode(limit)));
  const Value isSmall = compare(builder, "sle", totals[0], limitBits);
  return builder.make("arith.andi", {isSmall, compare(builder, "oge", totals[1], leastSum)}).named("has_no_outlier");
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
  const bool isTypical = sum >= (static_cast<double>(largest) - outlierMargin(type)) * numNonzero;
  return isTypical && std::isfinite(magnitude) ? std::optional(magnitude) : std::nullopt;
}

}  // namespace weft
