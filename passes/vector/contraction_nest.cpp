#include "passes/vector/contraction_nest.h"

#include "ir/dialects/shapes.h"
#include "ir/ranges.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/body.h"
#include "passes/analysis/column_side.h"
#include "passes/analysis/contiguity.h"
#include "passes/analysis/extents.h"
#include "passes/schedule/product.h"

namespace weft {
namespace {

// Each op of an epilogue is unrolled once for every accumulator.
constexpr int kLongestEpilogue = 12;

bool isReadAsVectors(Value array, const AffineMap& map, const Contraction& loops, const RegisterSchedule& schedule) {
  return !loops.hasColumns(map) ||
         (isUnitStride(array, map, loops.column()) && panelWidth(map, loops.column()) % schedule.lanes == 0);
}

// The maps of the next op's inputs over the contraction's loops, if it only changes each result where it stands.
std::optional<AffineMaps> mapsOfEpilogue(const ContractionNest& nest, const Structured& next) {
  const Value output = nest.op.output();
  const bool isCheap = next.op()->collect().size() <= kLongestEpilogue + 2 && !callsLibrary(next.op());
  if (!next.isElementwise() || next.output() != output || !isPlainArithmetic(next) || !isCheap || mayOverlap(next))
    return std::nullopt;
  AffineMap toNext{nest.op.numLoops(), 0, std::vector<AffineExpr>(next.numLoops())};
  for (int axis = 0; axis < next.numLoops(); ++axis)
    toNext.results[next.outputMap().dims()[axis]] = nest.op.outputMap().results[axis];
  AffineMaps maps;
  for (int input = 0; input < next.numInputs(); ++input) {
    const Value array = next.op()->operand(input);
    maps.push_back(array == output || !next.reads(input) ? AffineMap{toNext.numDims}
                                                         : next.maps()[input].after(toNext));
    if (!isReadAsVectors(array, maps.back(), nest.loops, nest.schedule)) return std::nullopt;
  }
  return maps;
}

// Neighbours within each set become one loop, where every operand allows it.
std::vector<std::pair<int, int>> mergeLoops(Builder& builder, ContractionNest& nest) {
  std::vector<std::pair<int, int>> merged;
  for (Ints* set : {&nest.loops.batch, &nest.loops.m, &nest.loops.n, &nest.loops.k}) {
    for (int at = count(*set) - 1; at > 0; --at) {
      const auto [outer, inner] = std::pair<int, int>((*set)[at - 1], (*set)[at]);
      if (!nest.canMerge(outer, inner)) continue;
      nest.merge(builder, outer, inner);
      merged.emplace_back(outer, inner);
      set->erase(set->begin() + at - 1);
    }
  }
  return merged;
}

int64_t tripsOf(const ContractionNest& nest, int64_t loop) { return mostOf(nest.extents[loop]); }

// Unless it is fully unrolled, the innermost k loop should not be a window along the tile's rows: g++ would keep loaded
// elements in registers across iterations, and spill accumulators.
void orderSteps(ContractionNest& nest) {
  Ints& steps = nest.loops.k;
  if (steps.size() < 2 || nest.op.isOrdered()) return;
  const auto longest = std::max_element(steps.begin(), steps.end() - 1, [&](int64_t left, int64_t right) {
    return tripsOf(nest, left) < tripsOf(nest, right);
  });
  const int64_t trips = tripsOf(nest, steps.back());
  const bool slides = nest.schedule.unroll < trips && nest.loops.slidesAlongRows(nest.maps, steps.back());
  if (slides && tripsOf(nest, *longest) >= kShortLoop && !nest.loops.slidesAlongRows(nest.maps, *longest))
    std::rotate(longest, longest + 1, steps.end());
}

void chooseSumBlocks(ContractionNest& nest) {
  orderSteps(nest);
  const Ints& steps = nest.loops.k;
  nest.blocks.assign(nest.extents.size(), 0);
  int64_t room = nest.schedule.depth;
  for (auto loop = steps.rbegin(); loop != steps.rend() && room > 0; ++loop) {
    const int64_t trips = tripsOf(nest, *loop);
    if (trips > room) nest.blocks[*loop] = nest.extents[*loop].constant() ? ceilDiv(trips, ceilDiv(trips, room)) : room;
    room = std::max<int64_t>(1, room / std::max<int64_t>(1, trips));
  }
}

void takeEpilogue(Builder& builder, ContractionNest& nest, const Structured& next, const AffineMaps& maps,
                  const std::vector<std::pair<int, int>>& merged) {
  OperandMaps inputs{next.inputs(), maps, nest.extents};
  for (const auto& [outer, inner] : merged) {
    if (!inputs.canMerge(outer, inner)) return;
    inputs.merge(builder, outer, inner);
  }
  append(nest.arrays, inputs.arrays);
  append(nest.maps, inputs.maps);
  nest.epilogue = next;
}

}  // namespace

ContractionNest ContractionNest::of(Builder& builder, const Structured& op, const Contraction& loops,
                                    const RegisterSchedule& schedule) {
  ContractionNest nest{OperandMaps::of(builder, op), op, loops, schedule, fillBefore(op)};
  if (schedule.packsColumns && nest.prepackedWidth() > 0) nest.decoded = ColumnSide::of(op, loops).decoded;
  Op* behind = op.op()->next();
  while (!behind->has(kTerminator) && !behind->has(kStructured) && behind->effect() <= Effect::Pinned)
    behind = behind->next();
  const auto next = Structured::match(behind);
  const auto maps = next ? mapsOfEpilogue(nest, *next) : std::nullopt;
  if (maps) builder.insertBefore(behind);
  const auto merged = mergeLoops(builder, nest);
  chooseSumBlocks(nest);
  // Beside a sum that is long enough for blocks, an epilogue costs little as a loop of its own.
  if (maps && !nest.isBlocked()) takeEpilogue(builder, nest, *next, *maps, merged);
  nest.dropOnes(builder);
  return nest;
}

// With prepacked columns the blocks stay, so that a row's result does not depend on how many others there are.
std::optional<ContractionNest> ContractionNest::forFewRows() const {
  if (schedule.fewRows == 0 || totalRows().constant()) return std::nullopt;
  ContractionNest nest = *this;
  if (const int64_t panel = prepackedWidth(); panel > 0) {
    const int64_t vectors = roundUp(std::max<int64_t>(schedule.fewVectors, 1), panel / schedule.lanes);
    nest.decoded = {};
    nest.schedule = {.vectors = vectors, .lanes = schedule.lanes, .unroll = loops.k.size() > 1 ? schedule.unroll : 1};
    return nest;
  }
  if (epilogue) return std::nullopt;
  nest.schedule = streamedVersion(schedule);
  chooseSumBlocks(nest);
  return nest;
}

int64_t ContractionNest::prepackedWidth() const {
  int64_t width = 0;
  for (int input = 0; input < output(); ++input) width = std::max(width, panelWidth(maps[input], loops.column()));
  return width % schedule.lanes == 0 ? width : 0;
}

bool ContractionNest::isBlocked() const {
  return anyOf(blocks, [](int64_t size) { return size > 0; });
}

Ints ContractionNest::rowLoops() const {
  return subrange(loops.m, std::max(0, count(loops.m) - (schedule.wrapsRows ? 2 : 1)));
}

Index ContractionNest::totalRows() const {
  return productOf(mapped(rowLoops(), [&](int64_t loop) { return extents[loop]; }));
}

bool ContractionNest::hasRows(int operand) const {
  return anyOf(rowLoops(), [&](int64_t loop) { return maps[operand].usesDim(static_cast<int>(loop)); });
}

bool ContractionNest::packsColumns(int input) const {
  if (input >= output() || decoded || !loops.isSharedByRows(maps[input])) return false;
  return !isReadAsVectors(arrays[input], maps[input], loops, schedule) ||
         (schedule.packsColumns && panelWidth(maps[input], loops.column()) == 0);
}

int ContractionNest::streamed() const {
  int found = -1;
  for (int input = 0; input < output() && schedule.prefetches && !loops.k.empty() && !decoded; ++input) {
    if (packsColumns(input)) return -1;
    if (loops.isSharedByRows(maps[input])) found = input;
  }
  return found;
}

bool ContractionNest::readsPanels() const {
  return streamed() >= 0 && panelWidth(maps[streamed()], loops.column()) > 0;
}

std::string_view obstacleToRegisters(const Structured& op, const Contraction& loops, const RegisterSchedule& schedule) {
  if (!isUnitStride(op.output(), op.outputMap(), loops.column())) return "the columns of its output are not adjacent";
  for (int input = 0; input < op.numInputs(); ++input) {
    const AffineMap& map = op.maps()[input];
    if (op.reads(input) && !loops.isSharedByRows(map) &&
        !isReadAsVectors(op.op()->operand(input), map, loops, schedule))
      return "the columns of an input are not adjacent, and too few rows share them to pay for packing";
  }
  return mayOverlap(op) ? "its output may overlap an input" : "";
}

}  // namespace weft
