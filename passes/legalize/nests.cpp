#include "passes/legalize/nests.h"

#include "ir/dialects/func.h"
#include "ir/dialects/vector.h"
#include "ir/support.h"
#include "passes/analysis/constants.h"
#include "passes/transform/extraction.h"

namespace weft {
namespace {

// A callee computes other vectors again, so that none crosses a call.
bool isLoadedVector(Value value) {
  const Op* source = value.definingOp();
  return isVector(value) && (!source || source->effect() != Effect::None || source->has(kLoop));
}

bool canLeave(Op* op) { return !op->has(kTerminator) && canExtract(op, /*mayAllocate=*/false); }

// What is left of a microkernel once its loops of one trip have gone: the loop over the sum, and the ops that its
// vectors pass through. Empty if another op could tell that they all run at the place of the last.
Ops microkernelAround(Op* loop) {
  Ops ops = {loop};
  const auto add = [&](Op* op) {
    if (!contains(ops, op)) ops.push_back(op);
  };
  for (size_t visited = 0; visited < ops.size();) {
    Op* op = ops[visited++];
    if (!op || op->parent() != loop->parent() || !canLeave(op) || !allOf(op->results(), isVector)) return {};
    for (Value input : inputsOf(op)) {
      if (isLoadedVector(input)) add(input.definingOp());
    }
    for (Value result : op->results()) {
      for (const Use* use : result.uses()) add(use->user()->ancestorIn(loop->parent()));
    }
  }
  std::ranges::sort(ops, &Op::isBefore);
  bool hasWritten = false;
  for (const Op* op = ops.front(); op != ops.back(); op = op->next()) {
    const bool writes = op->effect() > Effect::Reads;
    if (!contains(ops, op) && (writes || (hasWritten && op->effect() == Effect::Reads))) return {};
    hasWritten = hasWritten || writes;
  }
  return ops;
}

// The parts of one op have its place, and no other work between them: the borders of a padded array, or the whole
// panels of a product and its last one.
bool continues(const Ops& earlier, const Ops& nest) {
  const Op* before = nest.front()->previous();
  while (before && before->effect() == Effect::None && before != earlier.back()) before = before->previous();
  const auto loop = std::ranges::find_if(nest, [](const Op* op) { return op->has(kLoop); });
  const bool isPart = nest.size() > 1 || (!readsMemory(earlier) && !readsMemory(nest));
  return isPart && before == earlier.back() && (*loop)->location().offset == earlier.front()->location().offset;
}

void addNests(const Region& region, Nests& nests, bool descends) {
  const Op* taken = nullptr;
  for (Op* op : region) {
    if (taken && !taken->isBefore(op)) continue;
    const bool carriesVectors = op->has(kLoop) && anyOf(op->results(), isVector);
    const bool isPlain =
        op->has(kLoop) && op->numResults() == 0 && canLeave(op) && !anyOf(inputsOf(op), isLoadedVector);
    const Ops nest = isPlain ? Ops{op} : carriesVectors ? microkernelAround(op) : Ops();
    if (!nest.empty()) {
      taken = nest.back();
      !nests.empty() && continues(nests.back(), nest) ? append(nests.back(), nest) : nests.push_back(nest);
    } else if (descends && !carriesVectors && (op->has(kBranches) || op->has(kSequential))) {
      for (const Region* inner : op->regions()) addNests(*inner, nests, true);
    }
  }
}

}  // namespace

Nests findNests(const Region& region) {
  Nests nests;
  addNests(region, nests, true);
  return nests;
}

// Two nests of one op are the whole panels of a product and its last one, which stay together.
Nests findInnerNests(const Op* outer) {
  Nests nests;
  for (const Region* region : outer->regions()) {
    Nests own;
    addNests(*region, own, false);
    if (own.size() > 2 || (own.size() == 2 && own[0][0]->location().offset != own[1][0]->location().offset)) {
      append(nests, own);
      continue;
    }
    for (const Op* op : *region) append(nests, findInnerNests(op));
  }
  return nests;
}

Ops opsOf(const Ops& nest) {
  Ops ops;
  for (Op* op : nest) append(ops, op->collect());
  return ops;
}

bool readsMemory(const Ops& nest) {
  return anyOf(opsOf(nest), [](const Op* op) { return op->def().effect == Effect::Reads; });
}

}  // namespace weft
