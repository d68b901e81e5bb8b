// A float sum of converted pixels or samples is exact, so it is taken in integers and converted once. Those have more
// lanes, and a conversion costs several additions.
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
    const auto [a, b] = std::pair(of(op->operand(0)), of(op->operand(1)));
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

Outcome convertOnce(const Structured& op, Rewriter& rewriter) {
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

}  // namespace

void sumInIntegers(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("sum-in-integers", convertOnce)});
}

}  // namespace weft
