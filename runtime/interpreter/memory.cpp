#include "runtime/interpreter/memory.h"

#include <cstring>

#include "ir/support.h"

namespace weft {
namespace {

int64_t byteOffsetOf(const Op* op, const Strided& view, const Ints& index) {
  if (view.buffer->isFreed) fail(op->location(), "this memory has been freed");
  int64_t position = 0;
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (index[axis] < 0 || index[axis] >= view.shape[axis])
      fail(op->location(), "the index [{}] is out of bounds for the extents [{}]", join(index), join(view.shape));
    position = wrappingAdd(position, wrappingMultiply(index[axis], view.strides[axis]));
  }
  const int64_t offset = wrappingAdd(view.offset, wrappingMultiply(position, byteSize(view.type)));
  if (offset < 0 || offset > view.buffer->storage.numBytes() - byteSize(view.type)) {
    fail(op->location(), "the index [{}] is out of bounds for the memory behind the view", join(index));
  }
  return offset;
}

// Whether the view is one run of live memory within its buffer.
bool isDense(const Strided& view) {
  const int64_t bytes = product(view.shape) * byteSize(view.type);
  return !view.buffer->isFreed && bytes > 0 && view.strides == Layout::rowMajor(view.shape).strides &&
         view.offset >= 0 && view.offset <= view.buffer->storage.numBytes() - bytes;
}

Buffer::Cell& cellAt(Buffer& buffer, int64_t offset) { return buffer.cells[offset / byteSize(buffer.storage.dtype())]; }

[[noreturn]] void reportRace(const Op* op, std::string_view access, const Ints& index, const Op* other,
                             std::string_view otherAccess) {
  fail(op->location(), "a race: this {} element [{}], which another iteration of a parallel loop {} on line {}", access,
       join(index), otherAccess, other->location().line());
}

}  // namespace

bool RaceClock::isConcurrent(uint64_t time) const {
  return anyOf(loops_, [&](const auto& loop) { return loop.first <= time && time < loop.second; });
}

Strided Memory::wrap(const Array& array) const {
  const auto buffer = std::make_shared<Buffer>(Buffer{array});
  if (isChecked_) buffer->cells.resize(array.size());
  return {buffer, array.dtype(), 0, array.shape(), Layout::rowMajor(array.shape()).strides};
}

Strided Memory::allocate(const Op* op, DType type, const Shape& shape) const {
  Strided view = wrap(Array(type, shape));
  view.buffer->allocation = op;
  view.buffer->isValue = op->numResults() == 0 || !op->type().isMemRef();
  for (Buffer::Cell& cell : view.buffer->cells) cell.unwritten = op;
  return view;
}

Element Memory::load(const Op* op, const Strided& view, const Ints& index) {
  const int64_t offset = byteOffsetOf(op, view, index);
  Element element{Scalar::load(static_cast<const char*>(view.buffer->storage.data()) + offset, view.type)};
  if (!isChecked_) return element;
  Buffer::Cell& cell = cellAt(*view.buffer, offset);
  if (!view.buffer->isValue && clock_.isConcurrent(cell.writtenAt))
    reportRace(op, "reads", index, cell.writer, "writes");
  if (!clock_.isConcurrent(cell.readAt)) std::tie(cell.reader, cell.readAt) = std::pair(op, clock_.now());
  element.unwritten = cell.unwritten && !cell.writer ? op : cell.unwritten;
  return element;
}

void Memory::store(const Op* op, const Strided& view, const Ints& index, Element element) {
  const int64_t offset = byteOffsetOf(op, view, index);
  if (view.buffer->storage.isReadOnly()) fail(op->location(), "this writes to constant memory");
  if (!view.buffer->allocation) requireWritten(element);
  element.value.store(static_cast<char*>(view.buffer->storage.data()) + offset, view.type);
  if (!isChecked_) return;
  Buffer::Cell& cell = cellAt(*view.buffer, offset);
  if (clock_.isConcurrent(cell.writtenAt)) reportRace(op, "writes", index, cell.writer, "writes");
  if (clock_.isConcurrent(cell.readAt)) reportRace(op, "writes", index, cell.reader, "reads");
  std::tie(cell.unwritten, cell.writer, cell.writtenAt) = std::tuple(element.unwritten, op, clock_.now());
}

void Memory::copy(const Op* op, const Strided& from, const Strided& to) {
  if (from.shape != to.shape)
    fail(op->location(), "cannot copy the extents [{}] to [{}]", join(from.shape), join(to.shape));
  if (!isChecked_ && isDense(from) && isDense(to) && !to.buffer->storage.isReadOnly() && from.type == to.type) {
    std::memmove(static_cast<char*>(to.buffer->storage.data()) + to.offset,
                 static_cast<const char*>(from.buffer->storage.data()) + from.offset,
                 product(from.shape) * byteSize(from.type));
    return;
  }
  const Strided source = from.buffer == to.buffer ? copyOf(op, from) : from;
  forEachIndex(from.shape, [&](const Ints& index) { store(op, to, index, load(op, source, index)); });
}

Strided Memory::copyOf(const Op* op, const Strided& view) {
  Strided fresh = allocate(op, view.type, view.shape);
  copy(op, view, fresh);
  return fresh;
}

Array Memory::toArray(const Op* op, const Strided& view) {
  Array array(view.type, view.shape);
  copy(op, view, wrap(array));
  return array;
}

Scalar requireWritten(Element element) {
  if (element.unwritten) fail(element.unwritten->location(), "this reads memory that was never written");
  return element.value;
}

void forEachIndex(const Shape& shape, FunctionRef<void(const Ints&)> visit) {
  if (anyOf(shape, [](int64_t extent) { return extent <= 0; })) return;
  Ints index(shape.size(), 0);
  while (true) {
    visit(index);
    int axis = count(shape) - 1;
    for (; axis >= 0 && ++index[axis] == shape[axis]; --axis) index[axis] = 0;
    if (axis < 0) return;
  }
}

}  // namespace weft
