#include "passes/analysis/interior.h"

#include "ir/dialects/loops.h"
#include "ir/scalar_op.h"
#include "ir/support.h"

namespace weft {
namespace {

constexpr int64_t kLargestShift = int64_t{1} << 48;

// Whether the value is made of extents, loop variables and small numbers, so that sums of a few cannot overflow.
bool isModest(Value value, int reach = 8) {
  if (const auto number = value.constantInt()) return *number > -kLargestShift && *number < kLargestShift;
  const Op* op = value.definingOp();
  if (!op) return rangeOfInductionVariable(value).has_value();
  return op->has(kGivesExtent) || (reach > 0 && (isAffineArithmetic(op) || signOfSum(op) != 0) &&
                                   allOf(op->operands(), [&](Value operand) { return isModest(operand, reach - 1); }));
}

/// `index >= limit + slack` or `index < limit + slack`.
struct Test {
  std::string_view name;
  bool isUpper;
  int slack;
};

constexpr Test kTests[] = {{"slt", true, 0},  {"sle", true, 1},         {"sge", false, 0},
                           {"sgt", false, 1}, {"arith.minsi", true, 1}, {"arith.maxsi", false, 0}};

}  // namespace

std::optional<Shifted> shiftedOf(const Structured& op, Value value, const Mapping& same) {
  value = same(value);
  if (!value.type().isIndex()) return std::nullopt;
  if (!op.op()->defines(value) || value.constant()) return Shifted{-1, value};
  const Op* step = value.definingOp();
  if (indexedLoop(step) >= 0) return Shifted{indexedLoop(step), 0};
  const auto map = step ? linearMapOf(step) : std::nullopt;
  if (!map) return std::nullopt;
  int loop = -1;
  Indices shifts;
  for (Value operand : step->operands()) {
    const auto part = shiftedOf(op, operand, same);
    if (!part) return std::nullopt;
    shifts.push_back(part->shift);
    if (part->loop < 0) continue;
    if (loop >= 0 || coefficientOf(*map, count(shifts) - 1) != 1) return std::nullopt;
    loop = part->loop;
  }
  return Shifted{loop, Index::apply(*map, shifts)[0]};
}

Values conjunctsOf(Value test) {
  const Op* both = test.definedBy("arith.andi");
  return both ? conjunctsOf(both->operand(0)) + conjunctsOf(both->operand(1)) : Values{test};
}

Interior Interior::of(const Structured& op, int loop) {
  Interior interior;
  for (const Op* inner : op.body()) {
    const Test* test = inner->def().scalar ? findNamed(kTests, scalarOpOf(inner)->name) : nullptr;
    const auto index = test ? shiftedOf(op, inner->operand(0), interior.same) : std::nullopt;
    const auto limit = index && index->loop == loop ? shiftedOf(op, inner->operand(1)) : std::nullopt;
    if (!limit || limit->loop >= 0) continue;
    const Index bound = limit->shift - index->shift + test->slack;
    const auto isSmall = [](const Index& part) {
      return std::abs(part.constant().value_or(0) / 2) < kLargestShift &&
             allOf(part.operands(), [](Value value) { return isModest(value); });
    };
    if (!isSmall(limit->shift) || !isSmall(index->shift)) continue;
    (test->isUpper ? interior.uppers : interior.lowers).push_back(bound);
    if (inner->type().isBool()) interior.tested[test->isUpper ? 1 : 0].push_back(bound);
    inner->type().isBool() ? interior.tests.push_back(inner->result())
                           : interior.same.map(inner->result(), interior.same(inner->operand(0)));
  }
  return interior;
}

bool Interior::testsClamps() const {
  return allOf(lowers, [&](const Index& bound) { return contains(tested[0], bound); }) &&
         allOf(uppers, [&](const Index& bound) { return contains(tested[1], bound); });
}

}  // namespace weft
