// A one-dimensional `scf.parallel` with a `weft.vectors` schedule becomes a loop over whole vectors and a masked loop
// over the rest. One that needs no explicit vectors, or cannot have them, is marked for `omp simd`.
#include "ir/dialects/vector.h"
#include "ir/dialects/weft.h"
#include "passes/analysis/body.h"
#include "passes/analysis/constants.h"
#include "passes/analysis/evolution.h"
#include "passes/loops/parallel_tiling.h"
#include "passes/loops/passes.h"
#include "passes/schedule/remarks.h"
#include "passes/schedule/schedule.h"
#include "passes/transform/loop_ops.h"
#include "passes/transform/masked.h"
#include "passes/transform/widen.h"

namespace weft {
namespace {

/// Which values of a loop's body become vectors, and whether all of them can.
class Variation {
 public:
  explicit Variation(Loop loop) : evolution_(loop) {
    for (Op* op : loop.body()) {
      if (!op->has(kTerminator) && obstacle_.empty()) obstacle_ = obstacleIn(op);
    }
  }

  /// Empty if the body can run on vectors.
  const std::string& obstacle() const { return obstacle_; }
  /// 0 for an invariant value, the stride of a linear index, and nothing for data.
  std::optional<int64_t> slopeOf(Value value) const {
    if (evolution_.isInvariant(value)) return 0;
    const auto linear = evolution_.linearOf(value);
    if (!linear || !linear->clamps.empty()) return std::nullopt;
    return linear->strides[0];
  }

  /// The axis along which a load or store moves by one element, or -1.
  int movingAxis(const Access& access) const {
    const Type type = access.array().type();
    const auto slopes = mapped(access.indexOperands(), [this](Value index) { return slopeOf(index); });
    const int axis = indexOf(slopes, 1);
    const bool isAdjacent =
        axis >= 0 && std::ranges::count(slopes, 0) == type.rank() - 1 && type.layout().strides[axis] == 1;
    return isAdjacent ? axis : -1;
  }

 private:
  std::string obstacleIn(Op* op) const {
    if (op->is("weft.check")) return "it holds a run-time check";
    const bool isInvariant = allOf(op->operands(), [this](Value operand) { return evolution_.isInvariant(operand); });
    if (isInvariant && op->regions().empty() && op->effect() <= Effect::Reads && !op->has(kAllocates)) return "";
    if (!isInvariant && op->numResults() == 1 && slopeOf(op->result())) return "";
    if ((isScalarLoad(op) || isScalarStore(op)) && Access(op).array().type().isMemRef() && !op->attr("map")) {
      return movingAxis(Access(op)) >= 0
                 ? ""
                 : str("it does not {} adjacent elements of {}", Access(op).isStore() ? "write" : "read",
                       describe(underlying(Access(op).array())));
    }
    if (!op->regions().empty() && canRunMasked(op, [this](Value value) { return evolution_.isInvariant(value); }))
      return "";
    const bool isLanewise = (op->def().scalar || op->has(kCast)) && op->type().isScalar();
    return isLanewise ? "" : str("'{}' has no vector form", op->name());
  }

  Evolution evolution_;
  std::string obstacle_;
};

class Vectorizer {
 public:
  Vectorizer(Rewriter& rewriter, Loop loop, const Variation& variation, const VectorSchedule& schedule)
      : rewriter_(rewriter),
        loop_(loop),
        variation_(variation),
        schedule_(schedule),
        lanes_(schedule.lanes),
        combiners_(combinersOf(loop).value()) {}

  Outcome run() {
    const Range range = loop_.range();
    const Index trips = range.upper - range.lower;
    const Ops stores = loop_.op()->collect("memref.store");
    if (schedule_.streams && combiners_.empty() && !stores.empty()) return runStreaming(stores[0]);
    const int64_t stride = lanes_ * schedule_.accumulators;
    const bool hasRest = !isMultipleOf(trips, stride);
    const Index whole = endOfWholeTiles(rewriter_, {range.lower, range.upper, stride}, "whole");
    for (Value result : loop_.op()->results())
      neutrals_.push_back(combiners_[result.position()]->neutralValue(rewriter_, Type::vector(lanes_, result.type())));

    const bool needsWholeVectors = callsLibrary(loop_.op()) || convertsHalves(loop_.op());
    Values totals = neutrals_;
    if (!(whole == range.lower)) totals = buildWholeVectors({range.lower, whole, stride});
    if (hasRest && trips.constant().value_or(0) > 0 && combiners_.empty() && !needsWholeVectors) {
      buildNarrower({whole, range.upper});
    } else if (hasRest) {
      totals = repeat({whole, range.upper, lanes_}, totals, [&](const Values& at, const Values& sums) {
        return buildStep(at[0], range.upper - at[0], sums, false);
      });
    }
    for (int at = 0; at < count(totals); ++at) {
      const Value init = loop_.inits()[at];
      totals[at] = reduceLanes(rewriter_, *combiners_[at], totals[at]);
      if (init.constant() != Attr::splat(init.type(), combiners_[at]->neutral(init.type().dtype())))
        totals[at] = rewriter_.make(combiners_[at]->name, {init, totals[at]});
    }
    return rewriter_.replace(loop_.op(), totals);
  }

 private:
  Loop buildScalar(const Range& range) {
    return buildParallel(rewriter_, {range}, {}, {}, [&](const Values& at, const Values&) {
      return copyBodyAt(rewriter_, loop_, {at[0].namedAfter(loop_.variable())});
    });
  }

  // Streams are fast only where they fill whole cache lines, so single stores lead up to one and finish the row.
  Outcome runStreaming(const Op* store) {
    const Range range = loop_.range();
    Mapping atStart;
    atStart.map(loop_.variable(), loop_.lower());
    for (const Op* op : loop_.body()) {
      const bool isReady = !anyOf(atStart(op->operands()), [&](Value value) { return loop_.op()->defines(value); });
      if (isReady && op->regions().empty() && op->numResults() == 1 && op->effect() == Effect::None)
        rewriter_.clone(op, atStart);
    }
    const Values address = atStart(store->operands(1));
    const bool isKnownAhead = !anyOf(address, [&](Value value) { return loop_.op()->defines(value); });
    const Index head = isKnownAhead ? Index(rewriter_.make("weft.until_aligned", address)) : 0;
    const Index first = minOf(rewriter_, {range.lower + head, range.upper}, "aligned");
    const int64_t stride = lanes_ * schedule_.accumulators;
    const Index last = endOfWholeTiles(rewriter_, {first, range.upper, stride}, "whole");
    buildScalar({range.lower, first}).op()->setAttr(kNote, loop_.op()->attr(kNote));
    loop_.op()->setAttr(kNote, {});
    buildWholeVectors({first, last, stride});
    buildScalar({last, range.upper});
    return rewriter_.erase(loop_.op());
  }

  // A rest of known length needs no masks: it takes ever narrower vectors.
  void buildNarrower(const Range& range) {
    const Loop rest = buildScalar(range);
    const int64_t lanes = floorPowerOfTwo(std::min(range.trips().extent(), lanes_));
    const Variation variation(rest);
    if (lanes < 2 || !variation.obstacle().empty()) return;
    rewriter_.excursion([&] {
      rewriter_.insertBefore(rest.op());
      Vectorizer(rewriter_, rest, variation, {.lanes = lanes}).run();
    });
  }

  Values repeat(const Range& range, const Values& inits, LoopBody body) {
    const Loop built = buildFor(rewriter_, range, "", inits, body);
    built.variable().namedAfter(loop_.variable());
    for (Value sum : built.carried())
      sum.named(inits.size() > neutrals_.size() ? str("partial{}", sum.position() - 1) : "partial");
    built.op()->setAttr(kNote, loop_.op()->attr(kNote));
    loop_.op()->setAttr(kNote, {});
    return built.op()->results();
  }

  Values buildWholeVectors(const Range& range) {
    const int numSums = count(neutrals_);
    Values inits;
    for (int copy = 0; copy < schedule_.accumulators; ++copy) append(inits, neutrals_);
    Values sums = repeat(range, inits, [&](const Values& at, const Values& carried) {
      Values updated;
      for (int copy = 0; copy < schedule_.accumulators; ++copy) {
        append(updated, buildStep(Index(at[0]) + copy * lanes_, lanes_, subrange(carried, copy * numSums, numSums),
                                  copy == 0 && schedule_.prefetch > 0));
      }
      return updated;
    });
    // Combining neighbours first keeps the chain of dependent operations short.
    for (int at = 0; count(sums) - at > numSums; ++at) {
      const int which = at % numSums;
      sums.push_back(rewriter_.make(combiners_[which]->name, {sums[at], sums[at + numSums]}));
      if (which == numSums - 1) at += numSums;
    }
    return subrange(sums, count(sums) - numSums);
  }

  // All lanes of an index that moves evenly, in `type`.
  Value spread(Value index, Value first, Type type) {
    const size_t size = byteSize(type.dtype());
    std::string steps(lanes_ * size, '\0');
    for (int64_t lane = 0; lane < lanes_; ++lane)
      Scalar::of(wrappingMultiply(lane, *variation_.slopeOf(index)), type.dtype())
          .store(&steps[lane * size], type.dtype());
    const Value start =
        broadcast(rewriter_, type.isIndex() ? first : rewriter_.make("arith.index_cast", {first}, type), lanes_);
    return rewriter_.make("arith.addi", {start, rewriter_.constant(Attr::dense(start.type(), steps))});
  }

  Value dataOf(Value value, const Mapping& values) {
    return variation_.slopeOf(value).value_or(0) != 0 ? spread(value, values(value), value.type()) : values(value);
  }

  // A vector runs along the last axis, so the axes behind the moving one are sliced away.
  std::pair<Value, Indices> addressOf(const Op* op, const Mapping& values) {
    const Access access(op);
    const Value memref = values(access.array());
    const Indices indices = toIndices(values(access.indexOperands()));
    const int kept = variation_.movingAxis(access) + 1;
    if (kept == count(indices)) return {memref, indices};
    Slice slice = Slice::whole(extentsOf(rewriter_, memref));
    std::copy(indices.begin() + kept, indices.end(), slice.offsets.begin() + kept);
    std::fill(slice.sizes.begin() + kept, slice.sizes.end(), 1);
    return {extractSlice(rewriter_, memref, slice, iota(kept)), subrange(indices, 0, kept)};
  }

  void prefetchFor(const Op* access, const Mapping& values) {
    const auto [memref, indices] = addressOf(access, values);
    prefetchNear(rewriter_, memref, indices, schedule_.prefetch);
  }

  void widenControl(Op* op, const Index& valid, Mapping& values) {
    Mapping taken;
    for (Value input : inputsOf(op)) taken.map(input, dataOf(input, values));
    values.map(op->results(), runMasked(rewriter_, op, taken, maskOfFirst(rewriter_, valid, lanes_)));
  }

  void widen(Op* op, const Index& valid, Mapping& values) {
    if (!op->regions().empty() && !variation_.slopeOf(op->result())) {
      widenControl(op, valid, values);
    } else if (isScalarStore(op)) {
      const auto [memref, indices] = addressOf(op, values);
      Op* store =
          storeLanes(rewriter_, widened(rewriter_, dataOf(op->operand(0), values), lanes_), memref, indices, valid);
      if (schedule_.streams && !Access(store).mask())
        store->setAttr(kNonTemporal, Attr::boolean(rewriter_.context(), true));
    } else if (op->numResults() == 0 || variation_.slopeOf(op->result())) {
      rewriter_.clone(op, values);
    } else if (isScalarLoad(op)) {
      const auto [memref, indices] = addressOf(op, values);
      values.map(op->result(), loadLanes(rewriter_, memref, indices, lanes_, valid).namedAfter(op->result()));
    } else if (op->is("arith.index_cast") && variation_.slopeOf(op->operand(0))) {
      values.map(op->result(), spread(op->operand(0), values(op->operand(0)), op->type()));
    } else {
      const Values operands = mapped(op->operands(), [&](Value operand) { return dataOf(operand, values); });
      const Value active = valid == lanes_ ? Value() : maskOfFirst(rewriter_, valid, lanes_);
      values.map(op->result(), applyToLanes(rewriter_, op, operands, lanes_, active));
    }
  }

  Values buildStep(const Index& at, const Index& valid, Values sums, bool prefetches) {
    Mapping values;
    values.map(loop_.variable(), at.materialize(rewriter_));
    for (Op* op : loop_.body()) {
      rewriter_.setLocation(op->location());
      const bool isMovingAccess = isScalarStore(op) || (isScalarLoad(op) && !variation_.slopeOf(op->result()));
      if (prefetches && isMovingAccess) prefetchFor(op, values);
      if (!op->has(kTerminator)) widen(op, valid, values);
    }
    for (int which = 0; which < count(sums); ++which) {
      Value term = widened(rewriter_, dataOf(loop_.yielded()[which], values), lanes_);
      if (!(valid == lanes_))
        term = rewriter_.make("arith.select", {maskOfFirst(rewriter_, valid, lanes_), term, neutrals_[which]});
      sums[which] = rewriter_.make(combiners_[which]->name, {sums[which], term});
    }
    return sums;
  }

  Rewriter& rewriter_;
  Loop loop_;
  const Variation& variation_;
  VectorSchedule schedule_;
  int64_t lanes_;
  std::vector<const Combiner*> combiners_;
  Values neutrals_;
};

// An op that `omp simd` does not allow, or null.
const Op* obstacleToSimd(Op* loop) {
  for (const Op* op : loop->collect()) {
    if (op == loop || op->has(kBranches) || isScalarStore(op)) continue;
    if (!op->regions().empty() || (op->effect() != Effect::None && op->effect() != Effect::Reads)) return op;
  }
  return nullptr;
}

Outcome vectorizeLoop(Op* op, Rewriter& rewriter) {
  const auto schedule = scheduleOf<VectorSchedule>(op);
  const Loop loop(op);
  if (!schedule || loop.rank() != 1 || !combinersOf(loop))
    return rewriter.skip("it has no vector schedule, or several dimensions");
  Observer& observer = op->context().observer();
  if (schedule->lanes > 1 && loop.step().constantInt() == 1) {
    const Variation variation(loop);
    if (variation.obstacle().empty()) {
      observer.decided(
          op->location(),
          str("vectorized, with {} lanes{}", schedule->lanes, schedule->streams ? ", stored past the caches" : ""),
          schedule->streams ? "the result is too large to stay in cache"
                            : "host compilers leave sums, math calls and short loops scalar");
      return Vectorizer(rewriter, loop, variation, *schedule).run();
    }
    remarkOnScalarLoop(op, variation.obstacle());
  }
  const Op* obstacle = op->numResults() > 0 ? op : obstacleToSimd(op);
  if (obstacle && obstacle != op && schedule->lanes <= 1)
    remarkOnScalarLoop(op, str("'{}' has no vector form", obstacle->name()));
  if (obstacle) return rewriter.skip("its body does not suit vectors");
  observer.decided(op->location(), "vectorized by the host compiler",
                   "its steps are independent, which `omp simd` says");
  return rewriter.update(op, [&] {
    op->setAttr(kVectors, {});
    op->setAttr(kSimd, Attr::unit(op->context()));
  });
}

}  // namespace

void vectorize(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"vectorize", "scf.parallel", vectorizeLoop}});
}

}  // namespace weft
