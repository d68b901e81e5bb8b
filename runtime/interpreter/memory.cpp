#include "runtime/interpreter/memory.h"

#include <cstring>

#include "ir/support.h"

namespace weft {
namespace {

template <class Stored>
void readRow(const char* origin, Places places, Scalar* numbers) {
  for (int64_t lane = 0; lane < places.length; ++lane) {
    std::conditional_t<std::is_same_v<Stored, bool>, uint8_t, Stored> stored;
    std::memcpy(&stored, origin + places[lane] * int64_t{sizeof stored}, sizeof stored);
    numbers[lane] = std::is_floating_point_v<Stored> ? Scalar::ofFloat(static_cast<double>(stored))
                                                     : Scalar::ofInt(static_cast<int64_t>(static_cast<Stored>(stored)));
  }
}

template <class Stored>
void writeRow(char* origin, Places places, const Scalar* numbers, int64_t step) {
  for (int64_t lane = 0; lane < places.length; ++lane, numbers += step) {
    const auto stored = std::is_floating_point_v<Stored> ? static_cast<Stored>(numbers->asFloat())
                                                         : static_cast<Stored>(numbers->asInt());
    std::memcpy(origin + places[lane] * int64_t{sizeof stored}, &stored, sizeof stored);
  }
}

template <DType kType>
void readHalves(const char* origin, Places places, Scalar* numbers) {
  for (int64_t lane = 0; lane < places.length; ++lane) numbers[lane] = Scalar::load(origin + places[lane] * 2, kType);
}

template <DType kType>
void writeHalves(char* origin, Places places, const Scalar* numbers, int64_t step) {
  for (int64_t lane = 0; lane < places.length; ++lane) numbers[lane * step].store(origin + places[lane] * 2, kType);
}

template <int64_t kBytes>
void moveRow(const char* source, Places from, char* target, Places to) {
  for (int64_t lane = 0; lane < from.length; ++lane)
    std::memcpy(target + (to.first + lane * to.step) * kBytes, source + (from.first + lane * from.step) * kBytes,
                kBytes);
}

struct Format {
  void (*read)(const char*, Places, Scalar*);
  void (*write)(char*, Places, const Scalar*, int64_t);
  void (*move)(const char*, Places, char*, Places);
  int64_t bytes;
};

// In the order of DType.
template <class... Stored>
constexpr std::array<Format, sizeof...(Stored) + 2> kFormatsOf = {
    {{readRow<Stored>, writeRow<Stored>, moveRow<sizeof(Stored)>, sizeof(Stored)}...,
     {readHalves<DType::F16>, writeHalves<DType::F16>, moveRow<2>, 2},
     {readHalves<DType::BF16>, writeHalves<DType::BF16>, moveRow<2>, 2}}};

const Format& formatOf(DType type) {
  constexpr const auto& kFormats =
      kFormatsOf<bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, float, double>;
  static_assert(kFormats.size() == std::size(kElementTypes));
  return kFormats[static_cast<int>(type)];
}

int64_t byteOf(const Strided& view, int64_t place) { return view.offset + place * formatOf(view.type).bytes; }
int64_t cellOf(const Strided& view, int64_t place) { return byteOf(view, place) >> view.buffer->cellShift; }

// For messages.
std::string indexAt(const Strided& view, int64_t place) {
  Ints found;
  forEachIndex(view.shape, [&](const Ints& index) {
    if (found.empty() && view.locate(nullptr, index) == place) found = index;
  });
  return join(found);
}

char* originOf(const Op* op, const Strided& view, const Places& places) {
  const Buffer& buffer = *view.buffer;
  if (buffer.isFreed) fail(op->location(), "this memory has been freed");
  for (int64_t lane = 0; buffer.isOverhung && lane < places.length; ++lane) {
    const int64_t byte = wrappingAdd(view.offset, wrappingMultiply(places[lane], byteSize(view.type)));
    if (byte < 0 || byte > buffer.storage.numBytes() - byteSize(view.type))
      fail(op->location(), "element {} is out of bounds for the memory behind the view", places[lane]);
  }
  return static_cast<char*>(buffer.storage.data()) + view.offset;
}

void markWritten(const Strided& view, const Places& places, const Row& row) {
  Buffer& buffer = *view.buffer;
  buffer.unwritten.resize(buffer.numCells());
  for (int64_t lane = 0; lane < places.length; ++lane) {
    const Op*& mark = buffer.unwritten[cellOf(view, places[lane])];
    buffer.numUnwritten -= mark ? 1 : 0;
    mark = row[lane].unwritten;
    buffer.numUnwritten += mark ? 1 : 0;
  }
  if (buffer.numUnwritten == 0) buffer.unwritten = std::vector<const Op*>();
}

}  // namespace

int64_t Strided::locate(const Op* op, const Ints& index) const {
  int64_t place = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    if (index[axis] < 0 || index[axis] >= shape[axis])
      fail(op->location(), "the index [{}] is out of bounds for the extents [{}]", join(index), join(shape));
    place += index[axis] * strides[axis];
  }
  return place;
}

Places Strided::locate(const Op* op, std::span<const Row* const> indices, Row& distances) const {
  Places places;
  for (int axis = 0; axis < rank(); ++axis) {
    const Row& row = indices[axis]->requireWritten();
    if (row.size() > places.length) {
      distances.numbers.assign(row.size(), {});
      places = {places.first, 0, row.size(), distances.numbers.data()};
    }
    for (int64_t lane = 0; lane < row.size(); ++lane) {
      const int64_t index = row.numbers[lane].asInt();
      if (index < 0 || index >= shape[axis])
        locate(op, mapped(indices, [&](const Row* each) { return (*each)[lane].value.asInt(); }));
      if (row.size() == 1) {
        places.first += index * strides[axis];
      } else {
        distances.numbers[lane] = Scalar::ofInt(distances.numbers[lane].asInt() + index * strides[axis]);
      }
    }
  }
  return places;
}

bool RaceClock::isConcurrent(uint64_t time) const {
  return anyOf(loops_, [&](const auto& loop) { return loop.first <= time && time < loop.second; });
}

Strided Memory::wrap(const Array& array) {
  const auto buffer = std::make_shared<Buffer>(Buffer{array, std::countr_zero<unsigned>(byteSize(array.dtype()))});
  return {buffer, array.dtype(), 0, array.shape(), Layout::rowMajor(array.shape()).strides};
}

Strided Memory::allocate(const Op* op, DType type, const Shape& shape) const {
  meter_.add(product(shape));
  Strided view = wrap(Array(type, shape));
  view.buffer->allocation = op;
  view.buffer->madeAt = clock_.now();
  view.buffer->isValue = op->numResults() == 0 || !op->type().isMemRef();
  return view;
}

Strided Memory::allocateUnwritten(const Op* op, DType type, const Shape& shape, DType cellType) const {
  Strided view = allocate(op, type, shape);
  Buffer& buffer = *view.buffer;
  buffer.cellShift = std::countr_zero<unsigned>(byteSize(cellType));
  buffer.numUnwritten = isChecked_ ? buffer.numCells() : 0;
  buffer.unwritten.assign(buffer.numUnwritten, op);
  return view;
}

bool Memory::mayRace(const Buffer& buffer) const {
  return isChecked_ && !buffer.isValue && !buffer.isAtomic && !buffer.storage.isReadOnly() &&
         clock_.isShared(buffer.madeAt);
}

void Memory::visit(const Op* op, const Strided& view, const Places& places, bool writes) {
  view.buffer->visits.resize(view.buffer->numCells());
  for (int64_t lane = 0; lane < places.length; ++lane) {
    Buffer::Visits& visits = view.buffer->visits[cellOf(view, places[lane])];
    const bool isWritten = clock_.isConcurrent(visits.writtenAt);
    const bool isRead = clock_.isConcurrent(visits.readAt);
    if (isWritten || (writes && isRead)) {
      fail(op->location(), "a race: this {} element [{}], which another iteration of a parallel loop {} on line {}",
           writes ? "writes" : "reads", indexAt(view, places[lane]), isWritten ? "writes" : "reads",
           (isWritten ? visits.writer : visits.reader)->location().line());
    }
    if (writes) std::tie(visits.writer, visits.writtenAt) = std::pair(op, clock_.now());
    if (!writes && !isRead) std::tie(visits.reader, visits.readAt) = std::pair(op, clock_.now());
  }
}

void Memory::load(const Op* op, const Strided& view, const Places& places, Row& row) {
  const Buffer& buffer = *view.buffer;
  meter_.add(places.length);
  row.reset(places.length);
  formatOf(view.type).read(originOf(op, view, places), places, row.numbers.data());
  if (mayRace(buffer)) visit(op, view, places, false);
  for (int64_t lane = 0; !buffer.unwritten.empty() && lane < places.length; ++lane) {
    if (const Op* mark = buffer.unwritten[cellOf(view, places[lane])])
      row.set(lane, {row.numbers[lane], mark == buffer.allocation ? op : mark});
  }
}

void Memory::store(const Op* op, const Strided& view, const Places& places, const Row& row) {
  const Buffer& buffer = *view.buffer;
  if (buffer.storage.isReadOnly()) fail(op->location(), "this writes to constant memory");
  if (!buffer.allocation) row.requireWritten();
  formatOf(view.type).write(originOf(op, view, places), places, row.numbers.data(), row.step());
  if (mayRace(buffer)) visit(op, view, places, true);
  if (!row.unwritten.empty() || !buffer.unwritten.empty()) markWritten(view, places, row);
}

Element Memory::load(const Op* op, const Strided& view, const Ints& index) {
  load(op, view, Places{view.locate(op, index)}, element_);
  return element_[0];
}

void Memory::store(const Op* op, const Strided& view, const Ints& index, Element element) {
  element_.assign(element);
  store(op, view, Places{view.locate(op, index)}, element_);
}

void Memory::copy(const Op* op, const Strided& from, const Strided& to) {
  if (from.shape != to.shape)
    fail(op->location(), "cannot copy the extents [{}] to [{}]", join(from.shape), join(to.shape));
  const Strided source = from.buffer == to.buffer ? copyOf(op, from) : from;
  const auto isPlain = [&](const Buffer& buffer) { return buffer.unwritten.empty() && !mayRace(buffer); };
  const bool movesBytes = source.type == to.type && source.type != DType::Bool && isPlain(*source.buffer) &&
                          isPlain(*to.buffer) && !to.buffer->storage.isReadOnly();
  Row row;
  forEachRow(from.shape, {source.strides, to.strides}, [&](const std::vector<Places>& places) {
    if (movesBytes) {
      meter_.add(places[0].length);
      return formatOf(to.type).move(originOf(op, source, places[0]), places[0], originOf(op, to, places[1]), places[1]);
    }
    load(op, source, places[0], row);
    store(op, to, places[1], row);
  });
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

}  // namespace weft
