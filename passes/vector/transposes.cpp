// An elementwise op that reads an input across its rows takes it in square blocks, which shuffles turn over.
#include <bit>

#include "ir/dialects/shapes.h"
#include "ir/dialects/vector.h"
#include "ir/ranges.h"
#include "passes/analysis/shuffles.h"
#include "passes/schedule/schedule.h"
#include "passes/transform/loop_ops.h"
#include "passes/transform/operand_maps.h"
#include "passes/vector/passes.h"

namespace weft {
namespace {

class Transposer {
 public:
  Transposer(Rewriter& rewriter, const Structured& op, OperandMaps nest, Transpose transpose, int64_t lanes)
      : rewriter_(rewriter),
        op_(op),
        nest_(std::move(nest)),
        transpose_(std::move(transpose)),
        lanes_(lanes),
        point_(nest_.extents.size()) {}

  void run() {
    forEachOtherLoop(0, [&] { forEachBlock(transpose_.row(), [&] { buildStrip(); }); });
    outermost_->setAttr(kNote, noteWith(op_.op(), str("turned over in blocks of {0} x {0}", lanes_)));
  }

 private:
  Op* repeat(const Range& range, std::string_view name, FunctionRef<void(Index)> body) {
    return forEach(rewriter_, range, name, [&](Value variable) {
      if (!outermost_) outermost_ = variable.region()->parentOp();
      body(variable);
    });
  }

  // Once such loops are unrolled, the host compiler keeps the block in registers.
  void unrolled(int64_t trips, std::string_view name, FunctionRef<void(Index)> body) {
    repeat({0, trips}, name, body)->setAttr(kUnroll, rewriter_.integerAttr(trips));
  }

  void forEachOtherLoop(int loop, FunctionRef<void()> body) {
    if (loop == count(point_)) return body();
    if (loop == transpose_.row() || loop == transpose_.column() || nest_.extents[loop] == 1)
      return forEachOtherLoop(loop + 1, body);
    repeat({0, nest_.extents[loop]}, loopName(loop), [&](const Index& trip) {
      point_[loop] = trip;
      forEachOtherLoop(loop + 1, body);
    });
  }

  void forEachBlock(int loop, FunctionRef<void()> body) {
    const Range blocks{0, nest_.extents[loop], lanes_};
    repeat(blocks, loopName(loop), [&](const Index& first) {
      point_[loop] = tileAt(rewriter_, blocks, first, Tail::ShiftBack, loop == transpose_.row() ? "top" : "left").first;
      body();
    });
  }

  Indices indicesOf(int operand, const Index& down, const Index& across) const {
    Indices point = point_;
    point[transpose_.row()] = point[transpose_.row()] + down;
    point[transpose_.column()] = point[transpose_.column()] + across;
    return Index::apply(nest_.maps[operand], point);
  }

  Value scratch(const Indices& extents, std::string_view name) {
    return allocate(rewriter_, extents, nest_.arrays[transpose_.input].type().element(), "memref.alloc").named(name);
  }

  void interleave(Value block, const Index& first, const Index& second) {
    const Value upper = loadLanes(rewriter_, block, {first, 0}, lanes_, lanes_).named("upper");
    const Value lower = loadLanes(rewriter_, block, {second, 0}, lanes_, lanes_).named("lower");
    const auto zipFrom = [&](int64_t start) {
      return shuffle(rewriter_, upper, lower,
                     mapped(iota(lanes_), [&](int64_t lane) { return start + lane / 2 + lane % 2 * lanes_; }));
    };
    const Value fronts = zipFrom(0).named("fronts");
    const Value backs = zipFrom(lanes_ / 2).named("backs");
    storeLanes(rewriter_, fronts, block, {first, 0}, lanes_);
    storeLanes(rewriter_, backs, block, {second, 0}, lanes_);
  }

  // Interleaving the rows that lie a power of two apart trades that bit of the row's index for one of the lane's.
  Value turnBlock() {
    const int input = transpose_.input;
    const Value block = scratch({lanes_, lanes_}, "block");
    unrolled(lanes_, "row", [&](const Index& row) {
      const Value vector = loadLanes(rewriter_, nest_.arrays[input], indicesOf(input, 0, row), lanes_, lanes_);
      storeLanes(rewriter_, vector, block, {row, 0}, lanes_);
    });
    unrolled(std::countr_zero<uint64_t>(lanes_), "round", [&](const Index& round) {
      const Index gap = rewriter_.make("arith.shrsi", materialize(rewriter_, {lanes_ / 2, round})).named("gap");
      unrolled(lanes_ / 2, "pair", [&](const Index& pair) {
        const Index row = named(rewriter_, pair * 2 - pair.mod(gap), "row");
        interleave(block, row, row + gap);
      });
    });
    return block;
  }

  // A copy goes straight to the output. Any other body runs on a strip of rows that has been turned over.
  void buildStrip() {
    const int output = op_.numInputs();
    const Index columns = nest_.extents[transpose_.column()];
    const bool isCopy = op_.yielded() == op_.body().argument(transpose_.input);
    const Value strip = isCopy ? Value() : scratch({lanes_, capacityFor(columns)}, "strip");
    forEachBlock(transpose_.column(), [&] {
      const Value block = turnBlock();
      unrolled(lanes_, "row", [&](const Index& row) {
        const Value vector = loadLanes(rewriter_, block, {row, 0}, lanes_, lanes_);
        isCopy ? storeLanes(rewriter_, vector, nest_.arrays[output], indicesOf(output, row, 0), lanes_)
               : storeLanes(rewriter_, vector, strip, {row, point_[transpose_.column()]}, lanes_);
      });
    });
    point_[transpose_.column()] = 0;
    if (!isCopy) applyBody(strip);
  }

  void applyBody(Value strip) {
    const auto body = [&](const Values& at, const Values&) {
      const auto addressOf = [&](int operand) {
        return Values{nest_.arrays[operand]} +
               materialize(rewriter_, indicesOf(operand, at[0].named("row"), at[1].named("column")));
      };
      const Values elements = mapped(iota(count(nest_.arrays)), [&](int operand) {
        if (!op_.reads(operand) || !nest_.arrays[operand].type().isArray()) return nest_.arrays[operand];
        return rewriter_.make("memref.load", operand == transpose_.input ? Values{strip} + at : addressOf(operand));
      });
      rewriter_.create("memref.store", rewriter_.cloneBody(op_.body(), elements) + addressOf(op_.numInputs()));
      return Values();
    };
    buildParallel(rewriter_, {{0, lanes_}, {0, nest_.extents[transpose_.column()]}}, {}, {}, body)
        .op()
        ->setAttr(kSerial, Attr::unit(rewriter_.context()));
  }

  Rewriter& rewriter_;
  const Structured& op_;
  OperandMaps nest_;
  Transpose transpose_;
  int64_t lanes_;
  Indices point_;
  Op* outermost_ = nullptr;
};

Outcome vectorizeTranspose(const Structured& op, Rewriter& rewriter) {
  const auto schedule = scheduleOf<VectorSchedule>(op.op());
  const auto transpose = schedule && schedule->lanes > 1 ? Transpose::of(op) : std::nullopt;
  if (!transpose) return Outcome::Skipped;
  const int64_t lanes = schedule->lanes;
  require(std::has_single_bit<uint64_t>(lanes), op.op(), "needs a power of two as the 'lanes' of its blocks");
  op.op()->setAttr(kVectors, {});
  OperandMaps nest = OperandMaps::of(rewriter, op);
  for (const Ints& loops : {transpose->rows, transpose->columns}) {
    const std::vector<int> run(loops.begin(), loops.end());
    for (int at = 1; at < count(run) && nest.canMerge(run[at], run[0]); ++at) nest.merge(rewriter, run[at], run[0]);
  }
  nest.dropOnes(rewriter);
  const Index side =
      minOf(rewriter, {nest.extents[transpose->row()], nest.extents[transpose->column()]}, "shorter_side");
  const auto inBlocks = [&] {
    Transposer(rewriter, op, nest, *transpose, lanes).run();
    return Values();
  };
  const auto asItIs = [&] {
    Mapping same;
    return rewriter.clone(op.op(), same)->results();
  };
  version(rewriter, compareIndices(rewriter, "sge", side, lanes), inBlocks, asItIs);
  return rewriter.erase(op.op());
}

}  // namespace

void vectorizeTransposes(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("vectorize-transpose", vectorizeTranspose)});
}

}  // namespace weft
