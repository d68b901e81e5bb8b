// The interpreter's data. Tensors, memrefs and vectors are all strided views of buffers.
#pragma once

#include "ir/op.h"
#include "runtime/array.h"

namespace weft {

/// A number, and if it comes from memory that was never written, the op that read it there.
struct Element {
  Scalar value;
  const Op* unwritten = nullptr;
};

struct Buffer {
  /// What a checked run knows about an element. Times are those of RaceClock.
  struct Cell {
    const Op* unwritten = nullptr;
    const Op* writer = nullptr;
    const Op* reader = nullptr;
    uint64_t writtenAt = 0;
    uint64_t readAt = 0;
  };

  Array storage;
  std::vector<Cell> cells = {};
  /// The op that made it; null for an argument.
  const Op* allocation = nullptr;
  bool isFreed = false;
  /// A tensor or a vector never changes, so nothing races on it.
  bool isValue = false;
};

struct Strided {
  std::shared_ptr<Buffer> buffer;
  DType type = DType::F32;
  /// The offset is in bytes, and the strides are in elements.
  int64_t offset = 0;
  Shape shape = {};
  Ints strides = {};

  int rank() const { return static_cast<int>(shape.size()); }
};

/// Tells whether an earlier access belongs to another iteration of a parallel loop that is still running.
class RaceClock {
 public:
  void enterLoop() { loops_.emplace_back(now_ + 1, now_ + 1); }
  void nextIteration() { loops_.back().second = ++now_; }
  void leaveLoop() { loops_.pop_back(); }
  uint64_t now() const { return now_; }
  bool isConcurrent(uint64_t time) const;

 private:
  uint64_t now_ = 0;
  std::vector<std::pair<uint64_t, uint64_t>> loops_;  // when each loop, and its present iteration, began
};

/// Every access checks its bounds. A checked run also tracks races, and memory that was never written.
class Memory {
 public:
  explicit Memory(bool isChecked) : isChecked_(isChecked) {}

  Strided wrap(const Array& array) const;
  Strided allocate(const Op* op, DType type, const Shape& shape) const;
  Element load(const Op* op, const Strided& view, const Ints& index);
  void store(const Op* op, const Strided& view, const Ints& index, Element element);
  /// Moves the elements as they are, written or not.
  void copy(const Op* op, const Strided& from, const Strided& to);
  Strided copyOf(const Op* op, const Strided& view);
  Array toArray(const Op* op, const Strided& view);

  bool isChecked() const { return isChecked_; }
  RaceClock& clock() { return clock_; }

 private:
  RaceClock clock_;
  bool isChecked_;
};

/// Throws an Error at the op that read the element, if that read memory that was never written.
Scalar requireWritten(Element element);
/// Visits the indices of the shape in row-major order.
void forEachIndex(const Shape& shape, FunctionRef<void(const Ints&)> visit);

}  // namespace weft
