// A loop that concatenates as much to a carried array in each trip would copy all of it every time. It carries a larger
// array instead, of which a corner is in use, and writes only the new part. If the loop may end early, an outer loop
// doubles the capacity, so that the time stays linear. If it carries nothing else, its trips become parallel.
#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/ranges.h"
#include "passes/lower/passes.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

// The trips that a loop which may end early has room for at first.
constexpr int64_t kFirstRound = 16;

struct Growth {
  int position;
  Op* concat;
  int axis;
  /// Before the first trip, and what each trip adds on the axis.
  Indices extents;
  Index increment;

  Indices extentsAfter(const Index& trips) const {
    Indices grown = extents;
    grown[axis] = grown[axis] + trips * increment;
    return grown;
  }
};

std::optional<Growth> growthOf(Builder& builder, Loop loop, int position) {
  Op* concat = withoutCasts(loop.yielded()[position]).definedBy("tensor.concat");
  if (!concat || concat->parent() != &loop.body() || withoutCasts(concat->operand(0)) != loop.carried()[position])
    return std::nullopt;
  const auto axis = static_cast<int>(concat->intAttr("dim"));
  Index increment = 0;
  for (Value part : concat->operands(1)) {
    const auto length = findExtent(part, axis);
    if (!length || anyOf(length->operands(), [&](Value value) { return loop.op()->defines(value); }))
      return std::nullopt;
    increment = increment + *length;
  }
  // Where there is no trip, a part's length may be negative.
  increment = maxOf(builder, {0, increment});
  return Growth{position, concat, axis, extentsOf(builder, loop.inits()[position]), increment};
}

class Appender {
 public:
  Appender(Builder& builder, Loop loop, std::vector<Growth> growths)
      : builder_(builder),
        loop_(loop),
        growths_(std::move(growths)),
        trips_(isNeverNegative(loop.range().trips()) ? loop.range().trips()
                                                     : maxOf(builder, {loop.range().trips(), 0}, "trips")) {}

  Values run() {
    // Each loop also carries the number of trips that are done, last.
    const Values inits = loop_.inits() + Values{builder_.index(0)};
    const bool isRoomKnown = !mayExit(loop_) || hasSmallBound(trips_);
    Values results = isParallel()  ? buildParallelTrips(enlarged(loop_.inits(), 0, trips_))
                     : isRoomKnown ? buildTrips(enlarged(inits, 0, trips_), {0, trips_})
                                   : buildRounds(inits);
    Index done = trips_;
    if (mayExit(loop_)) done = maxOf(builder_, {results.back(), 0}, "trips_done");
    if (mayExit(loop_) && isRoomKnown) done = minOf(builder_, {done, trips_});
    for (const Growth& growth : growths_)
      results[growth.position] = cornerOf(results[growth.position], growth, done, loop_.op()->result(growth.position));
    return subrange(results, 0, loop_.op()->numResults());
  }

 private:
  Value cornerOf(Value storage, const Growth& growth, const Index& trips, Value like) {
    return castTo(builder_, extractSlice(builder_, storage, Slice::whole(growth.extentsAfter(trips))), like.type())
        .namedAfter(like);
  }

  Value insertAt(Value part, Value storage, const Slice& slice) {
    return insertSlice(builder_, castTo(builder_, part, Type::tensor(extentsOf(slice.sizes), part.type().element())),
                       storage, slice);
  }

  // The carried values after `done` trips, with room for so many in all.
  Values enlarged(Values carried, const Index& done, const Index& room) {
    for (const Growth& growth : growths_) {
      Value& array = carried[growth.position];
      const Value storage = allocate(builder_, growth.extentsAfter(room), array.type().element())
                                .namedAfter(loop_.op()->result(growth.position));
      const Slice used = Slice::whole(growth.extentsAfter(done));
      array = contains(used.sizes, Index(0)) ? storage : insertAt(extractSlice(builder_, array, used), storage, used);
    }
    return carried;
  }

  // Whether no trip reads what another has made.
  bool isParallel() const {
    const auto isUnread = [&](const Growth& growth) {
      const auto reads = [&](const Op* op) {
        const auto isArray = [&](Value operand) {
          return contains(Values{loop_.carried()[growth.position], growth.concat->result()}, withoutCasts(operand));
        };
        return anyOf(op->operands(), isArray) && op != growth.concat && op != loop_.body().back() && !op->has(kCast) &&
               !op->has(kGivesExtent);
      };
      return !anyOf(subrange(loop_.op()->collect(), 1), reads);
    };
    return count(growths_) == loop_.op()->numResults() && loop_.op()->effect() < Effect::Writes &&
           allOf(growths_, isUnread);
  }

  // Later readers of the old part find it in the updated array, which spares a copy of that.
  Value append(const Growth& growth, const Index& trip, Value storage, Mapping& values) {
    Slice slice = Slice::whole(growth.extentsAfter(trip));
    for (Value part : values(growth.concat->operands(1))) {
      Index& offset = slice.offsets[growth.axis];
      offset = offset + std::exchange(slice.sizes[growth.axis], extentOf(builder_, part, growth.axis));
      storage = insertAt(part, storage, slice);
    }
    for (Value old : {growth.concat->operand(0), loop_.carried()[growth.position]})
      values.map(old, cornerOf(storage, growth, trip, old));
    values.map(growth.concat->result(), cornerOf(storage, growth, trip + 1, growth.concat->result()));
    return storage;
  }

  Values cloneTrip(Value trip, const Values& carried) {
    Mapping values;
    values.map(loop_.variable(),
               (Index(trip.namedAfter(loop_.variable())) * loop_.step() + loop_.lower()).materialize(builder_));
    for (Value old : loop_.carried()) values.map(old, carried[old.position() - 1].namedAfter(old));
    for (const Growth& growth : growths_) {
      const Value old = loop_.carried()[growth.position];
      values.map(old, cornerOf(carried[growth.position], growth, trip, old));
    }
    Values storages = carried;
    for (const Op* op : loop_.body()) {
      const bool appends = anyOf(growths_, [&](const Growth& growth) { return growth.concat == op; });
      if (!appends && !op->has(kTerminator)) builder_.clone(op, values);
      for (const Growth& each : growths_) {
        if (each.concat == op) storages[each.position] = append(each, trip, carried[each.position], values);
      }
    }
    Values next = values(loop_.yielded());
    for (const Growth& growth : growths_) next[growth.position] = storages[growth.position];
    return next;
  }

  Values buildTrips(const Values& inits, const Range& trips) {
    const auto body = [&](const Values& trip, const Values& carried) {
      const Values next = cloneTrip(trip[0], carried);
      return next + materialize(builder_, {Index(trip[0]) + 1});
    };
    return buildFor(builder_, trips, "step", inits, body).op()->results();
  }

  Values buildParallelTrips(const Values& inits) {
    const auto body = [&](const Values& trip, const Values& carried) { return cloneTrip(trip[0], carried); };
    return buildTiledLoop(builder_, {{0, trips_}}, inits, {true}, {}, body).op()->results();
  }

  // A round that uses all of its room is followed by another, unless that was the last trip.
  Values buildRounds(Values inits) {
    const auto opened = [&](Values carried) {
      for (const Growth& growth : growths_)
        carried[growth.position] =
            castTo(builder_, carried[growth.position], loop_.op()->result(growth.position).type());
      return carried;
    };
    inits.push_back(builder_.constant(builder_.type(DType::Bool), 1));
    const auto isFull = [](const Values& carried) { return carried.back().named("is_full"); };
    const Values results = repeatWhile(builder_, inits, isFull, [&](Values carried) {
      carried.pop_back();
      const Index done = carried.back().named("trips_done");
      // As an `affine.min`, the limit would be taken for a bound, and be given its memory.
      const Index room =
          builder_.make("arith.minsi", materialize(builder_, {done * 2 + kFirstRound, trips_})).named("room");
      const Values next = opened(buildTrips(enlarged(carried, done, room), {done, room}));
      const Value usedAll = compareIndices(builder_, "eq", next.back(), room);
      return next + Values{builder_.make("arith.andi", {usedAll, compareIndices(builder_, "slt", room, trips_)})};
    });
    return subrange(results, 0, count(results) - 1);
  }

  Builder& builder_;
  Loop loop_;
  std::vector<Growth> growths_;
  Index trips_;
};

Outcome appendToCarried(Op* op, Rewriter& rewriter) {
  const Loop loop(op);
  std::vector<Growth> growths;
  for (int position = 0; position < op->numResults() && loop.variable().type().isIndex(); ++position) {
    if (const auto growth = growthOf(rewriter, loop, position)) growths.push_back(*growth);
  }
  if (growths.empty()) return rewriter.skip("no carried array grows by as much in each trip");
  return rewriter.replace(op, Appender(rewriter, loop, growths).run());
}

}  // namespace

void appendInPlace(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"append-in-place", "scf.for", appendToCarried}}, Order::Backward);
}

}  // namespace weft
