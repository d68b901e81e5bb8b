// The interpreter's arrays. Tensors and memrefs are strided views of buffers, which are read and written by rows.
#pragma once

#include <functional>

#include "runtime/array.h"
#include "runtime/interpreter/row.h"

namespace weft {

struct Buffer {
  /// Who last reached a cell within a parallel loop. Times are those of RaceClock.
  struct Visits {
    const Op* writer = nullptr;
    const Op* reader = nullptr;
    uint64_t writtenAt = 0;
    uint64_t readAt = 0;
  };

  Array storage;
  /// A checked run follows cells of 2 to this power bytes.
  int cellShift = 0;
  /// The op that made it; null for an argument or a constant.
  const Op* allocation = nullptr;
  uint64_t madeAt = 0;
  bool isFreed = false;
  /// A tensor never changes, so nothing races on it.
  bool isValue = false;
  /// The access under way is atomic, so it is no race.
  bool isAtomic = false;
  /// Some view of it reaches past its end.
  bool isOverhung = false;

  /// For each cell null, the allocation if nothing has written it, or the op that read what it holds from such a cell.
  /// Empty once all are null.
  std::vector<const Op*> unwritten = {};
  int64_t numUnwritten = 0;
  std::vector<Visits> visits = {};

  int64_t numCells() const { return (storage.numBytes() + (1 << cellShift) - 1) >> cellShift; }
};

struct Strided {
  std::shared_ptr<Buffer> buffer;
  DType type = DType::F32;
  /// The offset is in bytes, and the strides are in elements.
  int64_t offset = 0;
  Shape shape = {};
  Ints strides = {};

  int rank() const { return static_cast<int>(shape.size()); }
  bool isDense() const { return strides == Layout::rowMajor(shape).strides; }
  /// The place of an element. Throws an Error at the op for an index out of bounds.
  int64_t locate(const Op* op, const Ints& index) const;
  /// The same for an index in each lane. `distances` holds what the places refer to.
  Places locate(const Op* op, std::span<const Row* const> indices, Row& distances) const;
};

/// Tells whether an earlier access belongs to another iteration of a parallel loop that is still running.
class RaceClock {
 public:
  void enterLoop() { loops_.emplace_back(now_ + 1, now_ + 1); }
  void nextIteration() { loops_.back().second = ++now_; }
  void leaveLoop() { loops_.pop_back(); }
  uint64_t now() const { return now_; }
  /// Whether other iterations can reach what was made at that time.
  bool isShared(uint64_t time) const { return !loops_.empty() && time < loops_.back().second; }
  bool isConcurrent(uint64_t time) const;

 private:
  uint64_t now_ = 0;
  std::vector<std::pair<uint64_t, uint64_t>> loops_;  // when each loop, and its present iteration, began
};

/// Counts a run's steps and elements, and reports the count now and then.
class Meter {
 public:
  explicit Meter(std::function<void(int64_t)> report) : report_(std::move(report)) {}

  void add(int64_t work) {
    if ((total_ += work) < next_) return;
    next_ = total_ + kWorkBetweenReports;
    report_(total_);
  }

 private:
  static constexpr int64_t kWorkBetweenReports = 1 << 22;

  std::function<void(int64_t)> report_;
  int64_t total_ = 0;
  int64_t next_ = kWorkBetweenReports;
};

/// A checked run tracks races, and memory that was never written.
class Memory {
 public:
  Memory(bool isChecked, Meter& meter) : isChecked_(isChecked), meter_(meter) {}

  static Strided wrap(const Array& array);
  /// For a result that the op is about to set all of.
  Strided allocate(const Op* op, DType type, const Shape& shape) const;
  /// Reading it before writing it is a fault. `cellType` is the smallest type that it will be used as.
  Strided allocateUnwritten(const Op* op, DType type, const Shape& shape, DType cellType) const;

  /// The places must lie within the view.
  void load(const Op* op, const Strided& view, const Places& places, Row& row);
  void store(const Op* op, const Strided& view, const Places& places, const Row& row);
  Element load(const Op* op, const Strided& view, const Ints& index);
  void store(const Op* op, const Strided& view, const Ints& index, Element element);

  /// Moves the elements as they are, written or not.
  void copy(const Op* op, const Strided& from, const Strided& to);
  Strided copyOf(const Op* op, const Strided& view);
  /// Throws an Error where an element was never written.
  Array toArray(const Op* op, const Strided& view);

  RaceClock& clock() { return clock_; }

 private:
  bool mayRace(const Buffer& buffer) const;
  void visit(const Op* op, const Strided& view, const Places& places, bool writes);

  RaceClock clock_;
  bool isChecked_;
  Meter& meter_;
  Row element_;
};

}  // namespace weft
