// The macrokernel: a contraction on memrefs becomes loops around a microkernel, as `weft.registers` says.
//
//   for each batch
//     for each block of KC steps of the sum       the columns may be packed here
//       for each micropanel of MR rows
//         for each panel of NR columns            microkernel.cpp
//
// If B is streamed, the panel loop goes outside the micropanel loop, so that B comes from memory once. If B is also
// prepacked, it goes outside the loop over blocks of KC too.
#include "ir/dialects/vector.h"
#include "passes/analysis/contiguity.h"
#include "passes/transform/loop_ops.h"
#include "passes/vector/packing.h"
#include "passes/vector/passes.h"

namespace weft {
namespace {

class Macrokernel {
 public:
  Macrokernel(Rewriter& rewriter, ContractionNest nest)
      : rewriter_(rewriter), nest_(std::move(nest)), loops_(nest_.loops), lanes_(nest_.schedule.lanes) {
    place_.point.resize(nest_.extents.size());
    place_.steps = nest_.extents;
    place_.packed.resize(nest_.arrays.size());
  }

  void run() {
    forEachTrip(loops_.batch + subrange(loops_.n, 0, count(loops_.n) - 1), "batch", [&] {
      if (nest_.readsPanels())
        return forEachPanel([&](const std::vector<Columns>& vectors) {
          forEachBlock(0, 0, [&] { forEachMicropanel([&] { buildMicrokernel(rewriter_, nest_, place_, vectors); }); });
        });
      forEachBlock(0, 0, [&] { nest_.streamed() >= 0 ? buildStreamedBlock() : buildBlock(); });
    });
    const std::string epilogue = nest_.epilogue ? nest_.epilogue->op()->attr(kNote).text() : "";
    if (first_)
      first_->setAttr(kNote,
                      noteWith(nest_.op.op(), str("{}{}{} x {} in registers", epilogue, epilogue.empty() ? "" : "; ",
                                                  nest_.numRows(), nest_.width())));
  }

 private:
  void repeat(const Range& range, std::string_view name, FunctionRef<void(Value)> body) {
    ++depth_;
    Op* loop = forEach(rewriter_, range, name, body);
    if (--depth_ == 0 && !first_) first_ = loop;
  }

  void forEachTrip(const Ints& loops, std::string_view name, FunctionRef<void()> body) {
    if (loops.empty()) return body();
    repeat({0, nest_.extents[loops[0]]}, name, [&](Value trip) {
      place_.point[loops[0]] = trip;
      forEachTrip(subrange(loops, 1), name, body);
    });
  }

  // `started` is positive in all blocks but the first.
  void forEachBlock(int position, const Index& started, FunctionRef<void()> body) {
    if (position == count(loops_.k)) {
      if (nest_.isBlocked()) place_.resumes = compareIndices(rewriter_, "sgt", started, 0).named("resumes");
      return body();
    }
    const int64_t loop = loops_.k[position];
    const int64_t size = nest_.blocks[loop];
    const Index& extent = nest_.extents[loop];
    if (size == 0) return forEachBlock(position + 1, started, body);
    // An empty sum still has to store its initial value.
    repeat({0, maxOf(rewriter_, {extent, 1}, "k_end"), size}, "k0", [&](Value first) {
      place_.point[loop] = first;
      const bool isWhole = extent.constant().value_or(0) > 0 && isMultipleOf(extent, size);
      place_.steps[loop] = isWhole ? size : minOf(rewriter_, {size, extent - first}, "k_count");
      forEachBlock(position + 1, started + first, body);
    });
  }

  void buildBlock() {
    for (int input = 0; input < nest_.output(); ++input) {
      if (nest_.packsColumns(input)) place_.packed[input] = packColumns(rewriter_, nest_, place_, input);
    }
    if (nest_.decoded) {
      place_.decoded = allocateDecoded(rewriter_, nest_, place_);
      forEachPanel([&](const std::vector<Columns>& vectors) { buildDecoder(rewriter_, nest_, place_, vectors); });
    }
    forEachMicropanel([&] {
      forEachPanel([&](const std::vector<Columns>& vectors) { buildMicrokernel(rewriter_, nest_, place_, vectors); });
    });
  }

  // The first micropanel copies each panel as it reads it. In place, B's rows would crowd a few sets of the L1 cache.
  void buildStreamedBlock() {
    const Value panel = allocatePanel(rewriter_, nest_, place_);
    const Index total = nest_.totalRows();
    const Index first = minOf(rewriter_, {nest_.numRows(), total}, "first_rows");
    forEachPanel([&](const std::vector<Columns>& vectors) {
      const auto build = [&](const Index& from, const Index& to, Value copy, bool fills) {
        place_.panel = copy;
        place_.fillsPanel = fills;
        if (from != to) forEachMicropanel([&] { buildMicrokernel(rewriter_, nest_, place_, vectors); }, from, to);
      };
      if (!isWholePanel(vectors)) return build(0, total, {}, false);
      // Behind the last whole panel comes the first of the next block.
      const Index next = vectors[0].first + nest_.width();
      const Index wraps =
          minOf(rewriter_, {1, maxOf(rewriter_, {0, next + nest_.width() - nest_.totalColumns()})}, "is_last");
      place_.stepsToNext = wraps * place_.steps[loops_.k.back()];
      place_.columnsToNext = named(rewriter_, Index(nest_.width()) - wraps * next, "ahead");
      build(0, first, panel, true);
      build(first, total, panel, false);
    });
  }

  bool isWholePanel(const std::vector<Columns>& vectors) const {
    return count(vectors) == nest_.schedule.vectors && vectors.back().valid == lanes_;
  }

  Ints loopsAroundMicropanels() const { return subrange(loops_.m, 0, count(loops_.m) - count(nest_.rowLoops())); }

  // The trips of the loops over rows for the row with this number.
  Indices tripsOfRow(const Index& number, int64_t row) {
    if (nest_.rowLoops().size() < 2) return {number};
    const Index length = nest_.extents[loops_.row()];
    const Index line = named(rewriter_, number.floorDiv(length), str("y{}", row));
    return {line, named(rewriter_, number - line * length, str("x{}", row))};
  }

  // Counts the micropanels through all loops over rows.
  Prefetcher prefetcherAt(const Index& top) {
    Index position = 0;
    Index total = 1;
    const auto descend = [&](const Index& trip, const Index& trips) {
      position = position * trips + trip;
      total = total * trips;
    };
    for (int64_t loop : loopsAroundMicropanels()) descend(place_.point[loop], nest_.extents[loop]);
    descend(top.floorDiv(nest_.numRows()), nest_.totalRows().ceilDiv(nest_.numRows()));
    // A name keeps the division out of the inner loop.
    return {named(rewriter_, position, "micropanel"), named(rewriter_, Index(nest_.width()).ceilDiv(total), "share")};
  }

  void forEachMicropanel(FunctionRef<void()> body) { forEachMicropanel(body, 0, nest_.totalRows()); }

  void forEachMicropanel(FunctionRef<void()> body, const Index& from, const Index& to) {
    const int64_t height = nest_.numRows();
    const Index total = nest_.totalRows();
    const int64_t sureRows = isMultipleOf(total, height) ? height
                             : total.constant()          ? floorMod(total.extent() - 1, height) + 1
                                                         : 1;
    forEachTrip(loopsAroundMicropanels(), "line", [&] {
      repeat({from, to, height}, "i", [&](Value top) {
        place_.rows = mapped(iota(height), [&](int64_t row) {
          const Index offset = row < sureRows ? row : minOf(rewriter_, {row, total - 1 - top}, str("row{}", row));
          return tripsOfRow(offset + top, row);
        });
        if (nest_.streamed() >= 0) place_.micropanel = prefetcherAt(top);
        body();
      });
    });
  }

  // Whole panels, and then what is left: in one narrower kernel if its width is known, and else in parts.
  void forEachPanel(FunctionRef<void(const std::vector<Columns>&)> body) {
    const int64_t width = nest_.width();
    const Index columns = nest_.totalColumns();
    const Index numWhole = columns.floorDiv(width);
    if (numWhole != 0 && mostOf(columns) >= width) {
      repeat({0, numWhole}, "panel", [&](Value panel) {
        body(mapped(iota(nest_.schedule.vectors), [&](int64_t vector) {
          return Columns{Index(panel) * width + vector * lanes_, lanes_};
        }));
      });
    }
    if (isMultipleOf(columns, width)) return;
    if (!columns.constant()) {
      const int64_t panel = nest_.prepackedWidth();
      const int64_t step = panel > 0 && panel < width ? panel : lanes_;
      return repeat({numWhole * width, columns, step}, "j", [&](Value first) {
        body(mapped(iota(step / lanes_), [&](int64_t vector) {
          return vector == 0 ? lastColumns(first)
                             : Columns{Index(first) + vector * lanes_, columns - first - vector * lanes_};
        }));
      });
    }
    std::vector<Columns> rest;
    for (int64_t first = numWhole.extent() * width; first < columns.extent(); first += lanes_)
      rest.push_back(first + lanes_ <= columns.extent() ? Columns{first, lanes_} : lastColumns(first));
    repeat({0, 1}, "panel", [&](Value) { body(rest); });
  }

  bool hasPaddedColumns() const {
    return anyOf(iota(nest_.output()), [&](int64_t input) {
      return nest_.packsColumns(static_cast<int>(input)) || panelWidth(nest_.maps[input], loops_.column()) > 0;
    });
  }

  // A vector that would pass the end moves back instead, where computing some columns twice does no harm.
  Columns lastColumns(const Index& first) {
    const Index columns = nest_.totalColumns();
    if (isMultipleOf(columns, lanes_)) return {first, lanes_};
    if (hasPaddedColumns() || !nest_.fill || nest_.isBlocked()) return {first, columns - first};
    const Index start = maxOf(rewriter_, {0, minOf(rewriter_, {first, columns - lanes_})}, "start");
    return {start, columns - start};
  }

  Rewriter& rewriter_;
  ContractionNest nest_;
  const Contraction& loops_;
  int64_t lanes_;
  MicrokernelPlace place_;
  /// The first of the outermost loops.
  Op* first_ = nullptr;
  int depth_ = 0;
};

Outcome tileForRegisters(const Structured& op, Rewriter& rewriter) {
  const auto schedule = scheduleOf<RegisterSchedule>(op.op());
  if (!schedule) return Outcome::Skipped;
  const auto loops = Contraction::of(op);
  if (!loops || op.isOnTensors()) return rewriter.skip("it is not a contraction on memrefs");
  if (const std::string_view obstacle = obstacleToRegisters(op, *loops, *schedule); !obstacle.empty()) {
    op.op()->context().observer().decided(op.op()->location(), "no register tile", obstacle);
    return rewriter.skip(obstacle);
  }
  const ContractionNest nest = ContractionNest::of(rewriter, op, *loops, *schedule);
  const auto build = [&](const ContractionNest& scheduled) {
    Macrokernel(rewriter, scheduled).run();
    return Values();
  };
  if (const auto few = nest.forFewRows()) {
    version(
        rewriter, compareIndices(rewriter, "sle", nest.totalRows(), schedule->fewRows).named("has_few_rows"),
        [&] { return build(*few); }, [&] { return build(nest); });
  } else {
    build(nest);
  }
  if (nest.fill) rewriter.erase(nest.fill);
  if (nest.epilogue) rewriter.erase(nest.epilogue->op());
  return rewriter.erase(op.op());
}

}  // namespace

void tileRegisters(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("register-tile", tileForRegisters)});
}

}  // namespace weft
