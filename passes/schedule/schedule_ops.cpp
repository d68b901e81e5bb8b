// Chooses tiles, fusion, threads, loop order and register tiles for structured ops. Ops are visited last to first,
// and each that no later tile has taken in becomes the root of its own.
#include <cmath>

#include "ir/dialects/weft.h"
#include "passes/analysis/group.h"
#include "passes/builtin_passes.h"
#include "passes/schedule/cost_model.h"

namespace weft {
namespace {

// A multiply-add in registers, beside an elementwise step that goes through memory.
constexpr double kContractionWork = 0.25;
// Any register tile's height divides this.
constexpr int64_t kRowMultiple = 24;
// A tile of a transposed operand, and the least run of adjacent elements that a tile is given.
constexpr int64_t kTransposedTile = 64;
constexpr int64_t kShortestRun = 256;
constexpr int64_t kTilesForCallers = 8;
// From this many bytes of temporaries on, one row keeps the processor busy by itself.
constexpr double kLongRowBytes = 2048;
// Parts of a concatenation that together fill no more than a few cache lines a row are best written row by row.
constexpr int64_t kNarrowRow = 32;
constexpr int64_t kJammedResults = 8;

std::optional<Contraction> contractionOf(Op* op) {
  return op->has(kStructured) ? Contraction::of(Structured(op)) : std::nullopt;
}
double assumed(int64_t extent) { return static_cast<double>(extent == dynamic ? kAssumedExtent : extent); }

// The loop that moves through the most operands by adjacent elements goes innermost.
Ints chooseOrder(const Structured& op) {
  const Shape extents = op.staticExtents();
  const auto score = [&](int64_t loop) {
    double sum = extents[loop] == 1 ? -HUGE_VAL : extents[loop] != dynamic && extents[loop] < 4 ? -1.25 : 0;
    for (int operand = 0; operand < count(op.maps()); ++operand) {
      const double weight = operand < op.numInputs() ? 1 : op.isElementwise() ? 1.5 : 0.5;
      // The window of a convolution is short beside what it slides over.
      const bool isWindow = !op.isParallel()[loop] && !contains(op.maps()[operand].dims(), loop);
      if (op.maps()[operand].usesDim(static_cast<int>(loop)) && !isWindow)
        sum += runsAlongLastAxis(op, operand, loop) ? weight : -weight;
    }
    return sum;
  };
  Ints order = iota(op.numLoops());
  const auto best = std::max_element(order.rbegin(), order.rend(),
                                     [&](int64_t left, int64_t right) { return score(left) < score(right); });
  // The steps of a reduction keep their order among themselves, unless they may be regrouped.
  if (best != order.rend() && (op.isParallel()[*best] || op.accumulation()))
    std::rotate(best.base() - 1, best.base(), order.end());
  return order;
}

class RootPlanner {
 public:
  RootPlanner(const Target& target, Op* root, LoopSpace space)
      : target_(target), root_(root), space_(std::move(space)), loops_(space_.independentLoops()) {
    std::erase_if(loops_, [&](int64_t loop) { return space_.extents[loop] == 1; });
    tiles_.sizes = Ints(space_.extents.size(), 0);
  }

  /// The ops that the root's tiles compute, with the extents of their loops there.
  std::vector<std::pair<Op*, Shape>> run() {
    const bool isShared = !!root_->attr(kShared);
    if (isShared && loops_.empty()) loops_ = {0};
    if (loops_.empty() || (!planBlocks() && !planRows(isShared))) return {};
    if (!blocked_) tiles_.distribution = distributionFor(tiles_.sizes, space_.extents);
    if (isShared) shareAmongCallers();
    if (!anyOf(tiles_.multiples, [](int64_t multiple) { return multiple > 0; })) tiles_.multiples.clear();
    if (tiledLoops().empty()) return {};
    tiles_.writeOn(root_);
    const Group group = groupFor(tiledLoops());
    Strings names;
    for (const Member& member : group) {
      if (member.op == root_) continue;
      member.op->setAttr(kFused, Attr::unit(root_->context()));
      if (member.op->result().isNamed()) names.push_back(describe(member.op->result()));
    }
    decide(str("tiles of [{}], distributed over [{}]", join(tiles_.sizes), join(tiles_.distribution)), reason_);
    if (!names.empty())
      decide(str("each tile also computes {}", join(names)),
             "nothing else reads them, and no element is needed in two tiles");
    return mapped(group, [&](const Member& member) { return std::pair(member.op, extentsInTile(member)); });
  }

 private:
  void decide(std::string_view choice, std::string_view reason) const {
    root_->context().observer().decided(root_->location(), choice, reason);
  }

  bool isBlocked(Op* op) const {
    const auto loops = contractionOf(op);
    return loops && needsBlocking(target_, Structured(op), *loops);
  }

  // A blocked contraction joins only tiles that were made for it, and only what it adds to joins with it.
  Group groupFor(const Ints& tiled) const {
    return collectGroup(root_, tiled, [&](Op* op) {
      if (op->attr(kTiles) || (op != blocked_ && isBlocked(op))) return false;
      return !blocked_ || !contains(Structured(blocked_).inputs(), op->result());
    });
  }

  Ints tiledLoops() const {
    Ints tiled = iota(count(tiles_.sizes));
    std::erase_if(tiled, [&](int64_t loop) { return tiles_.sizes[loop] == 0; });
    return tiled;
  }

  Shape extentsInTile(const Member& member) const {
    return mapped(iota(count(member.follows)), [&](int64_t loop) {
      const int64_t tiled = member.follows[loop];
      if (tiled < 0) return member.space.extents[loop];
      if (tiles_.innerTile > 0 && tiled == tiledLoops().back()) return tiles_.innerTile;
      const bool isRagged = space_.extents[tiled] == dynamic || space_.extents[tiled] % tiles_.sizes[tiled] != 0;
      return isRagged && loop == member.space.resultMap().dims().back() ? dynamic : tiles_.sizes[tiled];
    });
  }

  // A large contraction at the root, or behind its epilogue, decides the tiles.
  bool planBlocks() {
    const Group group = collectGroup(root_, loops_, [](Op* op) { return !op->attr(kTiles); });
    const auto member =
        std::find_if(group.rbegin(), group.rend(), [&](const Member& candidate) { return isBlocked(candidate.op); });
    if (member == group.rend()) return false;
    const Contraction loops = contractionOf(member->op).value();
    if (member->follows[loops.n] < 0) return false;
    const TileSchedule blocks = chooseBlocks(target_, Structured(member->op), loops);
    blocked_ = member->op;
    tiles_.multiples = tiles_.sizes;
    tiles_.distribution.assign(tiles_.sizes.size(), "none");
    for (int loop = 0; loop < count(member->follows); ++loop) {
      if (member->follows[loop] < 0) continue;
      tiles_.sizes[member->follows[loop]] = blocks.sizes[loop];
      tiles_.multiples[member->follows[loop]] = blocks.multiples[loop];
      tiles_.distribution[member->follows[loop]] = blocks.distribution[loop];
    }
    reason_ = str("a block of the right-hand operand fills half of the {} KB L2 cache", target_.l2Bytes / 1024);
    return true;
  }

  struct Load {
    double work = 0;
    double temporaryBytes = 0;
    bool hasContraction = false;
  };

  // For one trip of each tiled loop.
  static Load loadOf(const Group& group) {
    Load load;
    const auto numWorking = std::ranges::count_if(
        group, [](const Member& member) { return member.op->has(kStructured) && !member.op->is("linalg.fill"); });
    for (const Member& member : group) {
      if (!member.op->has(kStructured)) continue;
      const Structured op(member.op);
      double points = 1;
      double elements = 1;
      for (int loop = 0; loop < op.numLoops(); ++loop) {
        const double trips = member.follows[loop] < 0 ? assumed(member.space.extents[loop]) : 1;
        points *= trips;
        if (op.isParallel()[loop]) elements *= trips;
      }
      const bool isContraction = Contraction::of(op).has_value();
      load.hasContraction = load.hasContraction || isContraction;
      load.work += points * (isContraction ? kContractionWork * workOf(op.body()) / 2
                                           : workOf(op.body()) + op.numInputs() + (op.isElementwise() ? 1 : 0));
      if (numWorking > 1 && !contains(op.inputs(), op.output()) && !member.op->is("linalg.fill"))
        load.temporaryBytes += elements * byteSize(op.output().type().dtype());
    }
    return load;
  }

  bool readsAcrossRows() const {
    if (!root_->has(kStructured) || loops_.size() < 2 || !Structured(root_).isElementwise()) return false;
    const Structured op(root_);
    return anyOf(iota(op.numInputs()), [&](int64_t input) {
      return op.maps()[input].usesDim(static_cast<int>(loops_.back())) &&
             !runsAlongLastAxis(op, static_cast<int>(input), loops_.back());
    });
  }

  // Tiles of whole rows: outer loops take one trip at a time until a tile of the next holds the right amount of work.
  bool planRows(bool isForced) {
    // Columns of a concatenation are poor tiles; each of its parts is then a root of its own.
    const Ints axes = space_.resultMap().dims();
    const auto firstLong =
        std::ranges::find_if(axes, [&](int64_t loop) { return loop >= 0 && space_.extents[loop] != 1; });
    if (!root_->has(kStructured) && *firstLong != loops_[0]) return false;
    Ints tiled = {loops_[0]};
    Group group = groupFor(tiled);
    const auto isDynamic = [&](int64_t loop) { return space_.extents[loop] == dynamic; };
    const auto total = contains(space_.extents, dynamic)
                           ? std::nullopt
                           : std::optional(loadOf(group).work * assumed(space_.extents[tiled[0]]));
    if (total && *total < kWorkWorthThreads && !isForced) {
      decide("no tiles and no threads", "there is less work than starting threads would take");
      return false;
    }
    const double wanted = workPerTile(total);
    while (tiled.size() < loops_.size()) {
      const Ints rest = subrange(loops_, count(tiled));
      const bool isTooLarge = loadOf(group).work > 2 * wanted || (rest.size() > 1 && anyOf(rest, isDynamic)) ||
                              (rest.size() > 1 && readsAcrossRows());
      Group finer = isTooLarge ? groupFor(tiled + Ints{rest[0]}) : Group();
      if (finer.size() < group.size() || (loadOf(group).hasContraction && rest.size() == 1)) break;
      tiles_.sizes[tiled.back()] = 1;
      tiled.push_back(rest[0]);
      group = std::move(finer);
    }
    sizeLastLoop(group, tiled, wanted);
    return true;
  }

  void sizeLastLoop(const Group& group, const Ints& tiled, double wanted) {
    const int64_t loop = tiled.back();
    const Load load = loadOf(group);
    const auto cacheBytes = static_cast<double>(load.hasContraction ? target_.l2Bytes / 4 : target_.l1Bytes / 2);
    const double byWork = wanted / std::max(load.work, 1.0);
    const double byCache = cacheBytes / std::max(load.temporaryBytes, 1e-9);
    reason_ = byCache < byWork ? "the temporaries of a tile stay in cache"
                               : "a tile is long enough to hide its overhead, and short enough to share out evenly";
    double size = std::min(byWork, byCache);
    if (readsAcrossRows() && tiled.size() + 1 == loops_.size() && groupFor(loops_).size() == group.size()) {
      reason_ = "an operand is read across its rows, so a tile is a square that fits the L1 cache";
      tiles_.sizes[loop] = tiles_.sizes[loops_.back()] = kTransposedTile;
      return;
    }
    const bool isAlongRows =
        root_->has(kStructured) && anyOf(iota(count(space_.maps)), [&](int64_t operand) {
          return space_.maps[operand].usesDim(static_cast<int>(loop)) &&
                 allOf(iota(count(space_.extents)),
                       [&](int64_t other) {
                         return space_.extents[other] == 1 || space_.maps[operand].usesDim(static_cast<int>(other));
                       }) &&
                 runsAlongLastAxis(Structured(root_), static_cast<int>(operand), loop);
        });
    const bool isRowOfContraction = anyOf(group, [&](const Member& member) {
      const auto loops = contractionOf(member.op);
      return loops && loops->m >= 0 && member.follows[loops->m] == loop;
    });
    if (isRowOfContraction) size = std::max(size, 4.0 * kRowMultiple);
    const bool hasOpenRows = anyOf(iota(count(space_.extents)), [&](int64_t other) {
      return space_.extents[other] == dynamic && !contains(tiled, other);
    });
    const bool isNarrow = !root_->has(kStructured) && !hasOpenRows &&
                          product(subrange(space_.extents, static_cast<int>(loop) + 1)) <= kNarrowRow;
    if (!load.hasContraction && !isAlongRows && !hasOpenRows && (isNarrow || load.temporaryBytes >= kLongRowBytes)) {
      reason_ = "a tile is long enough to hide its overhead, and works a row at a time to stay in cache";
      tiles_.innerTile = 1;
      size = byWork;
    }
    for (int other = 0; other < count(space_.extents) && !isAlongRows && !load.hasContraction; ++other) {
      if (space_.extents[other] != dynamic || contains(tiled, other)) continue;
      tiles_.dividedBy.push_back(other);
      size *= kAssumedExtent;
    }
    const int64_t multiple = isRowOfContraction       ? kRowMultiple
                             : isAlongRows            ? kShortestRun
                             : size >= 64             ? 16
                             : size >= kJammedResults ? kJammedResults
                                                      : 1;
    const auto limit = static_cast<int64_t>(std::clamp(size, 1.0, 1e9));
    tiles_.sizes[loop] = balancedSize(tiles_.dividedBy.empty() ? space_.extents[loop] : dynamic, limit, multiple);
  }

  // Callers share the first tiled loop, cut finely enough for several of them.
  void shareAmongCallers() {
    const int64_t loop = tiledLoops().empty() || blocked_ ? loops_[0] : tiledLoops()[0];
    const int64_t extent = space_.extents[loop];
    int64_t& size = tiles_.sizes[loop];
    if (extent != dynamic)
      size = std::max<int64_t>(1, std::min(size == 0 ? extent : size, ceilDiv(extent, kTilesForCallers)));
    if (extent == dynamic) size = std::clamp<int64_t>(size, 1, tiles_.dividedBy.empty() && !blocked_ ? size : 256);
    if (extent == dynamic && !blocked_) {
      tiles_.multiples.resize(tiles_.sizes.size());
      tiles_.multiples[loop] = 1;
    }
    if (extent != dynamic || loop == tiledLoops().back()) tiles_.dividedBy.clear();
    tiles_.distribution = Strings(tiles_.sizes.size(), "none");
    tiles_.distribution[loop] = kCallerName;
  }

  const Target& target_;
  Op* root_;
  LoopSpace space_;
  Ints loops_;
  TileSchedule tiles_;
  Op* blocked_ = nullptr;
  std::string reason_;
};

// Whether neighbouring results of a cheap reduction read some of the same elements, as the rows of a matvec do.
bool sharesReads(const Structured& op, const Shape& extents) {
  const Ints order = chooseOrder(op);
  Ints outer = op.parallelLoops();
  std::erase_if(outer, [&](int64_t loop) { return extents[loop] == 1; });
  if (outer.empty() || op.isParallel()[order.back()] || workOf(op.body()) > 3) return false;
  const auto isShared = [&](const AffineMap& map) {
    return map.usesDim(static_cast<int>(order.back())) && !map.usesDim(static_cast<int>(outer.back()));
  };
  return assumed(extents[outer.back()]) >= kJammedResults && anyOf(op.maps(), isShared);
}

void scheduleBody(const Target& target, const Structured& op, const Shape& extents) {
  Op* raw = op.op();
  if (const Ints order = chooseOrder(op); order != iota(op.numLoops()) && !raw->attr(kOrder))
    raw->setAttr(kOrder, Attr::integers(raw->context(), order));
  const auto loops = Contraction::of(op);
  if (!loops && !raw->attr(kUnrollAndJam) && sharesReads(op, extents))
    raw->setAttr(kUnrollAndJam,
                 Attr::integer(raw->context(), workOf(op.body()) > 2 ? kJammedResults / 2 : kJammedResults));
  if (!loops || raw->attr(kRegisters)) return;
  const RegisterSchedule registers = chooseRegisters(target, op, *loops, extents);
  registers.writeOn(raw);
  Observer& observer = raw->context().observer();
  observer.decided(raw->location(),
                   str("a register tile of {} x {} of {} lanes", counted(registers.rows, "row"),
                       counted(registers.vectors, "vector"), registers.lanes),
                   str("it takes the fewest cycles of those that fit {} registers", target.vectorRegisters));
  observer.decided(
      raw->location(),
      registers.packsColumns ? "the right-hand operand is packed" : "the right-hand operand is read in place",
      registers.packsColumns ? "it is large or ragged, and many rows read it"
                             : "it fits the cache in whole vectors, or few rows read it");
}

}  // namespace

void scheduleStructuredOps(Op* module, const Target& target) {
  std::unordered_map<const Op*, Shape> extentsInTiles;
  std::vector<Op*> ops = module->collect();
  for (auto next = ops.rbegin(); next != ops.rend(); ++next) {
    Op* op = *next;
    const bool isDecided = op->attr(kFused) || op->attr(kTiles) || isWithinParallelLoop(op);
    const auto space = isDecided ? std::nullopt : LoopSpace::of(op);
    if (space && space->firstOutput >= 0) {
      for (auto& [member, extents] : RootPlanner(target, op, *space).run()) extentsInTiles[member] = std::move(extents);
    }
    if (const auto structured = Structured::match(op)) {
      const auto found = extentsInTiles.find(op);
      scheduleBody(target, *structured, found == extentsInTiles.end() ? structured->staticExtents() : found->second);
    }
  }
}

}  // namespace weft
