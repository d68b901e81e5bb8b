// Lists the ways to tile a root: not at all, in blocks for a large contraction, in rows at each depth, or in squares.
#include "ir/dialects/shapes.h"
#include "passes/analysis/contiguity.h"
#include "passes/analysis/extents.h"
#include "passes/schedule/blocks.h"
#include "passes/schedule/candidate.h"
#include "passes/schedule/order.h"

namespace weft {
namespace {

// A square of this side, of a transposed operand and of the result, fits L1.
constexpr int64_t kTransposedTile = 64;

// The ops that compute the part of an insertion right where it belongs, as they do in a concatenation.
Ops writersInPlace(const Op* op) {
  if (!insertsSlice(op)) return {};
  Ops writers;
  Op* next = op->operand(0).definingOp();
  for (; next && next->has(kStructured); next = Structured(next).output().definingOp()) writers.push_back(next);
  return next && extractsSlice(next) && next->operand(0) == op->operand(1) ? writers : Ops();
}

// Finds a fused `insert_slice` whose destination is filled by ops that are not fused: each tile would copy data that is
// in place already. For the root's own output, earlier inserts may stay unfused.
const Op* findLoneInsertion(const Group& group) {
  std::vector<const Op*> intoOutput;
  for (const Op* op = group.back().op; op && insertsSlice(op) && intoOutput.size() < group.size();
       op = op->operand(1).definingOp())
    intoOutput.push_back(op);
  const auto isMissing = [&](const Op* op) { return !anyOf(group, [&](const Member& one) { return one.op == op; }); };
  for (const Member& member : subrange(group, 0, count(group) - 1)) {
    if (!insertsSlice(member.op)) continue;
    const Op* earlier = contains(intoOutput, member.op) ? nullptr : member.op->operand(1).definingOp();
    if (anyOf(writersInPlace(member.op), isMissing) || (earlier && insertsSlice(earlier) && isMissing(earlier)))
      return member.op;
  }
  return nullptr;
}

class Lister {
 public:
  Lister(const Target& target, Op* root, const LoopSpace& space)
      : target_(target), root_(root), space_(space), loops_(space.independentLoops()) {
    std::erase_if(loops_, [&](int64_t loop) { return space_.typical[loop] == 1; });
  }

  std::vector<Candidate> run() {
    const bool isShared = !!root_->attr(kSpmdResult);
    if (isShared && loops_.empty()) loops_ = {0};
    // A part that wants blocks gets tiles of its own, which may cut the axis of the insertion.
    if (!isShared && anyOf(writersInPlace(root_), [&](Op* writer) { return wantsCacheTiles(writer); })) loops_.clear();
    // Tiles of rows would each pack all of the other operand.
    if (!loops_.empty() && addBlocks()) return std::move(candidates_);
    for (int depth = 1; depth <= count(loops_); ++depth) {
      if (addRows(subrange(loops_, 0, depth))) break;
    }
    addSquares();
    // An open extent may well be large, so its op stays untiled only if no tiles suit it.
    if (candidates_.empty() || (!isShared && !contains(space_.typical, dynamic)))
      add(untiled(), collectGroup(root_, {}, [](const Member&) { return false; }),
          "there is less work than starting threads would take");
    return std::move(candidates_);
  }

 private:
  TileSchedule untiled() const { return {Ints(space_.typical.size(), 0)}; }

  void add(TileSchedule tiles, Group group, std::string reason) {
    if (tiles.distribution.empty()) tiles.distribution = distributionFor(tiles.sizes, space_.typical);
    candidates_.push_back({std::move(tiles), std::move(group), std::move(reason)});
  }

  bool wantsCacheTiles(Op* op) const {
    const auto loops = contractionForRegisters(op);
    return loops && suitsBlocks(target_, Structured(op), *loops);
  }

  // Not if each tile would pack the columns again, or if there may be one row, whose columns threads have to share.
  static bool suitsRowTiles(const Structured& op, const Contraction& loops) {
    return prepackedWidth(op, loops) > 0 && !decodesOnce(op, loops) &&
           (!mayHaveFewRows(op, loops) || op.op()->enclosing("scf.for"));
  }

  // Weights that come packed and fit half of L2 stay there for any tiles of rows.
  bool needsOwnTiles(Op* raw) const {
    if (!wantsCacheTiles(raw)) return false;
    const Structured op(raw);
    const Contraction loops = contractionForRegisters(raw).value();
    const int right = columnOperand(op, loops);
    return !suitsRowTiles(op, loops) || 2 * raw->operand(right).type().numBytes() > target_.l2Bytes;
  }

  static bool isExact(const Member& member) {
    return allOf(member.ranges, [](const TileRange& range) { return range.isExact(); });
  }

  static bool hasShortReduction(const Member& member) {
    int64_t terms = 1;
    for (int loop = 0; loop < count(member.ranges) && terms <= kLongLoop; ++loop) {
      const int64_t extent = member.space.typical[loop];
      if (!member.space.isParallel[loop]) terms *= extent == dynamic || extent > kLongLoop ? kLongLoop + 1 : extent;
    }
    return terms <= kLongLoop;
  }

  // A contraction that needs its own tiles joins only those, for which it is given as `blocked`.
  Group groupFor(const Ints& tiled, bool takesHalos, const Op* blocked = nullptr) const {
    std::vector<const Op*> refused;
    const auto mayJoin = [&](const Member& member) {
      if (contains(refused, member.op) || isSettled(member.op) || (member.op != blocked && needsOwnTiles(member.op)))
        return false;
      return isExact(member) || (takesHalos && hasShortReduction(member) && !isEpilogueOfLongSum(member.op));
    };
    while (true) {
      Group group = collectGroup(root_, tiled, mayJoin);
      if (!refused.emplace_back(findLoneInsertion(group))) return group;
    }
  }

  // An epilogue stays with its contraction.
  static bool isEpilogueOfLongSum(Op* op) {
    const auto structured = Structured::match(op);
    Op* producer = structured ? structured->output().definingOp() : nullptr;
    const auto space = producer && producer->has(kStructured) ? LoopSpace::of(producer) : std::nullopt;
    return space && !hasShortReduction({producer, *space, std::vector<TileRange>(space->typical.size())});
  }

  // Adds a cache-blocked candidate for the group's last large contraction. Returns true for an unbatched matmul that
  // tiles of rows do not suit: no other candidate is then listed.
  bool addBlocks() {
    const Group all =
        collectGroup(root_, loops_, [](const Member& member) { return !isSettled(member.op) && isExact(member); });
    const auto member =
        std::find_if(all.rbegin(), all.rend(), [&](const Member& one) { return wantsCacheTiles(one.op); });
    if (member == all.rend()) return false;
    const Contraction loops = contractionForRegisters(member->op).value();
    if (member->ranges[loops.column()].loop < 0) return false;
    const TileSchedule blocks = chooseCacheTile(target_, Structured(member->op), loops);
    Candidate candidate{untiled(), {}, {}};
    TileSchedule& tiles = candidate.tiles;
    tiles.multiples = tiles.sizes;
    tiles.distribution.assign(tiles.sizes.size(), "none");
    for (int own = 0; own < count(member->ranges); ++own) {
      const int64_t loop = member->ranges[own].loop;
      if (loop < 0) continue;
      tiles.sizes[loop] = blocks.sizes[own];
      tiles.multiples[loop] = blocks.multiples[own];
      tiles.distribution[loop] = blocks.distribution[own];
    }
    if (!anyOf(tiles.multiples, [](int64_t multiple) { return multiple > 0; })) tiles.multiples.clear();
    const Group group = groupFor(candidate.tiledLoops(), true, member->op);
    if (candidate.tiledLoops().empty() || !keepsPeriods(tiles, group)) return false;
    add(tiles, group, str("a block of the right-hand operand fits half of the {} KB L2 cache", target_.l2Bytes / 1024));
    const Structured op(member->op);
    const bool isPrepacked = prepackedWidth(op, loops) > 0;
    return loops.batch.empty() && loops.n.size() == 1 &&
           (isPrepacked ? !suitsRowTiles(op, loops) : loops.m.size() == 1);
  }

  static bool keepsPeriods(const TileSchedule& tiles, const Group& group) {
    return allOf(iota(count(tiles.sizes)), [&](int64_t loop) {
      const int64_t period = tiles.sizes[loop] == 0 ? 1 : periodOf(group, loop);
      return period > 0 && tiles.sizes[loop] % period == 0 &&
             (period == 1 || (tiles.innerTile == 0 && tiles.dividedBy.empty()));
    });
  }

  // Whether neighbouring trips of the loop are neighbours in an operand that has an element for each point.
  bool isAlongRows(int64_t loop) const {
    if (!root_->has(kStructured)) return false;
    if (Structured(root_).isOrdered() && chooseOrder(Structured(root_)).back() == loop) return true;
    return anyOf(iota(count(space_.maps)), [&](int64_t operand) {
      const auto moves = [&](int64_t other) {
        return space_.typical[other] == 1 || space_.maps[operand].usesDim(static_cast<int>(other));
      };
      return allOf(iota(count(space_.typical)), moves) &&
             runsAlongLastAxis(Structured(root_), static_cast<int>(operand), loop);
    });
  }

  static bool isRowOfContraction(const Group& group, int64_t loop) {
    return anyOf(group, [&](const Member& member) {
      const auto loops = contractionForRegisters(member.op);
      return loops && loops->row() >= 0 && member.ranges[loops->row()].loop == loop;
    });
  }

  // Whether some member would compute several trips of the loop side by side.
  static bool isJammed(const Group& group, int64_t loop) {
    return anyOf(group, [&](const Member& member) {
      const auto op = Structured::match(member.op);
      const Ints own = member.space.independentLoops();
      return op && !own.empty() && member.ranges[own.back()].loop == loop && !contractionForRegisters(member.op) &&
             gainsByJamming(*op, member.space.typical);
    });
  }

  static bool hasHalo(const Group& group, int64_t loop) {
    return anyOf(group, [&](const Member& member) {
      return anyOf(member.ranges,
                   [&](const TileRange& range) { return range.loop == loop && range.halo >= range.scale; });
    });
  }

  // The outer loops take one trip at a time, and the last about this many.
  TileSchedule rowsOf(const Group& group, const Ints& tiled, double size) const {
    const int64_t loop = tiled.back();
    TileSchedule tiles = untiled();
    for (int64_t outer : tiled) tiles.sizes[outer] = 1;
    const bool hasRegisters = isRowOfContraction(group, loop);
    const bool followsOpenExtents = !isAlongRows(loop) && !hasRegisters && !hasHalo(group, loop);
    for (int other = 0; other < count(space_.typical) && followsOpenExtents; ++other) {
      if (space_.typical[other] != dynamic || contains(tiled, other)) continue;
      tiles.dividedBy.push_back(other);
      size *= space_.estimates[other];
    }
    size = std::max(size, hasRegisters ? 4.0 * kRowMultiple : 1);
    const int64_t round = size >= 64 ? 16 : size >= 8 ? 8 : 1;
    const int64_t multiple = hasRegisters ? kRowMultiple : isAlongRows(loop) ? kShortRow : round;
    tiles.sizes[loop] = balancedSize(tiles.dividedBy.empty() ? space_.typical[loop] : dynamic,
                                     static_cast<int64_t>(std::min(size, 1e9)),
                                     periodOf(group, loop) > 1 ? periodOf(group, loop) : multiple);
    return tiles;
  }

  // Returns whether these tiles can be small enough, so that cutting a further loop would only shorten the rows.
  bool addRows(const Ints& tiled) {
    const Group exact = groupFor(tiled, false);
    if (const Group wider = groupFor(tiled, true); wider.size() > exact.size()) addRows(tiled, wider);
    // The first of three open axes may be a batch of one.
    const bool mayBeBatch = tiled.size() == 1 && loops_.size() >= 3 && space_.typical[tiled[0]] == dynamic;
    return addRows(tiled, exact) && !mayBeBatch;
  }

  bool addRows(const Ints& tiled, const Group& group) {
    const Box whole = Guess().extentsOf(group.back());
    Box sizes = whole;
    // Work and temporaries are measured on a tile that is long enough for its halo not to count.
    for (int64_t loop : tiled) sizes[loop] = loop == tiled.back() ? std::min<double>(kLongLoop, whole[loop]) : 1;
    const TileCost cost = TileCost::of(target_, group, sizes);
    const auto total =
        contains(space_.typical, dynamic) ? std::nullopt : std::optional(TileCost::of(target_, group, whole).work);
    const double byWork = workPerTile(total) / std::max(cost.work, 1.0) * sizes[tiled.back()];
    const auto offer = [&](const TileSchedule& tiles, std::string_view reason) {
      const int64_t extent = space_.typical[tiled.back()];
      const bool cutsNothing = (tiled.size() > 1 || !root_->attr(kSpmdResult)) && extent != dynamic &&
                               tiles.sizes[tiled.back()] >= extent && tiles.innerTile == 0;
      if (!cutsNothing && keepsPeriods(tiles, group)) add(tiles, group, std::string(reason));
    };
    TileSchedule tiles = rowsOf(group, tiled, byWork);
    offer(tiles, "a tile is long enough to hide its overhead, and short enough to share out evenly");
    const bool isSmallEnough =
        byWork >= 2 && cost.temporaryBytes / sizes[tiled.back()] <= static_cast<double>(target_.l2Bytes) / 16 &&
        whole[tiled.back()] *
                volumeOf(mapped(subrange(tiled, 0, count(tiled) - 1), [&](int64_t loop) { return whole[loop]; })) >=
            kFewestTiles;
    if (group.size() == 1) return isSmallEnough;
    tiles.innerTile = 1;
    if (!isAlongRows(tiled.back()) && tiles.sizes[tiled.back()] > 1 && !isJammed(group, tiled.back()))
      offer(tiles, "a tile is long enough to hide its overhead, and works a row at a time to stay in cache");
    return isSmallEnough;
  }

  void addSquares() {
    const auto op = Structured::match(root_);
    if (!op || loops_.size() < 2 || !op->isElementwise()) return;
    const int64_t last = loops_.back();
    for (int input = 0; input < op->numInputs(); ++input) {
      const auto along =
          std::ranges::find_if(loops_, [&](int64_t loop) { return runsAlongLastAxis(*op, input, loop); });
      if (!op->maps()[input].usesDim(static_cast<int>(last)) || along == loops_.end() || *along == last) continue;
      TileSchedule tiles = untiled();
      for (int64_t loop : loops_) tiles.sizes[loop] = loop == last || loop == *along ? kTransposedTile : 1;
      const Group group = groupFor(loops_, false);
      if (keepsPeriods(tiles, group))
        add(tiles, group, "an operand is read across its rows, so a tile is a square that fits the L1 cache");
      return;
    }
  }

  const Target& target_;
  Op* root_;
  const LoopSpace& space_;
  Ints loops_;
  std::vector<Candidate> candidates_;
};

}  // namespace

Ints Candidate::tiledLoops() const {
  Ints tiled = iota(count(tiles.sizes));
  std::erase_if(tiled, [&](int64_t loop) { return tiles.sizes[loop] == 0; });
  return tiled;
}

std::vector<Candidate> listCandidates(const Target& target, Op* root, const LoopSpace& space) {
  return Lister(target, root, space).run();
}

}  // namespace weft
