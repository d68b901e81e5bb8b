#include "passes/schedule/product.h"

#include "passes/analysis/column_side.h"
#include "passes/analysis/contiguity.h"

namespace weft {

int64_t orLarge(int64_t extent) { return extent == dynamic ? int64_t{1} << 14 : std::max<int64_t>(extent, 1); }

double tripsOf(const Ints& loops, const Shape& extents) {
  double trips = 1;
  for (int64_t loop : loops) trips *= static_cast<double>(orLarge(extents[loop]));
  return trips;
}

bool decodesOnce(const Structured& op, const Contraction& loops) {
  return ColumnSide::of(op, loops).decoded && tripsOf(loops.m, typicalExtents(op)) >= kReuseWorthPass;
}

bool mayHaveFewRows(const Structured& op, const Contraction& loops) {
  int64_t fewest = 1;
  for (int64_t loop : loops.m) fewest *= std::clamp<int64_t>(factsOfLoop(op, loop).least, 1, kFewRows + 1);
  const bool isOpen = anyOf(loops.m, [&](int64_t loop) { return op.staticExtents()[loop] == dynamic; });
  return isOpen && fewest <= kFewRows && op.output().type().rank() <= 3;
}

int64_t columnBytes(const Structured& op, const Contraction& loops) {
  if (decodesOnce(op, loops)) return byteSize(ColumnSide::of(op, loops).decoded.type().dtype());
  return byteSize(op.op()->operand(columnOperand(op, loops)).type().dtype());
}

std::pair<int64_t, int64_t> blockOfColumns(const Target& target, int64_t elementBytes) {
  const int64_t depth = (target.l2Bytes >= 512 * 1024 ? 2048 : 1024) / std::max<int64_t>(elementBytes, 4);
  return {depth, std::clamp<int64_t>(floorPowerOfTwo(target.l2Bytes / 2 / depth / elementBytes), 64, 512)};
}

TileExtents TileExtents::whole(const Structured& op) {
  return {typicalExtents(op), mapped(op.staticExtents(), [](int64_t extent) { return extent == dynamic; })};
}

int columnOperand(const Structured& op, const Contraction& loops) {
  return static_cast<int>(std::ranges::max(op.readInputs(), {}, [&](int64_t input) {
    return std::pair(loops.isSharedByRows(op.maps()[input]), loops.hasColumns(op.maps()[input]));
  }));
}

int64_t prepackedWidth(const Structured& op, const Contraction& loops) {
  return panelWidth(op.maps()[columnOperand(op, loops)], loops.column());
}

int64_t mergedExtent(const Structured& op, const Ints& loops, const Shape& extents) {
  const Shape whole = typicalExtents(op);
  int64_t merged = loops.empty() ? 1 : extents[loops.back()];
  for (int at = count(loops) - 1; at > 0 && extents[loops[at]] == whole[loops[at]]; --at) {
    if (!canMerge(op, loops[at - 1], loops[at])) break;
    const int64_t outer = extents[loops[at - 1]];
    merged = merged == dynamic || outer == dynamic ? dynamic : checkedMultiply(merged, outer).value_or(dynamic);
  }
  return merged;
}

std::optional<Contraction> contractionForRegisters(Op* raw) {
  auto loops = raw->has(kStructured) ? Contraction::of(Structured(raw)) : std::nullopt;
  if (!loops) return loops;
  const Structured op(raw);
  const Shape extents = typicalExtents(op);
  const int64_t columns = orLarge(mergedExtent(op, loops->n, extents));
  const Ints inputs = op.readInputs();
  const bool hasVectors = allOf(inputs, [&](int64_t input) {
    const AffineMap& map = op.maps()[input];
    return !loops->hasColumns(map) || isUnitStride(op, input, loops->column()) || loops->isSharedByRows(map);
  });
  const bool suitsDots = !op.isOrdered() && anyOf(loops->k, [&](int64_t step) {
    return orLarge(extents[step]) >= kLongLoop && allOf(inputs, [&](int64_t input) {
             return !op.maps()[input].usesDim(static_cast<int>(step)) || isUnitStride(op, input, step);
           });
  });
  if (!hasVectors || (columns <= kShortLoop && suitsDots)) return std::nullopt;
  return loops;
}

bool needsBlocking(const Target& target, const Structured& op, const Contraction& loops) {
  const Shape extents = typicalExtents(op);
  const AffineMap& map = op.maps()[columnOperand(op, loops)];
  // Steps that slide along the columns, as those of a window do, bring in little that is new.
  Ints steps = loops.k;
  std::erase_if(steps, [&](int64_t loop) { return !contains(map.dims(), loop); });
  const bool isProduct = loops.isSharedByRows(map) ||
                         (op.readInputs().size() > 1 && !steps.empty() &&
                          !allOf(op.readInputs(), [&](int64_t input) { return loops.hasColumns(op.maps()[input]); }));
  const double bytes = tripsOf(steps, extents) *
                       static_cast<double>(orLarge(mergedExtent(op, loops.n, extents)) * columnBytes(op, loops));
  return isProduct && bytes > static_cast<double>(target.l2Bytes) / 4;
}

// The copy of a panel has to stay in L1. Each block passes over the results, and takes cache lines from the thread that
// has the columns beside them, so narrow panels get deep blocks.
RegisterSchedule streamedVersion(const RegisterSchedule& packed) {
  return {.rows = packed.rows,
          .vectors = packed.vectors,
          .lanes = packed.lanes,
          .depth = packed.vectors <= 2 ? 256 : 64,
          .unroll = packed.unroll,
          .prefetches = true};
}

Index fewestRowsToShare(const Index& columns, int64_t panel) {
  const Index idle = (Index(0) - columns).mod(2 * panel);
  return (columns * kReuseWorthPass).floorDiv(idle + kReuseWorthPass / 2);
}

}  // namespace weft
