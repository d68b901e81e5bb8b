#include "passes/analysis/dependence.h"

#include <functional>
#include <map>

#include "ir/dialects/func.h"
#include "ir/dialects/shapes.h"
#include "ir/limits.h"
#include "ir/support.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/constraints.h"

namespace weft {
namespace {

Indices expanded(const Indices& indices) {
  const auto [map, operands] = Index::toMap(indices);
  return Index::apply(map, mapped(operands, [](Value operand) { return arithmeticOf(operand); }));
}

// The loop runs from the greatest of its lower bounds up to the least of its upper ones.
std::array<Indices, 2> boundsOf(Op* loop) {
  if (Loop(loop).hasRanges()) return {Indices{Loop(loop).lower()}, Indices{Loop(loop).upper()}};
  const auto [lower, upper] = std::pair(loop->attr("lowerBoundMap").map(), loop->attr("upperBoundMap").map());
  return {Index::apply(lower, toIndices(loop->operands(0, lower.numInputs()))),
          Index::apply(upper, toIndices(loop->operands(lower.numInputs(), upper.numInputs())))};
}

Index stepOf(Op* loop) { return Loop(loop).hasRanges() ? Index(Loop(loop).step()) : loop->intAttr("step"); }

// The index as an expression whose dimensions are these values.
std::pair<AffineExpr, Values> overDims(const Index& index) {
  const auto [map, operands] = Index::toMap({index});
  const auto asDim = [numDims = map.numDims](AffineKind kind, int64_t at) {
    return AffineExpr::dim(at + (kind == AffineKind::Symbol ? numDims : 0));
  };
  return {map.results[0].substitute(asDim), operands};
}

// False where there is no view that it can follow.
bool leaveView(ArrayElement& element) {
  const Op* view = element.memory.definingOp();
  Indices& subscripts = element.subscripts;
  if (!view || !view->has(kView)) return false;
  if (view->has(kSlices)) {
    Slice slice = Slice::of(view);
    const Ints kept = keptAxes(view);
    for (int axis = 0; axis < count(kept); ++axis)
      slice.offsets[kept[axis]] = slice.offsets[kept[axis]] + subscripts[axis] * slice.strides[kept[axis]];
    subscripts = slice.offsets;
  } else if (view->has(kReshapes) && expands(view)) {
    const Indices extents = expandedExtents(view);
    subscripts = mapped(groupsOf(view), [&](const Ints& group) {
      Index flat = 0;
      for (const int64_t axis : group) flat = flat * extents[axis] + subscripts[axis];
      return flat;
    });
  } else if (!view->has(kCast)) {
    return false;
  }
  element.memory = view->operand(0);
  return true;
}

/// What is known of the values that two accesses see. One defined within the loop has an unknown for each of them.
class DependenceSystem {
 public:
  explicit DependenceSystem(const Op* loop) : loop_(loop) {}

  Constraints known;

  AffineExpr linear(const Index& index, int side) {
    const auto [expr, operands] = overDims(expanded(Indices{index})[0]);
    return linear(expr, operands, side);
  }

  void requireBelow(const AffineExpr& lower, const AffineExpr& upper) {
    known.nonNegative.push_back(upper - lower - 1);
  }

  /// The tests of the branches that the op stands in.
  void assumeReached(const Op* op, int side) {
    for (; op != loop_; op = op->parentOp()) {
      if (op->parentOp()->has(kBranches) && op->parent() == &op->parentOp()->body())
        assume(op->parentOp()->operand(0), side, limits::kAnalysisDepth / 4);
    }
  }

  /// C's `a[i * n + j]` as `a[i][j]`, where j is proved to lie below an n that both accesses share.
  std::vector<AffineExpr> delinearized(const Index& index, int side, Value stride) {
    const auto [expr, operands] = overDims(index);
    const auto isStride = [at = indexOf(operands, stride)](const AffineExpr& factor) {
      return at >= 0 && factor.asDim() == at;
    };
    AffineExpr row;
    AffineExpr column = expr;
    for (const AffineTerm& term : expr.terms()) {
      if (term.kind != AffineKind::Product || !anyOf(term.operands, isStride)) continue;
      row = row + term.operands[isStride(term.operands[0]) ? 1 : 0] * term.coefficient;
      column = column - term.operands[0] * term.operands[1] * term.coefficient;
    }
    std::vector<AffineExpr> parts = {linear(row, operands, side), linear(column, operands, side)};
    for (const AffineExpr& outside : {-1 - parts[1], parts[1] - linear(stride, side)}) {
      Constraints test = known;
      test.nonNegative.push_back(outside);
      if (test.maySolve()) return {};
    }
    return parts;
  }

 private:
  AffineExpr fresh() { return AffineExpr::dim(numUnknowns_++); }

  AffineExpr linear(const AffineExpr& expr, const Values& operands, int side) {
    AffineExpr sum = expr.constant();
    for (const AffineTerm& term : expr.terms())
      sum = sum + (term.isLeaf() ? unknownFor(operands[term.position], side) : linear(term, operands, side)) *
                      term.coefficient;
    return sum;
  }

  AffineExpr linear(const AffineTerm& term, const Values& operands, int side) {
    const int64_t divisor = term.operands[1].asConstant().value_or(0);
    if (term.kind == AffineKind::Product || divisor < 1) return fresh();
    const AffineExpr dividend =
        linear(term.operands[0], operands, side) + (term.kind == AffineKind::CeilDiv ? divisor - 1 : 0);
    const AffineExpr quotient = fresh();
    const AffineExpr rest = dividend - quotient * divisor;
    append(known.nonNegative, {rest, divisor - 1 - rest});
    return term.kind == AffineKind::Mod ? rest : quotient;
  }

  AffineExpr unknownFor(Value value, int side) {
    const auto [entry, isNew] = unknowns_.try_emplace({value.id(), loop_->defines(value) ? side : -1});
    if (!isNew) return entry->second;
    AffineExpr unknown = entry->second = fresh();
    const Op* op = value.definingOp();
    Op* owner = op ? nullptr : value.region()->parentOp();
    if (depth_ > limits::kAnalysisDepth) return unknown;
    ++depth_;
    if (op && isAffineArithmetic(op) && !op->is("affine.apply")) {
      for (const Index& bound : Index::resultsOf(op))
        known.nonNegative.push_back((linear(bound, side) - unknown) * (op->is("affine.min") ? 1 : -1));
    } else if (owner && owner->has(kSequential) && value.position() == 0) {
      boundVariable(owner, unknown, side);
    }
    --depth_;
    return unknown;
  }

  void boundVariable(Op* loop, const AffineExpr& variable, int side) {
    const auto [lowers, uppers] = boundsOf(loop);
    for (const Index& lower : lowers) known.nonNegative.push_back(variable - linear(lower, side));
    for (const Index& upper : uppers) requireBelow(variable, linear(upper, side));
    const int64_t step = stepOf(loop).constant().value_or(1);
    if (step > 1 && lowers.size() == 1) known.zero.push_back(variable - linear(lowers[0], side) - fresh() * step);
  }

  void assume(Value truth, int side, int reach) {
    const Op* op = truth.definingOp();
    if (!op || !op->def().scalar || reach == 0) return;
    for (Value part : op->is("arith.andi") ? op->operands() : Values()) assume(part, side, reach - 1);
    if (!op->is("arith.cmpi") || !op->operand(0).type().isIndex()) return;
    const std::string& test = scalarOpOf(op)->name;
    const AffineExpr excess = linear(op->operand(0), side) - linear(op->operand(1), side);
    if (test == "eq") known.zero.push_back(excess);
    if (test == "sge" || test == "sgt") known.nonNegative.push_back(excess - (test == "sgt" ? 1 : 0));
    if (test == "sle" || test == "slt") known.nonNegative.push_back((test == "slt" ? -1 : 0) - excess);
  }

  const Op* loop_;
  std::map<std::pair<uint32_t, int>, AffineExpr> unknowns_;
  int64_t numUnknowns_ = 0;
  int depth_ = 0;
};

void placeTrips(DependenceSystem& system, const Question& question) {
  for (int depth = 0; depth < count(question.loops); ++depth) {
    Op* loop = question.loops[depth];
    const Index position =
        Index(Loop(loop).variable()) + Index(Loop(question.loops[0]).variable()) * (depth > 0 ? question.skew : 0);
    const auto [first, second] = std::array{system.linear(position, 0), system.linear(position, 1)};
    if (question.directions[depth] == TripOrder::Same) system.known.zero.push_back(first - second);
    if (question.directions[depth] == TripOrder::Later) system.requireBelow(second, first);
    if (question.directions[depth] != TripOrder::Earlier) continue;
    system.requireBelow(first, second);
    const auto step = stepOf(loop).constant();
    if (depth > 0) continue;
    if (step && *step < limits::kAnalysedStride)
      system.known.nonNegative.push_back(second - first - *step * question.leastDistance);
    if (step && *step < limits::kAnalysedStride && question.greatestDistance)
      system.known.nonNegative.push_back(first - second + *step * *question.greatestDistance);
    if (!question.within) continue;
    system.known.nonNegative.push_back(first - system.linear(question.within->lower, 0));
    system.requireBelow(second, system.linear(question.within->upper, 1));
  }
}

void requireEqual(DependenceSystem& system, const Index& first, const Index& second, const Op* loop) {
  for (Value stride : first.operands()) {
    if (loop->defines(stride) || first.slopeIn(stride)) continue;
    const auto [left, right] =
        std::array{system.delinearized(first, 0, stride), system.delinearized(second, 1, stride)};
    for (size_t part = 0; part < std::min(left.size(), right.size()); ++part)
      system.known.zero.push_back(left[part] - right[part]);
  }
  system.known.zero.push_back(system.linear(first, 0) - system.linear(second, 1));
}

bool isMemoryAccess(const Op* op) {
  return (isScalarLoad(op) || isScalarStore(op)) && Access(op).array().type().isMemRef();
}

}  // namespace

ArrayElement ArrayElement::of(const Op* access) {
  ArrayElement element{Access(access).array(), Access(access).indices()};
  while (leaveView(element)) {
  }
  element.subscripts = expanded(element.subscripts);
  return element;
}

Indices subscriptsOf(const Op* access) { return expanded(Access(access).indices()); }

Range arithmeticRangeOf(Op* loop) {
  const auto [lowers, uppers] = boundsOf(loop);
  const Indices parts = expanded(Indices{lowers[0], uppers[0], stepOf(loop)});
  return {parts[0], parts[1], parts[2]};
}

Ops accessesIn(Op* op) {
  Ops accesses = op->collect();
  std::erase_if(accesses, std::not_fn(isMemoryAccess));
  return accesses;
}

bool isOpaque(Op* op) {
  if (isScalarLoad(op) || isScalarStore(op) || (op->has(kAllocates) && op->type().isMemRef())) return false;
  const bool freesOwn =
      op->is("memref.dealloc") && isUninitialized(op->operand(0)) && op->operand(0).region() == op->parent();
  const bool isPlainRegion = (op->has(kSequential) && Loop(op).variable().type().isIndex()) || op->has(kBranches);
  const bool givesArray = !op->has(kView) && !isGlobalReference(op) &&
                          anyOf(op->results(), [](Value result) { return result.type().isArray(); });
  return givesArray || op->has(kForeign) ||
         (op->regions().empty() ? op->def().effect != Effect::None && !freesOwn : !isPlainRegion);
}

const Op* findOpaque(Op* op) {
  const Ops ops = op->collect();
  const auto found = std::ranges::find_if(ops, isOpaque);
  return found == ops.end() ? nullptr : *found;
}

bool mayDepend(const Question& question) {
  const auto [first, second] = std::pair(Access(question.first), Access(question.second));
  const Op* loop = question.loops[0];
  if ((!first.isStore() && !second.isStore()) || !mayAliasAcross(loop, first.array(), second.array())) return false;
  const auto [one, other] = std::pair(ArrayElement::of(question.first), ArrayElement::of(question.second));
  const Value origin = underlying(one.memory);
  // Each trip has its own copy of what it allocates.
  for (int depth = 0; depth < count(question.loops) && isUninitialized(origin) && origin == underlying(other.memory);
       ++depth) {
    if (question.loops[depth]->defines(origin) && question.directions[depth] != TripOrder::Same) return false;
  }
  DependenceSystem system(loop);
  placeTrips(system, question);
  system.assumeReached(question.first, 0);
  system.assumeReached(question.second, 1);
  const bool isComparable = one.memory == other.memory && (!loop->defines(one.memory) || isUninitialized(one.memory) ||
                                                           isGlobalReference(one.memory.definingOp()));
  for (int axis = 0; isComparable && axis < count(one.subscripts); ++axis)
    requireEqual(system, one.subscripts[axis], other.subscripts[axis], loop);
  return system.known.maySolve();
}

std::pair<int64_t, bool> Dependence::distanceIn(Op* loop) const {
  const auto reaches = [&](int64_t least, std::optional<int64_t> greatest) {
    return mayDepend({source, sink, {loop}, {TripOrder::Earlier}, least, greatest});
  };
  int64_t least = 1;
  for (int64_t step = limits::kAnalysedStride; step > 0; step /= 2) least += reaches(1, least + step - 1) ? 0 : step;
  return {least, !reaches(least + 1, {})};
}

std::optional<Dependence> findCarried(Op* loop, const Ops& sources, const Ops& sinks,
                                      const std::optional<Range>& within) {
  // A value that is written and then read is what a user looks for first.
  for (const bool writes : {true, false}) {
    for (const Op* source : sources) {
      for (const Op* sink : Access(source).isStore() == writes ? sinks : Ops()) {
        if (mayDepend({.first = source,
                       .second = sink,
                       .loops = {loop},
                       .directions = {TripOrder::Earlier},
                       .within = within}))
          return Dependence{source, sink};
      }
    }
  }
  return std::nullopt;
}

}  // namespace weft
