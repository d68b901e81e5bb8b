// A long f32 sum across rows adds each term straight to its total, and would lose digits. So it runs in blocks of rows,
// whose sums join totals of f64.

#include <cmath>

#include "passes/analysis/aliasing.h"
#include "passes/builtin_passes.h"
#include "passes/schedule/schedule.h"

namespace weft {
namespace {

// Up to this many terms, adding in order loses little.
constexpr double kShortSum = 1024;
constexpr int64_t kTermsInBlock = 64;

double mostTrips(const Structured& op, int64_t loop) {
  for (int operand = 0; operand < count(op.maps()); ++operand) {
    const int axis = indexOf(op.maps()[operand].dims(), loop);
    const auto extent = axis < 0 ? std::nullopt : findExtent(op.op()->operand(operand), axis);
    if (const auto bound = extent ? extent->constantBound() : std::nullopt) return static_cast<double>(*bound);
  }
  return HUGE_VAL;
}

bool addsRowByRow(const Structured& op) {
  const auto sum = op.accumulation();
  if (op.isOnTensors() || !sum || op.isOrdered() || !sum->first->isFloatSum() ||
      op.output().type().dtype() != DType::F32 || op.overwrites() || op.usesIndices() || !op.isPure() || mayOverlap(op))
    return false;
  const Shape extents = op.staticExtents();
  Ints order = op.op()->attr(kOrder) ? op.op()->intsAttr(kOrder) : iota(op.numLoops());
  std::erase_if(order, [&](int64_t loop) { return loop < 0 || loop >= op.numLoops() || extents[loop] == 1; });
  double terms = 1;
  for (int64_t loop : op.reductionLoops()) terms *= mostTrips(op, loop);
  // A product has blocks of its own, and far more work for each term.
  const bool readsEachOnce = anyOf(op.maps(), [&](const AffineMap& map) { return map.numResults() == op.numLoops(); });
  return !order.empty() && (op.isParallel()[order.back()] || op.op()->attr(kRegisters)) && terms > kShortSum &&
         readsEachOnce && allOf(op.maps(), [](const AffineMap& map) { return map.isProjection(); }) &&
         !anyOf(op.reductionLoops(), [&](int64_t loop) { return op.outputMap().usesDim(static_cast<int>(loop)); });
}

class Blocker {
 public:
  Blocker(Rewriter& rewriter, const Structured& op)
      : rewriter_(rewriter),
        op_(op),
        extents_(op.extents(rewriter)),
        block_(Slice::whole(extents_)),
        sizes_(extents_.size(), 0) {
    int64_t room = kTermsInBlock;
    const Ints loops = op.reductionLoops();
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
      const int64_t trips = std::max<int64_t>(1, extents_[*loop].constant().value_or(INT64_MAX));
      if (trips > room) sizes_[*loop] = room;
      room = std::max<int64_t>(1, room / trips);
    }
  }

  void run() {
    const Indices shape = extentsOf(rewriter_, op_.output());
    totals_ = allocate(rewriter_, shape, rewriter_.type(DType::F64), "memref.alloc").named("totals");
    buildNamed(rewriter_, "linalg.copy", {op_.output()}, totals_);
    buildBlocks(0);
    buildNamed(rewriter_, "linalg.copy", {totals_}, op_.output());
  }

 private:
  void buildBlocks(int loop) {
    if (loop == op_.numLoops()) return buildBlock();
    if (sizes_[loop] == 0) return buildBlocks(loop + 1);
    buildFor(rewriter_, {0, extents_[loop], sizes_[loop]}, "block", {}, [&](const Values& first, const Values&) {
      block_.offsets[loop] = first[0];
      block_.sizes[loop] = minOf(rewriter_, {sizes_[loop], extents_[loop] - first[0]}, "block_length");
      buildBlocks(loop + 1);
      return Values();
    });
  }

  // The output serves for the sums of one block.
  void buildBlock() {
    Values operands = op_.op()->operands();
    for (int input = 0; input < op_.numInputs(); ++input) {
      if (!operands[input].type().isArray()) continue;
      Slice slice = Slice::whole(extentsOf(rewriter_, operands[input]));
      const Ints loops = op_.maps()[input].dims();
      for (int axis = 0; axis < count(loops); ++axis) {
        if (loops[axis] < 0 || sizes_[loops[axis]] == 0) continue;
        slice.offsets[axis] = block_.offsets[loops[axis]];
        slice.sizes[axis] = block_.sizes[loops[axis]];
      }
      operands[input] = extractSlice(rewriter_, operands[input], slice);
    }
    buildNamed(rewriter_, "linalg.fill", {rewriter_.constant(op_.output().type().element(), 0)}, op_.output());
    op_.cloneWith(rewriter_, operands);
    const int rank = op_.output().type().rank();
    buildGeneric(rewriter_, {op_.output()}, {totals_}, AffineMaps(2, AffineMap::identity(rank)),
                 std::vector(rank, true), [&](const Values& elements) {
                   return Values{rewriter_.make(
                       "arith.addf", {elements[1], rewriter_.make("arith.extf", {elements[0]}, elements[1].type())})};
                 });
  }

  Rewriter& rewriter_;
  const Structured& op_;
  Indices extents_;
  Slice block_;
  Ints sizes_;
  Value totals_;
};

Outcome blockLongSum(const Structured& op, Rewriter& rewriter) {
  if (!addsRowByRow(op)) return Outcome::Skipped;
  Blocker(rewriter, op).run();
  return rewriter.erase(op.op());
}

}  // namespace

void blockLongSums(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("block-long-sum", blockLongSum)});
}

}  // namespace weft
