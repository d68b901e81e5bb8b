// Draws a program of array ops one step at a time, and knows the extents that each value will have.
#pragma once

#include "tests/generators/generators.h"

namespace weft::testing::arrays {

// Whole numbers below this add and multiply exactly in f32.
constexpr double kExact = 1 << 23;
constexpr int64_t kMostElements = 150'000;

struct Dim {
  int64_t extent;
  bool isStatic;
};

using Dims = std::vector<Dim>;

struct Tensor {
  std::string name;
  Dims dims;
  /// No element is larger in magnitude.
  double bound;
  /// Only for indices; the rest have the program's element type.
  std::optional<DType> element = {};

  int rank() const { return count(dims); }
};

inline int64_t sizeOf(const Dims& dims) {
  return product(mapped(dims, [](Dim dim) { return dim.extent; }));
}

class ArrayGenerator {
 public:
  explicit ArrayGenerator(uint64_t seed);
  Program run();

 private:
  // array_programs.cpp
  Dim drawDim(int rank);
  std::string typeOf(const Dims& dims, std::optional<DType> element = {}) const;
  Tensor argument(const Dims& dims);
  /// An argument or a dense constant.
  Tensor weights(const Dims& dims);
  Tensor indices(const Dims& dims, int64_t extent);
  /// A literal, or a scalar argument with that value.
  std::string bound(int64_t value);
  std::string define(const std::string& op);
  /// Defines an op whose extents follow from those of its operands.
  Tensor apply(const std::string& op, const std::vector<Tensor>& operands, double bound);
  std::string constant(int64_t value);
  Strings openExtents(const Tensor& x);
  Tensor small(const Tensor& tensor);
  Tensor withExtents(const Dims& dims);
  void step(bool isNetwork);

  // array_steps.cpp
  Tensor unary(const Tensor& x);
  Tensor binary(const Tensor& given);
  Tensor transpose(const Tensor& x);
  Tensor reshape(const Tensor& x);
  Tensor concat(const Tensor& x);
  Tensor matmul(const Tensor& given);
  Tensor reduce(const Tensor& given);
  Tensor slice(const Tensor& x);
  Tensor remap(const Tensor& x);
  void finishRegion(const Tensor& from, const Tensor& like);
  Tensor loop(const Tensor& x);
  Tensor branch(const Tensor& x);

  // indexing_steps.cpp
  std::string subscripts(const Tensor& x);
  Tensor subscript(const Tensor& x);
  Tensor update(const Tensor& x);
  Tensor pad(const Tensor& x);
  Tensor pool(const Tensor& given);
  Tensor stencil(const Tensor& given);
  Tensor sweep(const Tensor& given);
  Tensor take(const Tensor& x);
  Tensor scatter(const Tensor& given);
  Tensor scan(const Tensor& given);
  Tensor outer(const Tensor& given);
  Tensor einsum(const Tensor& given);
  Tensor conv(const Tensor& given);

  // data_steps.cpp
  Tensor sort(const Tensor& x);
  Tensor compress(const Tensor& x);
  Tensor grow(const Tensor& x);
  Tensor halve(const Tensor& given);
  Tensor noise(const Tensor& given);
  Tensor transform(const Tensor& given);

  Random random_;
  DType element_;
  bool isLarge_ = false;
  Program program_;
  Strings parameters_;
  /// The value of each argument that `bound` made.
  std::map<std::string, int64_t> bounds_;
  std::string body_;
  std::vector<Tensor> values_;
  int next_ = 0;
};

}  // namespace weft::testing::arrays
