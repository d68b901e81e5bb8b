// What the primitive array ops mean, written apart from their lowering so that each can check the other.
#include "ir/dialects/array.h"
#include "ir/dialects/shapes.h"
#include "runtime/interpreter/meanings.h"
#include "runtime/interpreter/totals.h"

namespace weft {
namespace {

using RowPlaces = std::vector<Places>;

Ints denseStrides(const Shape& shape) { return Layout::rowMajor(shape).strides; }
// Operands are aligned with the end of the joint shape. Only a static 1 stretches.
Shape jointShape(Machine& machine, const Op* op, const Values& operands) {
  Shape shape;
  for (Value operand : operands) {
    const int rank = operand.type().rank();
    if (rank > count(shape)) shape.insert(shape.begin(), rank - shape.size(), dynamic);
    for (int axis = 0; axis < rank; ++axis) {
      if (operand.type().shape()[axis] == 1) continue;
      int64_t& joint = shape[shape.size() - rank + axis];
      if (joint != dynamic) requireSameExtent(op, joint, machine.view(operand).shape[axis]);
      joint = machine.view(operand).shape[axis];
    }
  }
  std::ranges::replace(shape, dynamic, 1);
  return shape;
}

Strided allocateResult(Machine& machine, const Op* op, const Shape& shape) {
  requireShape(op, shape, op->type());
  return machine.memory().allocate(op, op->type().dtype(), shape);
}

void giveArrayOrNumber(Machine& machine, const Op* op, const Strided& result) {
  machine.give(op, op->type().isScalar() ? Datum(machine.memory().load(op, result, Ints())) : result);
}

// `compute` gets a row of each operand, broadcast and without its sign, and gives that of the result.
void mapRows(Machine& machine, const Op* op, const Values& operands,
             FunctionRef<const Row*(std::vector<Row>&)> compute) {
  const Shape shape = jointShape(machine, op, operands);
  // Fresh pages would take longer than the work.
  const auto uses = op->uses().last(operands.size());
  const auto spent = std::ranges::find_if(uses, [&](const Use& use) {
    return use.value().type() == op->type() && machine.isSpent(use) && machine.view(use.value()).shape == shape;
  });
  const Strided result = spent == uses.end() ? allocateResult(machine, op, shape) : machine.view(spent->value());
  std::vector<Strided> views = mapped(operands, [&](Value operand) { return machine.asArray(op, operand); });
  std::vector<Ints> strides;
  for (int at = 0; at < count(views); ++at) {
    views[at].type = signless(operands[at].type().element()).dtype();
    Ints& own = strides.emplace_back(result.rank() - views[at].rank(), 0);
    for (int axis = 0; axis < views[at].rank(); ++axis)
      own.push_back(views[at].shape[axis] == 1 ? 0 : views[at].strides[axis]);
  }
  strides.push_back(result.strides);
  std::vector<Row> rows(views.size());
  forEachRow(result.shape, strides, [&](const RowPlaces& places) {
    for (int at = 0; at < count(views); ++at)
      machine.memory().load(op, views[at], places[at].step == 0 ? Places{places[at].first} : places[at], rows[at]);
    machine.memory().store(op, result, places.back(), *compute(rows));
  });
  giveArrayOrNumber(machine, op, result);
}

std::vector<const Row*> addressesOf(const std::vector<Row>& rows) {
  return mapped(rows, [](const Row& row) { return &row; });
}

void runIota(Machine& machine, Op* op) {
  const Strided result = allocateResult(machine, op, machine.shapeFor(op, 0));
  Ints counts(result.rank(), 0);
  counts[axisOf(op)] = 1;
  Row row;
  forEachRow(result.shape, {counts, result.strides}, [&](const RowPlaces& places) {
    row.reset(places[0].length);
    for (int64_t lane = 0; lane < row.size(); ++lane)
      row.numbers[lane] =
          Scalar::of(result.type == DType::Bool ? std::min<int64_t>(places[0][lane], 1) : places[0][lane], result.type);
    machine.memory().store(op, result, places[1], row);
  });
  machine.give(op, result);
}

// A view, so that windows and broadcasts take no memory.
void runReindex(Machine& machine, Op* op) {
  const Shape shape = machine.shapeFor(op, 1);
  Strided view = machine.asArray(op, op->operand(0));
  Ints strides(shape.size(), 0);
  for (int axis = 0; axis < view.rank(); ++axis) {
    const AffineExpr& index = op->attr("map").map().results[axis];
    auto [least, greatest] = std::pair(index.constant(), index.constant());
    for (const AffineTerm& term : index.terms()) {
      strides[term.position] =
          wrappingAdd(strides[term.position], wrappingMultiply(term.coefficient, view.strides[axis]));
      int64_t& end = term.coefficient < 0 ? least : greatest;
      const auto span = checkedMultiply(term.coefficient, shape[term.position] - 1);
      end = (span ? checkedAdd(end, *span) : span).value_or(term.coefficient < 0 ? INT64_MIN : INT64_MAX);
    }
    require(product(shape) == 0 || (least >= 0 && greatest < view.shape[axis]), op, "is out of bounds on axis {}",
            axis);
    view.offset = wrappingAdd(
        view.offset, wrappingMultiply(index.constant(), wrappingMultiply(view.strides[axis], byteSize(view.type))));
  }
  machine.give(op, Strided{view.buffer, view.type, view.offset, shape, strides});
}

void runGather(Machine& machine, Op* op) {
  const Strided& source = machine.view(op->operand(0));
  const bool givesZeros = op->attr("or_zero") && contains(source.shape, 0);
  Row elements = Datum(Element()).row;
  mapRows(machine, op, op->operands(1), [&](std::vector<Row>& indices) {
    if (!givesZeros)
      machine.memory().load(op, source, source.locate(op, addressesOf(indices), machine.scratch), elements);
    return &elements;
  });
}

// Combines the row into what the array holds at those places, which are all different.
void combineInto(Machine& machine, const Op* op, const Strided& array, const Places& places, const Row& terms,
                 Totals& totals) {
  machine.memory().load(op, array, places, totals.row);
  totals.add({0, 1, places.length}, terms);
  machine.memory().store(op, array, places, totals.row);
}

void runScatter(Machine& machine, Op* op) {
  const Strided result = machine.takeCopy(op->uses()[0]);
  const Strided& indices = machine.view(op->operand(1));
  const Strided& values = machine.view(op->operand(2));
  const int axis = axisOf(op);
  const auto others = [&](const Ints& all, int numLeftOut) {
    return subrange(all, 0, axis) + subrange(all, axis + numLeftOut);
  };
  const Shape slice = others(result.shape, 1);
  for (int at = 0; at < count(slice); ++at) requireSameExtent(op, slice[at], others(values.shape, indices.rank())[at]);
  for (int at = 0; at < indices.rank(); ++at) requireSameExtent(op, indices.shape[at], values.shape[axis + at]);
  Totals totals(op->attr("combine").text(), result.type, 0);
  Row terms;
  forEachRow(slice, {others(result.strides, 1), others(values.strides, indices.rank())}, [&](const RowPlaces& places) {
    forEachIndex(indices.shape, [&](const Ints& point) {
      auto [to, from] = std::pair(places[0], places[1]);
      machine.scratch.assign(machine.memory().load(op, indices, point));
      const int64_t index = machine.scratch.requireWritten().numbers[0].asInt();
      require(index >= 0 && index < result.shape[axis], op, "is out of bounds: the index is {}, and the extent {}",
              index, result.shape[axis]);
      to.first += index * result.strides[axis];
      for (int at = 0; at < indices.rank(); ++at) from.first += point[at] * values.strides[axis + at];
      machine.memory().load(op, values, from, terms);
      combineInto(machine, op, result, to, terms, totals);
    });
  });
  machine.give(op, result);
}

void giveTotals(Machine& machine, const Op* op, const Strided& result, const Totals& totals) {
  machine.memory().store(op, result, {0, 1, totals.row.size()}, totals.row);
  machine.give(op, result);
}

void runContract(Machine& machine, Op* op) {
  const Ints loops[] = {op->attr("left").ints(), op->attr("right").ints()};
  Shape extents(std::ranges::max(loops[0] + loops[1] + Ints{-1}) + 1, dynamic);
  std::vector<Ints> strides(2, Ints(extents.size(), 0));
  for (int factor = 0; factor < 2; ++factor) {
    const Strided& view = machine.view(op->operand(factor));
    for (int axis = 0; axis < view.rank(); ++axis) {
      const int64_t loop = loops[factor][axis];
      if (loop < 0) continue;
      if (extents[loop] != dynamic) requireSameExtent(op, extents[loop], view.shape[axis]);
      extents[loop] = view.shape[axis];
      strides[factor][loop] += view.strides[axis];
    }
  }
  const Strided result = allocateResult(machine, op, subrange(extents, 0, op->type().rank()));
  strides.push_back(result.strides + Ints(extents.size() - result.rank(), 0));
  Totals sums("add", result.type, product(result.shape));
  Totals products("mul", result.type, 0);
  forEachRow(extents, strides, [&](const RowPlaces& places) {
    machine.memory().load(op, machine.view(op->operand(0)), places[0], products.row);
    machine.memory().load(op, machine.view(op->operand(1)), places[1], machine.scratch);
    products.add({0, 1, places[0].length}, machine.scratch);
    sums.add(places[2], products.row);
  });
  giveTotals(machine, op, result, sums);
}

void runReduce(Machine& machine, Op* op) {
  const Strided& source = machine.view(op->operand(0));
  const Ints axes = reducedAxes(op->attrs(), source.rank());
  Shape kept;
  Shape withOnes = source.shape;
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (contains(axes, axis)) withOnes[axis] = 1;
    if (!contains(axes, axis) || keepsDims(op->attrs())) kept.push_back(withOnes[axis]);
  }
  Ints strides = denseStrides(withOnes);
  for (int64_t axis : axes) strides[axis] = 0;
  const Strided result = allocateResult(machine, op, kept);
  Totals totals(op->attr("combine").text(), result.type, product(kept));
  forEachRow(source.shape, {source.strides, strides}, [&](const RowPlaces& places) {
    machine.memory().load(op, source, places[0], machine.scratch);
    totals.add(places[1], machine.scratch);
  });
  giveTotals(machine, op, result, totals);
}

void runScan(Machine& machine, Op* op) {
  const Strided result = machine.takeCopy(op->uses()[0]);
  const int axis = axisOf(op);
  Shape first = result.shape;
  first[axis] = std::min<int64_t>(first[axis], 1);
  Totals totals(op->attr("combine").text(), result.type, 0);
  forEachRow(first, {result.strides}, [&](const RowPlaces& start) {
    Places places = start[0];
    for (int64_t at = 1; at < result.shape[axis]; ++at) {
      machine.memory().load(op, result, places, machine.scratch);
      places.first += result.strides[axis];
      combineInto(machine, op, result, places, machine.scratch, totals);
    }
  });
  machine.give(op, result);
}

void runConcat(Machine& machine, Op* op) {
  const int along =
      normalizeAxis(op->attr(op->is("tensor.concat") ? "dim" : "axis").scalar().asInt(), op->type().rank());
  Shape shape = machine.view(op->operand(0)).shape;
  for (Value part : op->operands(1)) {
    const Shape& extents = machine.view(part).shape;
    for (int at = 0; at < count(shape); ++at) {
      if (at != along) requireSameExtent(op, shape[at], extents[at]);
    }
    shape[along] += extents[along];
  }
  const Strided result = allocateResult(machine, op, shape);
  Strided slice = result;
  for (Value part : op->operands()) {
    slice.shape = machine.view(part).shape;
    machine.memory().copy(op, machine.view(part), slice);
    slice.offset += slice.shape[along] * slice.strides[along] * byteSize(slice.type);
  }
  machine.give(op, result);
}

constexpr Meaning kArrayMeanings[] = {
    {"array.iota", runIota},          {"array.reindex", runReindex},   {"array.gather", runGather},
    {"array.scatter_at", runScatter}, {"array.contract", runContract}, {"array.reduce", runReduce},
    {"array.scan", runScan},          {"array.concat", runConcat},     {"tensor.concat", runConcat},
};

}  // namespace

std::span<const Meaning> arrayMeanings() { return kArrayMeanings; }

void runComposite(Machine& machine, Op* op) {
  Datum result = std::move(machine.run(machine.definitionOf(op), machine.take(op))[0]);
  if (result.view) requireShape(op, result.view->shape, op->type());
  machine.give(op, std::move(result));
}

void runElementwiseArrayOp(Machine& machine, Op* op) {
  const Region& scalarForm = machine.definitionOf(op);
  const Block& block = machine.blockOf(scalarForm);
  mapRows(machine, op, op->operands(), [&](std::vector<Row>& rows) {
    for (Value argument : scalarForm.arguments()) machine.row(argument).swap(rows[argument.position()]);
    machine.run(block);
    return &machine.row(block.yielded[0].first);
  });
}

void runOnTensors(Machine& machine, Op* op) {
  const RowFunction function(op);
  mapRows(machine, op, op->operands(), [&](std::vector<Row>& rows) {
    function.apply(addressesOf(rows), machine.scratch);
    return &machine.scratch;
  });
}

}  // namespace weft
