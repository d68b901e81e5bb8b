// A long f32 sum across rows adds each term straight to its total, and would lose digits. So it runs in blocks of rows,
// whose sums join totals of f64. Threads share the blocks where they cannot share the results.

#include "passes/analysis/aliasing.h"
#include "passes/analysis/body.h"
#include "passes/analysis/extents.h"
#include "passes/schedule/cost_model.h"
#include "passes/transform/loop_ops.h"
#include "passes/vector/passes.h"

namespace weft {
namespace {

// Up to this many terms, adding in order loses little.
constexpr double kShortSum = 1024;

bool addsRowByRow(const Structured& op) {
  const auto sum = op.accumulation();
  if (op.isOnTensors() || !sum || op.isOrdered() || !sum->first->isFloatSum() ||
      op.output().type().dtype() != DType::F32 || op.overwrites() || op.usesIndices() || !op.isPure() || mayOverlap(op))
    return false;
  const Shape extents = op.staticExtents();
  Ints order = op.op()->attr(kInterchange) ? op.op()->intsAttr(kInterchange) : iota(op.numLoops());
  std::erase_if(order, [&](int64_t loop) { return loop < 0 || loop >= op.numLoops() || extents[loop] == 1; });
  double terms = 1;
  for (int64_t loop : op.reductionLoops()) terms *= static_cast<double>(factsOfLoop(op, loop).most);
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
        firsts_(op.numLoops()),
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
    const Value totals = allocate(rewriter_, shape, rewriter_.type(DType::F64), "memref.alloc").named("totals");
    keepSerial(buildNamed(rewriter_, "linalg.copy", {op_.output()}, totals));
    suitsParts() ? buildParts(totals) : buildBlocks(0, op_.output(), totals);
    keepSerial(buildNamed(rewriter_, "linalg.copy", {totals}, op_.output()));
  }

 private:
  void keepSerial(Op* helper) const { helper->setAttr(kSerial, op_.op()->attr(kSerial)); }

  // Too few results are not shared among threads, so the terms are.
  bool suitsParts() const {
    const int64_t work = mostTrips(op_, iota(op_.numLoops()));
    return !isWithinParallelLoop(op_.op()) && !op_.op()->attr(kSerial) && work >= 2 * kWorkWorthThreads &&
           mostTrips(op_, op_.parallelLoops()) <= kSmallArray;
  }

  // The parts follow from the extents alone and are added in order, so the number of threads changes nothing.
  void buildParts(Value totals) {
    const auto loop = std::ranges::find_if(sizes_, [](int64_t size) { return size > 0; }) - sizes_.begin();
    const Index numParts = minOf(
        rewriter_, {kTilesWanted, maxOf(rewriter_, {1, productOf(extents_).floorDiv(kWorkWorthThreads)})}, "num_parts");
    const Index length =
        named(rewriter_, extents_[loop].ceilDiv(numParts * sizes_[loop]) * sizes_[loop], "part_length");
    const Indices shape = extentsOf(rewriter_, totals);
    const Value parts =
        allocate(rewriter_, Indices{kTilesWanted} + shape, totals.type().element(), "memref.alloc").named("parts");
    const auto partAt = [&](Value part) {
      Slice slice = Slice::whole(Indices{1} + shape);
      slice.offsets[0] = part;
      return extractSlice(rewriter_, parts, slice, subrange(iota(count(shape) + 1), 1));
    };
    const auto sumPart = [&](const Values& part, const Values&) {
      const Value own = allocate(rewriter_, shape, totals.type().element(), "memref.alloc").named("subtotals");
      buildNamed(rewriter_, "linalg.fill", {rewriter_.constant(own.type().element(), 0)}, own);
      firsts_[loop] = length * part[0].named("part");
      extents_[loop] = minOf(rewriter_, {extents_[loop], firsts_[loop] + length}, "part_end");
      buildBlocks(0, allocate(rewriter_, shape, op_.output().type().element(), "memref.alloc").named("sums"), own);
      buildNamed(rewriter_, "linalg.copy", {own}, partAt(part[0]));
      return Values();
    };
    buildTiledLoop(rewriter_, {{0, numParts}}, {}, {true}, {kThreadName}, sumPart);
    forEach(rewriter_, {0, numParts}, "part", [&](Value part) { addTo(totals, partAt(part)); });
  }

  void buildBlocks(int loop, Value sums, Value totals) {
    if (loop == op_.numLoops()) return buildBlock(sums, totals);
    if (sizes_[loop] == 0) return buildBlocks(loop + 1, sums, totals);
    const Range range{firsts_[loop], extents_[loop], sizes_[loop]};
    forEach(rewriter_, range, "block", [&](Value first) {
      block_.offsets[loop] = first;
      block_.sizes[loop] = tileAt(rewriter_, range, first, Tail::Shorten, "block_length").length;
      buildBlocks(loop + 1, sums, totals);
    });
  }

  void buildBlock(Value sums, Value totals) {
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
    operands.back() = sums;
    keepSerial(buildNamed(rewriter_, "linalg.fill", {rewriter_.constant(sums.type().element(), 0)}, sums));
    op_.cloneWith(rewriter_, operands);
    addTo(totals, sums);
  }

  void addTo(Value totals, Value terms) {
    const int rank = totals.type().rank();
    const auto add = [&](const Values& elements) {
      const Type wide = elements[1].type();
      const Value term = elements[0].type() == wide ? elements[0] : rewriter_.make("arith.extf", {elements[0]}, wide);
      return Values{rewriter_.make("arith.addf", {elements[1], term})};
    };
    keepSerial(buildGeneric(rewriter_, {terms}, {totals}, AffineMaps(2, AffineMap::identity(rank)),
                            std::vector(rank, true), add));
  }

  Rewriter& rewriter_;
  const Structured& op_;
  /// The range of each loop, which a part narrows.
  Indices firsts_;
  Indices extents_;
  Slice block_;
  Ints sizes_;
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
