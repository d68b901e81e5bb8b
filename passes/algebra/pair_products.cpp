// A sum of products of small integers, as a quantized layer is, takes two terms in each step: the two halves of each
// operand are packed into words, or into pairs of bytes where they fit. Processors multiply those in one go, and
// faster than whole words. A sum without halves runs in f32 if it is short enough to be exact there, and else pairs its
// constant weights with zeros.
#include "passes/algebra/conversions.h"
#include "passes/algebra/dot_products.h"
#include "passes/algebra/passes.h"
#include "passes/analysis/body.h"
#include "passes/analysis/extents.h"

namespace weft {
namespace {

// The greatest sums that can be read off the bits of an f32, that an f32 holds, and that `weft.headroom` allows.
constexpr int64_t kMostFromMiddle = (1 << 22) - 1;
constexpr int64_t kMostExact = 1 << 24;
constexpr int64_t kMostWithHeadroom = (1 << 29) - 1;

Value mapToWords(Rewriter& rewriter, Value array, FunctionRef<Value(Value, Type)> convert) {
  const int rank = array.type().rank();
  const Type word = rewriter.type(DType::I32);
  return buildGeneric(rewriter, {array}, {allocate(rewriter, extentsOf(rewriter, array), word)},
                      AffineMaps(2, AffineMap::identity(rank)), std::vector(rank, true),
                      [&](const Values& elements) { return Values{convert(elements[0], word)}; })
      ->result();
}

Value pairWithZeros(Rewriter& rewriter, Value array) {
  const auto keepLowHalf = [&](Value element, Type word) {
    return rewriter.make("arith.andi", {element, rewriter.constant(word, UINT16_MAX)});
  };
  return mapToWords(rewriter, array, keepLowHalf).namedAfter(array);
}

bool sumsToAtMost(const Structured& op, int64_t magnitude) {
  const int64_t term = Facts::of(op.body().argument(0)).magnitude() * Facts::of(op.body().argument(1)).magnitude();
  return mostTrips(op, op.reductionLoops()) <= magnitude / std::max<int64_t>(term, 1);
}

bool isExactInFloats(const Structured& op) {
  return op.startsFromNeutral() &&
         allOf(op.inputs(), [](Value input) { return input.type().isTensor() && input.type().rank() > 0; }) &&
         sumsToAtMost(op, kMostExact);
}

Outcome sumInFloats(const Structured& op, Rewriter& rewriter) {
  const Type real = rewriter.type(DType::F32);
  const Values factors = mapped(op.inputs(), [&](Value input) {
    const auto convert = [&](const Values& parts) { return rewriter.make("arith.sitofp", parts, real); };
    return joinParts(rewriter, input, 0, 1, real, convert).namedAfter(input);
  });
  const bool isShort = sumsToAtMost(op, kMostFromMiddle);
  const Value start = buildNamed(rewriter, "linalg.fill", {rewriter.constant(real, isShort ? kMiddleOfIntegers : 0)},
                                 allocate(rewriter, extentsOf(rewriter, op.output()), real))
                          ->result();
  const auto step = [&](const Values& elements) {
    return Values{rewriter.make("arith.addf", {elements[2], rewriter.make("arith.mulf", subrange(elements, 0, 2))})};
  };
  const Value sums = buildGeneric(rewriter, factors, {start}, op.maps(), op.isParallel(), step)->result();
  const auto toWord = [&](Value sum, Type word) {
    return isShort ? integerFromBits(rewriter, sum) : rewriter.make("arith.fptosi", {sum}, word);
  };
  return rewriter.replace(op.op(), castTo(rewriter, mapToWords(rewriter, sums, toWord), op.op()->type()));
}

// Each step has to widen bytes, so a few weights that many results read are better stored wide, while they
// fit L2.
bool gainsByWidening(const Structured& op, int weights) {
  Ints own = iota(op.numLoops());
  std::erase_if(own, [&](int64_t loop) { return !op.maps()[weights].usesDim(static_cast<int>(loop)); });
  Ints reusing = op.parallelLoops();
  std::erase_if(reusing, [&](int64_t loop) { return contains(own, loop); });
  return mostTrips(op, own) <= kCachedBytes / 2 && mostTrips(op, reusing) >= kReuseWorthPass;
}

Outcome pairTerms(const Structured& op, Rewriter& rewriter) {
  if (!isIntegerContraction(op)) return Outcome::Skipped;
  const std::vector<Facts> factors = {Facts::of(op.body().argument(0)), Facts::of(op.body().argument(1))};
  const auto bothFit = [&](int bits) { return factors[0].fits(bits) && factors[1].fits(bits); };
  if (!bothFit(16)) return rewriter.skip("its factors are not known to be small");
  const int weights = factors[0].fits(8) && !factors[1].fits(8) ? 0 : 1;
  const int64_t loop = loopToPack(op, 2);
  if (loop < 0) {
    if (isExactInFloats(op)) return sumInFloats(op, rewriter);
    const Value taps = op.inputs()[weights];
    if (!taps.type().isTensor() || !dependsOnConstantsAlone(taps))
      return rewriter.skip("no loop of its sum has two halves");
    sumDotProducts(rewriter, op, "weft.dot_halves", op.inputs()[1 - weights], pairWithZeros(rewriter, taps), weights);
    return Outcome::Applied;
  }
  const bool hasBytes = factors[weights].fits(8) && !gainsByWidening(op, weights);
  const bool hasHeadroom = bothFit(10) && sumsToAtMost(op, kMostWithHeadroom);
  const Values packed = mapped(iota(2), [&](int input) {
    return packFactor(rewriter, op, input, loop, 2, input == weights && hasBytes ? DType::I16 : DType::I32);
  });
  sumDotProducts(rewriter, op, hasBytes ? "weft.dot_pairs" : "weft.dot_halves", packed[1 - weights], packed[weights],
                 weights,
                 hasHeadroom ? NamedAttrs{{std::string(kHeadroom), Attr::unit(rewriter.context())}} : NamedAttrs());
  return Outcome::Applied;
}

}  // namespace

void pairProducts(Op* module, const PassOptions& /*options*/) { packProducts(module, "pair-terms", pairTerms); }

}  // namespace weft
