// The microkernel: one block of a sum for MR x NR results in vector registers, then its epilogue and its stores.
#pragma once

#include "ir/dialects/loops.h"
#include "passes/vector/contraction_nest.h"

namespace weft {

/// A micropanel that prefetches a part of what the streamed operand holds next.
struct Prefetcher {
  /// Among all micropanels.
  Index position;
  /// How many elements each of its steps prefetches.
  Index share;
};

/// One block of the sum, for one register tile.
struct MicrokernelPlace {
  /// For each loop where it starts, and for those of the sum how many steps follow.
  Indices point;
  Indices steps;
  /// Whether an earlier block has written the output. Null where there is one block.
  Value resumes = {};
  /// For each row of accumulators, its trip of each of the nest's `rowLoops`. Rows past the end repeat the last one.
  std::vector<Indices> rows = {};
  /// For each operand, the copy that it is read from instead, or null.
  Values packed = {};
  /// The panels that hold the nest's `decoded` value, or null.
  Value decoded = {};
  std::optional<Prefetcher> micropanel = {};
  /// A copy of one panel of the streamed operand, or null, and whether this kernel writes it for the later ones.
  Value panel = {};
  bool fillsPanel = false;
  /// How many steps and columns further on the next panel lies.
  Index stepsToNext = 0;
  Index columnsToNext = 0;
};

/// The first column of a vector, and how many of its lanes are in bounds.
struct Columns {
  Index first;
  Index valid;
};

/// Runs `body` within the loops of one block of the sum, given the steps taken so far, and returns the innermost loop.
Loop forEachStep(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place, Values& carried,
                 FunctionRef<Values(const Indices& point, const Indices& taken, const Values& carried)> body);

void buildMicrokernel(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place,
                      const std::vector<Columns>& vectors);
/// Fills these columns of `place.decoded`, for one block of the sum.
void buildDecoder(Builder& builder, const ContractionNest& nest, MicrokernelPlace place,
                  const std::vector<Columns>& vectors);

}  // namespace weft
