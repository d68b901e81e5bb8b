#include "passes/schedule/cost_model.h"

#include <bit>
#include <cmath>

#include "passes/builtin_passes.h"

namespace weft {
namespace {

// A cyclic tile of about this much streams 256 KB, from where on the prefetcher no longer minds the gaps.
constexpr double kUsualTileWork = 2 * kWorkWorthThreads;
constexpr int64_t kTilesWanted = 16;

// Each row takes an address register, and x86-64 has few.
constexpr int64_t kMostRows = 8;
constexpr int64_t kMostVectors = 8;
// Two multiply-adds and two loads start in a cycle, and a multiply-add takes four.
constexpr double kIssueWidth = 2;
constexpr double kLatency = 4;
// Packing pays once this many register tiles read the same columns.
constexpr int64_t kReadersWorthPacking = 3;
// A sum of up to this many multiply-adds is spelled out, which turns its addresses into constants.
constexpr int64_t kMostUnrolled = 256;
constexpr int64_t kMostRowsInTile = 1024;

int64_t orLarge(int64_t extent) { return extent == dynamic ? int64_t{1} << 14 : std::max<int64_t>(extent, 1); }
int64_t columnBytes(const Structured& op, const Contraction& loops) {
  return byteSize(op.op()->operand(loops.b).type().dtype());
}

// A block of the columns fills half of L2, while a few rows of the other operand stay in L1.
std::pair<int64_t, int64_t> blockOfColumns(const Target& target, int64_t elementBytes) {
  const int64_t depth = (target.l2Bytes >= 512 * 1024 ? 2048 : 1024) / std::max<int64_t>(elementBytes, 4);
  return {depth, std::clamp<int64_t>(floorPowerOfTwo(target.l2Bytes / 2 / depth / elementBytes), 64, 512)};
}

}  // namespace

double workOf(const Region& body) {
  double work = 0;
  for (Op* op : body) {
    double trips = 1;
    if (op->has(kLoop) && Loop(op).hasRanges()) {
      for (const Range& range : Loop(op).ranges())
        trips *= static_cast<double>(std::max<int64_t>(0, range.trips().constantBound().value_or(kAssumedExtent)));
    }
    for (const Region* inner : op->regions()) work += trips * workOf(*inner);
    if (op->numResults() == 1 && op->type().isIndex()) continue;
    const double lanes =
        op->numResults() == 1 && op->type().isVector() ? static_cast<double>(op->type().shape()[0]) / 4 : 1;
    work += lanes * (op->def().scalar ? op->def().scalar->cost : op->def().effect >= Effect::Reads ? 1 : 0);
  }
  return work;
}

double workPerTile(std::optional<double> total) {
  return total ? std::clamp(*total / kTilesWanted, kWorkWorthThreads / 2, 2 * kUsualTileWork) : kUsualTileWork;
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
    if (*most < 2) break;
    names[most - trips.begin()] = name;
    if (std::exchange(*most, 0) >= kTilesWanted) break;
  }
  return names;
}

int64_t lanesFor(const Target& target, Op* op) {
  int64_t widest = 1;
  op->walk([&](const Op* inner) {
    for (Type type : typesOf(inner->operands()) + typesOf(inner->results())) {
      const bool isData =
          type.isArray() ? inner->def().effect >= Effect::Reads || inner->has(kStructured) : !type.isIndex();
      if (isData && type.element().isScalar()) widest = std::max<int64_t>(widest, byteSize(type.dtype()));
    }
  });
  return target.vectorBytes / widest;
}

bool needsBlocking(const Target& target, const Structured& op, const Contraction& loops) {
  const Shape extents = op.staticExtents();
  const double bytes = static_cast<double>(orLarge(extents[loops.k])) *
                       static_cast<double>(orLarge(extents[loops.n]) * columnBytes(op, loops));
  return bytes > static_cast<double>(target.l2Bytes) / 4;
}

RegisterSchedule chooseRegisters(const Target& target, const Structured& op, const Contraction& loops,
                                 const Shape& extents) {
  RegisterSchedule best{.lanes = lanesFor(target, op.op())};
  const int64_t rows = loops.m < 0 ? 1 : orLarge(extents[loops.m]);
  const int64_t columns = orLarge(extents[loops.n]);
  while (best.lanes > 4 && best.lanes / 2 >= columns) best.lanes /= 2;
  // Each step needs a register for each vector of columns and for one row, and one for what the body computes.
  const int64_t spare = workOf(op.body()) > 2 ? 2 : 1;
  const bool isBlocked = needsBlocking(target, op, loops);
  const double latency = isBlocked ? kLatency + 1 : kLatency;  // loads from L2 need some slack
  double least = HUGE_VAL;
  for (int64_t height = 1; height <= std::min(rows, kMostRows); ++height) {
    for (int64_t vectors = 1; vectors <= kMostVectors; vectors *= 2) {
      if (height * vectors + (height > 1 ? vectors : 1) + spare > target.vectorRegisters) continue;
      const auto [sums, loads] =
          std::pair(static_cast<double>(height * vectors), static_cast<double>(height + vectors));
      // Traffic from L2 and the loop's own steps weigh a little, which breaks ties in favour of tall, large tiles.
      const double cycles = std::max({sums / kIssueWidth, loads / kIssueWidth, latency}) + 0.1 * loads +
                            0.1 * static_cast<double>(vectors);
      const double total = cycles * static_cast<double>(ceilDiv(rows, height)) *
                           static_cast<double>(ceilDiv(columns, vectors * best.lanes));
      if (total >= least) continue;
      least = total;
      best.rows = height;
      best.vectors = vectors;
    }
  }
  const bool isRagged = extents[loops.n] == dynamic || columns % (best.vectors * best.lanes) != 0;
  best.packsColumns = isBlocked ? ceilDiv(rows, best.rows) >= kReadersWorthPacking : isRagged && rows > best.rows;
  best.packsRows = loops.m >= 0 && !runsAlongLastAxis(op, loops.a, loops.k) && columns > best.vectors * best.lanes;
  best.prefetches = isBlocked && best.packsColumns && !best.packsRows;
  // In a short loop over a low tile, g++ loads the columns again for every row.
  if (best.rows > 1 && best.rows <= 4) best.unroll = 4;
  const bool readsInPlace = !best.packsColumns && runsAlongLastAxis(op, loops.b, loops.n);
  // Unpacked columns are as many streams as the block is deep, and the prefetcher follows only a few.
  const int64_t depth = isBlocked && readsInPlace ? 16 : blockOfColumns(target, columnBytes(op, loops)).first;
  const int64_t total = extents[loops.k];
  // Across several panels, g++ would hoist the rows of an unrolled sum and spill them.
  const bool isOnePanel = columns <= best.vectors * best.lanes;
  if (isOnePanel && total > 1 && total <= std::min<int64_t>(64, kMostUnrolled / (best.rows * best.vectors)))
    best.unroll = total;
  best.depth = total == dynamic ? depth : total <= depth ? 0 : ceilDiv(total, ceilDiv(total, depth));
  return best;
}

TileSchedule chooseBlocks(const Target& target, const Structured& op, const Contraction& loops) {
  const Shape extents = op.staticExtents();
  const RegisterSchedule registers = chooseRegisters(target, op, loops, extents);
  TileSchedule tiles{mapped(extents, [](int64_t extent) -> int64_t { return extent == 1 ? 0 : 1; })};
  tiles.sizes[loops.k] = 0;
  tiles.multiples = Ints(extents.size(), 0);
  const auto cut = [&](int loop, int64_t limit, int64_t multiple, bool isEven) {
    const int64_t extent = extents[loop];
    const int64_t size = isEven || extent == dynamic ? balancedSize(extent, limit, multiple)
                                                     : roundUp(ceilDiv(extent, ceilDiv(extent, limit)), multiple);
    tiles.sizes[loop] = extent != dynamic && size >= extent ? 0 : size;
    tiles.multiples[loop] = extent == dynamic && isEven ? multiple : 0;
  };
  const int64_t width = registers.vectors * registers.lanes;
  const int64_t blockWidth = blockOfColumns(target, columnBytes(op, loops)).second;
  // Splitting the columns costs no extra packing, so threads share them unless there are too few.
  const bool sharesColumns = loops.m < 0 || orLarge(extents[loops.n]) >= 8 * width ||
                             orLarge(extents[loops.m]) < 2 * orLarge(extents[loops.n]);
  cut(loops.n, registers.packsColumns ? blockWidth : 4 * blockWidth, width, sharesColumns);
  if (loops.m >= 0) cut(loops.m, kMostRowsInTile, registers.rows, !sharesColumns);
  tiles.distribution = distributionFor(tiles.sizes, extents);
  const bool rowsComeFirst =
      loops.m >= 0 && tiles.distribution[loops.m] == kThreadName && tiles.distribution[loops.n] == kTeamName;
  if (sharesColumns && rowsComeFirst) std::swap(tiles.distribution[loops.m], tiles.distribution[loops.n]);
  return tiles;
}

bool isWithinParallelLoop(const Op* op) {
  for (op = op->parentOp(); op; op = op->parentOp()) {
    if (isConcurrentLoop(op) || op->has(kStructured)) return true;
  }
  return false;
}

void chooseSchedule(Op* module, const PassOptions& options) {
  const Target target = Target::named(options.text("target", "native"));
  options.flag("loops") ? scheduleLoops(module, target) : scheduleStructuredOps(module, target);
}

}  // namespace weft
