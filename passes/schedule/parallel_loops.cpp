// Chooses threads for outermost parallel loops, and vectors for innermost ones.
#include "passes/analysis/aliasing.h"
#include "passes/analysis/body.h"
#include "passes/schedule/choose_schedule.h"
#include "passes/schedule/cost_model.h"
#include "passes/schedule/passes.h"
#include "passes/schedule/remarks.h"
#include "passes/transform/masked.h"

namespace weft {
namespace {

// A longer step could overflow once tiles and threads multiply it.
constexpr int64_t kLongestThreadedStep = int64_t{1} << 32;

Shape tripCountsOf(Loop loop) { return mapped(loop.ranges(), typicalTripsOrOpen); }

void scheduleThreads(Loop loop) {
  if (anyOf(loop.ranges(), [](const Range& range) { return range.step.extent() > kLongestThreadedStep; })) return;
  const Shape trips = tripCountsOf(loop);
  const auto workWithin = [&](int dim) {
    double work = std::max(1.0, workOf(loop.body()));
    for (int64_t inner : subrange(trips, dim + 1)) work *= static_cast<double>(inner == dynamic ? 1 : inner);
    return work;
  };
  const auto total = contains(trips, dynamic) ? std::nullopt : std::optional(workWithin(-1));
  Observer& observer = loop.op()->context().observer();
  if (total && *total < kWorkWorthThreads) {
    // A loop with a note comes from a structured op, which has had its say.
    if (!loop.op()->attr(kNote))
      observer.decided(loop.op()->location(), "this loop runs on one thread",
                       "there is less work than starting threads would take");
    return;
  }
  const double wanted = workPerTile(total);
  TileSchedule tiles{Ints(trips.size(), 0)};
  int dim = 0;
  for (; dim + 1 < count(trips) && workWithin(dim) > 2 * wanted; ++dim) tiles.sizes[dim] = 1;
  for (int inner = dim + 1; inner < count(trips); ++inner) {
    if (trips[inner] == dynamic) tiles.dividedBy.push_back(inner);
  }
  // The work of a trip may be far below its estimate, as for a row of a sparse matrix. So there are never more tiles
  // than a large machine could share out.
  const int64_t least =
      dim == 0 && trips[0] != dynamic && tiles.dividedBy.empty() ? trips[0] / (kTilesWanted * kTilesWanted) : 0;
  const auto limit = std::max<int64_t>({1, least, static_cast<int64_t>(wanted / std::max(1.0, workWithin(dim)))});
  tiles.sizes[dim] = balancedSize(tiles.dividedBy.empty() ? trips[dim] : dynamic, limit, limit >= 1024 ? 256 : 1);
  // A trip with an inner loop may also cost far more than its estimate, and an odd tile then keeps the others waiting.
  const bool holdsLoops = anyOf(loop.body(), [](const Op* op) { return op->has(kLoop); });
  tiles.isBalanced = holdsLoops && trips[dim] == dynamic && limit > 1;
  tiles.distribution = distributionFor(tiles.sizes, trips);
  setSchedule(loop.op(), tiles);
  observer.decided(loop.op()->location(), "this loop " + describe(tiles, iota(count(trips)), trips),
                   "a tile is long enough to hide its overhead, and short enough to share out evenly");
}

// A loop that the user tiled, but gave no names to distribute by.
void nameFirstParallelLoop(Loop loop) {
  const Shape trips = tripCountsOf(loop);
  double work = workOf(loop.body());
  for (int64_t each : trips) work *= static_cast<double>(each == dynamic ? kAssumedExtent : each);
  if (work < kWorkWorthThreads) return;
  const Ints sizes =
      mapped(iota(loop.rank()), [&](int64_t dim) -> int64_t { return loop.isParallel(static_cast<int>(dim)) ? 1 : 0; });
  loop.op()->setAttr("distribution_types", Attr::strings(loop.op()->context(), distributionFor(sizes, trips)));
}

std::optional<int64_t> bytesOf(Value memory) {
  const Type type = memory.type();
  return type.isStatic() ? std::optional(type.numBytes()) : std::nullopt;
}

// Whether the store goes to a large result that is never read, in a function whose arrays fill the last-level cache.
bool suitsNonTemporalStore(const Target& target, Op* store) {
  const Value memory = underlying(store->operand(1));
  if (!isUninitialized(memory) || bytesOf(memory).value_or(0) < kLargeBytes) return false;
  const Op* function = store->enclosing("func.func");
  double touched = 0;
  for (Value array : function ? function->body().arguments() + function->body().back()->operands() : Values()) {
    touched += array.type().isMemRef() ? static_cast<double>(bytesOf(array).value_or(0)) : 0;
  }
  if (touched < 0.9 * static_cast<double>(target.lastCacheBytes)) return false;
  const std::vector<const Use*> uses = usesThroughViews(memory);
  const auto isReturn = [&](const Use* use) { return use->user() == function->body().back(); };
  return anyOf(uses, isReturn) &&
         allOf(uses, [&](const Use* use) { return isReturn(use) || isScalarStore(use->user()); });
}

void scheduleVectors(Loop loop, const Target& target) {
  const Ops ops = loop.op()->collect();
  const auto combiners = combinersOf(loop);
  // Host compilers vectorize no loop that holds another, though each lane can run it under a mask.
  const auto isLoop = [](const Op* op) { return op->has(kLoop); };
  const bool holdsLoops = anyOf(subrange(ops, 1), isLoop);
  const auto suitsLanes = [&](Op* op) {
    return !anyOf(op->collect(), isLoop) || canRunMasked(op, [&](Value value) { return !loop.op()->defines(value); });
  };
  if (!combiners || (holdsLoops && (target.has(kIsoCpp) || !allOf(loop.body(), suitsLanes)))) return;
  const int64_t length = mostOf(loop.range(loop.rank() - 1).trips());
  const int64_t lanes = lanesFor(target, loop.op());
  const bool sums = anyOf(*combiners, [](const Combiner* combiner) { return combiner->isFloatSum(); });
  const bool hasCall = callsLibrary(loop.op()) && !target.has(kIsoCpp);
  const bool isShortMove =
      loop.range(loop.rank() - 1).trips().constant() && combiners->empty() && workOf(loop.body()) < kCheapWork;
  if (isShortMove && length > 1 && length <= kShortLoop) {
    return setSchedule(loop.op(), VectorSchedule{.lanes = std::min(lanes, floorPowerOfTwo(length))});
  }
  // Host compilers do not find the processor's conversions of f16 by themselves.
  const bool hasHalves = !target.has(kIsoCpp) && convertsHalves(loop.op());
  // Otherwise a short loop gains from vectors only with a math call, or as part of a longer sum.
  if (length <= (hasCall ? 1 : kShortLoop) && !(sums && loop.rank() > 1)) {
    return loop.op()->context().observer().decided(loop.op()->location(),
                                                   str("a loop of {} is not vectorized", counted(length, "trip")),
                                                   "it is too short to gain");
  }

  VectorSchedule vectors;
  const Ops stores = loop.op()->collect("memref.store");
  // A loop that is busy with math gains nothing by streaming, but leaves time in which to fetch what comes next.
  const auto readsFromFar = [&](const Op* load) {
    return bytesOf(underlying(load->operand(0))).value_or(INT64_MAX) > target.l2Bytes &&
           !underlying(load->operand(0)).definingOp();
  };
  if (hasCall && length >= 16 * lanes && anyOf(loop.op()->collect("memref.load"), readsFromFar))
    vectors.prefetch = kPageBytes;
  vectors.streams = target.has(kStreamingStores) && !hasCall && !stores.empty() && length >= 64 * lanes &&
                    allOf(stores, [&](Op* store) { return suitsNonTemporalStore(target, store); });
  if (hasCall || holdsLoops || hasHalves || vectors.streams || (!combiners->empty() && length > kShortLoop))
    vectors.lanes = lanes;
  if (!combiners->empty() && !hasCall && !holdsLoops && length >= 4 * target.fmaLatency * lanes)
    vectors.accumulators = std::clamp<int64_t>(target.vectorRegisters / 2 / count(*combiners), 1, target.fmaLatency);
  // A trip then takes a whole cache line, unless that is many copies of a long body.
  if (vectors.streams || (vectors.prefetch > 0 && 2 * target.vectorBytes == kCacheLine))
    vectors.accumulators = std::max<int64_t>(1, kCacheLine / target.vectorBytes);
  if (sums) vectors.block = kTermsInBlock * lanes * vectors.accumulators;
  setSchedule(loop.op(), vectors);
}

}  // namespace

void scheduleLoops(Op* module, const Target& target) {
  for (Op* op : module->collect()) {
    if (!op->has(kLoop)) continue;
    const bool holdsThreads =
        !op->collect("weft.on_processors").empty() ||
        anyOf(op->collect("linalg.tiled_loop"), [](const Op* loop) { return !!loop->attr("distribution_types"); });
    const bool mayThread = !isWithinParallelLoop(op) && !holdsThreads;
    if (op->has(kSharesOuts) && Loop(op).rank() > 0 && mayThread && op->numResults() == 0)
      nameFirstParallelLoop(Loop(op));
    if (!op->is("scf.parallel")) continue;
    if (mayThread && !op->attr(kSerial) && !op->attr(kTiles) && !op->attr(kThreads) && combinersOf(Loop(op)))
      scheduleThreads(Loop(op));
    if (!op->attr(kVectors) && !op->attr(kThreads)) scheduleVectors(Loop(op), target);
  }
}

}  // namespace weft
