// The least or greatest of many sums `a + b`, as in shortest paths and Viterbi's algorithm, spends most of its steps on
// NaN and on the sign of zero. One look at each operand shows whether either can come up, and else a plain comparison
// does.
#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "passes/algebra/outliers.h"
#include "passes/algebra/passes.h"
#include "passes/analysis/body.h"
#include "passes/schedule/cost_model.h"
#include "passes/transform/named_ops.h"

namespace weft {
namespace {

// What an operand holds that needs care. Opposite infinities add up to NaN, so the one that would win may give it.
enum SpecialValue : uint8_t { kMayGiveNaN = 1, kHasMinusZero = 2 };

struct Extreme {
  std::string_view name;
  std::string_view plain;
  /// The comparison with `winner` that is true for `winner` and for NaN.
  std::string_view reaches;
  double winner;
};

constexpr Extreme kExtremes[] = {{"arith.minimumf", "weft.smaller", "ule", -HUGE_VAL},
                                 {"arith.maximumf", "weft.larger", "uge", HUGE_VAL}};

// Scans the array once, and gives the union of the flags of its elements.
Value findSpecialValues(Builder& builder, Value array, const Extreme& extreme) {
  const Type element = array.type().element();
  const Type word = builder.type(wordOf(element.dtype()));
  const auto number = [&](double value) { return builder.constant(Attr::number(element, Scalar::ofFloat(value))); };
  const auto flagIf = [&](Value test, int64_t flag) {
    return builder.make("arith.select", {test, builder.constant(word, flag), builder.constant(word, 0)});
  };
  const auto bitsOf = [&](Value x) { return builder.make("arith.bitcast", {x}, word); };
  const auto step = [&](const Values& x) {
    const Value mayGiveNaN = flagIf(compare(builder, extreme.reaches, x[0], number(extreme.winner)), kMayGiveNaN);
    const Value isMinusZero = flagIf(compare(builder, "eq", bitsOf(x[0]), bitsOf(number(-0.0))), kHasMinusZero);
    return Values{builder.make("arith.ori", {x[1], builder.make("arith.ori", {mayGiveNaN, isMinusZero})})};
  };
  return reduceToScalars(builder, array, {{word, "special_values"}}, step)[0];
}

bool isWorthLooking(const Structured& op) {
  const auto isReadOften = [&](int input) {
    Ints others = iota(op.numLoops());
    std::erase_if(others, [&](int64_t loop) { return op.maps()[input].usesDim(static_cast<int>(loop)); });
    return op.inputs()[input].type().isTensor() && mostTrips(op, others) >= kReuseWorthPass;
  };
  return isReadOften(0) && isReadOften(1) && mostTrips(op, iota(op.numLoops())) >= kWorkWorthThreads;
}

Outcome guardExtreme(const Structured& op, Rewriter& rewriter) {
  const auto sum =
      op.isOnTensors() && op.isGeneric() && op.isPure() && op.numInputs() == 2 ? op.accumulation() : std::nullopt;
  const Extreme* extreme = sum ? findNamed(kExtremes, sum->first->name) : nullptr;
  const Op* term = extreme ? sum->second.definedBy("arith.addf") : nullptr;
  if (!term || !std::ranges::is_permutation(term->operands(), subrange(op.body().arguments(), 0, 2)))
    return Outcome::Skipped;
  if (!op.startsFromNeutral()) return rewriter.skip("it starts from other numbers");
  if (!isWorthLooking(op)) return rewriter.skip("its operands are read too few times");

  const Values found = mapped(op.inputs(), [&](Value input) { return findSpecialValues(rewriter, input, *extreme); });
  const auto masked = [&](std::string_view join, int64_t flag) {
    return rewriter.make("arith.andi", {rewriter.make(join, found), rewriter.constant(found[0].type(), flag)});
  };
  // A sum is -0 only if both of its terms are.
  const Value odd = rewriter.make("arith.ori", {masked("arith.ori", kMayGiveNaN), masked("arith.andi", kHasMinusZero)});
  const auto withCombiner = [&](std::string_view combiner) {
    Mapping values;
    rewriter.clone(op.output().definingOp(), values);
    Op* copy = rewriter.clone(op.op(), values);
    Op* step = copy->body().back()->operand(0).definingOp();
    Rewriter inner(step);
    inner.replace(step, inner.make(combiner, step->operands()));
    return copy->results();
  };
  const Value isPlain = compare(rewriter, "eq", odd, rewriter.constant(odd.type(), 0)).named("is_plain");
  const Op* choice = buildIf(
      rewriter, isPlain, [&] { return withCombiner(extreme->plain); }, [&] { return withCombiner(extreme->name); });
  return rewriter.replace(op.op(), choice->results());
}

}  // namespace

void guardExtremes(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("guard-extreme", guardExtreme)});
}

}  // namespace weft
