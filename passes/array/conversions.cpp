// Conversions between floats and small integers cost several additions each, since they change the width of the lanes.
// A float sum of converted pixels is exact, so it is taken in integers and converted once. A float that is quantized
// only to be widened again keeps its width.
#include "passes/array/conversions.h"

#include <bit>
#include <cmath>

#include "ir/dialects/structured.h"
#include "ir/support.h"
#include "passes/builtin_passes.h"

namespace weft {
namespace {

// Up to here f32 holds every integer.
constexpr double kLargestExact = 1 << 24;

/// A float that is a whole number, and never -0.
struct Whole {
  double least;
  double most;
  bool isConverted = false;
  /// Whether it comes from more than one conversion.
  bool isSum = false;
};

struct Twin {
  std::string_view name;
  std::string_view onIntegers;
};

constexpr Twin kTwins[] = {{"arith.addf", "arith.addi"},
                           {"arith.subf", "arith.subi"},
                           {"arith.mulf", "arith.muli"},
                           {"arith.sitofp", "arith.extsi"},
                           {"arith.uitofp", "arith.extui"}};

class Wholes {
 public:
  explicit Wholes(const Region& body) {
    for (const Op* op : body) {
      const auto whole = findNamed(kTwins, op->name()) && op->type().isScalar() ? infer(op) : std::nullopt;
      if (whole && std::max(-whole->least, whole->most) <= kLargestExact) known_.emplace(op->result(), *whole);
    }
  }

  std::optional<Whole> of(Value value) const {
    if (const auto found = known_.find(value); found != known_.end()) return found->second;
    const double number = value.constant() && value.type().isFloat() ? value.constant().scalar().asFloat() : NAN;
    return number > 0 && number == std::floor(number) ? std::optional(Whole{number, number}) : std::nullopt;
  }

 private:
  std::optional<Whole> infer(const Op* op) const {
    if (op->numOperands() == 1) {
      const DType from = op->operand(0).type().dtype();
      if (from != DType::I8 && from != DType::I16) return std::nullopt;
      const double span = 1 << bitWidth(from);
      return op->is("arith.uitofp") ? Whole{0, span - 1, true} : Whole{-span / 2, span / 2 - 1, true};
    }
    const std::optional<Whole> a = of(op->operand(0));
    const std::optional<Whole> b = of(op->operand(1));
    if (!a || !b) return std::nullopt;
    const bool hasBoth = a->isConverted && b->isConverted;
    const auto between = [&](double least, double most) {
      return Whole{least, most, a->isConverted || b->isConverted, hasBoth || a->isSum || b->isSum};
    };
    if (op->is("arith.addf")) return between(a->least + b->least, a->most + b->most);
    if (op->is("arith.subf")) return between(a->least - b->most, a->most - b->least);
    // Only a positive factor keeps the order of the bounds, and the sign of 0.
    const bool scales = op->operand(0).constant() || op->operand(1).constant();
    return scales ? std::optional(between(a->least * b->least, a->most * b->most)) : std::nullopt;
  }

  ValueMap<Whole> known_;
};

Outcome sumInIntegers(const Structured& op, Rewriter& rewriter) {
  if (!op.isGeneric() || !op.isElementwise()) return Outcome::Skipped;
  const Wholes wholes(op.body());
  const auto isWhole = [&](const Op* step) {
    return step->numResults() == 1 && !step->has(kConstant) && wholes.of(step->result());
  };
  std::vector<Op*> steps;
  Values sums;
  DType width = DType::I16;
  for (Op* step : op.body()) {
    if (!isWhole(step)) continue;
    steps.push_back(step);
    const Whole whole = wholes.of(step->result()).value();
    if (!whole.isSum || step->result().allUses([&](const Use& use) { return isWhole(use.user()); })) continue;
    sums.push_back(step->result());
    // The steps on the way may wrap around.
    if (whole.least < INT16_MIN || whole.most > INT16_MAX) width = DType::I32;
  }
  if (sums.empty()) return rewriter.skip("it adds no converted integers");

  const Type type = rewriter.type(width);
  Mapping twins;
  const auto twinOf = [&](Value value) {
    if (!value.constant() || !value.type().isFloat()) return twins(value);
    const Scalar number = Scalar::ofInt(static_cast<int64_t>(value.constant().scalar().asFloat()));
    return rewriter.constant(Attr::number(type, number.fitted(width)));
  };
  for (Op* step : steps) {
    rewriter.insertBefore(step);
    rewriter.setLocation(step->location());
    const Values operands = mapped(step->operands(), twinOf);
    const bool isThere = operands.size() == 1 && operands[0].type() == type;
    twins.map(step->result(),
              isThere ? operands[0] : rewriter.make(findNamed(kTwins, step->name())->onIntegers, operands, type));
  }
  for (Value sum : sums) {
    rewriter.insertBefore(sum.definingOp());
    rewriter.replace(sum.definingOp(), rewriter.make("arith.sitofp", {twins(sum)}, sum.type()));
  }
  return Outcome::Applied;
}

bool isRounded(Value x) {
  const Op* sum = x.definedBy("arith.addf");
  const Attr shift = sum ? sum->operand(1).constant() : Attr();
  const bool isShifted = shift && shift.scalar().asFloat() == std::floor(shift.scalar().asFloat());
  return (isShifted ? sum->operand(0) : x).definedBy("math.roundeven") != nullptr;
}

// The f32 that equals the i32, if that is an f32 which was narrowed and widened again; else null.
Value saturatedFloatFor(Builder& builder, Value word) {
  const bool isSigned = word.definedBy("arith.extsi") != nullptr;
  if ((!isSigned && !word.definedBy("arith.extui")) || word.type() != builder.type(DType::I32)) return {};
  const Op* narrowing = word.definingOp()->operand(0).definedBy(isSigned ? "arith.fptosi" : "arith.fptoui");
  const Type real = builder.type(DType::F32);
  if (!narrowing || narrowing->operand(0).type() != real || narrowing->type().isBool()) return {};
  const int64_t span = int64_t{1} << bitWidth(narrowing->type().dtype());
  const Value x = narrowing->operand(0);
  const Value zero = builder.constant(real, 0);
  // NaN gives 0.
  const Value number = isSigned ? builder.make("arith.select", {compare(builder, "oeq", x, x), x, zero})
                                : builder.make("weft.larger", {zero, x});
  const Value raised = isSigned ? builder.make("arith.maximumf", {number, builder.constant(real, -span / 2)}) : number;
  const Value clamped =
      builder.make("arith.minimumf", {raised, builder.constant(real, (isSigned ? span / 2 : span) - 1)});
  return isRounded(x) ? clamped : builder.make("math.trunc", {clamped});
}

Outcome skipNarrowing(Op* op, Rewriter& rewriter) {
  const Value whole = op->result().isUsed() ? saturatedFloatFor(rewriter, op->result()) : Value();
  if (!whole) return Outcome::Skipped;
  const Value shifted = rewriter.make("arith.addf", {whole, rewriter.constant(whole.type(), kMiddleOfIntegers)});
  return rewriter.replace(op, integerFromBits(rewriter, shifted));
}

// Quantizing and dequantizing at once needs no integer at all. The addition also turns -0 into 0.
Outcome skipInteger(Op* op, Rewriter& rewriter) {
  const Op* difference = op->operand(0).definedBy("arith.subi");
  const auto zero = difference ? difference->operand(1).constantInt() : 0;
  if (op->type() != rewriter.type(DType::F32) || !zero || *zero < INT16_MIN || *zero > UINT16_MAX)
    return Outcome::Skipped;
  const Value whole = saturatedFloatFor(rewriter, (difference ? difference : op)->operand(0));
  if (!whole) return Outcome::Skipped;
  return rewriter.replace(op, rewriter.make("arith.addf", {whole, rewriter.constant(whole.type(), -*zero)}));
}

}  // namespace

Value integerFromBits(Builder& builder, Value shifted) {
  const Type word = builder.type(DType::I32);
  const auto middle = std::bit_cast<int32_t>(static_cast<float>(kMiddleOfIntegers));
  return builder.make("arith.subi", {builder.make("arith.bitcast", {shifted}, word), builder.constant(word, middle)});
}

void simplifyConversions(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"skip-integer", "arith.sitofp", skipInteger}});
  applyOnce(module,
            {{"skip-narrowing", "arith.extsi", skipNarrowing}, {"skip-narrowing", "arith.extui", skipNarrowing}});
  applyOnce(module, {structuredPattern("sum-in-integers", sumInIntegers)});
}

}  // namespace weft
