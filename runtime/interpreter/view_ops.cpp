// What the ops mean that make, free, view and copy tensors and memrefs.
#include "ir/dialects/shapes.h"
#include "runtime/interpreter/meanings.h"

namespace weft {
namespace {

// An arena is bytes, but is used only through views of larger elements.
DType smallestUseOf(Value memory) {
  DType smallest = DType::I64;
  for (const Use* use : memory.uses()) {
    const Op* user = use->user();
    if (!user->has(kView)) return memory.type().dtype();
    const DType type = user->is("memref.view") ? user->type().dtype() : smallestUseOf(user->result());
    if (byteSize(type) < byteSize(smallest)) smallest = type;
  }
  return smallest;
}

void runAllocation(Machine& machine, Op* op) {
  const DType type = op->type().dtype();
  machine.give(op, machine.memory().allocateUnwritten(op, type, machine.shapeFor(op, 0),
                                                      op->is("weft.arena") ? smallestUseOf(op->result()) : type));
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

void runBytesView(Machine& machine, Op* op) {
  const Strided& bytes = machine.view(op->operand(0));
  const Shape shape = machine.shapeFor(op, 2);
  const int64_t offset = wrappingAdd(bytes.offset, machine.integer(op->operand(1)));
  if (offset < 0 || offset > bytes.buffer->storage.numBytes() - product(shape) * byteSize(op->type().dtype()))
    bytes.buffer->isOverhung = true;
  machine.give(op, Strided{bytes.buffer, op->type().dtype(), offset, shape, Layout::rowMajor(shape).strides});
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
  const Strided result = machine.takeCopy(op->uses()[1]);
  machine.memory().copy(op, machine.view(op->operand(0)), sliceOf(machine, op, result));
  machine.give(op, result);
}

void runCollapse(Machine& machine, Op* op) {
  const Strided& given = machine.view(op->operand(0));
  const Strided source = op->type().isTensor() && !given.isDense() ? machine.memory().copyOf(op, given) : given;
  Strided result{source.buffer, source.type, source.offset};
  for (const Ints& group : groupsOf(op)) {
    int64_t& extent = result.shape.emplace_back(1);
    int64_t& stride = result.strides.emplace_back(1);
    // As in the result's type, the stride is that of the last axis that is not written as 1.
    bool hasStride = false;
    for (auto axis = group.rbegin(); axis != group.rend(); ++axis) {
      const int64_t written = op->type().isTensor() ? source.shape[*axis] : op->operand(0).type().shape()[*axis];
      if (written != 1 && !std::exchange(hasStride, true)) stride = source.strides[*axis];
      if (source.shape[*axis] == 1) continue;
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

// clang-format off
constexpr Meaning kViewMeanings[] = {
    {"memref.alloc", runAllocation},          {"memref.alloca", runAllocation},     {"tensor.empty", runAllocation},
    {"weft.arena", runAllocation},            {"memref.dealloc", runDealloc},       {"memref.view", runBytesView},
    {"memref.dim", runDim},                   {"tensor.dim", runDim},
    {"memref.cast", runCast},                 {"tensor.cast", runCast},
    {"memref.subview", runSlice},             {"tensor.extract_slice", runSlice},
    {"tensor.insert_slice", runInsertSlice},
    {"memref.collapse_shape", runCollapse},   {"tensor.collapse_shape", runCollapse},
    {"memref.expand_shape", runExpand},       {"tensor.expand_shape", runExpand},
    {"memref.copy", [](Machine& m, Op* op) { m.memory().copy(op, m.view(op->operand(0)), m.view(op->operand(1))); }},
    {"memref.get_global", [](Machine& m, Op* op) { m.give(op, m.global(op)); }},
};
// clang-format on

}  // namespace

std::span<const Meaning> viewMeanings() { return kViewMeanings; }

}  // namespace weft
