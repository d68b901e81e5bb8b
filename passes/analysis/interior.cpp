#include "passes/analysis/interior.h"

#include "ir/dialects/loops.h"
#include "ir/ranges.h"
#include "ir/scalar_op.h"
#include "ir/support.h"

namespace weft {
namespace {

// A sum of a few such numbers does not wrap either.
bool cannotWrap(const Index& index) { return Facts::of(index).fits(61); }

/// `index >= limit + slack` or `index < limit + slack`.
struct Test {
  std::string_view name;
  bool isUpper;
  int slack;
};

constexpr Test kTests[] = {{"slt", true, 0},  {"sle", true, 1},         {"sge", false, 0},
                           {"sgt", false, 1}, {"arith.minsi", true, 1}, {"arith.maxsi", false, 0}};

}  // namespace

std::optional<LinearIndex> Interior::linearOf(const Evolution& evolution, Value index) const {
  auto linear = evolution.linearOutside(index);
  const auto isIdle = [this](const Clamp& clamp) { return same(clamp.op->result()) != clamp.op->result(); };
  if (!linear || !allOf(linear->clamps, isIdle) || (!linear->isInvariant() && linear->unitStrideLoop() < 0))
    return std::nullopt;
  return linear;
}

Values conjunctsOf(Value test) {
  const Op* both = test.definedBy("arith.andi");
  return both ? conjunctsOf(both->operand(0)) + conjunctsOf(both->operand(1)) : Values{test};
}

Interior Interior::of(const Structured& op, int loop) {
  Interior interior;
  const Evolution evolution(op);
  for (const Op* inner : op.body()) {
    const Test* test = inner->def().scalar ? findNamed(kTests, scalarOpOf(inner)->name) : nullptr;
    const auto index = test ? interior.linearOf(evolution, inner->operand(0)) : std::nullopt;
    if (!index || index->unitStrideLoop() != loop) continue;
    const auto limit = evolution.linearOutside(inner->operand(1));
    if (!limit || !limit->isInvariant() || !cannotWrap(limit->offset) || !cannotWrap(index->offset)) continue;
    const Index bound = limit->offset - index->offset + test->slack;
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
