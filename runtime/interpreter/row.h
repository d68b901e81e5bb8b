// The numbers that the interpreter computes on. A scalar, a vector and a run of an array's elements are all rows.
#pragma once

#include <array>

#include "ir/op.h"
#include "ir/scalar_op.h"

namespace weft {

/// Long enough to hide the cost of an op, and short enough for a body's rows to stay in cache.
inline constexpr int64_t kRowLength = 256;

/// A number, and if it comes from memory that was never written, the op that read it there.
struct Element {
  Scalar value;
  const Op* unwritten = nullptr;
};

/// A row of one number stands for that number in every lane.
struct Row {
  std::vector<Scalar> numbers;
  /// Empty where all are written.
  std::vector<const Op*> unwritten;

  int64_t size() const { return static_cast<int64_t>(numbers.size()); }
  /// How far `numbers` moves with each lane.
  int64_t step() const { return size() > 1 ? 1 : 0; }
  Element operator[](int64_t lane) const {
    return {numbers[lane * step()], unwritten.empty() ? nullptr : unwritten[lane * step()]};
  }

  /// The numbers are left as they happen to be, and count as written.
  void reset(int64_t length) {
    numbers.resize(length);
    unwritten.clear();
  }
  void swap(Row& other) {
    numbers.swap(other.numbers);
    unwritten.swap(other.unwritten);
  }
  void set(int64_t lane, Element element);
  void assign(Element element);
  /// Throws an Error at the op that read memory that was never written.
  const Row& requireWritten() const;
};

/// A scalar op on whole rows.
class RowFunction {
 public:
  RowFunction(const ScalarOp& scalar, DType type, DType resultType);
  explicit RowFunction(const Op* op);

  /// The result must be none of the operands.
  void apply(std::span<const Row* const> operands, Row& result) const;

 private:
  const ScalarOp* scalar_;
  DType type_;
  DType resultType_;
  void (*inlined_)(const Row&, const Row&, Row&) = nullptr;
};

/// The expression in each lane. `inputs` are its dimensions and then its symbols.
void evaluate(const AffineExpr& expr, int numDims, std::span<const Row* const> inputs, Row& result);

/// Where the lanes of a row lie in an array, counted in elements from its first.
struct Places {
  int64_t first = 0;
  int64_t step = 1;
  int64_t length = 1;
  /// If set, each lane's distance from `first`.
  const Scalar* distances = nullptr;

  int64_t operator[](int64_t lane) const { return first + (distances ? distances[lane].asInt() : lane * step); }
};

/// Walks arrays of one shape, which have these strides, a row at a time and in any order.
void forEachRow(const Shape& shape, const std::vector<Ints>& strides,
                FunctionRef<void(const std::vector<Places>&)> visit);
/// Visits the indices of the shape in row-major order.
void forEachIndex(const Shape& shape, FunctionRef<void(const Ints&)> visit);

}  // namespace weft
