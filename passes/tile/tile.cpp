// A structured op becomes a `linalg.tiled_loop` over slices of its operands. Under a schedule, the producers marked
// `weft.fused` are computed within each tile.
#include "ir/limits.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/group.h"
#include "passes/builtin_passes.h"
#include "passes/schedule/schedule.h"
#include "passes/tile/named_ops.h"

namespace weft {
namespace {

class Tiler {
 public:
  Tiler(Rewriter& rewriter, Group group, Ints tiledLoops)
      : rewriter_(rewriter), group_(std::move(group)), root_(group_.back()), tiledLoops_(std::move(tiledLoops)) {}

  Outcome run(const TileSchedule& schedule) {
    const Indices extents =
        root_.op->has(kStructured) ? Structured(root_.op).extents(rewriter_) : extentsOf(rewriter_, root_.op->result());
    const Indices steps = schedule.sizesFor(rewriter_, extents, mapped(iota(count(extents)), loopName));
    const Ranges ranges = mapped(tiledLoops_, [&](int64_t loop) { return Range{0, extents[loop], steps[loop]}; });
    const auto isParallel = mapped(tiledLoops_, [&](int64_t loop) -> bool { return root_.space.isParallel[loop]; });
    const Strings names = mapped(tiledLoops_, [&](int64_t loop) {
      return loop < count(schedule.distribution) ? schedule.distribution[loop] : "none";
    });
    splitsReduction_ = contains(isParallel, false);
    for (int at = 0; at < root_.op->numResults(); ++at) destinations_.push_back(startOf(at));
    const std::string note = describeTiles(steps);

    offsets_ = sizes_ = Indices(extents.size());
    const Loop loop = buildTiledLoop(
        rewriter_, ranges, destinations_, isParallel, names, [&](const Values& variables, const Values& carried) {
          for (int dim = 0; dim < count(ranges); ++dim) {
            const int64_t tiled = tiledLoops_[dim];
            const auto& [lower, upper, step] = ranges[dim];
            offsets_[tiled] = variables[dim].named(loopName(tiled) + "0");
            const bool dividesEvenly = step.constant() && upper.isMultipleOf(*step.constant());
            sizes_[tiled] =
                dividesEvenly ? step : minOf(rewriter_, {step, upper - variables[dim]}, loopName(tiled) + "_count");
          }
          return schedule.innerTile > 0 ? buildInnerTiles(schedule.innerTile, carried) : buildTile(carried);
        });
    loop.op()->setAttr(kNote, rewriter_.stringAttr(note));
    rewriter_.replace(root_.op, mapped(loop.op()->results(), [&](Value result) {
                        return castTo(rewriter_, result, root_.op->result(result.position()).type());
                      }));
    for (int at = count(group_) - 2; at >= 0; --at) rewriter_.erase(group_[at].op);
    return Outcome::Applied;
  }

 private:
  // Members that compute one in the place of the other all work in the tile of what the first of them starts from.
  Value startOf(int result) const {
    Value value = root_.op->operand(root_.space.firstOutput + result);
    for (auto member = group_.rbegin(); member != group_.rend(); ++member) {
      if (member->op == value.definingOp()) value = member->op->operand(std::max(member->space.firstOutput, 0));
    }
    return value;
  }

  // A lone op hands its comment to the loop; several keep theirs.
  std::string describeTiles(const Indices& steps) {
    const Strings sizes = mapped(tiledLoops_, [&](int64_t loop) {
      return steps[loop].constant() ? join(Ints{steps[loop].extent()}) : loopName(loop) + "_step";
    });
    const auto numNoted = std::ranges::count_if(group_, [](const Member& member) { return !!member.op->attr(kNote); });
    std::string subject =
        root_.op->numResults() > 0 && root_.op->result().isNamed() ? std::string(root_.op->result().name()) : "";
    if (numNoted == 1 && root_.op->attr(kNote)) {
      subject = root_.op->attr(kNote).text();
      root_.op->setAttr(kNote, {});
    }
    return str("{}{}tiles of {}", subject, subject.empty() ? "" : "; ", join(sizes, " x "));
  }

  Slice sliceOf(const Member& member, int operand) {
    const Value array = member.op->operand(operand);
    Slice slice = Slice::whole(extentsOf(rewriter_, array));
    const AffineMap& map = member.space.maps[operand];
    const Indices starts =
        Index::apply(map, mapped(member.follows, [&](int64_t loop) { return loop < 0 ? Index(0) : offsets_[loop]; }));
    const Ints origin = map.evaluate(Ints(map.numDims, 0));
    for (int axis = 0; axis < map.numResults(); ++axis) {
      // The tile keeps its map, so the slice moves by as much as the index has since the first tile.
      slice.offsets[axis] = starts[axis] - origin[axis];
      if (slice.offsets[axis] == 0) continue;
      const int loop = map.results[axis].asDim();
      slice.sizes[axis] =
          loop >= 0 ? sizes_[member.follows[loop]] : maxOf(rewriter_, {0, slice.sizes[axis] - slice.offsets[axis]});
    }
    return slice;
  }

  // Members that share an empty tensor share its tile, so that a part of a concatenation is computed in place.
  Value emptyTile(Value empty, const Slice& slice) {
    auto& [known, tile] = emptyTiles_[empty];
    if (!tile || known != slice)
      tile = allocate(rewriter_, (known = slice).sizes, empty.type().element()).namedAfter(empty);
    return tile;
  }

  Value tileOf(const Member& member, int operand) {
    const Value value = member.op->operand(operand);
    if (!value.type().isArray()) return value;
    const int result = &member == &root_ ? operand - root_.space.firstOutput : -1;
    const bool isMember = tiles_(value) != value;
    if (isMember) return tiles_(value);
    if (result >= 0 && result < count(outputTiles_)) return outputTiles_[result];
    const Slice slice = sliceOf(member, operand);
    const int shared = indexOf(destinations_, value);
    if (shared >= 0 && !splitsReduction_ && slice == outputSlices_[shared]) return outputTiles_[shared];
    if (isUninitialized(value) && value.type().isTensor()) return emptyTile(value, slice);
    return slice == Slice::whole(extentsOf(rewriter_, value)) ? value : extractSlice(rewriter_, value, slice);
  }

  Values tileStructured(const Member& member, const Values& operands) {
    Op* copy = Structured(member.op).cloneWith(rewriter_, operands);
    copy->setAttr(kTiles, {});
    copy->setAttr(kFused, {});
    copy->setAttr(kShared, {});
    for (Op* index : copy->body()) {
      const int loop = indexedLoop(index);
      if (loop < 0 || member.follows[loop] < 0) continue;
      Rewriter inner(index);
      inner.replace(index, (offsets_[member.follows[loop]] + loopIndex(inner, loop)).materialize(inner));
    }
    return copy->results();
  }

  Values tileMember(const Member& member) {
    rewriter_.setLocation(member.op->location());
    Values operands = mapped(iota(count(member.space.maps)),
                             [&](int64_t operand) { return tileOf(member, static_cast<int>(operand)); });
    if (member.op->has(kStructured)) return tileStructured(member, operands);
    if (!member.op->has(kSlices)) return operands;
    Slice slice = Slice::of(member.op);
    for (int axis = 0; axis < count(member.follows); ++axis) {
      if (member.follows[axis] >= 0) slice.sizes[axis] = sizes_[member.follows[axis]];
    }
    return {operands.size() == 1 ? extractSlice(rewriter_, operands[0], slice)
                                 : insertSlice(rewriter_, operands[0], operands[1], slice)};
  }

  Values buildInnerTiles(int64_t size, const Values& outs) {
    const int64_t loop = tiledLoops_.back();
    const Range range{offsets_[loop], offsets_[loop] + sizes_[loop], size};
    const auto innerTile = [&](const Values& start, const Values& carried) {
      offsets_[loop] = start[0].named(loopName(loop) + (size == 1 ? "" : "1"));
      sizes_[loop] = size == 1 ? 1 : minOf(rewriter_, {size, range.upper - start[0]}, "inner_count");
      return buildTile(carried);
    };
    return buildTiledLoop(rewriter_, {range}, outs, {root_.space.isParallel[loop]}, {"none"}, innerTile)
        .op()
        ->results();
  }

  Values buildTile(const Values& carried) {
    for (int at = 0; at < count(carried); ++at) {
      outputSlices_.push_back(sliceOf(root_, root_.space.firstOutput + at));
      outputTiles_.push_back(extractSlice(rewriter_, carried[at], outputSlices_[at]));
    }
    for (const Member& member : group_) tiles_.map(member.op->results(), tileMember(member));
    return mapped(iota(count(carried)), [&](int64_t at) {
      return insertSlice(rewriter_, tiles_(root_.op->result(static_cast<int>(at))), carried[at], outputSlices_[at]);
    });
  }

  Rewriter& rewriter_;
  Group group_;
  const Member& root_;
  Ints tiledLoops_;
  bool splitsReduction_ = false;
  Indices offsets_;
  Indices sizes_;
  Values destinations_;
  std::vector<Slice> outputSlices_;
  Values outputTiles_;
  Mapping tiles_;
  ValueMap<std::pair<Slice, Value>> emptyTiles_;
};

Outcome tileOp(Op* op, Rewriter& rewriter, const TileSchedule& schedule, bool fuses) {
  const auto space = LoopSpace::of(op);
  if (!space || space->firstOutput < 0) return Outcome::Skipped;
  Ints tiledLoops = iota(std::min(count(schedule.sizes), count(space->extents)));
  std::erase_if(tiledLoops, [&](int64_t loop) { return schedule.sizes[loop] == 0; });
  if (tiledLoops.empty()) return rewriter.skip("no loop has a tile size");
  for (int64_t loop : tiledLoops) {
    require(space->isSplittable[loop], op,
            "cannot be tiled along loop {}, since a range of it is no slice of the operands", loop);
  }
  const bool splitsReduction = anyOf(tiledLoops, [&](int64_t loop) { return !space->isParallel[loop]; });
  if (splitsReduction && Structured(op).overwrites()) {
    op = expandOverwrite(rewriter, Structured(op));
    rewriter.insertBefore(op);
  }
  // Tiles of overlapping views would see each other's results in another order.
  if (op->has(kStructured) && mayOverlap(Structured(op))) return rewriter.skip("an output may overlap another operand");
  const auto mayJoin = [&](Op* producer) { return fuses && !splitsReduction && producer->attr(kFused); };
  return Tiler(rewriter, collectGroup(op, tiledLoops, mayJoin), tiledLoops).run(schedule);
}

}  // namespace

void tileStructuredOps(Op* module, const PassOptions& options) {
  const TileSchedule typed{options.ints("tile-sizes"), options.list("distribution")};
  for (int64_t size : typed.sizes) {
    if (size < 0 || size > limits::kElements) fail("a tile size must be from 0 to {}, not {}", limits::kElements, size);
  }
  const bool isScheduled = options.flag("scheduled");
  applyOnce(module,
            {{"tile", "",
              [&](Op* op, Rewriter& rewriter) {
                if (!isScheduled) return op->has(kStructured) ? tileOp(op, rewriter, typed, false) : Outcome::Skipped;
                const auto schedule = TileSchedule::of(op);
                return schedule ? tileOp(op, rewriter, *schedule, true) : Outcome::Skipped;
              }}},
            Order::Backward);
}

}  // namespace weft
