// What a structured op means. Points that reach different results run side by side, as the lanes of a row. The other
// loops are the steps, which keep their order, so each result sees its terms as if the points ran one at a time.
#include "ir/dialects/access.h"
#include "ir/dialects/structured.h"
#include "runtime/interpreter/meanings.h"

namespace weft {
namespace {

Shape extentsOf(Machine& machine, const Structured& op) {
  Shape extents(op.numLoops(), dynamic);
  for (const Use& use : op.op()->uses()) {
    const Ints loops = op.maps()[use.position()].dims();
    for (int axis = 0; axis < count(loops); ++axis) {
      if (loops[axis] < 0) continue;
      const int64_t extent = machine.view(use.value()).shape[axis];
      if (extents[loops[axis]] != dynamic) requireSameExtent(op.op(), extents[loops[axis]], extent);
      extents[loops[axis]] = extent;
    }
  }
  return extents;
}

Ints loopsIn(const AffineTerm& term) {
  Ints loops;
  for (const AffineExpr& operand : term.operands)
    operand.forEachLeaf([&](AffineKind, int64_t loop) { loops.push_back(loop); });
  return loops;
}

// No two indices meet if each stride steps over all that the shorter ones reach.
bool mayRepeatElements(const Strided& view) {
  return anyOf(iota(view.rank()), [&](int64_t axis) {
    int64_t reach = 0;
    for (int other = 0; other < view.rank(); ++other) {
      if (other != axis && std::abs(view.strides[other]) <= std::abs(view.strides[axis]))
        reach += std::abs(view.strides[other]) * (view.shape[other] - 1);
    }
    return view.shape[axis] > 1 && std::abs(view.strides[axis]) <= reach;
  });
}

/// An operand, each of whose indices is a part that changes with the lanes plus one that changes with the steps.
struct Operand {
  const Strided* view;
  const AffineMap* map;
  Value argument;
  bool movesWithSteps = false;
  /// For the first step of the present row: its places, and on each axis its first, least and greatest index.
  Row distances = {};
  Places places = {};
  std::vector<std::array<int64_t, 3>> reach = {};
};

class StructuredRun {
 public:
  StructuredRun(Machine& machine, const Structured& op, Shape extents, const Data& data)
      : machine_(machine),
        op_(op),
        body_(machine.blockOf(op.body())),
        steps_(std::move(extents)),
        indices_(steps_.size()) {
    for (Value argument : op.body().arguments()) {
      const Datum& datum = data[argument.position()];
      if (!datum.view) machine.row(argument) = datum.row;
      if (datum.view && (argument.isUsed() || argument.position() >= op.numInputs()))
        operands_.push_back({datum.view.get(), &op.maps()[argument.position()], argument});
    }
    const bool isPlain = allOf(body_.steps, [](const Block::Step& step) { return isLanewise(step.op); }) && !overlaps();
    lanes_ = isPlain ? chooseLanes() : Ints();
    for (Operand& operand : operands_) {
      operand.movesWithSteps = !isPlain || anyOf(iota(count(steps_)), [&](int64_t loop) {
        return !contains(lanes_, loop) && steps_[loop] > 1 && operand.map->usesDim(static_cast<int>(loop));
      });
    }
  }

  void run() {
    const Shape across = mapped(lanes_, [&](int64_t loop) { return std::exchange(steps_[loop], 1); });
    machine_.loopIndices.push_back(&indices_);
    for (int64_t first = 0, total = product(across); first < total; first += kRowLength) {
      countLanes(across, first, std::min(kRowLength, total - first));
      runRow();
    }
    machine_.loopIndices.pop_back();
  }

 private:
  bool isOutput(const Operand& operand) const { return operand.argument.position() >= op_.numInputs(); }

  // Whether one point may read or write what another writes, other than as a step of the same result.
  bool overlaps() const {
    return anyOf(operands_, [&](const Operand& output) {
      const auto clashes = [&](const Operand& other) {
        const bool isInPlace = !isOutput(other) && other.view->offset == output.view->offset &&
                               other.view->strides == output.view->strides && *other.map == *output.map &&
                               op_.touchesOnce(output.argument.position());
        return &other != &output && other.view->buffer == output.view->buffer && !isInPlace;
      };
      const auto gathers = [&](const Block::Step& step) {
        return isScalarLoad(step.op) && machine_.view(Access(step.op).array()).buffer == output.view->buffer;
      };
      return isOutput(output) &&
             (mayRepeatElements(*output.view) || anyOf(operands_, clashes) || anyOf(body_.steps, gathers));
    });
  }

  // A term such as `(i + k) mod 4` cannot be split, so its loops are all lanes or all steps.
  Ints chooseLanes() const {
    Ints lanes = op_.parallelLoops();
    for (const AffineMap& map : subrange(op_.maps(), op_.numInputs()))
      std::erase_if(lanes, [&](int64_t loop) { return !contains(map.dims(), loop); });
    for (size_t before = SIZE_MAX; std::exchange(before, lanes.size()) != lanes.size();) {
      for (const Operand& operand : operands_) {
        for (const AffineExpr& index : operand.map->results) {
          for (const Ints& tied : mapped(index.terms(), loopsIn)) {
            if (!allOf(tied, [&](int64_t loop) { return contains(lanes, loop); }))
              std::erase_if(lanes, [&](int64_t loop) { return contains(tied, loop); });
          }
        }
      }
    }
    return lanes;
  }

  // Gives each loop its index in the first step, for `length` points in row-major order.
  void countLanes(const Shape& across, int64_t first, int64_t length) {
    for (Row& index : indices_) index.assign({});
    int64_t period = 1;
    for (int at = count(lanes_) - 1; at >= 0; period *= across[at--]) {
      Row& row = indices_[lanes_[at]];
      int64_t index = first / period % across[at];
      int64_t left = period - first % period;
      row.reset(left >= length || across[at] == 1 ? 1 : length);
      for (Scalar& number : row.numbers) {
        number = Scalar::ofInt(index);
        if (--left > 0) continue;
        left = period;
        index = index + 1 == across[at] ? 0 : index + 1;
      }
    }
    point_ = mapped(indices_, [](const Row& index) { return index.numbers[0].asInt(); });
  }

  void locate(Operand& operand) {
    const Row zero = Datum(Element()).row;
    axes_.resize(operand.map->results.size());
    operand.reach.clear();
    for (int axis = 0; axis < count(axes_); ++axis) {
      const AffineExpr& index = operand.map->results[axis];
      std::vector<const Row*> inputs(indices_.size(), &zero);
      index.forEachLeaf([&](AffineKind, int64_t loop) { inputs[loop] = &indices_[loop]; });
      evaluate(index, count(inputs), inputs, axes_[axis]);
      if (!operand.movesWithSteps) continue;
      const auto [least, greatest] = std::ranges::minmax(axes_[axis].numbers, {}, &Scalar::asInt);
      operand.reach.push_back({axes_[axis].numbers[0].asInt(), least.asInt(), greatest.asInt()});
    }
    operand.places =
        operand.view->locate(op_.op(), mapped(axes_, [](const Row& row) { return &row; }), operand.distances);
  }

  Places placesNow(const Operand& operand) const {
    Places places = operand.places;
    for (int axis = 0; axis < count(operand.reach); ++axis) {
      const auto [first, least, greatest] = operand.reach[axis];
      const int64_t moved = wrappingAdd(operand.map->results[axis].evaluate(point_.data(), nullptr), -first);
      if (moved < -least || moved >= operand.view->shape[axis] - greatest) {
        Ints index = operand.map->evaluate(point_);
        index[axis] = wrappingAdd(moved, moved < 0 ? least : greatest);
        operand.view->locate(op_.op(), index);
      }
      places.first += moved * operand.view->strides[axis];
    }
    return places;
  }

  void loadAll(bool moving) {
    for (const Operand& operand : operands_) {
      if (operand.movesWithSteps == moving && operand.argument.isUsed())
        machine_.memory().load(op_.op(), *operand.view, placesNow(operand), machine_.row(operand.argument));
    }
  }

  // A result that the steps do not move stays in its argument until the last.
  void runRow() {
    for (Operand& operand : operands_) locate(operand);
    loadAll(false);
    const std::span<const Operand> outputs = std::span(operands_).last(op_.numOutputs());
    results_.resize(outputs.size());
    forEachIndex(steps_, [&](const Ints& step) {
      for (int loop = 0; loop < count(step); ++loop) {
        if (steps_[loop] > 1) indices_[loop].numbers[0] = Scalar::ofInt(point_[loop] = step[loop]);
      }
      loadAll(true);
      machine_.run(body_);
      for (int at = 0; at < count(outputs); ++at) results_[at] = machine_.row(body_.yielded[at].first);
      for (int at = 0; at < count(outputs); ++at) {
        if (outputs[at].movesWithSteps) store(outputs[at], results_[at]);
        machine_.row(outputs[at].argument).swap(results_[at]);
      }
    });
    for (const Operand& output : outputs) {
      if (!output.movesWithSteps) store(output, machine_.row(output.argument));
    }
  }

  void store(const Operand& output, const Row& row) {
    machine_.memory().store(op_.op(), *output.view, placesNow(output), row);
  }

  Machine& machine_;
  const Structured& op_;
  const Block& body_;
  /// The extent of each loop, which is 1 for the lanes once it runs.
  Shape steps_;
  Ints lanes_;
  std::vector<Operand> operands_;
  /// Each loop's index in all lanes, and in the first.
  std::vector<Row> indices_;
  Ints point_;
  std::vector<Row> axes_;
  std::vector<Row> results_;
};

// A transpose between tensors, as packed weights are, is a copy between strided views.
bool runTranspose(Machine& machine, const Structured& op, const Data& data) {
  const auto isPermutation = [&](const AffineMap& map) {
    return std::ranges::is_permutation(map.dims(), iota(op.numLoops()));
  };
  if (!op.isOnTensors() || data.size() != 2 || !data[0].view || op.body().front() != op.body().back() ||
      op.yielded() != op.body().argument(0) || !allOf(op.maps(), isPermutation))
    return false;
  const Ints axes = positionsIn(op.maps()[0].dims(), op.numLoops());
  Strided source = *data[0].view;
  source.shape = data[1].view->shape;
  source.strides = mapped(op.outputMap().dims(), [&](int64_t loop) { return data[0].view->strides[axes[loop]]; });
  machine.memory().copy(op.op(), source, *data[1].view);
  return true;
}

}  // namespace

void runStructured(Machine& machine, Op* raw) {
  const Structured op(raw);
  Memory& memory = machine.memory();
  const Shape extents = extentsOf(machine, op);
  Data data = mapped(op.inputs(), [&](Value input) { return machine[input]; });
  for (const Use& use : raw->uses().subspan(op.numInputs())) {
    const Strided& given = machine.view(use.value());
    const bool setsAll = op.isElementwise() && !op.reads(use.position());
    const Strided output = !op.isOnTensors() ? given
                           : setsAll         ? memory.allocate(raw, given.type, given.shape)
                                             : machine.takeCopy(use);
    if (op.overwrites()) {
      forEachRow(output.shape, {output.strides}, [&](const std::vector<Places>& places) {
        memory.store(raw, output, places[0], Datum(Element()).row);
      });
    }
    data.emplace_back(output);
  }
  if (!contains(extents, 0) && !runTranspose(machine, op, data)) StructuredRun(machine, op, extents, data).run();
  machine.set(raw->results(), subrange(data, op.numInputs()));
}

}  // namespace weft
