// Finds the serial loops around structured ops that are better tiled or threaded as a whole than op by op. The passes
// that do so prove it safe later, on memrefs; until then the ops within get no tiles.
#include "ir/dialects/func.h"
#include "ir/dialects/shapes.h"
#include "passes/analysis/body.h"
#include "passes/analysis/footprint.h"
#include "passes/schedule/choose_schedule.h"
#include "passes/schedule/cost_model.h"

namespace weft {
namespace {

// Whether the op is elementwise along long rows, and reads what changes from step to step at its own position.
bool isSweep(const Structured& op, const Op* loop) {
  const Shape extents = typicalExtents(op);
  const auto isInStep = [&](const Use& use) {
    return !loop->defines(use.value()) || use.value().type().isScalar() ||
           op.maps()[use.position()].dims() == iota(op.numLoops());
  };
  const bool isRow = std::ranges::count(extents, 1) + 1 >= count(extents) || extents.back() == 1;
  return op.isElementwise() && gathersOf(op).empty() && !isSettled(op.op()) && allOf(op.op()->uses(), isInStep) &&
         (isRow || extents.back() == dynamic || extents.back() >= kLongLoop);
}

// Whether each trip of the loop is a time step of a stencil that is large enough for tiles across its steps.
bool isStencilLoop(Op* loop) {
  if (isWithinParallelLoop(loop) || !hasManySteps(Loop(loop))) return false;
  double work = 0;
  for (Op* op : loop->body()) {
    const auto sweep = Structured::match(op);
    if (sweep ? !isSweep(*sweep, loop) : !op->regions().empty() || op->effect() > Effect::Reads) return false;
    if (!sweep) continue;
    const double points = volumeOf(estimatedExtents(*sweep));
    work += contains(typicalExtents(*sweep), dynamic) ? kWorkWorthThreads
                                                      : points * (workOf(sweep->body()) + op->numOperands());
  }
  return work >= kWorkWorthThreads;
}

// Whether the array is replaced by itself with new values in the trip's own row, and otherwise only read in parts.
bool updatesOwnRow(Loop loop, Value carried) {
  Value array = loop.yielded()[carried.position() - 1];
  for (; insertsSlice(array.definingOp()); array = array.definingOp()->operand(1)) {
    const Slice slice = Slice::of(array.definingOp());
    const int axis = indexOf(slice.offsets, Index(loop.variable()));
    if (axis < 0 || slice.sizes[axis] != 1) return false;
  }
  const auto isAnotherRow = [&](const Index& offset) {
    return offset != loop.variable() && offset.slopeIn(loop.variable()) != 0;
  };
  return array == carried && carried.allUses([&](const Use& use) {
    const Op* user = use.user();
    return user->has(kGivesExtent) || (user->has(kSlices) && !anyOf(Slice::of(user).offsets, isAnotherRow));
  });
}

// Whether the op has one long loop at most, and is not known to be worth threads by itself.
bool isOnOneRow(const Structured& op) {
  const Shape extents = typicalExtents(op);
  const double work = (workOf(op.body()) + op.op()->numOperands()) * volumeOf(estimatedExtents(op));
  return work < kWorkWorthThreads && !isSettled(op.op()) &&
         std::ranges::count_if(extents, [](int64_t extent) { return extent == dynamic || extent > kLongLoop; }) <= 1;
}

bool isRowLoop(Op* op) {
  const Loop loop(op);
  if (op->numResults() == 0 || op->attr(kSerial) || isWithinParallelLoop(op) || !hasManySteps(loop) ||
      typicalTrips(loop.range()) < kTilesWanted)
    return false;
  return allOf(loop.carried(), [&](Value array) { return array.type().isTensor() && updatesOwnRow(loop, array); }) &&
         allOf(loop.body(), [](Op* inner) {
           return inner->has(kStructured) ? isOnOneRow(Structured(inner)) : inner->regions().empty() && !isCall(inner);
         });
}

}  // namespace

void markSerialLoops(Op* module) {
  for (Op* loop : module->collect("scf.for")) {
    const std::string_view mark = isRowLoop(loop) ? kRowLoop : isStencilLoop(loop) ? kTimeSteps : "";
    if (!mark.empty()) loop->setAttr(mark, Attr::unit(loop->context()));
  }
}

}  // namespace weft
