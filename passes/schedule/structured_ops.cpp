// Chooses tiles, fusion, threads, loop order and register tiles for structured ops. Ops are visited last to first,
// and each that no later tile has taken in becomes the root of its own.
#include <cmath>

#include "ir/dialects/weft.h"
#include "passes/analysis/body.h"
#include "passes/analysis/contiguity.h"
#include "passes/schedule/candidate.h"
#include "passes/schedule/choose_schedule.h"
#include "passes/schedule/order.h"
#include "passes/schedule/passes.h"
#include "passes/schedule/registers.h"
#include "passes/schedule/remarks.h"

namespace weft {
namespace {

// Callers share the first tiled loop, cut finely enough for several of them.
void shareAmongCallers(Candidate& winner) {
  TileSchedule& tiles = winner.tiles;
  const int64_t loop = winner.tiledLoops()[0];
  const int64_t extent = winner.root().space.extents[loop];
  int64_t& size = tiles.sizes[loop];
  if (extent != dynamic)
    size = roundUp(std::clamp<int64_t>(ceilDiv(extent, kFewestTiles), 1, size), periodOf(winner.group, loop));
  if (extent == dynamic && (!tiles.dividedBy.empty() || !tiles.multiples.empty())) size = std::min<int64_t>(size, 256);
  if (extent == dynamic && tiles.multiples.empty() && periodOf(winner.group, loop) == 1) {
    tiles.multiples.resize(tiles.sizes.size());
    tiles.multiples[loop] = 1;
  }
  if (extent != dynamic || loop == winner.tiledLoops().back()) tiles.dividedBy.clear();
  tiles.distribution = Strings(tiles.sizes.size(), "none");
  tiles.distribution[loop] = kCallerName;
}

// Whether a trip of the loop reads a range that reaches into the next trip's, as a window or a pad does.
bool readsWindow(const Member& member, int loop) {
  const auto slides = [&](const AffineExpr& index) {
    return index.usesDim(loop) && anyOf(index.terms(), [&](const AffineTerm& term) {
             return term.isLeaf() && term.position != loop && member.space.typical[term.position] != 1;
           });
  };
  if (anyOf(member.space.maps, [&](const AffineMap& map) { return anyOf(map.results, slides); })) return true;
  const auto op = Structured::match(member.op);
  const Ops gathers = op ? gathersOf(*op) : Ops();
  const auto isNearby = [&](Value index) {
    return indexedLoop(index.definingOp()) < 0 &&
           (gathers.size() > 1 ? Evolution(*op).loopsOf(index)[loop] : Evolution(*op).unitStrideLoop(index) == loop);
  };
  return anyOf(gathers, [&](const Op* gather) { return anyOf(Access(gather).indexOperands(), isNearby); });
}

// Whether the threaded loop moves a window, or reads one array at several offsets as a stencil does.
bool sharesLines(const Candidate& winner, int64_t threaded) {
  ValueMap<int64_t> offsets;
  for (const Member& member : winner.group) {
    const auto own = std::ranges::find(member.ranges, threaded, &TileRange::loop);
    if (own == member.ranges.end()) continue;
    const auto loop = static_cast<int>(own - member.ranges.begin());
    if (readsWindow(member, loop)) return true;
    for (int at = 0; at < count(member.space.maps); ++at) {
      for (const AffineExpr& index : member.space.maps[at].results) {
        if (index.usesDim(loop) &&
            offsets.try_emplace(member.op->operand(at), index.constant()).first->second != index.constant())
          return true;
      }
    }
  }
  return false;
}

// Why each thread should take a block of tiles, where they are otherwise dealt in turn.
std::string_view reasonForBlocks(const Candidate& winner) {
  const int64_t threaded = indexOf(winner.tiles.distribution, kThreadName);
  if (threaded < 0) return "";
  if (sharesLines(winner, threaded)) return "neighbouring tiles read the same lines";
  // The hardware prefetcher matters where a group only streams through memory.
  if (anyOf(winner.group, [](const Member& member) { return contains(member.space.isParallel, false); })) return "";
  const Value output = winner.root().op->operand(winner.root().space.firstOutput);
  if (!output.definingOp() && output.region()->parentOp()->is("scf.for"))
    return "a tile stays in its thread's cache for the next step, unless a neighbour's prefetcher runs into it";
  const auto isOpenRow = [&](int64_t loop) { return loop > threaded && winner.root().space.typical[loop] == dynamic; };
  const bool dealsOpenRows = winner.tiles.sizes[threaded] == 1 && anyOf(winner.tiledLoops(), isOpenRow);
  return dealsOpenRows ? "a row may be too short for the hardware prefetcher" : "";
}

TileExtents extentsInTile(const Candidate& winner, const Member& member) {
  TileExtents extents{member.space.typical,
                      mapped(member.space.extents, [](int64_t extent) { return extent == dynamic; })};
  for (int own = 0; own < count(member.ranges); ++own) {
    const TileRange& range = member.ranges[own];
    if (range.loop < 0) continue;
    const bool isInner = winner.tiles.innerTile > 0 && range.loop == winner.tiledLoops().back();
    const int64_t size = isInner ? winner.tiles.innerTile : winner.tiles.sizes[range.loop];
    const int64_t whole = winner.root().space.typical[range.loop];
    extents.most[own] = range.tripsFor(whole == dynamic ? size : std::min(size, whole));
    const bool isOpen = winner.root().space.extents[range.loop] == dynamic;
    extents.isRagged[own] = range.gather || (size > 1 && (isOpen || (whole > size && whole % size != 0)));
  }
  return extents;
}

void record(const Candidate& winner, int numCandidates) {
  Op* root = winner.root().op;
  Observer& observer = root->context().observer();
  // A line may have several roots, as a convolution has its pad, so each is spoken of by its name.
  const Value result = root->numResults() > 0 ? root->result() : root->operand(winner.root().space.firstOutput);
  const std::string subject = result.isNamed() ? describe(result) : "a step of this";
  if (winner.tiledLoops().empty()) {
    if (numCandidates > 1 && result.isNamed())
      observer.decided(root->location(), subject + " runs on one thread", winner.reason);
    return;
  }
  setSchedule(root, winner.tiles);
  const LoopSpace& space = winner.root().space;
  observer.decided(root->location(),
                   str("{} {}", subject, describe(winner.tiles, space.resultMap.dims(), space.extents)), winner.reason);
  if (winner.tiles.isInBlocks)
    observer.decided(root->location(), "each thread takes a block of tiles", reasonForBlocks(winner));
  Strings names;
  for (const Member& member : winner.group) {
    if (member.op == root) continue;
    member.op->setAttr(kFused, Attr::unit(root->context()));
    if (member.op->result().isNamed()) names.push_back(describe(member.op->result()));
  }
  if (!names.empty())
    observer.decided(root->location(), str("each tile also computes {}", join(names)),
                     "nothing else reads them, and a tile needs little more than its own share of them");
}

Candidate chooseTiles(const Target& target, Op* root, const LoopSpace& space) {
  const std::vector<Candidate> candidates = listCandidates(target, root, space);
  const std::vector<double> prices = candidates.size() > 1 ? pricesOf(target, candidates) : std::vector{0.0};
  Candidate winner = candidates[std::ranges::min_element(prices) - prices.begin()];
  if (root->attr(kSpmdResult) && !winner.tiledLoops().empty()) shareAmongCallers(winner);
  winner.tiles.isInBlocks = !reasonForBlocks(winner).empty();
  // A loop's steps often have just a few tiles, and each step waits for an odd one.
  winner.tiles.isBalanced = !winner.tiles.dividedBy.empty() && root->enclosing("scf.for") && !root->attr(kSpmdResult);
  record(winner, count(candidates));
  return winner;
}

// All of a few results, or else as many independent sums as hide the latency of the adders.
int64_t numJammed(const Target& target, const Structured& op, const Shape& extents) {
  Ints outer = op.parallelLoops();
  std::erase_if(outer, [&](int64_t loop) { return extents[loop] == 1; });
  const int64_t most = target.fmaLatency * (workOf(op.body()) > 2 ? 1 : std::llround(target.issueWidth));
  return extents[outer.back()] == dynamic ? most : std::clamp<int64_t>(extents[outer.back()], 1, most);
}

// The extent of an elementwise op's last axis, if that is too short for vectors and cannot merge with the one before.
int64_t shortLastAxis(const Structured& op, const Shape& extents) {
  Ints loops = op.outputMap().dims();
  std::erase_if(loops, [&](int64_t loop) { return loop < 0 || extents[loop] == 1; });
  if (!op.isElementwise() || loops.size() < 2 || !std::ranges::is_sorted(loops) || !gathersOf(op).empty()) return 0;
  const int64_t last = extents[loops.back()];
  const int64_t before = extents[loops.end()[-2]];
  const bool merges = !op.usesIndices() && mergedExtent(op, loops, extents) != last;
  return last >= 2 && last <= kShortLoop && (before == dynamic || before >= 2 * kShortLoop) && !merges &&
                 !callsLibrary(op.op())
             ? last
             : 0;
}

void scheduleBody(const Target& target, const Structured& op, const TileExtents& extents) {
  Op* raw = op.op();
  if (!unrolledLoops(op).empty()) return;
  if (const int64_t last = shortLastAxis(op, extents.most);
      last > 0 && !raw->attr(kInterchange) && !raw->attr(kUnrollAndJam))
    return raw->setAttr(kUnrollAndJam, Attr::integer(raw->context(), last));
  if (const Ints order = chooseOrder(op); order != iota(op.numLoops()) && !raw->attr(kInterchange))
    raw->setAttr(kInterchange, Attr::integers(raw->context(), order));
  const auto loops = contractionForRegisters(raw);
  if (!loops && !raw->attr(kUnrollAndJam)) {
    const bool jamsResults = gainsByJamming(op, extents.most);
    const int64_t jammed = jamsResults ? numJammed(target, op, extents.most) : numJammedSteps(op, extents.most);
    if (jammed > 1) raw->setAttr(kUnrollAndJam, Attr::integer(raw->context(), jammed));
  }
  if (!loops || raw->attr(kRegisters)) return;
  const RegisterSchedule registers = chooseRegisters(target, op, *loops, extents);
  setSchedule(raw, registers);
  Observer& observer = raw->context().observer();
  observer.decided(raw->location(),
                   str("vectorized, with {} x {} of {} lanes in registers", counted(registers.rows, "row"),
                       counted(registers.vectors, "vector"), registers.lanes),
                   str("it takes the fewest cycles of those that fit {} registers", target.vectorRegisters));
  const int right = columnOperand(op, *loops);
  if (!loops->isSharedByRows(op.maps()[right])) return;
  const std::string subject = describe(underlying(raw->operand(right)));
  const bool isLarge = needsBlocking(target, op, *loops);
  if (registers.packsColumns)
    return observer.decided(raw->location(), subject + " is packed into panels as the kernel runs",
                            panelWidth(op.maps()[right], loops->column()) > 0
                                ? "its narrow weights are then decoded once for many rows"
                            : isLarge ? "it does not fit the cache, and many rows read it"
                                      : "many rows read it, and panels hold whole, aligned vectors");
  observer.decided(raw->location(), subject + " is read in place",
                   panelWidth(op.maps()[right], loops->column()) > 0 ? "it was packed into panels at compile time"
                   : isLarge                                         ? "too few rows read it to pay for packing"
                                                                     : "it fits the cache");
}

}  // namespace

void scheduleStructuredOps(Op* module, const Target& target, const Target& tilesFor) {
  std::unordered_map<const Op*, TileExtents> extentsInTiles;
  markSerialLoops(module);
  const Ops ops = module->collect();
  for (auto next = ops.rbegin(); next != ops.rend(); ++next) {
    Op* op = *next;
    const bool isDecided = op->attr(kFused) || isSettled(op) || isWithinParallelLoop(op) ||
                           (op->parentOp() && op->parentOp()->attr(kTimeSteps));
    const auto space = isDecided ? std::nullopt : LoopSpace::of(op);
    if (space && space->firstOutput >= 0) {
      const Candidate winner = chooseTiles(tilesFor, op, *space);
      for (const Member& member : winner.group) extentsInTiles[member.op] = extentsInTile(winner, member);
    }
    if (const auto structured = Structured::match(op)) {
      const auto found = extentsInTiles.find(op);
      scheduleBody(target, *structured,
                   found == extentsInTiles.end() ? TileExtents::whole(*structured) : found->second);
    }
  }
}

}  // namespace weft
