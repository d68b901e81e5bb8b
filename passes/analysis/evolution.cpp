#include "passes/analysis/evolution.h"

#include <functional>
#include "ir/dialects/loops.h"
#include "ir/limits.h"
#include "ir/support.h"

namespace weft {
namespace {

// The result of an op on indices as a map of its operands.
std::optional<AffineMap> arithmeticMapOf(const Op* op) {
  if (!op || op->numResults() != 1 || !op->type().isIndex()) return std::nullopt;
  if (op->is("affine.apply")) return op->attr("map").map();
  if (op->is("arith.muli")) return AffineMap{2, 0, {AffineExpr::dim(0) * AffineExpr::dim(1)}};
  if (const int sign = signOfSum(op)) return AffineMap{2, 0, {AffineExpr::dim(0) + AffineExpr::dim(1) * sign}};
  return std::nullopt;
}

// How far the result moves with a step of one operand, if that is a constant.
std::optional<int64_t> slopeOf(const AffineMap& map, const Indices& operands, int moving) {
  const AffineExpr expr = map.results[0].substitute([&](AffineKind kind, int64_t position) {
    position += kind == AffineKind::Symbol ? map.numDims : 0;
    const auto constant = position == moving ? std::nullopt : operands[position].constant();
    return constant ? AffineExpr(*constant) : AffineExpr::dim(position);
  });
  const auto term = std::ranges::find_if(
      expr.terms(), [&](const AffineTerm& each) { return each.isLeaf() && each.position == moving; });
  const int64_t slope = term == expr.terms().end() ? 0 : term->coefficient;
  if ((expr - AffineExpr::dim(moving) * slope).usesDim(moving)) return std::nullopt;
  return slope;
}

Index expandArithmetic(Value index, int depth, ValueMap<Index>& known) {
  const auto map = depth < limits::kAnalysisDepth ? arithmeticMapOf(index.definingOp()) : std::nullopt;
  if (!map) return index;
  if (const auto found = known.find(index); found != known.end()) return found->second;
  const Index expanded = Index::apply(*map, mapped(index.definingOp()->operands(), [&](Value operand) {
    return expandArithmetic(operand, depth + 1, known);
  }))[0];
  return known[index] = expanded.isShort() ? expanded : index;
}

}  // namespace

bool LinearIndex::isInvariant() const { return std::ranges::count(strides, 0) == count(strides); }

int LinearIndex::unitStrideLoop() const {
  return std::ranges::count(strides, 0) == count(strides) - 1 ? indexOf(strides, 1) : -1;
}

Index LinearIndex::at(Builder& builder, const Index& trip) const {
  Index clamped = trip;
  for (const Clamp& clamp : clamps) {
    const auto extremeOf = clamp.op->is("arith.minsi") ? minOf : maxOf;
    clamped = extremeOf(builder, {clamped + clamp.offset, clamp.limit}, {}) - clamp.offset;
  }
  return clamped + offset;
}

Evolution::Evolution(const Structured& op) : owner_(op.op()), numLoops_(op.numLoops()) {
  for (Value argument : op.body().arguments()) {
    loops_[argument] = mapped(iota(numLoops_), [&](int loop) -> bool {
      return argument.position() >= op.numInputs() || op.maps()[argument.position()].usesDim(loop);
    });
  }
  visitBody();
}

Evolution::Evolution(Loop loop) : owner_(loop.op()), numLoops_(loop.rank()) {
  for (Value argument : loop.body().arguments()) {
    const int position = argument.position();
    loops_[argument] = mapped(iota(numLoops_), [&](int dim) { return dim == position || position >= numLoops_; });
    if (position < numLoops_ && argument.type().isIndex()) linear_[argument] = variableOf(position);
  }
  visitBody();
}

LinearIndex Evolution::variableOf(int loop) const {
  return {mapped(iota(numLoops_), [&](int64_t other) -> int64_t { return other == loop ? 1 : 0; }), 0};
}

// All that a region holds counts as one with the op around it.
void Evolution::visitBody() {
  const bool hasIndexOps = owner_->has(kStructured);
  for (Op* outer : owner_->body()) {
    LoopSet all(numLoops_);
    const Ops ops = outer->collect();
    for (const Op* inner : ops) {
      if (hasIndexOps && indexedLoop(inner) >= 0) all[indexedLoop(inner)] = true;
      for (Value operand : inner->operands())
        std::transform(all.begin(), all.end(), loopsOf(operand).begin(), all.begin(), std::logical_or());
    }
    for (const Op* inner : ops) {
      for (Value result : inner->results()) loops_[result] = all;
    }
    if (outer->numResults() != 1 || !outer->type().isIndex()) continue;
    const bool clamps = outer->is("arith.minsi") || outer->is("arith.maxsi");
    const auto linear = hasIndexOps && indexedLoop(outer) >= 0 ? variableOf(indexedLoop(outer))
                        : clamps                               ? clamp(outer)
                                                               : combine(outer);
    if (linear) linear_[outer->result()] = *linear;
  }
}

std::optional<LinearIndex> Evolution::clamp(const Op* op) const {
  const int inside = owner_->defines(op->operand(0)) && !op->operand(0).constant() ? 0 : 1;
  const Value limit = op->operand(1 - inside);
  auto linear = linearOf(op->operand(inside));
  if (!linear || linear->unitStrideLoop() < 0 || (owner_->defines(limit) && !limit.constant())) return std::nullopt;
  linear->clamps.push_back({op, linear->offset, limit});
  return linear;
}

// A clamped index may only be shifted, or it would no longer rise with its loop.
std::optional<LinearIndex> Evolution::combine(const Op* op) const {
  const auto map = arithmeticMapOf(op);
  if (!map) return std::nullopt;
  std::vector<LinearIndex> parts;
  for (Value operand : op->operands()) {
    const auto part = linearOf(operand);
    if (!part) return std::nullopt;
    parts.push_back(*part);
  }
  // Only the constants among the operands may scale the others.
  const Indices operands = mapped(op->operands(), [](Value operand) { return Index(operand); });
  const auto numMoving = std::ranges::count_if(parts, [](const LinearIndex& part) { return !part.isInvariant(); });
  LinearIndex sum{Ints(numLoops_, 0), Index::apply(*map, mapped(parts, std::mem_fn(&LinearIndex::offset)))[0]};
  for (int at = 0; at < count(parts); ++at) {
    if (parts[at].isInvariant()) continue;
    const auto slope = slopeOf(*map, operands, at);
    if (!slope || (!parts[at].clamps.empty() && (*slope != 1 || numMoving > 1))) return std::nullopt;
    for (int loop = 0; loop < numLoops_; ++loop)
      sum.strides[loop] = wrappingAdd(sum.strides[loop], wrappingMultiply(*slope, parts[at].strides[loop]));
    sum.clamps = parts[at].clamps;
  }
  if (sum.isInvariant() && !sum.offset.isShort()) sum.offset = op->result();
  return sum;
}

LoopSet Evolution::loopsOf(Value value) const {
  const auto found = loops_.find(value);
  return found == loops_.end() ? LoopSet(numLoops_) : found->second;
}

bool Evolution::isInvariant(Value value) const { return !contains(loopsOf(value), true); }

std::optional<LinearIndex> Evolution::linearOf(Value index) const {
  if (const auto found = linear_.find(index); found != linear_.end()) return found->second;
  if (!index.type().isIndex() || !isInvariant(index)) return std::nullopt;
  return LinearIndex{Ints(numLoops_, 0), index};
}

std::optional<LinearIndex> Evolution::linearOutside(Value index) const {
  const auto isInside = [this](const Index& offset) {
    return anyOf(offset.operands(), [this](Value value) { return owner_->defines(value); });
  };
  auto linear = linearOf(index);
  if (!linear || isInside(linear->offset) ||
      anyOf(linear->clamps, [&](const Clamp& it) { return isInside(it.offset); }))
    return std::nullopt;
  return linear;
}

int Evolution::unitStrideLoop(Value index) const {
  const auto linear = linearOutside(index);
  return linear ? linear->unitStrideLoop() : -1;
}

Index arithmeticOf(Value index) {
  ValueMap<Index> known;
  return expandArithmetic(index, 0, known);
}

}  // namespace weft
