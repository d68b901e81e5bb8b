// A scatter is a loop over its indices that updates one slice at a time. Many updates of a small array are cut into
// parts, each with a private copy, which threads can share. The parts depend on the extents alone, so the result is
// the same for any number of threads.
#include "passes/lower/lower_scatter.h"

#include "ir/dialects/array.h"
#include "passes/lower/loop_nest.h"
#include "passes/lower/passes.h"
#include "passes/schedule/cost_model.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

// A part of the updates must pay for its thread, and for its copy of the target.
constexpr int64_t kUpdatesWorthThread = kWorkWorthThreads / kCheapWork;

class ScatterBuilder {
 public:
  ScatterBuilder(Builder& builder, const Op* op, const Values& operands)
      : builder_(builder),
        target_(operands[0]),
        at_(operands[1]),
        values_(operands[2]),
        axis_(axisOf(op)),
        combine_(op->attr("combine").text()),
        element_(op->type().element()) {}

  Value run() {
    if (at_.type().rank() == 0) return updateFrom({}, {}, target_);
    const Index length = extentOf(builder_, at_, 0);
    const Index worth = productOf(extentsOf(builder_, values_))
                            .floorDiv(productOf(extentsOf(builder_, target_)) * kReuseWorthPass + kUpdatesWorthThread);
    const bool isShared = combine_ != "set" && worth.constant().value_or(2) >= 2;
    if (!isShared) return updateFrom({}, {0, length}, target_);
    // Whether there is one part is known only at run time, and a large target must then not be copied.
    const auto alone = [&] { return Values{updateFrom({}, {0, length}, target_)}; };
    const auto shared = [&] {
      return Values{updateInParts(minOf(builder_, {worth.floorDiv(2) * 2, kTilesWanted}, "num_parts"), length)};
    };
    return version(builder_, compareIndices(builder_, "sge", worth, 2), shared, alone)[0];
  }

 private:
  Value updateSlice(const Values& position, Value array) {
    Slice slice = Slice::whole(extentsOf(builder_, target_));
    slice.offsets[axis_] = builder_.make("tensor.extract", Values{at_} + position);
    slice.sizes[axis_] = 1;
    Ints kept = iota(count(slice.sizes));
    std::erase(kept, axis_);
    const int rank = count(kept);
    const Op* updated = buildGeneric(
        builder_, {}, {extractSlice(builder_, array, slice, kept)}, {AffineMap::identity(rank)},
        std::vector(rank, true), [&](const Values& old) {
          const Values within = mapped(iota(rank), [&](int64_t loop) { return loopIndex(builder_, loop); });
          const Value value = builder_.make(
              "tensor.extract", Values{values_} + subrange(within, 0, axis_) + position + subrange(within, axis_));
          return Values{combine_ == "set" ? value : combineElements(builder_, combine_, old[0], value, element_)};
        });
    return insertSlice(builder_, updated->result(), array, slice);
  }

  // One loop for each axis of the indices; the first runs over `range`.
  Value updateFrom(const Values& position, const Range& range, Value array) {
    if (count(position) == at_.type().rank()) return updateSlice(position, array);
    const Range own = position.empty() ? range : Range{0, extentOf(builder_, at_, count(position))};
    const Loop loop = buildFor(builder_, own, "at", {array}, [&](const Values& variable, const Values& carried) {
      return Values{updateFrom(position + variable, range, carried[0])};
    });
    // An update of one element is so short that the loop's own steps would show.
    if (target_.type().rank() == 1 && count(position) + 1 == at_.type().rank())
      loop.op()->setAttr(kUnroll, builder_.integerAttr(kShortLoop));
    if (position.empty()) loop.op()->setAttr(kNote, builder_.stringAttr(str("a scatter with {}", combine_)));
    return loop.op()->result();
  }

  Value updateInParts(const Index& numParts, const Index& length) {
    const Indices extents = Indices{numParts} + extentsOf(builder_, target_);
    const int rank = count(extents);
    const Ints inner = subrange(iota(rank), 1);
    const Value empty = allocate(builder_, extents, target_.type().element()).named("parts");
    const Index share = named(builder_, length.ceilDiv(numParts), "share");
    const Loop loop = buildTiledLoop(
        builder_, {{0, numParts}}, {empty}, {true}, {kThreadName}, [&](const Values& part, const Values& parts) {
          Slice slice = Slice::whole(extents);
          slice.offsets[0] = part[0].named("part");
          slice.sizes[0] = 1;
          const Value own = buildNamed(builder_, "linalg.fill", {neutralElement(builder_, combine_, element_)},
                                       extractSlice(builder_, parts[0], slice, inner))
                                ->result();
          const Range range{share * part[0], minOf(builder_, {share * part[0] + share, length}, "end")};
          return Values{insertSlice(builder_, updateFrom({}, range, own), parts[0], slice)};
        });
    const auto isParallel = mapped(iota(rank), [](int64_t position) { return position > 0; });
    return buildGeneric(
               builder_, loop.op()->results(), {target_},
               {AffineMap::identity(rank), AffineMap::projection(rank, inner)}, isParallel,
               [&](const Values& x) { return Values{combineElements(builder_, combine_, x[1], x[0], element_)}; })
        ->result();
  }

  Builder& builder_;
  Value target_;
  Value at_;
  Value values_;
  int axis_;
  std::string combine_;
  Type element_;
};

}  // namespace

Value lowerScatter(Op* op, const Values& operands, Rewriter& rewriter) {
  return ScatterBuilder(rewriter, op, operands).run();
}

}  // namespace weft
