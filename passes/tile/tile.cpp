// A structured op becomes a `linalg.tiled_loop` over slices of its operands. Under a schedule, the producers marked
// `weft.fused` are computed within each tile.
#include "ir/limits.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/body.h"
#include "passes/analysis/contiguity.h"
#include "passes/analysis/group.h"
#include "passes/schedule/schedule.h"
#include "passes/tile/passes.h"
#include "passes/transform/loop_ops.h"
#include "passes/transform/named_ops.h"

namespace weft {
namespace {

/// The trips of each loop of a member, or the indices of each axis of an array, that one tile covers.
struct Window {
  Indices offsets;
  Indices sizes;
};

class Tiler {
 public:
  Tiler(Rewriter& rewriter, Group group, Ints tiledLoops)
      : rewriter_(rewriter), group_(std::move(group)), root_(group_.back()), tiledLoops_(std::move(tiledLoops)) {}

  Outcome run(const TileSchedule& schedule) {
    const Indices extents = extentsOfLoops(root_);
    const Strings loopNames = mapped(iota(count(extents)), loopName);
    const Indices steps = tileSizes(rewriter_, schedule, extents, loopNames);
    const Indices counts = tileCounts(rewriter_, schedule, extents, loopNames);
    const Ranges ranges = mapped(tiledLoops_, [&](int64_t loop) {
      return multipleOf(schedule, loop) > 0 ? Range{0, counts[loop]} : Range{0, extents[loop], steps[loop]};
    });
    const auto isParallel = mapped(tiledLoops_, [&](int64_t loop) -> bool { return root_.space.isParallel[loop]; });
    const Strings names = mapped(tiledLoops_, [&](int64_t loop) {
      return loop < count(schedule.distribution) ? schedule.distribution[loop] : "none";
    });
    splitsReduction_ = contains(isParallel, false);
    for (int64_t loop : tiledLoops_) {
      const int64_t period = periodOf(group_, loop);
      require(period > 0 && isMultipleOf(steps[loop], period) && multipleOf(schedule, loop) % period == 0 &&
                  (loop != tiledLoops_.back() || schedule.innerTile % period == 0),
              root_.op, "cannot be tiled along loop {}, since a range of it is no slice of the operands", loop);
    }
    for (int at = 0; at < root_.op->numResults(); ++at) destinations_.push_back(startOf(at));
    const std::string note = describeTiles(schedule, steps);

    offsets_.resize(extents.size());
    sizes_ = extents;
    const Loop loop = buildTiledLoop(
        rewriter_, ranges, destinations_, isParallel, names, [&](const Values& variables, const Values& carried) {
          for (int dim = 0; dim < count(ranges); ++dim) {
            const int64_t tiled = tiledLoops_[dim];
            const int64_t multiple = multipleOf(schedule, tiled);
            multiple > 0 ? enterEvenTile(tiled, variables[dim], counts[tiled], multiple, schedule.sizes[tiled])
                         : enterTile(tiled, variables[dim], steps[tiled]);
          }
          return schedule.innerTile > 0 ? buildInnerTiles(schedule.innerTile, carried) : buildTile(carried);
        });
    loop.op()->setAttr(kNote, rewriter_.stringAttr(note));
    if (schedule.isInBlocks) loop.op()->setAttr(kInBlocks, Attr::unit(rewriter_.context()));
    rewriter_.replace(root_.op, mapped(loop.op()->results(), [&](Value result) {
                        return castTo(rewriter_, result, root_.op->result(result.position()).type());
                      }));
    for (int at = count(group_) - 2; at >= 0; --at) rewriter_.erase(group_[at].op);
    return Outcome::Applied;
  }

 private:
  void enterTile(int64_t loop, Value first, const Index& step) {
    const Index extent = sizes_[loop];
    offsets_[loop] = first.named(loopName(loop) + "0");
    if (step.constant() && extent.constant() && extent.extent() <= step.extent()) return;
    sizes_[loop] = tileAt(rewriter_, {0, extent, step}, first, Tail::Shorten, loopName(loop) + "_count").length;
  }

  // The first tiles have one multiple more than the others, so that any that are dealt in turn add up alike.
  void enterEvenTile(int64_t loop, Value tile, const Index& numTiles, int64_t multiple, int64_t limit) {
    const std::string name = loopName(loop);
    const Index extent = sizes_[loop];
    // `all`, `each` and `longer` count multiples: of the loop, of a short tile, and the extra ones before this tile.
    const Index all = extent.ceilDiv(multiple);
    const Index each = named(rewriter_, all.floorDiv(numTiles), name + "_multiples");
    const Index longer = minOf(rewriter_, {tile.named(name + "_tile"), all - each * numTiles}, name + "_longer");
    offsets_[loop] = named(rewriter_, (each * tile + longer) * multiple, name + "0");
    // Rounding up gives one more to just the first `all mod numTiles` tiles.
    const Index own = (all - tile).ceilDiv(numTiles) * multiple;
    sizes_[loop] = minOf(rewriter_, {limit, own, extent - offsets_[loop]}, name + "_count");
  }

  // Members that compute one in the place of the other all work in the tile of what the first of them starts from.
  Value startOf(int result) const {
    Value value = root_.op->operand(root_.space.firstOutput + result);
    for (auto member = group_.rbegin(); member != group_.rend(); ++member) {
      if (member->op == value.definingOp()) value = member->op->operand(std::max(member->space.firstOutput, 0));
    }
    return value;
  }

  // A lone op hands its comment to the loop; several keep theirs.
  std::string describeTiles(const TileSchedule& schedule, const Indices& steps) {
    const Strings sizes = mapped(tiledLoops_, [&](int64_t loop) {
      if (multipleOf(schedule, loop) > 0) return str("up to {}", schedule.sizes[loop]);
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

  // The tile keeps its maps, so an array's window moves by as much as each index has since the first tile.
  Window windowOfOperand(const Member& member, int operand) {
    const AffineMap& map = member.space.maps[operand];
    const Window& own = windows_.at(member.op);
    const Indices starts = Index::apply(map, own.offsets);
    const Indices ends =
        Index::apply(map, mapped(iota(map.numDims), [&](int64_t loop) { return own.sizes[loop] - 1; }));
    const Ints origin = map.evaluate(Ints(map.numDims, 0));
    Window window;
    for (int axis = 0; axis < map.numResults(); ++axis) {
      const bool isWithinPanel = axis + 1 == map.numResults() && anyOf(iota(map.numDims), [&](int64_t loop) {
                                   return panelWidth(map, static_cast<int>(loop)) > 0;
                                 });
      window.offsets.push_back(isWithinPanel ? 0 : starts[axis] - origin[axis]);
      window.sizes.push_back(ends[axis] + 1);
    }
    return window;
  }

  // Along the axes that have unit stride in a tiled loop.
  Window windowOfGather(const Member& member, const Op* gather) {
    const Evolution evolution((Structured(member.op)));
    const Window& own = windows_.at(member.op);
    const Access access(gather);
    Window window{Indices(access.array().type().rank()), extentsOf(rewriter_, access.array())};
    for (int axis = 0; axis < count(window.sizes); ++axis) {
      const Value index = access.indexOperands()[axis];
      const auto linear = evolution.linearOutside(index);
      const int loop = linear ? linear->unitStrideLoop() : -1;
      if (loop < 0 || member.ranges[loop].loop < 0) continue;
      const Index first = named(rewriter_, linear->at(rewriter_, own.offsets[loop]), "first");
      const Index last = linear->at(rewriter_, own.offsets[loop] + own.sizes[loop] - 1);
      window.offsets[axis] = first;
      window.sizes[axis] =
          indexedLoop(index.definingOp()) >= 0
              ? own.sizes[loop]
              : minOf(rewriter_, {own.sizes[loop], last - first + 1, window.sizes[axis] - first}, "count");
    }
    return window;
  }

  const Member& memberAround(const Op* op) const {
    return *std::ranges::find_if(group_, [&](const Member& member) { return member.op->contains(op); });
  }

  // From the root back, since a member computes what its users need.
  void findWindows() {
    windows_[root_.op] = {offsets_, sizes_};
    for (auto member = group_.rbegin() + 1; member != group_.rend(); ++member) {
      const auto wanted = mapped(member->op->result().uses(), [&](const Use* use) {
        const Member& user = memberAround(use->user());
        return user.op == use->user() ? windowOfOperand(user, use->position()) : windowOfGather(user, use->user());
      });
      Window window{Indices(member->ranges.size()), extentsOfLoops(*member)};
      const Ints axes = member->space.resultMap.dims();
      for (int loop = 0; loop < count(member->ranges); ++loop) {
        if (member->ranges[loop].loop < 0) continue;
        const int axis = indexOf(axes, loop);
        window.offsets[loop] = wanted[0].offsets[axis];
        window.sizes[loop] = maxOf(rewriter_, mapped(wanted, [&](const Window& one) { return one.sizes[axis]; }));
      }
      windows_[member->op] = window;
    }
  }

  Indices extentsOfLoops(const Member& member) {
    return member.op->has(kStructured) ? Structured(member.op).extents(rewriter_)
                                       : extentsOf(rewriter_, member.op->result());
  }

  // `array` is the operand, or a member's tile of it, which starts where this one does.
  Slice sliceOf(const Member& member, int operand, Value array, bool isTile = false) {
    Slice slice = Slice::whole(extentsOf(rewriter_, array));
    const Window window = windowOfOperand(member, operand);
    const Ints loops = member.space.maps[operand].dims();
    for (int axis = 0; axis < count(loops); ++axis) {
      if (!isTile) slice.offsets[axis] = window.offsets[axis];
      if (loops[axis] >= 0 && member.ranges[loops[axis]].loop >= 0) {
        slice.sizes[axis] = window.sizes[axis];
      } else if (slice.offsets[axis] != 0) {
        slice.sizes[axis] = maxOf(rewriter_, {0, slice.sizes[axis] - slice.offsets[axis]});
      }
    }
    return slice;
  }

  Value sliceIfPart(Value array, const Slice& slice) {
    return slice == Slice::whole(extentsOf(rewriter_, array)) ? array : extractSlice(rewriter_, array, slice);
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
    if (isMember) return sliceIfPart(tiles_(value), sliceOf(member, operand, tiles_(value), true));
    if (result >= 0 && result < count(outputTiles_)) return outputTiles_[result];
    const Slice slice = sliceOf(member, operand, value);
    const int shared = indexOf(destinations_, value);
    if (shared >= 0 && !splitsReduction_ && slice == outputSlices_[shared]) return outputTiles_[shared];
    if (isUninitialized(value) && value.type().isTensor()) return emptyTile(value, slice);
    return sliceIfPart(value, slice);
  }

  void gatherFromTile(Op* gather) {
    const Value array = Access(gather).array();
    if (tiles_(array) == array) return;
    const Op* producer = array.definingOp();
    const Indices offsets = Index::apply(memberAround(producer).space.resultMap, windows_.at(producer).offsets);
    const Indices indices = Access(gather).indices();
    Builder builder(gather);
    gather->setOperands(Values{tiles_(array)} + mapped(iota(count(indices)), [&](int64_t axis) {
                          return (indices[axis] - offsets[axis]).materialize(builder);
                        }));
  }

  Values tileStructured(const Member& member, const Values& operands) {
    Op* copy = Structured(member.op).cloneWith(rewriter_, operands);
    copy->setAttr(kTiles, {});
    copy->setAttr(kFused, {});
    copy->setAttr(kSpmdResult, {});
    for (Op* index : copy->body()) {
      const int loop = indexedLoop(index);
      if (loop < 0 || member.ranges[loop].loop < 0) continue;
      Rewriter inner(index);
      inner.replace(index, (windows_.at(member.op).offsets[loop] + loopIndex(inner, loop)).materialize(inner));
    }
    for (Op* gather : gathersOf(Structured(copy))) gatherFromTile(gather);
    return copy->results();
  }

  Values tileMember(const Member& member) {
    rewriter_.setLocation(member.op->location());
    Values operands = mapped(iota(count(member.space.maps)),
                             [&](int64_t operand) { return tileOf(member, static_cast<int>(operand)); });
    if (member.op->has(kStructured)) return tileStructured(member, operands);
    if (!member.op->has(kSlices)) return operands;
    Slice slice = Slice::of(member.op);
    for (int axis = 0; axis < count(member.ranges); ++axis) {
      if (member.ranges[axis].loop >= 0) slice.sizes[axis] = windows_.at(member.op).sizes[axis];
    }
    return {operands.size() == 1 ? extractSlice(rewriter_, operands[0], slice)
                                 : insertSlice(rewriter_, operands[0], operands[1], slice)};
  }

  Values buildInnerTiles(int64_t size, const Values& outs) {
    const int64_t loop = tiledLoops_.back();
    const Range range{offsets_[loop], offsets_[loop] + sizes_[loop], size};
    const auto innerTile = [&](const Values& start, const Values& carried) {
      offsets_[loop] = start[0].named(loopName(loop) + (size == 1 ? "" : "1"));
      sizes_[loop] = tileAt(rewriter_, range, start[0], Tail::Shorten, "inner_count").length;
      return buildTile(carried);
    };
    return buildTiledLoop(rewriter_, {range}, outs, {root_.space.isParallel[loop]}, {"none"}, innerTile)
        .op()
        ->results();
  }

  Values buildTile(const Values& carried) {
    findWindows();
    for (int at = 0; at < count(carried); ++at) {
      const int output = root_.space.firstOutput + at;
      outputSlices_.push_back(sliceOf(root_, output, root_.op->operand(output)));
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
  std::unordered_map<const Op*, Window> windows_;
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
  // Tiles of overlapping views would see each other's results in another order.
  if (op->has(kStructured) && mayOverlap(Structured(op))) return rewriter.skip("an output may overlap another operand");
  // The scheduler leaves unrolled loops whole, but a user's tiles come first.
  if (op->has(kStructured) &&
      anyOf(unrolledLoops(Structured(op)), [&](int64_t loop) { return contains(tiledLoops, loop); }))
    op->setAttr(kUnrollAndJam, {});
  const bool splitsReduction = anyOf(tiledLoops, [&](int64_t loop) { return !space->isParallel[loop]; });
  if (splitsReduction && Structured(op).overwrites()) {
    op = expandOverwrite(rewriter, Structured(op));
    rewriter.insertBefore(op);
  }
  const auto mayJoin = [&](const Member& producer) { return fuses && !splitsReduction && producer.op->attr(kFused); };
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
                const auto schedule = scheduleOf<TileSchedule>(op);
                return schedule ? tileOp(op, rewriter, *schedule, true) : Outcome::Skipped;
              }}},
            Order::Backward);
}

}  // namespace weft
