// A perfect nest that is a sum, or reads an array across its rows, becomes a structured op on views of its arrays, and
// so gets tiles, packing and registers. Its sums keep their order. A triangular one is cut into strips of rows, of
// which all but the ragged ends is such an op.
#include "ir/limits.h"
#include "passes/analysis/aliasing.h"
#include "passes/nests/nest.h"
#include "passes/schedule/cost_model.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

// The ragged end grows with a strip, and the cost of packing falls.
constexpr int64_t kRowsInStrip = 2 * kRowMultiple;

/// What a load or a store reaches: the element at `offsets + map(trips)`.
struct Operand {
  Value array;
  Indices offsets;
  AffineMap map;

  bool operator==(const Operand&) const = default;
};

class Raiser {
 public:
  explicit Raiser(PerfectNest nest)
      : nest_(std::move(nest)), ranges_(mapped(nest_.loops, arithmeticRangeOf)), variables_(nest_.variables()) {}

  /// Whether the nest is a structured op, but perhaps for its bounds.
  bool matches() {
    const auto isPlain = [&](const Range& range) {
      return range.step.constant().value_or(limits::kAnalysedStride) < limits::kAnalysedStride;
    };
    if (!allOf(ranges_, isPlain) || !allOf(nest_.ops(), [this](Op* op) { return admit(op); }) || outputs_.empty())
      return false;
    for (const Operand& output : outputs_) {
      const auto overlaps = [&](const Operand& other) {
        return &other != &output && mayAlias(other.array, output.array);
      };
      std::erase(inputs_, output);
      if (!output.map.isProjection() || anyOf(inputs_, overlaps) || anyOf(outputs_, overlaps)) return false;
    }
    return allOf(iota(count(ranges_)), [this](int64_t loop) {
      return allOf(outputs_,
                   [&](const Operand& output) { return contains(output.map.dims(), loop) == isParallel(loop); }) &&
             anyOf(inputs_ + outputs_, [&](const Operand& operand) { return contains(operand.map.dims(), loop); });
    });
  }

  bool isParallel(int64_t loop) const { return contains(outputs_[0].map.dims(), loop); }
  bool sums() const {
    return !allOf(iota(count(ranges_)), [this](int64_t loop) { return isParallel(loop); });
  }
  bool isRectangular() const {
    return allOf(ranges_, [this](const Range& range) { return isFixed(range.lower) && isFixed(range.upper); });
  }

  // Other maps stay loops, which keep the names and bounds that the user wrote.
  bool gains() const {
    const Ints order = outputs_[0].map.dims();
    const auto isAcross = [&](const Operand& input) {
      const Ints dims = input.map.dims();
      return contains(dims, order.back()) && dims.back() >= 0 && dims.back() != order.back();
    };
    if (!sums()) return !order.empty() && anyOf(inputs_, isAcross);
    return anyOf(order, [](int64_t loop) { return loop >= 0; }) || mayRegroup();
  }

  /// False where the nest would reach outside an array, and is better left as it is.
  bool raise() {
    Rewriter rewriter(nest_.loops[0]);
    const Indices trips = mapped(ranges_, [](const Range& range) { return range.trips(); });
    if (!allOf(inputs_ + outputs_, [&](const Operand& operand) { return fits(operand, trips); })) return false;
    Value runs = rewriter.constant(rewriter.type(DType::Bool), 1);
    for (const Index& each : trips)
      runs = rewriter.make("arith.andi", {compareIndices(rewriter, "sgt", each, 0), runs});
    guard(rewriter, runs, [&] { build(rewriter, trips); });
    nest_.loops[0]->erase();
    return true;
  }

  /// The one loop whose bounds move with the outermost, where cutting its range keeps the order of every sum; or -1.
  int findSlanted() const {
    Ints slanted = iota(count(ranges_));
    std::erase_if(slanted,
                  [this](int64_t loop) { return isFixed(ranges_[loop].lower) && isFixed(ranges_[loop].upper); });
    if (slanted.size() != 1 || !isParallel(0) || !sums() || ranges_.size() < 3 || ranges_[0].step != 1) return -1;
    const Range& range = ranges_[slanted[0]];
    const auto followsRows = [this](const Index& bound) {
      const auto slope = bound.slopeIn(variables_[0]);
      return slope && isFixed(bound - Index(variables_[0]) * *slope);
    };
    const bool keepsOrder =
        isParallel(slanted[0]) || allOf(iota(slanted[0]), [this](int64_t loop) { return isParallel(loop); });
    return keepsOrder && range.step == 1 && followsRows(range.lower) && followsRows(range.upper)
               ? static_cast<int>(slanted[0])
               : -1;
  }

 private:
  bool isFixed(const Index& index) const {
    return !anyOf(index.operands(), [this](Value value) { return nest_.loops[0]->defines(value); });
  }

  std::optional<Operand> operandOf(const Op* access) const {
    Operand operand{Access(access).array(), {}, {count(variables_)}};
    if (nest_.loops[0]->defines(operand.array)) return std::nullopt;
    for (const Index& subscript : subscriptsOf(access)) {
      Index offset = subscript;
      AffineExpr index;
      for (int loop = 0; loop < count(variables_); ++loop) {
        const int64_t slope = subscript.slopeIn(variables_[loop]).value_or(-1);
        if (slope < 0 || slope > limits::kAnalysedStride) return std::nullopt;
        offset = offset - Index(variables_[loop]) * slope;
        index = index + AffineExpr::dim(loop) * (slope * ranges_[loop].step.extent());
      }
      if (!isFixed(offset)) return std::nullopt;
      for (int loop = 0; loop < count(variables_); ++loop)
        offset = offset + ranges_[loop].lower * *subscript.slopeIn(variables_[loop]);
      operand.offsets.push_back(offset);
      operand.map.results.push_back(index);
    }
    return operand;
  }

  // An element that is written is loaded in the innermost loop, before its one store.
  bool admit(Op* op) {
    if (!isScalarLoad(op) && !isScalarStore(op))
      return op->regions().empty() && op->effect() == Effect::None &&
             allOf(op->results(), [](Value result) { return result.type().isScalar(); });
    const auto operand = Access(op).array().type().isMemRef() ? operandOf(op) : std::nullopt;
    if (!operand || contains(outputs_, *operand)) return false;
    const auto isStale = [&](const auto& entry) {
      return entry.second == *operand && entry.first->parentOp() != op->parentOp();
    };
    if (isScalarStore(op) && anyOf(operands_, isStale)) return false;
    operands_.emplace_back(op, *operand);
    if (isScalarStore(op) || !contains(inputs_, *operand)) (isScalarStore(op) ? outputs_ : inputs_).push_back(*operand);
    return true;
  }

  const Op* updateOf(int output) const {
    const auto store = std::ranges::find_if(
        operands_, [&](const auto& entry) { return isScalarStore(entry.first) && entry.second == outputs_[output]; });
    return Access(store->first).data().definingOp();
  }

  // Integers give the same in any order.
  bool mayRegroup() const {
    const Op* update = outputs_.size() == 1 ? updateOf(0) : nullptr;
    return update && (findCombiner(update->name()) || update->is("arith.subf")) &&
           (!update->type().isFloat() || allows(update, "reassoc"));
  }

  static Indices sizesOf(const Operand& operand, const Indices& trips) {
    return mapped(Index::apply(operand.map, mapped(trips, [](const Index& each) { return each - 1; })),
                  [](const Index& last) { return last + 1; });
  }

  static bool fits(const Operand& operand, const Indices& trips) {
    const Indices sizes = sizesOf(operand, trips);
    return allOf(iota(count(sizes)), [&](int64_t axis) {
      const int64_t extent = operand.array.type().shape()[axis];
      const auto [first, size] =
          std::pair(operand.offsets[axis].constant().value_or(0), sizes[axis].constant().value_or(1));
      return first >= 0 && size > 0 && (extent == dynamic || first <= extent - size);
    });
  }

  // `total - term` is `total + -term`, which is a sum that has register tiles.
  static Value asSum(Builder& builder, Value next, Value total) {
    const Op* step = next.definedBy("arith.subf");
    if (!step || step->operand(0) != total || next.isUsed()) return next;
    const Op* product = step->operand(1).hasOneUse() ? step->operand(1).definedBy("arith.mulf") : nullptr;
    const Value negated = builder.make("arith.negf", {(product ? product->operand(0) : step->operand(1))});
    const Value sum = builder.make(
        "arith.addf",
        {total, product ? builder.make("arith.mulf", {negated, product->operand(1)}, {}, product->attrs().entries())
                        : negated});
    next.definingOp()->erase();
    return sum;
  }

  // Each step of the sum reads the same column again, as `p[i][0]` is read for every j.
  bool isWorthPacking(const Operand& input) const {
    const Ints loops = input.map.dims();
    const auto moving = std::ranges::count_if(loops, [](int64_t loop) { return loop >= 0; });
    return sums() && input.map.isProjection() && moving == 1 && loops.back() < 0 && isParallel(std::ranges::max(loops));
  }

  static Value packed(Builder& builder, Value view) {
    const Value copy = allocate(builder, extentsOf(builder, view), view.type().element(), "memref.alloc");
    buildNamed(builder, "linalg.copy", {view}, copy);
    return copy;
  }

  void build(Builder& builder, const Indices& trips) const {
    const auto viewOf = [&](const Operand& operand) {
      return extractSlice(builder, operand.array,
                          {operand.offsets, sizesOf(operand, trips), Indices(operand.offsets.size(), 1)});
    };
    const std::vector<Operand> all = inputs_ + outputs_;
    const Values inputs = mapped(inputs_, [&](const Operand& input) {
      return isWorthPacking(input) ? packed(builder, viewOf(input)).namedAfter(input.array) : viewOf(input);
    });
    Op* op = buildGeneric(builder, inputs, mapped(outputs_, viewOf),
                          mapped(all, [](const Operand& operand) { return operand.map; }),
                          mapped(iota(count(trips)), [this](int64_t loop) { return isParallel(loop); }),
                          [&](const Values& elements) { return buildBody(builder, all, elements); });
    if (sums() && !mayRegroup()) op->setAttr(kOrdered, Attr::unit(builder.context()));
  }

  Values buildBody(Builder& builder, const std::vector<Operand>& all, const Values& elements) const {
    Mapping values;
    for (int loop = 0; loop < count(ranges_); ++loop)
      values.map(variables_[loop],
                 (ranges_[loop].lower + ranges_[loop].step * loopIndex(builder, loop)).materialize(builder));
    Values results;
    for (Op* op : nest_.ops()) {
      const auto access = std::ranges::find(operands_, op, &std::pair<Op*, Operand>::first);
      builder.setLocation(op->location());
      if (access == operands_.end()) {
        builder.clone(op, values);
      } else if (isScalarLoad(op)) {
        values.map(op->result(), elements[indexOf(all, access->second)].namedAfter(op->result()));
      } else {
        results.push_back(values(Access(op).data()));
      }
    }
    return results.size() == 1 ? Values{asSum(builder, results[0], elements.back())} : results;
  }

  PerfectNest nest_;
  Ranges ranges_;
  Values variables_;
  std::vector<Operand> inputs_;
  std::vector<Operand> outputs_;
  std::vector<std::pair<Op*, Operand>> operands_;
};

// For each strip of rows: what lies in front of the range that all its rows have, that range, and what lies behind.
void cutIntoStrips(const PerfectNest& nest, int slanted) {
  Rewriter rewriter(nest.loops[0]);
  const Value row = nest.variables()[0];
  const Range rows = arithmeticRangeOf(nest.loops[0]);
  const Range range = arithmeticRangeOf(nest.loops[slanted]);
  const auto atRow = [&](const Index& bound, const Index& at) { return bound + (at - row) * *bound.slopeIn(row); };
  const auto strip = [&](const Values& start, const Values&) {
    const Index first = start[0].named(str("{}0", row.nameOr("row")));
    const Index end = first + minOf(rewriter, {kRowsInStrip, rows.upper - first}, "num_rows");
    const Index from = atRow(range.lower, range.lower.slopeIn(row) > 0 ? end - 1 : first);
    const Index to = atRow(range.upper, range.upper.slopeIn(row) > 0 ? first : end - 1);
    const auto copyOver = [&](FunctionRef<Range(Builder&, const Range&)> part) {
      PerfectNest copy = PerfectNest::from(cloneOver(rewriter, nest.loops[0], {first, end}));
      Builder builder(copy.loops[slanted]);
      Loop(copy.loops[slanted]).setRange(builder, 0, part(builder, arithmeticRangeOf(copy.loops[slanted])));
      return copy;
    };
    if (range.lower.slopeIn(row) != 0)
      copyOver([&](Builder& builder, const Range& own) { return Range{own.lower, minOf(builder, {from, own.upper})}; });
    const PerfectNest middle = copyOver([&](Builder&, const Range&) { return Range{from, to}; });
    if (range.upper.slopeIn(row) != 0)
      copyOver([&](Builder& builder, const Range& own) { return Range{maxOf(builder, {from, to}), own.upper}; });
    if (Raiser raiser(middle); raiser.matches() && raiser.isRectangular()) raiser.raise();
    return Values();
  };
  buildParallel(rewriter, {{rows.lower, rows.upper, kRowsInStrip}}, {}, {}, strip)
      .op()
      ->setAttr(kNote, rewriter.stringAttr(str("strips of {} rows", kRowsInStrip)));
  nest.loops[0]->erase();
}

}  // namespace

void raiseLoops(Op* module, const PassOptions& /*options*/) {
  const Ops loops = loopsInnermostFirst(module);
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    if ((*loop)->isErased()) continue;
    const PerfectNest nest = PerfectNest::from(*loop);
    Raiser raiser(nest);
    if (!raiser.matches() || !raiser.gains()) continue;
    const Location location = (*loop)->location();
    const bool isWhole = raiser.isRectangular() && raiser.raise();
    const int slanted = isWhole ? -1 : raiser.findSlanted();
    if (slanted >= 0) cutIntoStrips(nest, slanted);
    if (!isWhole && slanted < 0) continue;
    module->context().observer().decided(location,
                                         isWhole ? "this nest is tiled like an array op"
                                                 : "this nest runs in strips of rows, each tiled like an array op",
                                         raiser.sums()
                                             ? "it is a sum for each element, and the elements are independent"
                                             : "it reads an array across its rows");
  }
}

}  // namespace weft
