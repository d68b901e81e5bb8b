// A running total along adjacent elements takes a vector at a time: shifts by 1, 2, 4, ... lanes give each lane the
// total of those before it, and only the last lane passes from one vector to the next.
#include "ir/dialects/vector.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/contiguity.h"
#include "passes/schedule/cost_model.h"
#include "passes/transform/loop_ops.h"
#include "passes/vector/passes.h"

namespace weft {
namespace {

/// `total = total + x[i]; y[i] = total`, as `array.scan` is lowered.
const Combiner* combinerOfScan(const Structured& op) {
  if (op.isOnTensors() || op.isOrdered() || op.numInputs() != 1 || op.numOutputs() != 2 ||
      op.reductionLoops() != Ints{op.numLoops() - 1})
    return nullptr;
  const Op* step = op.body().front();
  const AffineMap all = AffineMap::identity(op.numLoops());
  const bool isScan =
      step->next() == op.body().back() && step->numResults() == 1 &&
      op.body().back()->operands() == Values(2, step->result()) &&
      std::ranges::is_permutation(step->operands(), Values{op.body().argument(0), op.body().argument(2)}) &&
      op.maps() == AffineMaps{all, all, AffineMap::projection(op.numLoops(), op.parallelLoops())};
  return isScan && !step->type().isBool() ? findCombiner(step->name()) : nullptr;
}

class ScanBuilder {
 public:
  ScanBuilder(Builder& builder, const Structured& op, const Combiner& combiner, int64_t lanes)
      : builder_(builder), op_(op), combiner_(combiner), lanes_(lanes), extents_(op.extents(builder)) {}

  void run() {
    const Ranges rows = mapped(op_.parallelLoops(), [&](int64_t loop) { return Range{0, extents_[loop]}; });
    const auto body = [&](const Values& variables, const Values&) {
      for (Value variable : variables) variable.named(loopName(variable.position()));
      buildRow(variables);
      return Values();
    };
    rows.empty() ? void(body({}, {}))
                 : buildParallel(builder_, rows, {}, {}, body).op()->setAttr(kNote, op_.op()->attr(kNote));
  }

 private:
  Value combine(Value left, Value right) { return builder_.make(combiner_.name, {left, right}); }

  Value scanVector(const Indices& at, Value before) {
    Value sums = loadLanes(builder_, op_.op()->operand(0), at, lanes_, lanes_);
    const Value neutral = combiner_.neutralValue(builder_, sums.type());
    for (int64_t shift = 1; shift < lanes_; shift *= 2) {
      const Ints moved = mapped(iota(lanes_), [&](int64_t lane) { return lanes_ + lane - shift; });
      sums = combine(shuffle(builder_, neutral, sums.named("sums"), moved), sums);
    }
    storeLanes(builder_, combine(before, sums.named("sums")), op_.output(), at, lanes_);
    return combine(before, shuffle(builder_, sums, sums, Ints(lanes_, lanes_ - 1)));
  }

  void buildRow(const Values& row) {
    const Values total = Values{op_.outputs()[1]} + row;
    const Index whole = endOfWholeTiles(builder_, {0, extents_.back(), lanes_}, "whole");
    const Value start = broadcast(builder_, builder_.make("memref.load", total), lanes_);
    const Loop vectors =
        buildFor(builder_, {0, whole, lanes_}, "at", {start}, [&](const Values& at, const Values& before) {
          return Values{scanVector(toIndices(row + at), before[0].named("before"))};
        });
    const Value lane = allocate(builder_, {lanes_}, start.type().element(), "memref.alloc").named("last");
    storeLanes(builder_, vectors.op()->result(), lane, {0}, lanes_);
    const Loop rest = buildFor(
        builder_, {whole, extents_.back()}, "at", {builder_.make("memref.load", {lane, builder_.index(0)})},
        [&](const Values& at, const Values& before) {
          const Value sum = combine(before[0].named("total"), builder_.make("memref.load", op_.inputs() + row + at));
          builder_.create("memref.store", Values{sum, op_.output()} + row + at);
          return Values{sum};
        });
    builder_.create("memref.store", Values{rest.op()->result()} + total);
  }

  Builder& builder_;
  const Structured& op_;
  const Combiner& combiner_;
  int64_t lanes_;
  Indices extents_;
};

}  // namespace

void vectorizeScans(Op* module, const PassOptions& options) {
  const Target target = Target::named(options.text("target", "native"));
  applyOnce(module, {structuredPattern("vectorize-scan", [&](const Structured& op, Rewriter& rewriter) {
              const Combiner* combiner = combinerOfScan(op);
              if (!combiner) return Outcome::Skipped;
              const int64_t lanes = std::min<int64_t>(lanesFor(target, op.op()), 16);
              const int64_t length = op.staticExtents().back();
              const auto isAdjacent = [](Value array) { return array.type().layout().strides.back() == 1; };
              if ((length != dynamic && length < 2 * lanes) || !isAdjacent(op.inputs()[0]) ||
                  !isAdjacent(op.output()) || mayOverlap(op))
                return rewriter.skip("its rows are short, or not adjacent in memory");
              ScanBuilder(rewriter, op, *combiner, lanes).run();
              return rewriter.erase(op.op());
            })});
}

}  // namespace weft
