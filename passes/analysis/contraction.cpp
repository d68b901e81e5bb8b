#include "passes/analysis/contraction.h"

#include "ir/support.h"
#include "passes/analysis/contiguity.h"
#include "passes/analysis/extents.h"

namespace weft {

bool isPlainArithmetic(const Structured& op) {
  for (const Op* inner : op.body()) {
    if (!inner->has(kTerminator) && !inner->has(kConstant) && (!inner->def().scalar || !inner->type().isScalar()))
      return false;
  }
  return allOf(op.body().arguments(), [](Value element) { return !element.type().isBool(); });
}

bool Contraction::isSharedByRows(const AffineMap& map) const {
  return !m.empty() && hasColumns(map) && !anyOf(m, [&](int64_t loop) { return map.usesDim(static_cast<int>(loop)); });
}

bool Contraction::slidesAlongRows(const AffineMaps& maps, int64_t step) const {
  const auto mixes = [&](const AffineExpr& index) {
    const auto isNear = [&](const AffineTerm& term) {
      return term.isLeaf() && term.position == row() && std::abs(term.coefficient) <= kShortLoop;
    };
    return index.usesDim(static_cast<int>(step)) && anyOf(index.terms(), isNear);
  };
  return !m.empty() && anyOf(maps, [&](const AffineMap& map) { return anyOf(map.results, mixes); });
}

std::optional<Contraction> Contraction::of(const AffineMaps& maps, int numInputs, const Shape& extents) {
  const AffineMaps inputs = subrange(maps, 0, numInputs);
  const AffineMap& output = maps[numInputs];
  Ints outer = output.dims();
  std::erase_if(outer, [&](int64_t loop) { return loop < 0 || extents[loop] == 1; });
  if (outer.empty() || !output.isProjection()) return std::nullopt;
  const auto usersOf = [&](int64_t loop) {
    return mapped(inputs, [&](const AffineMap& map) { return map.usesDim(static_cast<int>(loop)); });
  };
  const std::vector<bool> withColumns = usersOf(outer.back());
  if (!contains(withColumns, true)) return std::nullopt;

  Contraction found;
  for (int64_t loop : outer) {
    const std::vector<bool> users = usersOf(loop);
    const bool reusesColumns =
        anyOf(iota(numInputs), [&](int64_t input) { return withColumns[input] && !users[input]; });
    (users == withColumns ? found.n : reusesColumns ? found.m : found.batch).push_back(loop);
  }
  for (int64_t loop : iota(count(extents))) {
    if (extents[loop] != 1 && !contains(outer, loop)) found.k.push_back(loop);
  }
  return found;
}

std::optional<Contraction> Contraction::of(const Structured& op) {
  if (op.reductionLoops().empty() || op.overwrites() || !op.accumulation() || !isPlainArithmetic(op))
    return std::nullopt;
  const Shape extents = op.staticExtents();
  const Ints outer = op.outputMap().dims();
  const auto isPlaced = [&](int64_t loop) {
    return extents[loop] == 1 || op.isParallel()[loop] == contains(outer, loop);
  };
  // An input that only gives loops their extents is read nowhere.
  AffineMaps maps = op.maps();
  for (int input = 0; input < op.numInputs(); ++input) {
    if (!op.reads(input)) maps[input].results.clear();
  }
  auto found = allOf(iota(op.numLoops()), isPlaced) ? of(maps, op.numInputs(), extents) : std::nullopt;
  // The steps of a sum follow the axes of the operand that they read as vectors.
  if (found && !op.isOrdered())
    sortByAxes(found->k, *std::ranges::find_if(maps, [&](const AffineMap& map) { return found->hasColumns(map); }));
  return found;
}

}  // namespace weft
