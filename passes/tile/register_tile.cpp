// A contraction on memrefs becomes loops around a block of vector accumulators, as `weft.registers` says. There is
// one inner kernel for all edges: rows past the end repeat the last one, and columns past the end are masked.
#include "ir/dialects/vector.h"
#include "passes/builtin_passes.h"
#include "passes/loops/widen.h"
#include "passes/schedule/schedule.h"
#include "passes/tile/buffers.h"
#include "passes/tile/contraction.h"

namespace weft {
namespace {

bool hasUnitStrideAlong(const Structured& op, int operand, int loop) {
  const Type type = op.op()->operand(operand).type();
  return op.maps()[operand].dims().back() == loop && type.layout().strides.back() == 1;
}

class RegisterTiler {
 public:
  RegisterTiler(Rewriter& rewriter, const Structured& op, const Contraction& loops, const RegisterSchedule& schedule)
      : rewriter_(rewriter),
        op_(op),
        loops_(loops),
        schedule_(schedule),
        extents_(op.extents(rewriter)),
        point_(extents_.size()),
        rows_(loops.m < 0 ? 1 : schedule.rows),
        width_(schedule.vectors * schedule.lanes) {}

  Outcome run() {
    Op* fill = fillBefore(op_);
    if (fill) initial_ = fill->operand(0);
    const Op* before = op_.op()->previous();
    buildBatches(0);
    for (Op* built = op_.op()->previous(); built != before; built = built->previous()) {
      if (!built->has(kLoop)) continue;
      const std::string subject = op_.op()->attr(kNote) ? op_.op()->attr(kNote).text() + "; " : "";
      built->setAttr(kNote, rewriter_.stringAttr(str("{}{} x {} in registers", subject, rows_, width_)));
      break;
    }
    if (fill) rewriter_.erase(fill);
    return rewriter_.erase(op_.op());
  }

 private:
  Loop repeat(const Range& range, std::string_view name, FunctionRef<void(Value)> body) {
    return buildFor(rewriter_, range, name, {}, [&](const Values& variables, const Values&) {
      body(variables[0]);
      return Values();
    });
  }

  // Where the operand is read for this row, column and step of the reduction.
  Indices indicesOf(int operand, const Index& row, const Index& column, const Index& step) {
    if (loops_.m >= 0) point_[loops_.m] = row;
    point_[loops_.n] = column;
    point_[loops_.k] = step;
    return Index::apply(op_.maps()[operand], point_);
  }

  Value load(Value memref, const Indices& indices) {
    return rewriter_.make("memref.load", Values{memref} + materialize(rewriter_, indices));
  }
  void store(Value value, Value memref, const Indices& indices) {
    rewriter_.create("memref.store", Values{value, memref} + materialize(rewriter_, indices));
  }
  Value operand(int position) const { return op_.op()->operand(position); }
  Index numRows() const { return loops_.m < 0 ? 1 : extents_[loops_.m]; }
  Index numColumns() const { return extents_[loops_.n]; }

  // How many lanes of a vector of the block at `column` are in bounds.
  Index validLanes(const Index& column, int64_t vector) const {
    const int64_t wholeVectors = numColumns().constant() ? floorMod(numColumns().extent() - 1, width_) + 1 : 0;
    const bool isWhole = numColumns().isMultipleOf(width_) || (vector + 1) * schedule_.lanes <= wholeVectors;
    return isWhole ? schedule_.lanes : numColumns() - column - vector * schedule_.lanes;
  }

  Value scratch(const Indices& extents, int source, std::string_view name) {
    const Value origin = underlying(operand(source));
    const Indices sizes = mapped(
        extents, [](const Index& extent) { return extent.constantBound() ? Index(*extent.constantBound()) : extent; });
    return allocate(rewriter_, sizes, operand(source).type().element(), "memref.alloc")
        .named(origin.isNamed() ? str("{}_{}", origin.name(), name) : std::string(name));
  }

  void buildBatches(int loop) {
    if (loop == op_.numLoops()) return buildDepthBlocks();
    if (loop == loops_.m || loop == loops_.n || loop == loops_.k || extents_[loop] == 1) return buildBatches(loop + 1);
    repeat({0, extents_[loop]}, "batch", [&](Value batch) {
      point_[loop] = batch;
      buildBatches(loop + 1);
    });
  }

  void buildDepthBlocks() {
    const Index depth = extents_[loops_.k];
    if (schedule_.depth == 0 || depth.constantBound().value_or(INT64_MAX) <= schedule_.depth)
      return buildBlock(0, depth);
    // An empty sum still has to store its initial value.
    repeat({0, maxOf(rewriter_, {depth, 1}, "k_end"), schedule_.depth}, "k0", [&](Value first) {
      buildBlock(first, depth.isMultipleOf(schedule_.depth) && depth.constant()
                            ? schedule_.depth
                            : minOf(rewriter_, {schedule_.depth, depth - first}, "k_count"));
    });
  }

  // panels[j / width][k][j % width] = b[k][j]
  Value packColumns(const Index& first, const Index& depth) {
    const Value panels = scratch({numColumns().ceilDiv(width_), depth, width_}, loops_.b, "panels");
    const Range allPanels{0, numColumns().ceilDiv(width_)};
    const auto copyVectors = [&](Value k, Value panel) {
      for (int64_t vector = 0; vector < schedule_.vectors; ++vector) {
        const Index column = Index(panel) * width_;
        const Indices from = indicesOf(loops_.b, 0, column + vector * schedule_.lanes, first + k);
        const Value lanes = loadLanes(rewriter_, operand(loops_.b), from, schedule_.lanes, validLanes(column, vector));
        storeLanes(rewriter_, lanes, panels, {panel, k, vector * schedule_.lanes}, schedule_.lanes);
      }
    };
    const auto copyElements = [&](Value k, Value panel) {
      repeat({0, width_}, "lane", [&](Value lane) {
        const Index wanted = Index(panel) * width_ + lane;
        const Index column =
            numColumns().isMultipleOf(width_) ? wanted : minOf(rewriter_, {wanted, numColumns() - 1}, "column");
        store(load(operand(loops_.b), indicesOf(loops_.b, 0, column, first + k)), panels, {panel, k, lane});
      });
    };
    // Either way the source is read along its rows.
    if (hasUnitStrideAlong(op_, loops_.b, loops_.n)) {
      repeat({0, depth}, "k",
             [&](Value k) { repeat(allPanels, "panel", [&](Value panel) { copyVectors(k, panel); }); });
    } else {
      repeat(allPanels, "panel", [&](Value panel) {
        repeat({0, depth}, "k", [&](Value k) { copyElements(k, panel); });
      });
    }
    return panels;
  }

  Value packRows(const Indices& rows, const Index& first, const Index& depth) {
    const Value strip = scratch({depth, rows_}, loops_.a, "strip");
    repeat({0, depth}, "k", [&](Value k) {
      for (int row = 0; row < rows_; ++row)
        store(load(operand(loops_.a), indicesOf(loops_.a, rows[row], 0, first + k)), strip, {k, row});
    });
    return strip;
  }

  void buildBlock(const Index& first, const Index& depth) {
    const bool packs = schedule_.packsColumns || !hasUnitStrideAlong(op_, loops_.b, loops_.n);
    const Value panels = packs ? packColumns(first, depth) : Value();
    repeat({0, numRows(), rows_}, "i", [&](Value top) {
      const int64_t sureRows = numRows().isMultipleOf(rows_) ? rows_
                               : numRows().constant()        ? floorMod(numRows().extent() - 1, rows_) + 1
                                                             : 1;
      const Indices rows = mapped(iota(rows_), [&](int64_t row) {
        return row < sureRows ? Index(top) + row : minOf(rewriter_, {Index(top) + row, numRows() - 1}, str("row{}", row));
      });
      const Value strip = schedule_.packsRows ? packRows(rows, first, depth) : Value();
      repeat({0, numColumns().ceilDiv(width_)}, "panel", [&](Value panel) {
        buildKernel({rows, panel, first, depth, panels, strip});
      });
    });
  }

  struct Block {
    Indices rows;
    Index panel;
    Index first;
    Index depth;
    Value panels;
    Value strip;
  };

  Values loadAccumulators(const Block& block) {
    const Value initial = initial_ ? broadcast(rewriter_, initial_, schedule_.lanes) : Value();
    if (initial && block.first == 0) return Values(rows_ * schedule_.vectors, initial);
    const Index column = block.panel * width_;
    // The first block of the reduction loads no lane, and so starts from the fill.
    const Indices valid = mapped(iota(schedule_.vectors), [&](int64_t vector) {
      return initial ? minOf(rewriter_, {validLanes(column, vector), block.first * schedule_.lanes}, "started")
                     : validLanes(column, vector);
    });
    Values sums;
    for (const Index& row : block.rows) {
      for (int64_t vector = 0; vector < schedule_.vectors; ++vector) {
        sums.push_back(loadLanes(rewriter_, op_.output(), indicesOf(2, row, column + vector * schedule_.lanes, 0),
                                 schedule_.lanes, valid[vector], initial));
      }
    }
    return sums;
  }

  Values buildStep(const Block& block, Value k, const Values& sums) {
    const Values columns = mapped(iota(schedule_.vectors), [&](int64_t vector) {
      const int64_t lane = vector * schedule_.lanes;
      const Value lanes =
          block.panels ? loadLanes(rewriter_, block.panels, {block.panel, k, lane}, schedule_.lanes, schedule_.lanes)
                       : loadLanes(rewriter_, operand(loops_.b),
                                   indicesOf(loops_.b, 0, block.panel * width_ + lane, block.first + k),
                                   schedule_.lanes, validLanes(block.panel * width_, vector));
      return lanes.constant() ? lanes : lanes.named(str("right{}", vector));
    });
    Values updated;
    for (int row = 0; row < rows_; ++row) {
      const Value element = block.strip
                                ? load(block.strip, {k, row})
                                : load(operand(loops_.a), indicesOf(loops_.a, block.rows[row], 0, block.first + k));
      element.named(str("left{}", row));
      for (Value column : columns) {
        Mapping values;
        values.map({op_.body().argument(loops_.a), op_.body().argument(loops_.b), op_.body().argument(2)},
                   {element, column, sums[updated.size()]});
        for (const Op* inner : op_.body()) {
          if (inner->has(kConstant)) rewriter_.clone(inner, values);
          if (inner->def().scalar)
            values.map(inner->result(), applyToLanes(rewriter_, inner, values(inner->operands()), schedule_.lanes));
        }
        updated.push_back(values(op_.body().back()->operand(0)));
      }
    }
    return updated;
  }

  void buildKernel(const Block& block) {
    const Loop loop =
        buildFor(rewriter_, {0, block.depth}, "k", loadAccumulators(block),
                 [&](const Values& variables, const Values& sums) { return buildStep(block, variables[0], sums); });
    const Index column = block.panel * width_;
    for (Value sum : loop.op()->results()) {
      const auto [row, vector] = std::pair(sum.position() / schedule_.vectors, sum.position() % schedule_.vectors);
      loop.carried()[sum.position()].named(str("sum{}{}", row, vector));
      storeLanes(rewriter_, sum, op_.output(), indicesOf(2, block.rows[row], column + vector * schedule_.lanes, 0),
                 validLanes(column, vector));
    }
  }

  Rewriter& rewriter_;
  const Structured& op_;
  Contraction loops_;
  RegisterSchedule schedule_;
  Indices extents_;
  Indices point_;
  int64_t rows_;
  int64_t width_;
  Value initial_;
};

Outcome tileForRegisters(const Structured& op, Rewriter& rewriter) {
  const auto schedule = RegisterSchedule::of(op.op());
  if (!schedule) return Outcome::Skipped;
  const auto loops = Contraction::of(op);
  if (!loops || op.isOnTensors()) return rewriter.skip("it is not a contraction on memrefs");
  if (!hasUnitStrideAlong(op, 2, loops->n)) return rewriter.skip("the columns of its output are not adjacent");
  if (mayOverlap(op)) return rewriter.skip("its output may overlap an input");
  return RegisterTiler(rewriter, op, *loops, *schedule).run();
}

}  // namespace

void tileRegisters(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("register-tile", tileForRegisters)});
}

}  // namespace weft
