// A contraction on memrefs becomes loops around a block of vector accumulators, as `weft.registers` says. There is
// one inner kernel for all edges: rows past the end repeat the last one, and columns past the end are left out when
// the block's sums join the output.
#include "ir/dialects/vector.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/contraction.h"
#include "passes/builtin_passes.h"
#include "passes/loops/widen.h"
#include "passes/schedule/schedule.h"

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
        combiner_(*op.accumulation()->first),
        extents_(op.extents(rewriter)),
        point_(extents_.size()),
        rows_(loops.m < 0 ? 1 : schedule.rows),
        width_(schedule.vectors * schedule.lanes) {}

  Outcome run() {
    Op* fill = fillBefore(op_);
    if (fill && fill->operand(0).constant() != Attr::splat(element(), combiner_.neutral(element().dtype())))
      fill = nullptr;
    startsEmpty_ = fill != nullptr;
    const Op* before = op_.op()->previous();
    buildBatches(0);
    for (Op* built = op_.op()->previous(); built != before; built = built->previous()) {
      if (!built->has(kLoop)) continue;
      built->setAttr(kNote, noteWith(op_.op(), str("{} x {} in registers", rows_, width_)));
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
  Type element() const { return op_.output().type().element(); }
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
    // One more row keeps the panels from all starting in the same set of the cache.
    const Value panels = scratch({numColumns().ceilDiv(width_), depth + 1, width_}, loops_.b, "panels");
    const auto copyVectors = [&](const Index& k, const Index& panel) {
      for (int64_t vector = 0; vector < schedule_.vectors; ++vector) {
        const Indices from = indicesOf(loops_.b, 0, panel * width_ + vector * schedule_.lanes, first + k);
        const Value lanes = loadLanes(rewriter_, operand(loops_.b), from, schedule_.lanes, schedule_.lanes);
        storeLanes(rewriter_, lanes, panels, {panel, k, vector * schedule_.lanes}, schedule_.lanes);
      }
    };
    const auto copyElements = [&](const Index& k, const Index& panel) {
      repeat({0, width_}, "lane", [&](Value lane) {
        const Index wanted = panel * width_ + lane;
        const Index column =
            numColumns().isMultipleOf(width_) ? wanted : minOf(rewriter_, {wanted, numColumns() - 1}, "column");
        store(load(operand(loops_.b), indicesOf(loops_.b, 0, column, first + k)), panels, {panel, k, lane});
      });
    };
    // Whole panels of adjacent columns move as vectors. Either way the source is read along its rows.
    const Index numWhole = hasUnitStrideAlong(op_, loops_.b, loops_.n) ? numColumns().floorDiv(width_) : 0;
    if (!(numWhole == 0))
      repeat({0, depth}, "k", [&](Value k) {
        repeat({0, numWhole}, "panel", [&](Value panel) { copyVectors(k, panel); });
      });
    if (numWhole == 0 || !numColumns().isMultipleOf(width_)) {
      repeat({numWhole, numColumns().ceilDiv(width_)}, "panel", [&](Value panel) {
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
    const Value resumes = compare(rewriter_, "sgt", first.materialize(rewriter_), rewriter_.index(0)).named("resumes");
    repeat({0, numRows(), rows_}, "i", [&](Value top) {
      const int64_t sureRows = numRows().isMultipleOf(rows_) ? rows_
                               : numRows().constant()        ? floorMod(numRows().extent() - 1, rows_) + 1
                                                             : 1;
      const Indices rows = mapped(iota(rows_), [&](int64_t row) {
        return Index(top) + (row < sureRows ? row : minOf(rewriter_, {row, numRows() - 1 - top}, str("row{}", row)));
      });
      const Value strip = schedule_.packsRows ? packRows(rows, first, depth) : Value();
      repeat({0, numColumns().ceilDiv(width_)}, "panel", [&](Value panel) {
        buildKernel({rows, panel, first, depth, panels, strip, resumes});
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
    Value resumes;  // whether an earlier block of the reduction has written the output
  };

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

  // Each panel asks for its part of the next rows, so that they have arrived when the last panel is done.
  void prefetchNextRows(const Block& block) {
    const int64_t perLine = kCacheLine / byteSize(operand(loops_.a).type().dtype());
    const Index step = minOf(rewriter_, {block.panel * perLine, block.depth - 1}, "k_ahead");
    repeat({block.rows[0] + rows_, minOf(rewriter_, {block.rows[0] + 2 * rows_, numRows()}, "next_end")}, "next",
           [&](Value row) {
             rewriter_.create(
                 "weft.prefetch",
                 Values{operand(loops_.a)} + materialize(rewriter_, indicesOf(loops_.a, row, 0, block.first + step)));
           });
  }

  // The output from the block's first element on, which keeps the indices in the source short.
  Value cornerOf(const Block& block) {
    Slice slice = Slice::whole(extentsOf(rewriter_, op_.output()));
    slice.offsets = indicesOf(2, block.rows[0], block.panel * width_, 0);
    for (int axis = 0; axis < count(slice.sizes); ++axis) slice.sizes[axis] = slice.sizes[axis] - slice.offsets[axis];
    return extractSlice(rewriter_, op_.output(), slice).named("corner");
  }

  Indices withinCorner(const Index& row, const Index& column) {
    const Indices origin = indicesOf(2, 0, 0, 0);
    const Indices place = indicesOf(2, row, column, 0);
    return mapped(iota(count(place)), [&](int64_t axis) { return place[axis] - origin[axis]; });
  }

  // All loads come before any store, since repeated rows share their place.
  void addVectors(const Block& block, Value corner, Values sums, FunctionRef<Index(int64_t)> lanesOf) {
    const auto placeOf = [&](int64_t at) {
      return withinCorner(block.rows[at / schedule_.vectors] - block.rows[0], at % schedule_.vectors * schedule_.lanes);
    };
    const Value neutral = combiner_.neutralValue(rewriter_, sums[0].type());
    for (int at = 0; at < count(sums) && !(startsEmpty_ && block.first == 0); ++at) {
      const Index valid = lanesOf(at % schedule_.vectors);
      const Value earlier = !startsEmpty_ ? loadLanes(rewriter_, corner, placeOf(at), schedule_.lanes, valid)
                            : valid == schedule_.lanes
                                ? loadIf(rewriter_, block.resumes, corner, placeOf(at), neutral)
                                : loadLanes(rewriter_, corner, placeOf(at), schedule_.lanes,
                                            minOf(rewriter_, {valid, block.first * schedule_.lanes}), neutral);
      sums[at] = rewriter_.make(combiner_.name, {sums[at], earlier})
                     .named(str("total{}{}", at / schedule_.vectors, at % schedule_.vectors));
    }
    for (int at = 0; at < count(sums); ++at)
      storeLanes(rewriter_, sums[at], corner, placeOf(at), lanesOf(at % schedule_.vectors));
  }

  // Masks for each vector would cost every block more than the ragged one loses here.
  void addElements(const Block& block, Value corner, const Values& sums) {
    const Value edge = allocate(rewriter_, {rows_, width_}, element(), "memref.alloc").named("edge");
    for (int at = 0; at < count(sums); ++at)
      storeLanes(rewriter_, sums[at], edge, {at / schedule_.vectors, at % schedule_.vectors * schedule_.lanes},
                 schedule_.lanes);
    repeat({0, minOf(rewriter_, {rows_, numRows() - block.rows[0]}, "edge_rows")}, "row", [&](Value row) {
      repeat({0, numColumns() - block.panel * width_}, "lane", [&](Value lane) {
        const Indices place = withinCorner(row, lane);
        const Value sum = load(edge, {row, lane}).named("sum");
        const auto add = [&] { return Values{rewriter_.make(combiner_.name, {sum, load(corner, place)})}; };
        store(startsEmpty_
                  ? buildIf(rewriter_, block.resumes, add, [&] { return Values{sum}; })->result().named("total")
                  : add()[0],
              corner, place);
      });
    });
  }

  void buildKernel(const Block& block) {
    if (schedule_.prefetches && loops_.m >= 0) prefetchNextRows(block);
    const Values neutrals(rows_ * schedule_.vectors,
                          combiner_.neutralValue(rewriter_, Type::vector(schedule_.lanes, element())));
    const Loop loop =
        buildFor(rewriter_, {0, block.depth}, "k", neutrals,
                 [&](const Values& variables, const Values& sums) { return buildStep(block, variables[0], sums); });
    if (schedule_.unroll > 1) loop.op()->setAttr(kUnroll, rewriter_.integerAttr(schedule_.unroll));
    for (int at = 0; at < count(neutrals); ++at)
      loop.carried()[at].named(str("sum{}{}", at / schedule_.vectors, at % schedule_.vectors));

    const Values sums = loop.op()->results();
    const Value corner = cornerOf(block);
    const Index column = block.panel * width_;
    if (numColumns().isMultipleOf(width_) || numColumns().constant().value_or(INT64_MAX) < width_) {
      return addVectors(block, corner, sums, [&](int64_t vector) { return validLanes(0, vector); });
    }
    const Value isWhole =
        compare(rewriter_, "sle", (column + width_).materialize(rewriter_), numColumns().materialize(rewriter_));
    const auto whole = [&] {
      addVectors(block, corner, sums, [&](int64_t) { return schedule_.lanes; });
      return Values();
    };
    buildIf(rewriter_, isWhole, whole, [&] {
      addElements(block, corner, sums);
      return Values();
    });
  }

  Rewriter& rewriter_;
  const Structured& op_;
  Contraction loops_;
  RegisterSchedule schedule_;
  const Combiner& combiner_;
  Indices extents_;
  Indices point_;
  int64_t rows_;
  int64_t width_;
  bool startsEmpty_ = false;  // the output holds nothing yet, so the first block need not read it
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
