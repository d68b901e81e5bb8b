// What the ops on numbers, memrefs, tensors and vectors mean.
#include <array>

#include "ir/dialects/access.h"
#include "ir/dialects/array.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/vector.h"
#include "runtime/interpreter/machine.h"

namespace weft {
namespace {

Element evaluate(const ScalarOp& scalar, std::span<const Element> operands, DType type, DType resultType) {
  if (scalar.form == ScalarOp::Form::Select && !operands[0].unwritten)
    return operands[operands[0].value.asInt() != 0 ? 1 : 2];
  std::array<Scalar, 3> values;
  const Op* unwritten = nullptr;
  for (size_t at = 0; at < operands.size(); ++at) {
    values.at(at) = operands[at].value;
    if (!unwritten) unwritten = operands[at].unwritten;
  }
  return {scalar({values.data(), type, resultType}), unwritten};
}

void runConstant(Machine& machine, Op* op) {
  const Attr value = op->attr("value");
  machine.give(op, op->type().isScalar() ? Datum(Element{value.scalar()}) : machine.memory().wrap(arrayOf(value)));
}

void runAffine(Machine& machine, Op* op) {
  const Ints results = op->attr("map").map().evaluate(machine.integers(op->operands()));
  machine.giveIndex(op, op->is("affine.max") ? std::ranges::max(results) : std::ranges::min(results));
}

void runConversion(Machine& machine, Op* op) {
  requireSignCast(op);
  const Type to = op->type();
  const Datum source = machine[op->operand(0)];
  if (!source.view) return machine.give(op, Element{source.element.value.fitted(to.dtype()), source.element.unwritten});
  Strided view = *source.view;
  view.type = to.dtype();
  machine.give(op, view);
}

void runAllocation(Machine& machine, Op* op) {
  machine.give(op, machine.memory().allocate(op, op->type().dtype(), machine.shapeFor(op, 0)));
}

void runDealloc(Machine& machine, Op* op) {
  Buffer& buffer = *machine.view(op->operand(0)).buffer;
  require(!buffer.isFreed, op, "frees memory that is free already");
  buffer.isFreed = buffer.allocation != nullptr;
}

void runDim(Machine& machine, Op* op) {
  const Shape& shape = machine.view(op->operand(0)).shape;
  const int64_t axis = machine.integer(op->operand(1));
  require(axis >= 0 && axis < count(shape), op, "asks for axis {} of an array of rank {}", axis, shape.size());
  machine.giveIndex(op, shape[axis]);
}

void runCast(Machine& machine, Op* op) {
  requireShape(op, machine.view(op->operand(0)).shape, op->type());
  machine.give(op, machine[op->operand(0)]);
}

Ints addressOf(Machine& machine, const Op* access) {
  const Ints operands = machine.integers(Access(access).indexOperands());
  return access->attr("map") ? access->attr("map").map().evaluate(operands) : operands;
}

void runLoad(Machine& machine, Op* op) {
  machine.give(op, machine.elementOf(op, op->operand(0), addressOf(machine, op)));
}

void runStore(Machine& machine, Op* op) {
  machine.memory().store(op, machine.view(op->operand(1)), addressOf(machine, op), machine[op->operand(0)].element);
}

void runBytesView(Machine& machine, Op* op) {
  const Strided& bytes = machine.view(op->operand(0));
  const Shape shape = machine.shapeFor(op, 2);
  machine.give(op, Strided{bytes.buffer, op->type().dtype(), wrappingAdd(bytes.offset, machine.integer(op->operand(1))),
                           shape, Layout::rowMajor(shape).strides});
}

Strided sliceOf(Machine& machine, const Op* op, const Strided& whole) {
  int next = insertsSlice(op) ? 2 : 1;
  const Ints offsets = machine.mixed(op, "static_offsets", next);
  const Ints sizes = machine.mixed(op, "static_sizes", next);
  const Ints steps = machine.mixed(op, "static_strides", next);
  Strided part{whole.buffer, whole.type, whole.offset};
  const Ints kept = keptAxes(op);
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const int64_t last =
        checkedAdd(offsets[axis],
                   checkedMultiply(std::max<int64_t>(sizes[axis], 1) - 1, steps[axis]).value_or(INT64_MAX))
            .value_or(-1);
    const bool isInside =
        sizes[axis] > 0 && std::min(offsets[axis], last) >= 0 && std::max(offsets[axis], last) < whole.shape[axis];
    require(isInside || sizes[axis] == 0, op, "is out of bounds: it takes {} from index {} of the {} on axis {}",
            counted(sizes[axis], "element"), offsets[axis], whole.shape[axis], axis);
    part.offset = wrappingAdd(
        part.offset, wrappingMultiply(offsets[axis], wrappingMultiply(whole.strides[axis], byteSize(whole.type))));
    if (!contains(kept, axis)) continue;
    part.shape.push_back(sizes[axis]);
    part.strides.push_back(wrappingMultiply(whole.strides[axis], steps[axis]));
  }
  return part;
}

void runSlice(Machine& machine, Op* op) { machine.give(op, sliceOf(machine, op, machine.view(op->operand(0)))); }

void runInsertSlice(Machine& machine, Op* op) {
  const Strided result = machine.memory().copyOf(op, machine.view(op->operand(1)));
  machine.memory().copy(op, machine.view(op->operand(0)), sliceOf(machine, op, result));
  machine.give(op, result);
}

void runCollapse(Machine& machine, Op* op) {
  const Strided source =
      op->type().isTensor() ? machine.memory().copyOf(op, machine.view(op->operand(0))) : machine.view(op->operand(0));
  Strided result{source.buffer, source.type, source.offset};
  for (const Ints& group : groupsOf(op)) {
    int64_t& extent = result.shape.emplace_back(1);
    int64_t& stride = result.strides.emplace_back(1);
    for (auto axis = group.rbegin(); axis != group.rend(); ++axis) {
      if (source.shape[*axis] == 1) continue;
      if (extent == 1) stride = source.strides[*axis];
      require(source.strides[*axis] == wrappingMultiply(stride, extent) || contains(source.shape, 0), op,
              "needs axes that follow each other in memory");
      extent = product({extent, source.shape[*axis]});
    }
  }
  machine.give(op, result);
}

void runExpand(Machine& machine, Op* op) {
  const Strided& source = machine.view(op->operand(0));
  const Shape shape = machine.shapeFor(op, 1);
  Strided result{source.buffer, source.type, source.offset, shape, Ints(shape.size(), 1)};
  const Groups groups = groupsOf(op);
  for (int at = 0; at < count(groups); ++at) {
    int64_t extent = 1;
    for (auto axis = groups[at].rbegin(); axis != groups[at].rend(); ++axis) {
      result.strides[*axis] = wrappingMultiply(source.strides[at], extent);
      extent = product({extent, shape[*axis]});
    }
    requireSameExtent(op, source.shape[at], extent);
  }
  machine.give(op, result);
}

void giveLanes(Machine& machine, const Op* op, FunctionRef<Element(int64_t)> lane) {
  machine.give(op, machine.tabulate(op, op->type().shape(), [&](const Ints& index) { return lane(index[0]); }));
}

void runVectorAccess(Machine& machine, Op* op) {
  const Access access(op);
  const Value data = access.isStore() ? access.data() : access.rest();
  Ints index = addressOf(machine, op);
  const int64_t first = index.back();
  const auto reaches = [&](int64_t lane) {
    index.back() = wrappingAdd(first, lane);
    return !access.mask() || requireWritten(machine.elementOf(op, access.mask(), {lane})).asInt() != 0;
  };
  if (op->numResults() == 1) {
    return giveLanes(machine, op, [&](int64_t lane) {
      return reaches(lane) ? machine.elementOf(op, op->operand(0), index) : machine.elementOf(op, data, {lane});
    });
  }
  for (int64_t lane = 0; lane < data.type().shape()[0]; ++lane) {
    if (reaches(lane))
      machine.memory().store(op, machine.view(access.array()), index, machine.elementOf(op, data, {lane}));
  }
}

void runVectorReduction(Machine& machine, Op* op) {
  const ScalarOp& combiner = *op->context().findOp(combinerOfReduction(op)->name)->scalar;
  Element total = machine.elementOf(op, op->operand(0), {0});
  for (int64_t lane = 1; lane < op->operand(0).type().shape()[0]; ++lane) {
    total = evaluate(combiner, std::array{total, machine.elementOf(op, op->operand(0), {lane})}, op->type().dtype(),
                     op->type().dtype());
  }
  machine.give(op, total);
}

void runCreateMask(Machine& machine, Op* op) {
  giveLanes(machine, op,
            [&](int64_t lane) { return Element{Scalar::ofInt(lane < machine.integer(op->operand(0)) ? 1 : 0)}; });
}

void runShuffle(Machine& machine, Op* op) {
  const Ints& mask = op->attr("mask").ints();
  giveLanes(machine, op, [&](int64_t lane) {
    return machine.elementOf(op, op->operand(mask[lane] < count(mask) ? 0 : 1), {mask[lane] % count(mask)});
  });
}

// clang-format off
constexpr Meaning kMeanings[] = {
    {"arith.constant", runConstant},          {"builtin.unrealized_conversion_cast", runConversion},
    {"affine.apply", runAffine},              {"affine.min", runAffine},            {"affine.max", runAffine},
    {"memref.alloc", runAllocation},          {"memref.alloca", runAllocation},     {"tensor.empty", runAllocation},
    {"weft.arena", runAllocation},            {"memref.dealloc", runDealloc},       {"memref.view", runBytesView},
    {"memref.dim", runDim},                   {"tensor.dim", runDim},
    {"memref.cast", runCast},                 {"tensor.cast", runCast},
    {"memref.load", runLoad},                 {"affine.load", runLoad},             {"tensor.extract", runLoad},
    {"memref.store", runStore},               {"affine.store", runStore},
    {"memref.subview", runSlice},             {"tensor.extract_slice", runSlice},
    {"tensor.insert_slice", runInsertSlice},
    {"memref.collapse_shape", runCollapse},   {"tensor.collapse_shape", runCollapse},
    {"memref.expand_shape", runExpand},       {"tensor.expand_shape", runExpand},
    {"vector.load", runVectorAccess},         {"vector.store", runVectorAccess},
    {"vector.maskedload", runVectorAccess},   {"vector.maskedstore", runVectorAccess},
    {"vector.reduction", runVectorReduction}, {"vector.create_mask", runCreateMask},
    {"vector.shuffle", runShuffle},
    {"vector.step", [](Machine& m, Op* op) { giveLanes(m, op, [](int64_t lane) { return Element{Scalar::ofInt(lane)}; }); }},
    {"vector.broadcast", [](Machine& m, Op* op) { giveLanes(m, op, [&](int64_t) { return m[op->operand(0)].element; }); }},
    {"memref.copy", [](Machine& m, Op* op) { m.memory().copy(op, m.view(op->operand(0)), m.view(op->operand(1))); }},
    {"memref.get_global", [](Machine& m, Op* op) { m.give(op, m.global(op)); }},
    {"tensor.concat", [](Machine& m, Op* op) { runConcat(m, op, op->intAttr("dim")); }},
};
// clang-format on

}  // namespace

std::span<const Meaning> dataMeanings() { return kMeanings; }

void runScalarOp(Machine& machine, Op* op) {
  const ScalarOp& scalar = *scalarOpOf(op);
  const auto compute = [&](const Ints& index) {
    std::array<Element, 3> operands;
    for (const Use& use : op->uses()) operands.at(use.position()) = machine.elementOf(op, use.value(), index);
    return evaluate(scalar, std::span(operands).first(op->numOperands()), op->operand(0).type().dtype(),
                    op->type().dtype());
  };
  if (op->type().isScalar()) return machine.give(op, compute({}));
  const Shape shape = machine.view(op->operand(op->numOperands() - 1)).shape;
  for (Value operand : op->operands()) {
    for (int axis = 0; axis < operand.type().rank(); ++axis)
      requireSameExtent(op, machine.view(operand).shape[axis], shape[axis]);
  }
  machine.give(op, machine.tabulate(op, shape, compute));
}

}  // namespace weft
