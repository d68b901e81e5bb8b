// Conversions between floats and small integers cost several additions each, since they change the width of the lanes.
// A float sum of converted pixels is exact, so it is taken in integers and converted once. A float that is quantized
// is rounded by an addition, and keeps its width if it is only widened again.
#include "passes/algebra/conversions.h"

#include <bit>
#include <cmath>

#include "ir/dialects/structured.h"
#include "ir/support.h"
#include "passes/algebra/passes.h"

namespace weft {
namespace {

/// A float op, and the integer op that gives the same on whole numbers.
struct IntegerForm {
  std::string_view name;
  std::string_view onIntegers;
};

constexpr IntegerForm kIntegerForms[] = {{"arith.addf", "arith.addi"},
                                         {"arith.subf", "arith.subi"},
                                         {"arith.mulf", "arith.muli"},
                                         {"arith.sitofp", "arith.extsi"},
                                         {"arith.uitofp", "arith.extui"}};

// For each float of the body that is computed exactly from small integers: from how many, counted up to 2.
ValueMap<int> countConversions(const Region& body) {
  ValueMap<int> counts;
  for (const Op* op : body) {
    if (!findNamed(kIntegerForms, op->name()) || !op->type().isScalar()) continue;
    const bool converts = op->numOperands() == 1;
    const auto isKnown = [&](Value operand) { return operand.constant() || counts.contains(operand); };
    if (converts ? !contains(Ints{8, 16}, bitWidth(op->operand(0).type().dtype())) : !allOf(op->operands(), isKnown))
      continue;
    int total = converts ? 1 : 0;
    for (Value operand : op->operands()) total += counts.contains(operand) ? counts.at(operand) : 0;
    if (Facts::of(op->result()).fits(32)) counts[op->result()] = std::min(total, 2);
  }
  return counts;
}

Outcome sumInIntegers(const Structured& op, Rewriter& rewriter) {
  if (!op.isGeneric() || !op.isElementwise()) return Outcome::Skipped;
  const ValueMap<int> conversions = countConversions(op.body());
  const auto isExact = [&](const Op* step) { return step->numResults() == 1 && conversions.contains(step->result()); };
  Ops steps;
  Values sums;
  DType width = DType::I16;
  for (Op* step : op.body()) {
    if (!isExact(step)) continue;
    steps.push_back(step);
    const Value result = step->result();
    if (conversions.at(result) < 2 || result.allUses([&](const Use& use) { return isExact(use.user()); })) continue;
    sums.push_back(result);
    // The steps on the way may wrap around.
    if (!Facts::of(result).fits(16)) width = DType::I32;
  }
  if (sums.empty()) return rewriter.skip("it adds no converted integers");

  const Type type = rewriter.type(width);
  Mapping integers;
  const auto asInteger = [&](Value value) {
    if (!value.constant() || !value.type().isFloat()) return integers(value);
    const Scalar number = Scalar::ofInt(static_cast<int64_t>(value.constant().scalar().asFloat()));
    return rewriter.constant(Attr::number(type, number.fitted(width)));
  };
  for (Op* step : steps) {
    rewriter.insertBefore(step);
    rewriter.setLocation(step->location());
    const Values operands = mapped(step->operands(), asInteger);
    const bool isThere = operands.size() == 1 && operands[0].type() == type;
    integers.map(
        step->result(),
        isThere ? operands[0] : rewriter.make(findNamed(kIntegerForms, step->name())->onIntegers, operands, type));
  }
  for (Value sum : sums) {
    rewriter.insertBefore(sum.definingOp());
    rewriter.replace(sum.definingOp(), rewriter.make("arith.sitofp", {integers(sum)}, sum.type()));
  }
  return Outcome::Applied;
}

/// The small integer `middle - kMiddleOfIntegers + offset`, where `middle` is an f32.
struct Saturated {
  Value middle;
  int64_t offset;
};

// What the op rounds to even before it adds a small whole number, and that number. Else null.
std::pair<Value, int64_t> roundedAndShifted(Value x) {
  const Op* sum = x.definedBy("arith.addf");
  const double shift = sum && sum->operand(1).constant() ? sum->operand(1).constant().scalar().asFloat() : NAN;
  const bool isShifted = shift == std::floor(shift) && std::abs(shift) <= UINT16_MAX;
  const Op* rounding = (isShifted ? sum->operand(0) : x).definedBy("math.roundeven");
  if (!rounding) return {};
  return {rounding->operand(0), isShifted ? static_cast<int64_t>(shift) : 0};
}

bool narrowsF32(const Op* op) {
  const bool converts = op && (op->is("arith.fptosi") || op->is("arith.fptoui")) && op->type().isScalar();
  return converts && op->operand(0).type().dtype() == DType::F32 &&
         (op->type().dtype() == DType::I8 || op->type().dtype() == DType::I16);
}

// The addition of `kMiddleOfIntegers` rounds to even by itself.
Saturated saturate(Builder& builder, const Op* narrowing) {
  const auto [rounded, offset] = roundedAndShifted(narrowing->operand(0));
  const Value x = rounded ? rounded : narrowing->operand(0);
  const bool isSigned = narrowing->is("arith.fptosi");
  const int64_t span = int64_t{1} << bitWidth(narrowing->type().dtype());
  const int64_t least = (isSigned ? -span / 2 : 0) - offset;
  // NaN gives 0, which is the least unsigned number.
  const Value number =
      isSigned ? builder.make("arith.select", {compare(builder, "oeq", x, x), x, builder.constant(x.type(), -offset)})
               : x;
  const Value raised = builder.make("weft.larger", {builder.constant(x.type(), least), number});
  const Value clamped = builder.make("weft.smaller", {builder.constant(x.type(), least + span - 1), raised});
  const Value whole = rounded ? clamped : builder.make("math.trunc", {clamped});
  return {builder.make("arith.addf", {whole, builder.constant(x.type(), kMiddleOfIntegers)}), offset};
}

// The op that narrowed what the value widens again to an i32, or null.
const Op* narrowingBehind(Value word) {
  const bool isSigned = word.definedBy("arith.extsi") != nullptr;
  if ((!isSigned && !word.definedBy("arith.extui")) || word.type().dtype() != DType::I32) return nullptr;
  const Op* narrowing = word.definingOp()->operand(0).definedBy(isSigned ? "arith.fptosi" : "arith.fptoui");
  return narrowsF32(narrowing) ? narrowing : nullptr;
}

Value wordOf(Builder& builder, const Op* narrowing) {
  const auto [middle, offset] = saturate(builder, narrowing);
  return integerFromBits(builder, middle, offset);
}

Outcome skipNarrowing(Op* op, Rewriter& rewriter) {
  const Op* narrowing = op->result().isUsed() ? narrowingBehind(op->result()) : nullptr;
  return narrowing ? rewriter.replace(op, wordOf(rewriter, narrowing)) : Outcome::Skipped;
}

// Quantizing and dequantizing at once needs no integer at all.
Outcome skipInteger(Op* op, Rewriter& rewriter) {
  const Op* difference = op->operand(0).definedBy("arith.subi");
  const auto zero = difference ? difference->operand(1).constantInt() : 0;
  const Op* narrowing = narrowingBehind((difference ? difference : op)->operand(0));
  if (!narrowing || op->type() != rewriter.type(DType::F32) || !zero || *zero < INT16_MIN || *zero > UINT16_MAX)
    return Outcome::Skipped;
  const auto [middle, offset] = saturate(rewriter, narrowing);
  return rewriter.replace(
      op, rewriter.make("arith.subf", {middle, rewriter.constant(op->type(), kMiddleOfIntegers - offset + *zero)}));
}

Outcome roundByAdding(Op* op, Rewriter& rewriter) {
  if (!op->result().isUsed() || !narrowsF32(op) || !roundedAndShifted(op->operand(0)).first) return Outcome::Skipped;
  return rewriter.replace(op, rewriter.make("arith.trunci", {wordOf(rewriter, op)}, op->type()));
}

}  // namespace

Value integerFromBits(Builder& builder, Value shifted, int64_t offset) {
  const Type word = builder.type(DType::I32);
  const auto middle = std::bit_cast<int32_t>(static_cast<float>(kMiddleOfIntegers));
  return builder.make("arith.subi",
                      {builder.make("arith.bitcast", {shifted}, word), builder.constant(word, middle - offset)});
}

void simplifyConversions(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"skip-integer", "arith.sitofp", skipInteger}});
  applyOnce(module,
            {{"skip-narrowing", "arith.extsi", skipNarrowing}, {"skip-narrowing", "arith.extui", skipNarrowing}});
  applyOnce(module,
            {{"round-by-adding", "arith.fptosi", roundByAdding}, {"round-by-adding", "arith.fptoui", roundByAdding}});
  applyOnce(module, {structuredPattern("sum-in-integers", sumInIntegers)});
}

}  // namespace weft
