// Prices a candidate from its work, and from the footprints of its tiles beside the target's caches.
#include <cmath>
#include <map>

#include "ir/dialects/shapes.h"
#include "passes/analysis/contiguity.h"
#include "passes/schedule/candidate.h"
#include "passes/schedule/order.h"
#include "passes/schedule/product.h"

namespace weft {
namespace {

// The schedule must not depend on the number of threads, so it is priced for a common one.
constexpr double kPricedThreads = 4;
// Set so that threads break even at kWorkWorthThreads.
constexpr double kThreadStartCost = kWorkWorthThreads * (1 - 1 / kPricedThreads);
// Fewer rows than this make a register tile that cannot keep the processor busy.
constexpr double kFullRows = 6;

// The runs of the innermost loop in a tile, where the tile cuts them short. Whole rows may merge, and do not count.
double numCutRows(const Member& member, const Box& trips, const Box& whole) {
  const int axis = lastLongAxis(member.op->operand(std::max(0, member.space.firstOutput)).type());
  const int64_t loop = axis < 0 ? -1 : member.space.resultMap.dims()[axis];
  const auto op = Structured::match(member.op);
  if (loop < 0 || trips[loop] >= whole[loop] || (op && !op->isElementwise() && chooseOrder(*op).back() != loop))
    return 0;
  return volumeOf(trips) / trips[loop];
}

// The work of fetching a byte from the nearest cache that holds this many, with room to spare.
double priceOfByte(const Target& target, double bytes) {
  const int64_t sizes[] = {target.l1Bytes, target.l2Bytes, target.lastCacheBytes};
  return target.costs
      .byteFrom[std::ranges::count_if(sizes, [&](int64_t size) { return 2 * bytes > static_cast<double>(size); })];
}

double volumeAlong(const Ints& loops, const Box& trips) {
  return volumeOf(mapped(loops, [&](int64_t loop) { return trips[loop]; }));
}

Box tripsInTile(const Member& member, const Box& sizes, const Guess& guess) {
  Box trips = guess.extentsOf(member);
  for (int loop = 0; loop < count(trips); ++loop) {
    const TileRange& range = member.ranges[loop];
    if (range.loop >= 0)
      trips[loop] = std::min(trips[loop], static_cast<double>(range.tripsFor(std::llround(sizes[range.loop]))));
  }
  return trips;
}

bool isWorking(const Member& member) { return member.op->has(kStructured) && !Structured(member.op).fillValue(); }

double workInTile(const Target& target, const Member& member, const Box& trips) {
  return member.op->has(kStructured) ? volumeOf(trips) * workPerPoint(target, Structured(member.op)) : 0;
}

class Pricer {
 public:
  Pricer(const Target& target, const Guess& guess) : target_(target), guess_(guess) {}

  double price(const Candidate& candidate) const {
    const Box whole = guess_.extentsOf(candidate.root());
    const TileSchedule& tiles = candidate.tiles;
    Box sizes = whole;
    double shared = 1;
    double numTiles = 1;
    for (int64_t loop : candidate.tiledLoops()) {
      const bool isLast = loop == candidate.tiledLoops().back();
      const double size =
          std::floor(static_cast<double>(tiles.sizes[loop]) / (isLast ? volumeAlong(tiles.dividedBy, whole) : 1));
      const double trips = std::ceil(whole[loop] / std::max(1.0, size));
      if (tiles.distribution[loop] != "none") shared *= trips;
      sizes[loop] =
          isLast && tiles.innerTile > 0 ? static_cast<double>(tiles.innerTile) : std::ceil(whole[loop] / trips);
      numTiles *= whole[loop] / sizes[loop];
    }
    const double serial = numTiles * priceOfTile(candidate.group, sizes, tiles.innerTile > 0);
    const double rounds = shared >= kTilesWanted ? shared / kPricedThreads : std::ceil(shared / kPricedThreads);
    return shared < 2 ? serial : serial * rounds / shared + kThreadStartCost;
  }

  // As a root of its own.
  double priceAlone(Member member) const {
    if (!isWorking(member)) return 0;
    member.ranges.assign(member.ranges.size(), {});
    const double serial = priceOfTile({member}, {}, false);
    return std::min(serial, serial / kPricedThreads + kThreadStartCost);
  }

 private:
  double priceOfTile(const Group& group, const Box& sizes, bool continuesRuns) const {
    const Costs& costs = target_.costs;
    const double temporaryByte = priceOfByte(target_, TileCost::of(target_, group, sizes, guess_).temporaryBytes);
    const auto isTemporary = [&](Value value) {
      while (value.definingOp() && extractsSlice(value.definingOp())) value = value.definingOp()->operand(0);
      return anyOf(group, [&](const Member& member) {
        return &member != &group.back() && member.op == value.definingOp() && isWorking(member);
      });
    };
    // The inputs of a concatenation are computed where they belong.
    const auto isPartOfResult = [&](const Member& member) {
      return !group.back().op->has(kStructured) && member.op->result().allUses([](const Use& use) {
        return use.user()->has(kSlices) && !use.user()->has(kView);
      });
    };
    double price = 0;
    for (const Member& member : group) {
      const Op* source =
          member.op->has(kStructured) || member.op->numOperands() == 0 ? nullptr : member.op->operand(0).definingOp();
      if (!isWorking(member) && (&member != &group.back() || (source && source->has(kStructured)))) continue;
      const Box trips = tripsInTile(member, sizes, guess_);
      const bool isUnrolled = continuesRuns && volumeOf(trips) <= kMostUnrolledTrips;
      price += (isUnrolled ? 0 : costs.enteringTile) + priceOfWork(member, trips);
      for (int operand = 0; operand < count(member.space.maps); ++operand) {
        const bool isOutput = operand >= member.space.firstOutput;
        const Value value = member.op->operand(operand);
        if (member.op->has(kStructured) ? !isOutput && !Structured(member.op).reads(operand) : isOutput) continue;
        const Box whole = guess_.extentsOf(member);
        const Footprint part = Footprint::of(value.type(), member.space.maps[operand], trips, whole);
        const double all = Footprint::of(value.type(), member.space.maps[operand], whole, whole).bytes;
        if (isOutput ? &member != &group.back() && !isPartOfResult(member) : isTemporary(value)) {
          price += part.bytes * temporaryByte;
        } else if (part.bytes > 0) {
          const double lost =
              continuesRuns ? 0 : costs.bytesLostPerRun / part.runBytes + costs.bytesLostPerTile / part.bytes;
          price += part.bytes * priceOfByte(target_, all) * (1 + lost) * wasteOfLines(member, operand, trips);
        }
      }
    }
    return price;
  }

  // An elementwise op that reads across rows uses a cache line once, unless it is still there for the next row.
  double wasteOfLines(const Member& member, int operand, const Box& trips) const {
    const auto op = Structured::match(member.op);
    if (!op || !op->isElementwise() || op->numLoops() == 0) return 1;
    const int64_t last = op->outputMap().dims()[lastLongAxis(op->output().type())];
    const bool isAcross = op->maps()[operand].usesDim(static_cast<int>(last)) && !runsAlongLastAxis(*op, operand, last);
    const bool overflows = 2 * trips[last] * kCacheLine > static_cast<double>(target_.l1Bytes);
    return isAcross && overflows
               ? static_cast<double>(kCacheLine) / byteSize(member.op->operand(operand).type().dtype())
               : 1;
  }

  double priceOfWork(const Member& member, const Box& trips) const {
    const double work = workInTile(target_, member, trips);
    const auto loops = contractionForRegisters(member.op);
    const Box whole = guess_.extentsOf(member);
    if (!loops) return work + target_.costs.enteringRow * numCutRows(member, trips, whole);
    const Structured op(member.op);
    const int right = columnOperand(op, *loops);
    const Value array = member.op->operand(right);
    const double rows = volumeAlong(loops->m, trips);
    const double price = work * std::max(1.0, std::min(kFullRows, volumeAlong(loops->m, whole)) / rows);
    if (!loops->isSharedByRows(op.maps()[right])) return price;
    // Each micropanel reads a block of the columns again, which is free as long as that stays in L2.
    Box batch = trips;
    for (int64_t loop : loops->batch) batch[loop] = 1;
    const double bytes = Footprint::of(array.type(), op.maps()[right], trips, whole).bytes;
    const double blocks = std::ceil(volumeAlong(loops->k, trips) / 512);  // KC, for f32
    const double block = Footprint::of(array.type(), op.maps()[right], batch, whole).bytes / blocks;
    const double beyondL2 =
        priceOfByte(target_, block) - priceOfByte(target_, static_cast<double>(target_.l2Bytes) / 2);
    return price + bytes * std::max(0.0, beyondL2) * std::ceil(rows / kFullRows);
  }

  const Target& target_;
  const Guess& guess_;
};

std::optional<Index> extentOfLoop(const Member& member, int loop) {
  if (!member.op->has(kStructured)) return findExtent(member.op->result(), loop);
  const auto [operand, axis] = Structured(member.op).extentSource(loop);
  return findExtent(member.op->operand(operand), axis);
}

// If the result has three axes or more, an open first one may be a batch of 1, so that case is priced too.
std::vector<Guess> guessesFor(const Member& root) {
  const Ints axes = root.space.resultMap.dims();
  if (axes.size() < 3 || axes[0] < 0 || root.space.typical[axes[0]] != dynamic) return {{}};
  return {{}, {extentOfLoop(root, static_cast<int>(axes[0]))}};
}

}  // namespace

Box Guess::extentsOf(const Member& member) const {
  return mapped(iota(count(member.space.typical)), [&](int64_t loop) {
    const bool isSingle =
        single && member.space.typical[loop] == dynamic && extentOfLoop(member, static_cast<int>(loop)) == single;
    return isSingle ? 1 : member.space.estimates[loop];
  });
}

TileCost TileCost::of(const Target& target, const Group& group, const Box& sizes, const Guess& guess) {
  TileCost cost;
  const auto numWorking = std::ranges::count_if(group, isWorking);
  for (const Member& member : group) {
    const Box trips = tripsInTile(member, sizes, guess);
    if (isWorking(member) || &member == &group.back()) cost.work += workInTile(target, member, trips);
    if (!isWorking(member) || numWorking < 2) continue;
    const Structured op(member.op);
    if (!contains(op.inputs(), op.output()))
      cost.temporaryBytes += Footprint::of(op.output().type(), op.outputMap(), trips, trips).bytes;
  }
  return cost;
}

std::vector<double> pricesOf(const Target& target, const std::vector<Candidate>& candidates) {
  std::vector<const Member*> producers;
  for (const Candidate& candidate : candidates) {
    for (const Member& member : candidate.group) {
      if (!anyOf(producers, [&](const Member* known) { return known->op == member.op; })) producers.push_back(&member);
    }
  }
  std::vector<double> prices(candidates.size(), 1);
  for (const Guess& guess : guessesFor(candidates[0].root())) {
    const Pricer pricer(target, guess);
    const std::vector<double> alone =
        mapped(producers, [&](const Member* member) { return pricer.priceAlone(*member); });
    for (size_t at = 0; at < candidates.size(); ++at) {
      double price = pricer.price(candidates[at]);
      for (size_t other = 0; other < producers.size(); ++other) {
        if (!anyOf(candidates[at].group, [&](const Member& member) { return member.op == producers[other]->op; }))
          price += alone[other];
      }
      prices[at] *= price;
    }
  }
  return prices;
}

}  // namespace weft
