#include "passes/nests/nest.h"

namespace weft {
namespace {

// Each pair of accesses is a question.
constexpr size_t kMostAccesses = 300;

bool varies(Value value, const Op* loop, const Values& unchanging, ValueSet& seen) {
  if (!loop->defines(value) || contains(unchanging, value) || !seen.insert(value).second) return false;
  const Op* op = value.definingOp();
  return !op || op->effect() != Effect::None || !op->regions().empty() ||
         anyOf(op->operands(), [&](Value operand) { return varies(operand, loop, unchanging, seen); });
}

}  // namespace

bool isAnalyzable(Op* op) {
  return op->is("scf.for") && op->numResults() == 0 && !op->attr(kSerial) && !findOpaque(op) &&
         accessesIn(op).size() <= kMostAccesses;
}

Ops loopsInnermostFirst(Op* root) {
  Ops loops = root->collect("scf.for");
  std::reverse(loops.begin(), loops.end());
  std::erase_if(loops, std::not_fn(isAnalyzable));
  return loops;
}

bool isFree(Op* loop, const std::optional<Range>& within) {
  const Ops accesses = accessesIn(loop);
  return !findCarried(loop, accesses, accesses, within);
}

PerfectNest PerfectNest::from(Op* outermost) {
  PerfectNest nest{{outermost}};
  while (true) {
    Op* inner = nest.loops.back()->body().back()->previous();
    if (!inner || !inner->is("scf.for") || inner->numResults() > 0) return nest;
    for (const Op* op = inner->previous(); op; op = op->previous()) {
      if (!op->regions().empty() || (op->effect() != Effect::None && op->effect() != Effect::Reads)) return nest;
    }
    nest.loops.push_back(inner);
  }
}

Values PerfectNest::variables() const {
  return mapped(loops, [](Op* loop) { return Loop(loop).variable(); });
}

Ops PerfectNest::ops() const {
  Ops all;
  for (const Op* loop : loops) {
    for (Op* op : loop->body()) {
      if (!op->has(kTerminator) && !contains(loops, op)) all.push_back(op);
    }
  }
  return all;
}

bool PerfectNest::varies(Value value, int depth) const {
  ValueSet seen;
  return weft::varies(value, loops[depth], subrange(variables(), depth + 1), seen);
}

bool PerfectNest::hasFixedBounds(int depth) const {
  return allOf(subrange(loops, depth + 1), [&](const Op* loop) {
    return !anyOf(loop->operands(), [&](Value bound) { return varies(bound, depth); });
  });
}

bool PerfectNest::hasDependence(int depth, const std::vector<TripOrder>& inner, int64_t skew) const {
  const Ops accesses = accessesIn(loops[depth]);
  Question question{nullptr, nullptr, subrange(loops, depth, count(inner) + 1),
                    std::vector{TripOrder::Earlier} + inner};
  question.skew = skew;
  return anyOf(accesses, [&](const Op* first) {
    return anyOf(accesses, [&](const Op* second) {
      std::tie(question.first, question.second) = std::pair(first, second);
      return mayDepend(question);
    });
  });
}

std::optional<int64_t> strideOf(const Op* access, Value variable) {
  const Ints strides = Access(access).array().type().layout().strides;
  const Indices subscripts = subscriptsOf(access);
  int64_t total = 0;
  for (int axis = 0; axis < count(subscripts); ++axis) {
    const auto slope = subscripts[axis].slopeIn(variable);
    if (!slope || (*slope != 0 && strides[axis] == dynamic)) return std::nullopt;
    total = wrappingAdd(total, wrappingMultiply(*slope, strides[axis]));
  }
  return total;
}

Op* cloneOver(Builder& builder, Op* loop, const Range& range) {
  Mapping values;
  const Range bounds = {range.lower.materialize(builder), range.upper.materialize(builder), range.step};
  Op* copy = builder.clone(loop, values);
  Builder before(copy);
  Loop(copy).setRange(before, 0, bounds);
  return copy;
}

}  // namespace weft
