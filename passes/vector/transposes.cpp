// An elementwise op that reads an input across its rows takes it in square blocks, which shuffles turn over.
#include <bit>

#include "ir/dialects/vector.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/body.h"
#include "passes/analysis/contiguity.h"
#include "passes/analysis/contraction.h"
#include "passes/schedule/cost_model.h"
#include "passes/transform/loop_ops.h"
#include "passes/transform/operand_maps.h"
#include "passes/vector/passes.h"

namespace weft {
namespace {

// Interleaving two vectors of this size is one instruction everywhere.
constexpr int64_t kShortVectorBytes = 16;

/// The loops along the output's rows and columns. The input has its neighbouring elements along the former.
struct Crossing {
  int input;
  int row;
  int column;
};

int loopAlongLastAxis(Value array, const AffineMap& map) {
  const int axis = array.type().isArray() && !map.results.empty() ? lastLongAxis(array.type()) : -1;
  const int loop = axis < 0 ? -1 : map.results[axis].asDim();
  return loop >= 0 && isUnitStride(array, map, loop) ? loop : -1;
}

std::optional<Crossing> crossingOf(const Structured& op) {
  const int column = loopAlongLastAxis(op.output(), op.outputMap());
  for (int input = 0; input < op.numInputs() && column >= 0; ++input) {
    const Value array = op.op()->operand(input);
    const AffineMap& map = op.maps()[input];
    const int row = loopAlongLastAxis(array, map);
    if (op.reads(input) && row >= 0 && row != column && map.usesDim(column) && !array.type().element().isBool())
      return Crossing{input, row, column};
  }
  return std::nullopt;
}

// The loops in the order of the array's axes, from `last` back, for as long as they can become one with it.
Ints loopsToMerge(const Structured& op, const AffineMap& map, int last) {
  const Shape extents = op.staticExtents();
  const OperandMaps nest{op.op()->operands(), op.maps(), {}};
  Ints loops = map.dims();
  std::erase_if(loops, [&](int64_t loop) { return loop < 0 || extents[loop] == 1; });
  Ints run = {last};
  for (int at = indexOf(loops, last); at > 0; --at) {
    if (!nest.canMerge(static_cast<int>(loops[at - 1]), static_cast<int>(loops[at]))) break;
    run.push_back(loops[at - 1]);
  }
  return run;
}

class Transposer {
 public:
  Transposer(Rewriter& rewriter, const Structured& op, OperandMaps nest, Crossing crossing, int64_t lanes)
      : rewriter_(rewriter),
        op_(op),
        nest_(std::move(nest)),
        crossing_(crossing),
        lanes_(lanes),
        point_(nest_.extents.size()) {}

  void run() {
    forEachOtherLoop(0, [&] { forEachBlock(crossing_.row, [&] { buildStrip(); }); });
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
    if (loop == crossing_.row || loop == crossing_.column || nest_.extents[loop] == 1)
      return forEachOtherLoop(loop + 1, body);
    repeat({0, nest_.extents[loop]}, loopName(loop), [&](const Index& trip) {
      point_[loop] = trip;
      forEachOtherLoop(loop + 1, body);
    });
  }

  void forEachBlock(int loop, FunctionRef<void()> body) {
    const Range blocks{0, nest_.extents[loop], lanes_};
    repeat(blocks, loopName(loop), [&](const Index& first) {
      point_[loop] = tileAt(rewriter_, blocks, first, Tail::ShiftBack, loop == crossing_.row ? "top" : "left").first;
      body();
    });
  }

  Indices indicesOf(int operand, const Index& down, const Index& across) const {
    Indices point = point_;
    point[crossing_.row] = point[crossing_.row] + down;
    point[crossing_.column] = point[crossing_.column] + across;
    return Index::apply(nest_.maps[operand], point);
  }

  Value scratch(const Indices& extents, std::string_view name) {
    return allocate(rewriter_, extents, nest_.arrays[crossing_.input].type().element(), "memref.alloc").named(name);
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
    const int input = crossing_.input;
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
    const Index columns = nest_.extents[crossing_.column];
    const bool isCopy = op_.yielded() == op_.body().argument(crossing_.input);
    const Value strip = isCopy ? Value() : scratch({lanes_, capacityFor(columns)}, "strip");
    forEachBlock(crossing_.column, [&] {
      const Value block = turnBlock();
      unrolled(lanes_, "row", [&](const Index& row) {
        const Value vector = loadLanes(rewriter_, block, {row, 0}, lanes_, lanes_);
        isCopy ? storeLanes(rewriter_, vector, nest_.arrays[output], indicesOf(output, row, 0), lanes_)
               : storeLanes(rewriter_, vector, strip, {row, point_[crossing_.column]}, lanes_);
      });
    });
    point_[crossing_.column] = 0;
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
        return rewriter_.make("memref.load", operand == crossing_.input ? Values{strip} + at : addressOf(operand));
      });
      rewriter_.create("memref.store", rewriter_.cloneBody(op_.body(), elements) + addressOf(op_.numInputs()));
      return Values();
    };
    buildParallel(rewriter_, {{0, lanes_}, {0, nest_.extents[crossing_.column]}}, {}, {}, body)
        .op()
        ->setAttr(kSerial, Attr::unit(rewriter_.context()));
  }

  Rewriter& rewriter_;
  const Structured& op_;
  OperandMaps nest_;
  Crossing crossing_;
  int64_t lanes_;
  Indices point_;
  Op* outermost_ = nullptr;
};

// A block has sides of a whole vector where one instruction interleaves two of them.
int64_t sideOfBlock(const Target& target, int64_t elementBytes, int64_t shortest) {
  const int64_t wide = target.vectorBytes / elementBytes;
  return target.has(kWidePermutes) && elementBytes >= 4 && shortest >= wide ? wide : kShortVectorBytes / elementBytes;
}

Outcome vectorizeTranspose(const Structured& op, Rewriter& rewriter, const Target& target) {
  if (op.isOnTensors() || !op.isElementwise() || !isPlainArithmetic(op) || op.op()->attr(kUnrollAndJam))
    return Outcome::Skipped;
  const auto crossing = crossingOf(op);
  if (!crossing) return Outcome::Skipped;
  if (!isIdempotent(op)) return rewriter.skip("it reads what it writes, so blocks may not overlap");
  const Ints rows = loopsToMerge(op, op.maps()[crossing->input], crossing->row);
  const Ints columns = loopsToMerge(op, op.outputMap(), crossing->column);
  const int64_t shortest = std::min(mostTrips(op, rows), mostTrips(op, columns));
  const int64_t lanes = sideOfBlock(target, byteSize(op.op()->operand(crossing->input).type().dtype()), shortest);
  if (shortest < lanes || mostTrips(op, iota(op.numLoops())) < kSmallArray) return rewriter.skip("it is small");

  OperandMaps nest = OperandMaps::of(rewriter, op);
  for (const Ints& loops : {rows, columns}) {
    const std::vector<int> run(loops.begin(), loops.end());
    for (int at = 1; at < count(run) && nest.canMerge(run[at], run[0]); ++at) nest.merge(rewriter, run[at], run[0]);
  }
  nest.dropOnes(rewriter);
  const Index side = minOf(rewriter, {nest.extents[crossing->row], nest.extents[crossing->column]}, "shorter_side");
  const auto inBlocks = [&] {
    Transposer(rewriter, op, nest, *crossing, lanes).run();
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

void vectorizeTransposes(Op* module, const PassOptions& options) {
  const Target target = Target::named(options.text("target", "native"));
  applyOnce(module, {structuredPattern("vectorize-transpose", [&](const Structured& op, Rewriter& rewriter) {
              return vectorizeTranspose(op, rewriter, target);
            })});
}

}  // namespace weft
