#include "passes/loops/stencil.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/dependence.h"
#include "passes/analysis/extents.h"
#include "passes/schedule/cost_model.h"

namespace weft {
namespace {

// A sweep that reaches further rows would leave nothing of a tile after a few steps.
constexpr int64_t kMostRadius = 32;

/// An access to an array that the steps write.
struct Touch {
  /// The op of the step that holds it.
  Op* sweep;
  bool isStore;
  ArrayElement element;
  /// Its row, counted from the one that the sweep is at.
  int64_t offset = 0;
};

class SweepFinder {
 public:
  explicit SweepFinder(Loop steps) : steps_(steps), rotation_(rotationOf(steps)) {}

  std::optional<std::vector<Sweep>> find() {
    if (contains(rotation_, -1) || startsOverlap() || !collectTouches() || touches_.empty()) return std::nullopt;
    chooseRowAxes();
    std::vector<Sweep> sweeps;
    for (Op* op : steps_.body()) {
      if (!anyOf(touches_, [&](const Touch& touch) { return touch.sweep == op; })) continue;
      const auto sweep = placeRows(op);
      if (!sweep) return std::nullopt;
      sweeps.push_back(*sweep);
    }
    for (Sweep& sweep : sweeps) sweep.radius = radiusOf(sweep.op);
    return sweeps;
  }

 private:
  bool isFixed(const Index& index) const {
    return !anyOf(index.operands(), [&](Value value) { return steps_.op()->defines(value); });
  }

  // Arrays that change places count as one, the first of their cycle.
  ArrayElement elementOf(const Op* access) const {
    ArrayElement element = ArrayElement::of(access);
    const int start = indexOf(steps_.carried(), element.memory);
    if (start < 0) return element;
    element.memory = steps_.carried()[std::ranges::min(cycleOf(rotation_, start))];
    return element;
  }

  // Arrays that change places are taken for one, with the same rows. That fails for two views of one memory.
  bool startsOverlap() const {
    const Values starts = steps_.inits();
    return anyOf(iota(count(starts)), [&](int64_t at) {
      return anyOf(subrange(cycleOf(rotation_, at), 1),
                   [&](int64_t other) { return mayAlias(starts[at], starts[other]); });
    });
  }

  // False where the step does something that tiles could not keep in order.
  bool collectTouches() {
    for (Op* op : steps_.body()) {
      const auto isUnknown = [](Op* inner) { return isOpaque(inner) && !inner->is("scf.parallel"); };
      if (op->has(kAllocates) && !allOf(toIndices(op->operands()), [&](const Index& size) { return isFixed(size); }))
        return false;
      if (!op->has(kTerminator) && (op->is("memref.dealloc") || anyOf(op->collect(), isUnknown))) return false;
      for (const Op* access : accessesIn(op)) {
        if (!op->defines(underlying(Access(access).array())))
          touches_.push_back({op, Access(access).isStore(), elementOf(access)});
      }
    }
    Values written;
    for (const Touch& touch : touches_) {
      if (touch.isStore && !contains(written, touch.element.memory)) written.push_back(touch.element.memory);
    }
    for (const Touch& touch : touches_) {
      const Value memory = touch.element.memory;
      const bool isOwnView = steps_.op()->defines(memory) && memory.definingOp() && memory.definingOp()->has(kView);
      if (anyOf(written, [&](Value other) { return other == memory ? isOwnView : mayAlias(other, memory); }))
        return false;
    }
    std::erase_if(touches_, [&](const Touch& touch) { return !contains(written, touch.element.memory); });
    return true;
  }

  // The largest sweep that runs along an array says which of its axes has the rows. Smaller ones set its borders.
  void chooseRowAxes() {
    ValueMap<double> most;
    for (const Touch& touch : touches_) {
      if (!touch.sweep->is("scf.parallel")) continue;
      const Loop loop(touch.sweep);
      const Ints slopes = mapped(touch.element.subscripts, [&](const Index& subscript) {
        return subscript.slopeIn(loop.variable()).value_or(0);
      });
      double work = workOf(loop.body());
      for (const Range& range : loop.ranges()) work *= static_cast<double>(typicalTrips(range));
      if (!contains(slopes, 1) || work <= most[touch.element.memory]) continue;
      most[touch.element.memory] = work;
      rowAxes_[touch.element.memory] = indexOf(slopes, 1);
    }
  }

  std::optional<Sweep> placeRows(Op* op) {
    std::optional<Index> row;
    for (Touch& touch : touches_) {
      if (touch.sweep != op) continue;
      if (!rowAxes_.contains(touch.element.memory)) return std::nullopt;
      if (touch.isStore && !row) row = rowOf(touch);
    }
    if (!row || op->numResults() > 0) return std::nullopt;
    for (Touch& touch : touches_) {
      if (touch.sweep != op) continue;
      const auto offset = (rowOf(touch) - *row).constant();
      if (!offset || *offset < -kMostRadius || *offset > kMostRadius) return std::nullopt;
      touch.offset = *offset;
    }
    if (isFixed(*row)) return Sweep{op, {*row, *row + 1}, false};
    if (!op->is("scf.parallel") || op->attr(kThreads) || isSettled(op)) return std::nullopt;
    const Range range = Loop(op).range();
    const Index shift = *row - Loop(op).variable();
    if (range.step != 1 || !isFixed(shift) || !isFixed(range.lower) || !isFixed(range.upper)) return std::nullopt;
    return Sweep{op, {range.lower + shift, range.upper + shift}, true};
  }

  Index rowOf(const Touch& touch) const { return touch.element.subscripts[rowAxes_.at(touch.element.memory)]; }

  int64_t radiusOf(const Op* sweep) const {
    int64_t radius = 0;
    for (const Touch& own : touches_) {
      for (const Touch& other : touches_) {
        if (own.sweep == sweep && own.element.memory == other.element.memory && (own.isStore || other.isStore))
          radius = std::max(radius, std::abs(own.offset - other.offset));
      }
    }
    return radius;
  }

  Loop steps_;
  Ints rotation_;
  std::vector<Touch> touches_;
  ValueMap<int> rowAxes_;
};

}  // namespace

std::optional<std::vector<Sweep>> findSweeps(Loop steps) { return SweepFinder(steps).find(); }

}  // namespace weft
