#include "passes/analysis/column_side.h"

#include "ir/support.h"
#include "passes/analysis/contiguity.h"

namespace weft {

ColumnSide ColumnSide::of(const Structured& op, const Contraction& loops) {
  ColumnSide side;
  ValueSet withRows = {op.body().argument(op.numInputs())};
  Values withColumns;
  bool isWeights = true;
  for (int input = 0; input < op.numInputs() && !loops.m.empty(); ++input) {
    const AffineMap& map = op.maps()[input];
    if (anyOf(loops.m, [&](int64_t loop) { return map.usesDim(static_cast<int>(loop)); })) {
      withRows.insert(op.body().argument(input));
    } else if (op.reads(input) && loops.hasColumns(map)) {
      withColumns.push_back(op.body().argument(input));
      isWeights = isWeights && (op.op()->operand(input).constant() || panelWidth(map, loops.column()) > 0);
    }
  }
  for (const Op* inner : op.body()) {
    if (inner->numResults() != 1) continue;
    if (anyOf(inner->operands(), [&](Value operand) { return withRows.contains(operand); })) {
      withRows.insert(inner->result());
      for (Value operand : inner->operands()) {
        if (contains(withColumns, operand) && !contains(side.results, operand)) side.results.push_back(operand);
      }
    } else if (anyOf(inner->operands(), [&](Value operand) { return contains(withColumns, operand); })) {
      side.ops.push_back(inner);
      withColumns.push_back(inner->result());
    }
  }
  if (isWeights && side.results.size() == 1 && side.results[0].definingOp() && side.results[0].type().isFloat())
    side.decoded = side.results[0];
  return side;
}

}  // namespace weft
