#include "passes/schedule/cost_model.h"

#include "ir/dialects/func.h"
#include "passes/schedule/product.h"

namespace weft {

double workOf(const Region& body) {
  double work = 0;
  for (Op* op : body) {
    double trips = 1;
    if (op->has(kLoop) && mayExit(Loop(op))) {
      trips = kAssumedExtent;
    } else if (op->has(kLoop) && Loop(op).hasRanges()) {
      for (const Range& range : Loop(op).ranges()) trips *= static_cast<double>(typicalTrips(range));
    }
    for (const Region* inner : op->regions()) work += trips * workOf(*inner);
    // A function that is still called holds a loop, or calls itself.
    if (isCall(op)) work += kAssumedExtent * kAssumedExtent;
    // Index arithmetic, and conditions on indices, count as free: they are hoisted out of the inner loop.
    const auto isPosition = [](Type type) { return type.isIndex() || type.isBool(); };
    if (op->numResults() == 1 &&
        (op->type().isIndex() || (op->def().scalar && allOf(typesOf(op->operands() + op->results()), isPosition))))
      continue;
    const double lanes =
        op->numResults() == 1 && op->type().isVector() ? static_cast<double>(op->type().shape()[0]) / 4 : 1;
    work += lanes * (op->def().scalar ? op->def().scalar->cost : op->def().effect >= Effect::Reads ? 1 : 0);
  }
  return work;
}

double workPerPoint(const Target& target, const Structured& op) {
  if (contractionForRegisters(op.op())) return target.costs.multiplyAdd * std::max(1.0, workOf(op.body()) / 2);
  return workOf(op.body()) + op.numInputs() + (op.isElementwise() ? 1 : 0);
}

double workPerTile(std::optional<double> total) {
  return total ? std::clamp(*total / kTilesWanted, kWorkWorthThreads / 2.0, kLongWork / 2) : 2 * kWorkWorthThreads;
}

int64_t balancedSize(int64_t extent, int64_t limit, int64_t multiple) {
  limit = std::max(multiple, limit / multiple * multiple);
  return extent == dynamic || extent == 0 ? limit : roundUp(ceilDiv(extent, 2 * ceilDiv(extent, 2 * limit)), multiple);
}

Strings distributionFor(const Ints& sizes, const Shape& extents) {
  Ints trips = mapped(iota(count(sizes)), [&](int64_t loop) {
    return sizes[loop] == 0 ? 0 : extents[loop] == dynamic ? kTilesWanted - 1 : ceilDiv(extents[loop], sizes[loop]);
  });
  Strings names(sizes.size(), "none");
  for (const char* name : {kThreadName, kTeamName}) {
    const auto most = std::max_element(trips.begin(), trips.end());
    if (most == trips.end() || *most < 2) break;
    names[most - trips.begin()] = name;
    if (std::exchange(*most, 0) >= kTilesWanted) break;
  }
  return names;
}

int64_t lanesFor(const Target& target, Op* op) {
  // A mask that a loop carries has lanes of 32 bits.
  int64_t widest = anyOf(typesOf(op->results()), [](Type type) { return type.isBool(); }) ? 4 : 1;
  op->walk([&](const Op* inner) {
    for (Type type : typesOf(inner->operands()) + typesOf(inner->results())) {
      const bool isData =
          type.isArray() ? inner->def().effect >= Effect::Reads || inner->has(kStructured) : !type.isIndex();
      if (isData && type.element().isScalar()) widest = std::max<int64_t>(widest, byteSize(type.dtype()));
    }
  });
  return target.vectorBytes / widest;
}

bool isWithinParallelLoop(const Op* op) {
  for (op = op->parentOp(); op; op = op->parentOp()) {
    if (isConcurrentLoop(op) || op->has(kStructured) || op->attr(kRowLoop)) return true;
  }
  return false;
}

}  // namespace weft
