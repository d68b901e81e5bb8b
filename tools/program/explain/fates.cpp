#include "tools/program/explain/fates.h"

#include "ir/dialects/access.h"
#include "ir/dialects/array.h"
#include "ir/dialects/func.h"
#include "ir/dialects/shapes.h"
#include "passes/schedule/cost_model.h"
#include "tools/program/explain/json.h"

namespace weft {
namespace {

double tripsAround(const Op* op, Estimate& estimate) {
  double trips = 1;
  for (Op* outer = op->parentOp(); outer; outer = outer->parentOp()) {
    if (!outer->has(kLoop) || !Loop(outer).hasRanges()) continue;
    for (const Range& range : Loop(outer).ranges())
      trips *=
          static_cast<double>(mayExit(Loop(outer)) ? estimate.unknown : std::max<int64_t>(estimate(range.trips()), 1));
  }
  return trips;
}

int64_t extentOf(Value array, int axis, Estimate& estimate) {
  const auto extent = findExtent(array, axis);
  return extent ? std::max<int64_t>(estimate(*extent), 0) : estimate.unknown;
}

// The nearest op around this one that has the attribute, or null.
Op* findAround(const Op* op, std::string_view attr) {
  Op* outer = op->parentOp();
  while (outer && !outer->attr(attr)) outer = outer->parentOp();
  return outer;
}

}  // namespace

void Fates::findLines(Op* module) {
  module->walk([&](Op* op) {
    const bool isNode = op->has(kForeign) && op->numOperands() > 0 && op->numResults() > 0;
    if (isNode || isArrayOp(op) || op->has(kStructured) || computesData(op)) fates_[op->location().lineOfText()];
  });
}

// The ops of a fused body share its work.
void Fates::findWork(Op* module, const Target& target, Estimate estimate) {
  for (Op* raw : module->collect()) {
    const auto op = Structured::match(raw);
    const bool isInBody = raw->parentOp() && raw->enclosing("linalg.generic");
    if (raw->attr(kCold) || isInBody || (!op && (!computesData(raw) || raw->parentOp()->has(kStructured)))) continue;
    double work = tripsAround(raw, estimate) * (op ? workPerPoint(target, *op) : 1);
    for (int loop = 0; op && loop < op->numLoops(); ++loop) {
      const auto [operand, axis] = op->extentSource(loop);
      work *= static_cast<double>(extentOf(raw->operand(operand), axis, estimate));
    }
    std::vector<Op*> steps = raw->collect();
    std::erase_if(steps, [&](const Op* step) { return !computesData(step); });
    if (steps.empty()) steps = {raw};
    for (const Op* step : steps) fates_[step->location().lineOfText()].work += work / static_cast<double>(steps.size());
  }
}

void Fates::visitNests(const Region& region) {
  for (Op* op : region) {
    if (op->has(kBranches)) {
      for (const Region* branch : op->regions()) visitNests(*branch);
      continue;
    }
    // What stands behind a loop finishes its work, as the stores of a register tile do.
    if (op->has(kLoop)) ++numNests_;
    op->walk([&](const Op* inner) {
      if (!computesData(inner)) return;
      Fate& fate = fates_[inner->location().lineOfText()];
      fate.nest = numNests_;
      fate.hasThreads = fate.hasThreads || findAround(inner, kThreads);
      fate.hasVectors = fate.hasVectors || inner->operand(0).type().isVector() || findAround(inner, kSimd) ||
                        (Access::match(inner) && !Access(inner).isScalar());
    });
  }
}

void Fates::findCode(Op* module, Estimate estimate) {
  for (Function function : functionsIn(module)) visitNests(function.body());
  for (const Op* arena : module->collect("weft.arena")) arenaBytes_ += estimate(arena->operand(0));
  for (const Op* view : module->collect("memref.view")) {
    if (anyOf(view->result().uses(), [](const Use* use) { return use->user()->is("memref.view"); })) continue;
    int64_t bytes = byteSize(view->type().dtype());
    for (int axis = 0; axis < view->type().rank(); ++axis)
      bytes = checkedMultiply(bytes, extentOf(view->result(), axis, estimate)).value_or(0);
    Op* threads = findAround(view, kThreads);
    fates_[view->location().lineOfText()].bytes += bytes * (threads ? estimate(Loop(threads).range().trips()) : 1);
  }
}

std::string Fates::json() const {
  const Strings entries = mapped(fates_, [](const auto& entry) {
    const Fate& fate = entry.second;
    return str(R"("{}":{{"work":{:.4g},"bytes":{},"nest":{},"threads":{},"vectors":{}}})", entry.first,
               std::min(fate.work, 1e300), fate.bytes, fate.nest, fate.hasThreads, fate.hasVectors);
  });
  return str("{{{}}}", join(entries, ",\n"));
}

}  // namespace weft
