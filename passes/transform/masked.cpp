#include "passes/transform/masked.h"

#include "ir/dialects/loops.h"
#include "ir/dialects/vector.h"
#include "ir/scalar_op.h"
#include "ir/support.h"
#include "passes/transform/loop_ops.h"
#include "passes/transform/widen.h"

namespace weft {
namespace {

class MaskedBuilder {
 public:
  MaskedBuilder(Builder& builder, Mapping values, int64_t lanes)
      : builder_(builder), values_(std::move(values)), lanes_(lanes) {}

  Values run(Op* op, Value active) { return op->has(kLoop) ? runLoop(Loop(op), active) : runBranch(op, active); }

 private:
  Values vectorsOf(const Values& scalars) {
    return mapped(values_(scalars), [this](Value value) { return widened(builder_, value, lanes_); });
  }

  Value both(Value mask, Value condition) { return builder_.make("arith.andi", {mask, vectorsOf({condition})[0]}); }

  Value anyLane(Value mask) { return reduceLanes(builder_, *findCombiner("arith.ori"), mask).named("any_active"); }

  // A select of masks has no instruction, but a choice between bits has.
  Values blend(Value mask, const Values& chosen, const Values& others) {
    return mapped(iota(count(chosen)), [&](int at) {
      if (chosen[at].type() != mask.type()) return builder_.make("arith.select", {mask, chosen[at], others[at]});
      const Value change = builder_.make("arith.andi", {mask, builder_.make("arith.xori", {chosen[at], others[at]})});
      return builder_.make("arith.xori", {change, others[at]});
    });
  }

  // Every scalar op is total, so it does no harm in the other lanes. A lane that leaves a loop leaves `active`.
  Values runRegion(const Region& region, Value& active) {
    for (Op* op : region) {
      if (op->has(kExitsLoop)) {
        active = both(active, op->operand(0)).named("active");
        builder_.create(op->name(), {anyLane(active)});
      } else if (!op->regions().empty()) {
        values_.map(op->results(), run(op, active));
      } else if (!op->has(kTerminator)) {
        values_.map(op->result(), applyToLanes(builder_, op, values_(op->operands()), lanes_, active));
      }
    }
    return vectorsOf(region.back()->operands());
  }

  Values runLoop(Loop loop, Value active) {
    const auto trip = [&](const Values& variable, const Values& carried) {
      const Values old = subrange(carried, 1);
      for (int at = 0; at < count(old); ++at) old[at].namedAfter(loop.carried()[at]);
      values_.map(loop.body().arguments(), variable + old);
      Value staying = carried[0].named("running");
      Values next = runRegion(loop.body(), staying);
      // A lane that has left keeps its results. What else it carries may run on.
      for (int at = 0; at < count(next); ++at) {
        if (mayExit(loop) && loop.op()->result(at).isUsed()) next[at] = blend(staying, {next[at]}, {old[at]})[0];
      }
      return Values{staying} + next;
    };
    const Range range{values_(loop.lower()), values_(loop.upper()), values_(loop.step())};
    const Loop built =
        buildFor(builder_, range, loop.variable().nameOr("trip"), Values{active} + vectorsOf(loop.inits()), trip);
    return subrange(built.op()->results(), 1);
  }

  // A loop that no lane reaches might never end, so it is skipped.
  Values runArm(const Region& arm, Value active) {
    if (!anyOf(arm, [](Op* op) { return !op->collect("scf.for").empty(); })) return runRegion(arm, active);
    const auto zeros = [&] {
      return mapped(arm.back()->operands(),
                    [&](Value result) { return builder_.constant(Type::vector(lanes_, result.type()), 0); });
    };
    return version(
        builder_, anyLane(active), [&] { return runRegion(arm, active); }, zeros);
  }

  Values runBranch(Op* branch, Value active) {
    const Value taken = both(active, branch->operand(0));
    const Values first = runArm(branch->body(0), taken);
    return blend(taken, first, runArm(branch->body(1), builder_.make("arith.xori", {active, taken})));
  }

  Builder& builder_;
  Mapping values_;
  int64_t lanes_;
};

}  // namespace

bool canRunMasked(Op* op, FunctionRef<bool(Value)> isUniform) {
  const auto isFixed = [&](Value bound) { return bound.type().isIndex() && !op->defines(bound) && isUniform(bound); };
  return allOf(op->collect(), [&](const Op* inner) {
    if (inner->has(kTerminator) || inner->has(kExitsLoop)) return true;
    if (inner->numResults() == 0 || !allOf(typesOf(inner->results()), [](Type type) { return type.isScalar(); }))
      return false;
    if (inner->is("scf.for")) return !inner->attr(kSerial) && allOf(inner->operands(0, 3), isFixed);
    return inner->is("scf.if") || (inner->def().scalar && !scalarOpOf(inner)->vectorCpp.empty());
  });
}

Values runMasked(Builder& builder, Op* op, Mapping values, Value active) {
  return MaskedBuilder(builder, std::move(values), active.type().shape()[0]).run(op, active);
}

}  // namespace weft
