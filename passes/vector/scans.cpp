// A running total along adjacent elements takes a vector at a time: shifts by 1, 2, 4, ... lanes give each lane the
// total of those before it, and only the last lane passes from one vector to the next.
#include "ir/dialects/shapes.h"
#include "ir/dialects/vector.h"
#include "passes/analysis/shuffles.h"
#include "passes/schedule/schedule.h"
#include "passes/transform/loop_ops.h"
#include "passes/vector/passes.h"

namespace weft {
namespace {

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

Outcome vectorizeScan(const Structured& op, Rewriter& rewriter) {
  const auto schedule = scheduleOf<VectorSchedule>(op.op());
  const Combiner* combiner = schedule && schedule->lanes > 1 ? combinerOfScan(op) : nullptr;
  if (!combiner) return Outcome::Skipped;
  ScanBuilder(rewriter, op, *combiner, schedule->lanes).run();
  return rewriter.erase(op.op());
}

}  // namespace

void vectorizeScans(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("vectorize-scan", vectorizeScan)});
}

}  // namespace weft
