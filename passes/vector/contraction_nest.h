// A contraction on memrefs as the macrokernel sees it: with adjacent loops merged, and with the fill in front of it and
// the epilogue behind it, which the microkernel takes in.
#pragma once

#include "passes/analysis/contraction.h"
#include "passes/schedule/schedule.h"
#include "passes/transform/operand_maps.h"

namespace weft {

struct ContractionNest : OperandMaps {
  Structured op;
  Contraction loops;
  RegisterSchedule schedule;
  /// The fill in front of the op, or null.
  Op* fill = nullptr;
  /// The elementwise op behind it that runs on the accumulators. Its inputs follow the op's own operands.
  std::optional<Structured> epilogue = {};
  /// For each loop, how many trips of it one block of the sum takes; 0 for all.
  Ints blocks = {};
  /// The value of the body that packing computes, a block at a time, or null.
  Value decoded = {};

  /// Leaves the builder where the nest is to be built.
  static ContractionNest of(Builder& builder, const Structured& op, const Contraction& loops,
                            const RegisterSchedule& schedule);

  /// The nest for calls with no more than `schedule.fewRows`, if it has one.
  std::optional<ContractionNest> forFewRows() const;

  int output() const { return op.numInputs(); }
  /// Whether the sum is cut into blocks of KC terms.
  bool isBlocked() const;
  int64_t numRows() const { return loops.m.empty() ? 1 : schedule.rows; }
  int64_t width() const { return schedule.vectors * schedule.lanes; }
  /// The loops that the rows of a tile run through, from the outermost in.
  Ints rowLoops() const;
  Index totalRows() const;
  /// Whether the operand differs from row to row of a tile.
  bool hasRows(int operand) const;
  Index totalColumns() const { return extents[loops.column()]; }
  /// Whether the input is copied into panels, a block at a time.
  bool packsColumns(int input) const;
  /// The width of the panels that constant columns come in, or 0.
  int64_t prepackedWidth() const;
  /// The input whose columns are read once from memory while the next ones are prefetched, or -1.
  int streamed() const;
  /// Whether that input comes in panels.
  bool readsPanels() const;
};

/// Why the op cannot have this register tile; empty if it can.
std::string_view obstacleToRegisters(const Structured& op, const Contraction& loops, const RegisterSchedule& schedule);

}  // namespace weft
