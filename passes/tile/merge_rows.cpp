#include "passes/tile/prepare_loops.h"

#include <cmath>

#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/analysis/aliasing.h"
#include "passes/builtin_passes.h"
#include "passes/schedule/schedule.h"

namespace weft {
namespace {

// Below this a row is too short for whole vectors to make up most of it.
constexpr int64_t kShortRow = 256;
// Up to this many terms, adding in order loses little.
constexpr int64_t kShortSum = 1024;

// Also sees that whole rows of a dense array follow each other, which a type with `?` strides cannot say.
bool isContiguous(Builder& builder, Value memref) {
  if (isCollapsible(memref.type(), {iota(memref.type().rank())})) return true;
  const Op* view = memref.definingOp();
  if (!extractsSlice(view) || !isContiguous(builder, view->operand(0))) return false;
  const Slice slice = Slice::of(view);
  const Indices whole = extentsOf(builder, view->operand(0));
  bool isWithinRun = false;
  for (int axis = 0; axis < count(whole); ++axis) {
    if (slice.strides[axis] != 1 || (isWithinRun && slice.sizes[axis] != whole[axis])) return false;
    isWithinRun = isWithinRun || slice.sizes[axis] != 1;
  }
  return true;
}

// Rows that may be short, and that follow each other in memory, become one long row.
Outcome mergeShortRows(const Structured& op, Rewriter& rewriter) {
  const int rank = op.numLoops();
  if (op.isOnTensors() || op.overwrites() || rank < 2 || op.usesIndices() || mayOverlap(op)) return Outcome::Skipped;
  const bool startsReduction = op.fillValue() && !op.output().allUses([&](const Use& use) {
    const auto user = Structured::match(use.user());
    return !user || fillBefore(*user) != op.op() || user->numLoops() == 0 || user->isParallel().back();
  });
  if (startsReduction) return rewriter.skip("the reduction behind it starts from its value");
  const int64_t row = op.staticExtents().back();
  const Groups all = {iota(rank)};
  const auto isFlat = [&](const Use& use) {
    const AffineMap& map = op.maps()[use.position()];
    return map.numResults() == 0 || (map == AffineMap::identity(rank) && isContiguous(rewriter, use.value()));
  };
  const bool isOneKind = op.reductionLoops().empty() || op.parallelLoops().empty();
  const bool isOneRow = std::ranges::count(op.staticExtents(), 1) + 1 >= rank;
  if (row >= kShortRow || isOneRow || !isOneKind || !allOf(op.op()->uses(), isFlat)) return Outcome::Skipped;
  const Values operands = mapped(op.op()->operands(), [&](Value operand) {
    return operand.type().rank() == 0 ? operand : collapseShape(rewriter, operand, all);
  });
  const AffineMaps maps =
      mapped(operands, [](Value operand) { return AffineMap::projection(1, Ints(operand.type().rank(), 0)); });
  Op* flat = buildGeneric(rewriter, subrange(operands, 0, op.numInputs()), subrange(operands, op.numInputs()), maps,
                          {op.isParallel()[0]},
                          [&](const Values& elements) { return rewriter.cloneBody(op.body(), elements); });
  flat->setAttr(kNote, op.op()->attr(kNote));
  return rewriter.erase(op.op());
}

// A long f32 sum across rows adds each term straight to its total, so the totals are held in f64.
Outcome widenTotals(const Structured& op, Rewriter& rewriter) {
  const auto sum = op.accumulation();
  if (op.isOnTensors() || !sum || op.isOrdered() || !sum->first->isFloatSum() ||
      op.output().type().dtype() != DType::F32 || op.overwrites())
    return Outcome::Skipped;
  const Shape extents = op.staticExtents();
  Ints order = op.op()->attr(kOrder) ? op.op()->intsAttr(kOrder) : iota(op.numLoops());
  std::erase_if(order, [&](int64_t loop) { return loop < 0 || loop >= op.numLoops() || extents[loop] == 1; });
  double terms = 1;
  for (int64_t loop : op.reductionLoops())
    terms *= extents[loop] == dynamic ? HUGE_VAL : static_cast<double>(extents[loop]);
  // Where an input has an element for each step, reading it hides the cost.
  const bool readsEachOnce =
      anyOf(op.maps(), [&](const AffineMap& map) { return map.isProjection() && map.numResults() == op.numLoops(); });
  if (order.empty() || !op.isParallel()[order.back()] || !(terms > kShortSum) || !readsEachOnce || mayOverlap(op) ||
      !op.isPure())
    return Outcome::Skipped;

  const Value totals =
      allocate(rewriter, extentsOf(rewriter, op.output()), rewriter.type(DType::F64), "memref.alloc").named("totals");
  buildNamed(rewriter, "linalg.copy", {op.output()}, totals);
  Op* wide = buildGeneric(rewriter, op.inputs(), {totals}, op.maps(), op.isParallel(), [&](const Values& elements) {
    Mapping values;
    values.map(op.body().arguments(), elements);
    cloneBodyAt(
        rewriter, op, [&](int loop) { return Index(loopIndex(rewriter, loop)); }, values,
        op.body().back()->operand(0).definingOp());
    const Value term = rewriter.make("arith.extf", {values(sum->second)}, elements.back().type());
    return Values{rewriter.make("arith.addf", {elements.back(), term})};
  });
  for (std::string_view name : {kNote, kOrder}) wide->setAttr(name, op.op()->attr(name));
  buildNamed(rewriter, "linalg.copy", {totals}, op.output());
  return rewriter.erase(op.op());
}

}  // namespace

Patterns loopPreparations() {
  return {structuredPattern("merge-short-rows", mergeShortRows), structuredPattern("widen-totals", widenTotals)};
}

}  // namespace weft
