#include "passes/loops/merge_rows.h"

#include "ir/support.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/body.h"
#include "passes/analysis/extents.h"
#include "passes/transform/operand_maps.h"

namespace weft {
namespace {

// The op over the loops that are left.
void rebuildMerged(Rewriter& rewriter, const Structured& op, OperandMaps nest, const Ints& kept) {
  const AffineMap renumbered = AffineMap::projection(count(kept), positionsIn(kept, op.numLoops()));
  const Indices extents = mapped(kept, [&](int64_t loop) { return nest.extents[loop]; });
  for (int at = 0; at < count(nest.maps); ++at) {
    const AffineMap original = std::exchange(nest.maps[at], nest.maps[at].after(renumbered));
    nest.arrays[at] = fitToLoops(rewriter, nest.arrays[at], original, nest.maps[at], [&] { return Indices(extents); });
  }
  Op* merged = buildGeneric(rewriter, subrange(nest.arrays, 0, op.numInputs()), subrange(nest.arrays, op.numInputs()),
                            nest.maps, mapped(kept, [&](int64_t loop) -> bool { return op.isParallel()[loop]; }),
                            [&](const Values& elements) { return rewriter.cloneBody(op.body(), elements); });
  for (std::string_view name : {kNote, kOrdered, kSerial, kUnrollAndJam}) merged->setAttr(name, op.op()->attr(name));
}

}  // namespace
Outcome mergeShortRows(const Structured& op, Rewriter& rewriter) {
  if (op.isOnTensors() || op.overwrites() || op.usesIndices() || op.op()->attr(kInterchange) ||
      op.op()->parentOp()->attr(kTimeSteps) || (op.op()->attr(kUnrollAndJam) && !op.isElementwise()) || mayOverlap(op))
    return Outcome::Skipped;
  const bool startsReduction = op.fillValue() && !op.output().allUses([&](const Use& use) {
    const auto user = Structured::match(use.user());
    return !user || fillBefore(*user) != op.op() || user->numLoops() == 0 || user->isParallel().back();
  });
  if (startsReduction) return rewriter.skip("the reduction behind it starts from its value");
  const Shape extents = op.staticExtents();
  Ints loops = iota(op.numLoops());
  std::erase_if(loops, [&](int64_t loop) { return extents[loop] == 1; });
  OperandMaps nest{op.op()->operands(), op.maps(), {}};
  Ints kept = loops;
  // The row lies in front of a last axis that is unrolled, and its end is then costly at any length.
  const int numUnrolled = count(unrolledLoops(op));
  const int row = count(loops) - 1 - numUnrolled;
  // The host compiler turns a plain copy into memcpy, which gains by any length.
  const bool isCopy = op.numInputs() == 1 && op.body().back()->operands() == Values{op.body().argument(0)};
  for (int at = row - 1; at >= 0 && (numUnrolled > 0 || isCopy || extents[loops[row]] < kShortRow); --at) {
    const auto [outer, inner] = std::pair<int, int>(loops[at], loops[row]);
    const auto givesExtent = [&, outer = outer](const AffineMap& map) { return contains(map.dims(), outer); };
    if (op.isParallel()[outer] != op.isParallel()[inner] || !anyOf(nest.maps, givesExtent) ||
        !nest.canMerge(outer, inner))
      break;
    if (nest.extents.empty()) nest.extents = op.extents(rewriter);
    nest.merge(rewriter, outer, inner);
    std::erase(kept, outer);
  }
  if (kept == loops) return Outcome::Skipped;
  nest.dropOnes(rewriter);
  rebuildMerged(rewriter, op, nest, kept);
  return rewriter.erase(op.op());
}

}  // namespace weft
