#include "passes/analysis/group.h"

#include <map>
#include <set>

#include "ir/dialects/access.h"
#include "ir/dialects/shapes.h"
#include "ir/limits.h"
#include "ir/support.h"
#include "passes/analysis/body.h"
#include "passes/analysis/constants.h"
#include "passes/analysis/contiguity.h"

namespace weft {
namespace {

// More operands would make one loop nest that the host compiler is slow on, and deciding quadratic.
constexpr int kMostOperandsOfGroup = 96;

using TileRanges = std::vector<TileRange>;
using Members = std::map<const Op*, Member>;

// A sum such as `2 * i + k floordiv 3` never moves back, so a tile of the loops reads from one offset on.
bool movesForward(const AffineExpr& index) {
  const auto grows = [](const AffineTerm& term) {
    return term.coefficient > 0 &&
           (term.isLeaf() ||
            (term.kind == AffineKind::FloorDiv && movesForward(term.operands[0]) && term.operands[1].asConstant() > 0));
  };
  return allOf(index.terms(), grows) && index.constant() >= 0;
}

// Whether each trip of the loop moves the index forward by as much, or not at all.
bool movesEvenly(const AffineExpr& index, int loop) {
  return movesForward(index) &&
         allOf(index.terms(), [&](const AffineTerm& term) { return term.isLeaf() || !term.operands[0].usesDim(loop); });
}

LoopSpace spaceOf(const Structured& op) {
  LoopSpace space{op.maps(),          op.outputMap(),     op.numInputs(),      op.isParallel(), Ints(op.numLoops(), 1),
                  op.staticExtents(), typicalExtents(op), estimatedExtents(op)};
  for (const AffineMap& map : op.maps()) {
    for (const AffineExpr& index : map.results) {
      for (int loop = 0; loop < op.numLoops(); ++loop) {
        if (index.usesDim(loop) && !movesEvenly(index, loop))
          space.periods[loop] = std::lcm(space.periods[loop], panelWidth(map, loop));
      }
    }
  }
  for (int64_t loop : unrolledLoops(op)) space.periods[loop] = 0;
  return space;
}

// Nothing where the index mixes tiled loops, or reaches further than can be told.
std::optional<TileRange> tileRangeOf(const Member& user, const AffineExpr& index) {
  Ints tiled = iota(count(user.ranges));
  std::erase_if(tiled,
                [&](int64_t loop) { return user.ranges[loop].loop < 0 || !index.usesDim(static_cast<int>(loop)); });
  if (tiled.empty()) return TileRange();
  if (tiled.size() > 1 || !movesEvenly(index, static_cast<int>(tiled[0]))) return std::nullopt;
  Ints last(user.ranges.size(), 0);
  for (int loop = 0; loop < count(last); ++loop) {
    if (loop == tiled[0] || !index.usesDim(loop)) continue;
    if (user.space.extents[loop] < 1 || user.space.extents[loop] > limits::kAnalysedStride) return std::nullopt;
    last[loop] = user.space.extents[loop] - 1;
  }
  const int64_t reach = index.evaluate(last.data(), nullptr);
  last[tiled[0]] = 1;
  const int64_t slope = index.evaluate(last.data(), nullptr) - reach;
  if (std::min(reach, slope) < 0 || std::max(reach, slope) > limits::kAnalysedStride) return std::nullopt;
  TileRange range = user.ranges[tiled[0]];
  range.scale *= slope;
  range.halo = range.halo * slope + reach;
  return std::max(range.scale, range.halo) <= limits::kAnalysedStride ? std::optional(range) : std::nullopt;
}

std::optional<TileRange> tileRangeOf(const Member& user, const Op* gather, Value index) {
  const Evolution evolution((Structured(user.op)));
  const LoopSet loops = evolution.loopsOf(index);
  if (!anyOf(iota(count(loops)), [&](int64_t loop) { return loops[loop] && user.ranges[loop].loop >= 0; }))
    return TileRange();
  const int loop = evolution.unitStrideLoop(index);
  if (loop < 0) return std::nullopt;
  TileRange range = user.ranges[loop];
  if (indexedLoop(index.definingOp()) < 0) range.gather = gather;
  return range;
}

// For each axis of the used array.
std::optional<TileRanges> tileRangesOf(const Use& use, const Members& members) {
  const Op* user = use.user();
  while (user && !members.contains(user)) user = isScalarLoad(use.user()) ? user->parentOp() : nullptr;
  if (!user) return std::nullopt;
  const Member& member = members.at(user);
  TileRanges axes;
  for (int axis = 0; axis < use.value().type().rank(); ++axis) {
    const auto range = user == use.user() ? tileRangeOf(member, member.space.maps[use.position()].results[axis])
                                          : tileRangeOf(member, use.user(), Access(use.user()).indexOperands()[axis]);
    if (!range) return std::nullopt;
    axes.push_back(*range);
  }
  return axes;
}

// All uses must start their ranges at one place, and the longest counts.
std::optional<TileRanges> jointTileRanges(Value array, const Members& members) {
  std::optional<TileRanges> joint;
  const auto widens = [](TileRange& known, const TileRange& next) {
    known.halo = std::max(known.halo, next.halo);
    return known.loop == next.loop && known.scale == next.scale && known.gather == next.gather;
  };
  const bool agree = array.allUses([&](const Use& use) {
    const auto axes = tileRangesOf(use, members);
    if (!joint) joint = axes;
    return axes && allOf(iota(count(*axes)), [&](int64_t axis) { return widens((*joint)[axis], (*axes)[axis]); });
  });
  return agree ? joint : std::nullopt;
}

std::optional<Member> join(Op* op, const Members& members, const Ints& tiledLoops) {
  const auto axes = jointTileRanges(op->result(), members);
  const auto space = axes ? LoopSpace::of(op) : std::nullopt;
  if (!space || (op->has(kStructured) && !Structured(op).isPure())) return std::nullopt;
  Member member{op, *space, TileRanges(space->extents.size())};
  const Ints independent = space->independentLoops();
  const Ints followed = mapped(*axes, [](const TileRange& range) { return range.loop; });
  for (int64_t tiled : tiledLoops) {
    if (std::ranges::count(followed, tiled) != 1) return std::nullopt;
    const TileRange& range = (*axes)[indexOf(followed, tiled)];
    const int loop = space->resultMap.results[indexOf(followed, tiled)].asDim();
    if (!contains(independent, loop) || (space->periods[loop] > 1 && range.gather)) return std::nullopt;
    member.ranges[loop] = range;
  }
  return member;
}

}  // namespace

std::optional<LoopSpace> LoopSpace::of(Op* op) {
  if (op->has(kStructured)) return spaceOf(Structured(op));
  const bool inserts = insertsSlice(op);
  if (!op->has(kSlices) && (!op->has(kCast) || op->type().element() != op->operand(0).type().element()))
    return std::nullopt;
  if (!op->type().isTensor() || !op->operand(0).type().isTensor() || op->operand(0).type().rank() != op->type().rank())
    return std::nullopt;
  const int rank = op->type().rank();
  const AffineMap same = AffineMap::identity(rank);
  LoopSpace space{AffineMaps(inserts ? 2 : 1, same), same,          inserts ? 1 : -1,
                  std::vector(rank, true),           Ints(rank, 1), op->type().shape()};
  for (int axis = 0; axis < rank; ++axis) {
    const Facts facts = Facts::ofExtent(op->result(), axis);
    space.typical.push_back(facts.isGuess ? dynamic : facts.typical);
    space.estimates.push_back(std::max(1.0, static_cast<double>(facts.typical)));
  }
  if (!op->has(kSlices)) return space;
  const Slice slice = Slice::of(op);
  for (int axis = 0; axis < rank; ++axis) {
    const auto [offset, stride] = std::pair(slice.offsets[axis].extent(), slice.strides[axis].extent());
    if (!inserts && offset >= 0 && stride > 0) {
      space.maps[0].results[axis] = AffineExpr::dim(axis) * stride + offset;
    } else if (offset != 0 || stride != 1 || findExtent(slicedArray(op), axis) != slice.sizes[axis]) {
      space.periods[axis] = 0;
    }
  }
  return space;
}

Ints LoopSpace::independentLoops() const {
  Ints loops = resultMap.dims();
  std::erase_if(loops, [&](int64_t loop) {
    const auto isOwnAxis = [&](const AffineMap& map) { return map.isProjection() && contains(map.dims(), loop); };
    return loop < 0 || !isParallel[loop] || periods[loop] == 0 ||
           (firstOutput >= 0 && !allOf(subrange(maps, firstOutput), isOwnAxis));
  });
  return loops;
}

Group collectGroup(Op* root, const Ints& tiledLoops, FunctionRef<bool(const Member&)> mayJoin) {
  Members members;
  Group group;
  // Taking the last candidate first means that all its users are decided.
  const auto isLater = [](const Op* left, const Op* right) { return right->isBefore(left); };
  std::set<Op*, decltype(isLater)> candidates;
  // The root's destination, followed back through the members. A slice there is the loop's output, not its work.
  Values destinations;
  int numOperands = 0;
  const auto add = [&](const Member& member) {
    if (member.op == root) destinations = root->operands(member.space.firstOutput);
    if (member.op != root && contains(destinations, member.op->result()))
      destinations.push_back(member.op->operand(std::max(member.space.firstOutput, 0)));
    members.emplace(member.op, member);
    group.push_back(member);
    numOperands += member.op->numOperands();
    for (Value input : inputsOf(member.op)) {
      Op* producer = input.definingOp();
      if (producer && input.type().isTensor() && producer->parent() == root->parent() && producer->numResults() == 1)
        candidates.insert(producer);
    }
  };
  const LoopSpace space = LoopSpace::of(root).value();
  add({root, space, mapped(iota(count(space.extents)), [&](int64_t loop) {
         return TileRange{contains(tiledLoops, loop) ? loop : -1};
       })});
  while (!candidates.empty() && numOperands < kMostOperandsOfGroup) {
    Op* op = candidates.extract(candidates.begin()).value();
    if (extractsSlice(op) && contains(destinations, op->result())) continue;
    if (const auto member = join(op, members, tiledLoops); member && mayJoin(*member)) add(*member);
  }
  std::reverse(group.begin(), group.end());
  return group;
}

int64_t periodOf(const Group& group, int64_t loop) {
  int64_t period = 1;
  for (const Member& member : group) {
    for (int own = 0; own < count(member.ranges); ++own) {
      if (member.ranges[own].loop == loop) period = std::lcm(period, member.space.periods[own]);
    }
  }
  return period;
}

}  // namespace weft
