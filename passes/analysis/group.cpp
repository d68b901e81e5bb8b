#include "passes/analysis/group.h"

#include <map>
#include <set>

#include "ir/dialects/shapes.h"
#include "ir/support.h"

namespace weft {
namespace {

// A sum such as `2 * i + k` moves forward with each loop, so a tile of the loops reads from one offset on.
bool movesForward(const AffineExpr& index) {
  return allOf(index.terms(), [](const AffineTerm& term) { return term.isLeaf() && term.coefficient > 0; }) &&
         index.constant() >= 0;
}

LoopSpace spaceOf(const Structured& op) {
  LoopSpace space{op.maps(), op.numInputs(), op.isParallel(), std::vector(op.numLoops(), true), op.staticExtents()};
  for (int operand = 0; operand < count(op.maps()); ++operand) {
    for (const AffineExpr& index : op.maps()[operand].results) {
      if (index.asDim() >= 0 || movesForward(index)) continue;
      for (int loop = 0; loop < op.numLoops(); ++loop)
        space.isSplittable[loop] = space.isSplittable[loop] && !index.usesDim(loop);
    }
  }
  return space;
}

// The root's loop for each axis of an operand; nothing where a tiled loop is only part of an index.
std::optional<Ints> axesOf(const Member& user, int operand) {
  Ints axes;
  for (const AffineExpr& index : user.space.maps[operand].results) {
    const auto isTiled = [&](int64_t loop) { return user.follows[loop] >= 0 && index.usesDim(static_cast<int>(loop)); };
    if (index.asDim() < 0 && anyOf(iota(count(user.follows)), isTiled)) return std::nullopt;
    axes.push_back(index.asDim() < 0 ? -1 : user.follows[index.asDim()]);
  }
  return axes;
}

std::optional<Member> join(Op* op, const std::map<const Op*, Member>& members, const Ints& tiledLoops) {
  std::optional<Ints> axes;
  const bool isReadInOneWay = op->result().allUses([&](const Use& use) {
    const auto user = members.find(use.user());
    const auto read = user == members.end() ? std::nullopt : axesOf(user->second, use.position());
    return read && (!axes || axes == read) && (axes = read);
  });
  const auto space = isReadInOneWay ? LoopSpace::of(op) : std::nullopt;
  if (!space || (op->has(kStructured) && !Structured(op).isPure())) return std::nullopt;
  Member member{op, *space, Ints(space->extents.size(), -1)};
  const Ints independent = space->independentLoops();
  for (int64_t tiled : tiledLoops) {
    if (std::ranges::count(*axes, tiled) != 1) return std::nullopt;
    const int loop = space->resultMap().results[indexOf(*axes, tiled)].asDim();
    if (!contains(independent, loop)) return std::nullopt;
    member.follows[loop] = tiled;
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
  LoopSpace space{AffineMaps(inserts ? 2 : 1, AffineMap::identity(rank)), inserts ? 1 : -1, std::vector(rank, true),
                  std::vector(rank, true), op->type().shape()};
  if (!op->has(kSlices)) return space;
  const Slice slice = Slice::of(op);
  for (int axis = 0; axis < rank; ++axis) {
    space.isSplittable[axis] =
        slice.offsets[axis] == 0 && slice.strides[axis] == 1 && findExtent(slicedArray(op), axis) == slice.sizes[axis];
  }
  return space;
}

Ints LoopSpace::independentLoops() const {
  Ints loops = resultMap().dims();
  std::erase_if(loops, [&](int64_t loop) {
    const auto isOwnAxis = [&](const AffineMap& map) { return map.isProjection() && contains(map.dims(), loop); };
    return loop < 0 || !isParallel[loop] || !isSplittable[loop] ||
           !allOf(subrange(maps, std::max(firstOutput, 0)), isOwnAxis);
  });
  return loops;
}

Group collectGroup(Op* root, const Ints& tiledLoops, FunctionRef<bool(Op*)> mayJoin) {
  std::map<const Op*, Member> members;
  Group group;
  // Taking the last candidate first means that all its users are decided.
  const auto isLater = [](const Op* left, const Op* right) { return right->isBefore(left); };
  std::set<Op*, decltype(isLater)> candidates;
  // The root's destination, followed back through the members. A slice there is the loop's output, not its work.
  Values destinations;
  const auto add = [&](const Member& member) {
    if (member.op == root) destinations = root->operands(member.space.firstOutput);
    if (member.op != root && contains(destinations, member.op->result()))
      destinations.push_back(member.op->operand(std::max(member.space.firstOutput, 0)));
    members.emplace(member.op, member);
    group.push_back(member);
    for (Value operand : member.op->operands()) {
      Op* producer = operand.definingOp();
      if (producer && operand.type().isTensor() && producer->parent() == root->parent() && producer->numResults() == 1)
        candidates.insert(producer);
    }
  };
  const LoopSpace space = LoopSpace::of(root).value();
  add({root, space,
       mapped(iota(count(space.extents)), [&](int64_t loop) { return contains(tiledLoops, loop) ? loop : -1; })});
  while (!candidates.empty()) {
    Op* op = candidates.extract(candidates.begin()).value();
    if (extractsSlice(op) && contains(destinations, op->result())) continue;
    if (const auto member = mayJoin(op) ? join(op, members, tiledLoops) : std::nullopt) add(*member);
  }
  std::reverse(group.begin(), group.end());
  return group;
}

}  // namespace weft
