// What the primitive array ops mean, written apart from their lowering so that each can check the other.
#include <cmath>

#include "ir/dialects/array.h"
#include "ir/dialects/shapes.h"
#include "runtime/interpreter/machine.h"

namespace weft {
namespace {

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

Element broadcastElement(Machine& machine, const Op* op, Value operand, const Ints& point) {
  const Shape& shape = operand.type().shape();
  return machine.elementOf(op, operand, mapped(iota(count(shape)), [&](int64_t axis) {
                             return shape[axis] == 1 ? 0 : point[count(point) - count(shape) + axis];
                           }));
}

bool isLess(Scalar left, Scalar right, DType type) {
  if (isFloat(type)) return left.asFloat() < right.asFloat();
  return isUnsigned(type) ? static_cast<uint64_t>(left.asInt()) < static_cast<uint64_t>(right.asInt())
                          : left.asInt() < right.asInt();
}

/// Combines terms in double or in wrapping integers.
class Total {
 public:
  Total(std::string_view combine, DType type) : combine_(combine), type_(type) {}

  void add(Element term) {
    total_ = isEmpty_ ? term
                      : Element{combined(total_.value, term.value), term.unwritten ? term.unwritten : total_.unwritten};
    isEmpty_ = false;
  }

  Element result() const { return isEmpty_ ? Element{neutral()} : total_; }

 private:
  Scalar combined(Scalar a, Scalar b) const {
    if (combine_ == "add")
      return isFloat(type_) ? Scalar::ofFloat(a.asFloat() + b.asFloat())
                            : Scalar::ofInt(wrappingAdd(a.asInt(), b.asInt()));
    if (combine_ == "mul")
      return isFloat(type_) ? Scalar::ofFloat(a.asFloat() * b.asFloat())
                            : Scalar::ofInt(wrappingMultiply(a.asInt(), b.asInt()));
    if (combine_ == "and" || combine_ == "or")
      return Scalar::ofInt(combine_ == "and" ? a.asInt() & b.asInt() : a.asInt() | b.asInt());
    const bool takesNext = combine_ == "set" || (isFloat(type_) && std::isnan(b.asFloat())) ||
                           (combine_ == "min" ? isLess(b, a, type_) : isLess(a, b, type_));
    return takesNext ? b : a;
  }

  Scalar neutral() const {
    if (combine_ != "min" && combine_ != "max")
      return Scalar::of(combine_ == "mul" ? 1 : combine_ == "and" ? -1 : 0, type_);
    if (isFloat(type_)) return Scalar::ofFloat(combine_ == "min" ? HUGE_VAL : -HUGE_VAL);
    const int64_t least =
        isUnsigned(type_) || type_ == DType::Bool ? 0 : static_cast<int64_t>(uint64_t{1} << (bitWidth(type_) - 1));
    return Scalar::of(combine_ == "min" ? ~least : least, type_);
  }

  std::string_view combine_;
  DType type_;
  Element total_;
  bool isEmpty_ = true;
};

Total totalFor(const Op* op) { return {op->attr("combine").text(), op->type().dtype()}; }
int axisOf(const Op* op) { return normalizeAxis(op->attr("axis").scalar().asInt(), op->type().rank()); }

void runIota(Machine& machine, Op* op) {
  machine.give(op, machine.tabulate(op, machine.shapeFor(op, 0), [&](const Ints& point) {
    const int64_t index = point[axisOf(op)];
    return Element{Scalar::of(op->type().element().isBool() ? std::min<int64_t>(index, 1) : index, op->type().dtype())};
  }));
}

// A view, so that windows and broadcasts take no memory.
void runReindex(Machine& machine, Op* op) {
  const Shape shape = machine.shapeFor(op, 1);
  const Datum& operand = machine[op->operand(0)];
  Strided view = operand.view ? *operand.view : machine.memory().allocate(op, op->type().dtype(), {});
  if (!operand.view) machine.memory().store(op, view, {}, operand.element);
  Ints strides(shape.size(), 0);
  for (int axis = 0; axis < view.rank(); ++axis) {
    const AffineExpr& index = op->attr("map").map().results[axis];
    auto [least, greatest] = std::pair(index.constant(), index.constant());
    for (const AffineTerm& term : index.terms()) {
      strides[term.position] =
          wrappingAdd(strides[term.position], wrappingMultiply(term.coefficient, view.strides[axis]));
      int64_t& end = term.coefficient < 0 ? least : greatest;
      end = wrappingAdd(end, wrappingMultiply(term.coefficient, shape[term.position] - 1));
    }
    require(product(shape) == 0 || (least >= 0 && greatest < view.shape[axis]), op, "is out of bounds on axis {}",
            axis);
    view.offset =
        wrappingAdd(view.offset, wrappingMultiply(index.constant(), view.strides[axis] * byteSize(view.type)));
  }
  machine.give(op, Strided{view.buffer, view.type, view.offset, shape, strides});
}

void runGather(Machine& machine, Op* op) {
  const Values at = op->operands(1);
  const bool givesZeros = op->attr("or_zero") && contains(machine.view(op->operand(0)).shape, 0);
  machine.give(op, machine.tabulate(op, jointShape(machine, op, at), [&](const Ints& point) {
    const Ints index = mapped(
        at, [&](Value operand) { return requireWritten(broadcastElement(machine, op, operand, point)).asInt(); });
    return givesZeros ? Element() : machine.elementOf(op, op->operand(0), index);
  }));
}

void runScatter(Machine& machine, Op* op) {
  Memory& memory = machine.memory();
  const Strided result = memory.copyOf(op, machine.view(op->operand(0)));
  const int axis = axisOf(op);
  const int rank = op->operand(1).type().rank();
  forEachIndex(machine.view(op->operand(2)).shape, [&](const Ints& point) {
    const int64_t at = requireWritten(machine.elementOf(op, op->operand(1), subrange(point, axis, rank))).asInt();
    const Ints target = subrange(point, 0, axis) + Ints{at} + subrange(point, axis + rank);
    Total total = totalFor(op);
    if (op->attr("combine").text() != "set") total.add(memory.load(op, result, target));
    total.add(machine.elementOf(op, op->operand(2), point));
    memory.store(op, result, target, total.result());
  });
  machine.give(op, result);
}

void runContract(Machine& machine, Op* op) {
  const Ints loops[] = {op->attr("left").ints(), op->attr("right").ints()};
  Shape extents(std::ranges::max(loops[0] + loops[1] + Ints{-1}) + 1, dynamic);
  for (int factor = 0; factor < 2; ++factor) {
    for (int axis = 0; axis < count(loops[factor]); ++axis) {
      if (loops[factor][axis] < 0) continue;
      int64_t& extent = extents[loops[factor][axis]];
      if (extent != dynamic) requireSameExtent(op, extent, machine.view(op->operand(factor)).shape[axis]);
      extent = machine.view(op->operand(factor)).shape[axis];
    }
  }
  const int rank = op->type().rank();
  machine.give(op, machine.tabulate(op, subrange(extents, 0, rank), [&](const Ints& outer) {
    Total sum("add", op->type().dtype());
    forEachIndex(subrange(extents, rank), [&](const Ints& inner) {
      Total term("mul", op->type().dtype());
      for (int factor = 0; factor < 2; ++factor) {
        const Ints index = mapped(loops[factor], [&](int64_t loop) {
          return loop < 0 ? 0 : loop < rank ? outer[loop] : inner[loop - rank];
        });
        term.add(machine.elementOf(op, op->operand(factor), index));
      }
      sum.add(term.result());
    });
    return sum.result();
  }));
}

void runReduce(Machine& machine, Op* op) {
  const Shape& whole = machine.view(op->operand(0)).shape;
  const Ints axes = reducedAxes(op->attrs(), count(whole));
  Ints kept = iota(count(whole));
  std::erase_if(kept, [&](int64_t axis) { return contains(axes, axis) && !keepsDims(op->attrs()); });
  const Shape reduced = mapped(axes, [&](int64_t axis) { return whole[axis]; });
  const Shape shape = mapped(kept, [&](int64_t axis) { return contains(axes, axis) ? 1 : whole[axis]; });
  machine.give(op, machine.tabulate(op, shape, [&](const Ints& point) {
    Ints index(whole.size());
    for (int at = 0; at < count(kept); ++at) index[kept[at]] = point[at];
    Total total = totalFor(op);
    forEachIndex(reduced, [&](const Ints& within) {
      for (int at = 0; at < count(axes); ++at) index[axes[at]] = within[at];
      total.add(machine.elementOf(op, op->operand(0), index));
    });
    return total.result();
  }));
}

void runScan(Machine& machine, Op* op) {
  Memory& memory = machine.memory();
  const Strided result = memory.copyOf(op, machine.view(op->operand(0)));
  forEachIndex(result.shape, [&](const Ints& point) {
    Ints previous = point;
    Total total = totalFor(op);
    if (previous[axisOf(op)]-- > 0) total.add(memory.load(op, result, previous));
    total.add(memory.load(op, result, point));
    memory.store(op, result, point, total.result());
  });
  machine.give(op, result);
}

constexpr Meaning kMeanings[] = {
    {"array.iota", runIota},
    {"array.reindex", runReindex},
    {"array.gather", runGather},
    {"array.scatter_at", runScatter},
    {"array.contract", runContract},
    {"array.reduce", runReduce},
    {"array.scan", runScan},
    {"array.concat", [](Machine& machine, Op* op) { runConcat(machine, op, axisOf(op)); }},
};

}  // namespace

std::span<const Meaning> arrayMeanings() { return kMeanings; }

void runConcat(Machine& machine, Op* op, int64_t axis) {
  const int along = normalizeAxis(axis, op->type().rank());
  Shape shape = machine.view(op->operand(0)).shape;
  for (Value part : op->operands(1)) {
    const Shape& extents = machine.view(part).shape;
    for (int at = 0; at < count(shape); ++at) {
      if (at != along) requireSameExtent(op, shape[at], extents[at]);
    }
    shape[along] += extents[along];
  }
  requireShape(op, shape, op->type());
  const Strided result = machine.memory().allocate(op, op->type().dtype(), shape);
  Strided slice = result;
  for (Value part : op->operands()) {
    slice.shape = machine.view(part).shape;
    machine.memory().copy(op, machine.view(part), slice);
    slice.offset += slice.shape[along] * slice.strides[along] * byteSize(slice.type);
  }
  machine.give(op, result);
}

void runComposite(Machine& machine, Op* op) {
  const Datum result = machine.run(machine.definitionOf(op), machine.get(op->operands()))[0];
  if (result.view) requireShape(op, result.view->shape, op->type());
  machine.give(op, result);
}

void runElementwiseArrayOp(Machine& machine, Op* op) {
  const Region& scalarForm = machine.definitionOf(op);
  Data elements(op->numOperands());
  const auto compute = [&](const Ints& point) {
    for (int at = 0; at < count(elements); ++at) {
      Element& element = elements[at].element = broadcastElement(machine, op, op->operand(at), point);
      element.value = element.value.fitted(scalarForm.argument(at).type().dtype());
    }
    const Element result = machine.run(scalarForm, elements)[0].element;
    return Element{result.value.fitted(op->type().dtype()), result.unwritten};
  };
  machine.give(op, op->type().isScalar() ? Datum(compute({}))
                                         : machine.tabulate(op, jointShape(machine, op, op->operands()), compute));
}

}  // namespace weft
