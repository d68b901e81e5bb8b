// Eigen runs these operations on one thread, so OpenMP splits them here, as its users do.

// g++ 12 takes the deliberately undefined vectors in its own AVX-512 header for mistakes.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#include <Eigen/Core>
#include <string>

#include "peers/native.h"

namespace {

using RowMajorMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Elements = Eigen::Map<Eigen::ArrayXf>;

Elements elements(Matrix matrix, int64_t first, int64_t size) { return {matrix.f32() + first, size}; }
Elements row(Matrix matrix, int64_t index) { return elements(matrix, index * matrix.columns, matrix.columns); }

template <typename Function>
Call elementwise(Matrix x, Matrix result, Function function) {
  return callOf([=] {
    inBlocks(x.size(), x.size(),
             [&](int64_t first, int64_t size) { elements(result, first, size) = function(elements(x, first, size)); });
  });
}

}  // namespace

extern "C" {

const char* version() {
  static const std::string text = std::to_string(EIGEN_WORLD_VERSION) + "." + std::to_string(EIGEN_MAJOR_VERSION) +
                                  "." + std::to_string(EIGEN_MINOR_VERSION) + ", with " +
                                  std::to_string(EIGEN_MAX_ALIGN_BYTES) + "-byte vectors";
  return text.c_str();
}

Call matvec_f32(Matrix a, Matrix x, Matrix y) {
  return callOf([=] {
    inBlocks(a.rows, a.size(), [&](int64_t first, int64_t size) {
      const Eigen::Map<RowMajorMatrix> rows(a.f32() + first * a.columns, size, a.columns);
      elements(y, first, size).matrix().noalias() = rows * row(x, 0).matrix();
    });
  });
}

Call dot_f32(Matrix x, Matrix y, Matrix result) {
  return callOf([=] {
    float total = 0;
    inBlocks(x.size(), x.size(), [&](int64_t first, int64_t size) {
      const float part = elements(x, first, size).matrix().dot(elements(y, first, size).matrix());
      if (size == x.size()) {
        total = part;
      } else {
#pragma omp atomic
        total += part;
      }
    });
    *result.f32() = total;
  });
}

Call chain_f32(Matrix a, Matrix b, Matrix c, Matrix d, Matrix result) {
  return callOf([=] {
    inBlocks(a.size(), a.size(), [&](int64_t first, int64_t size) {
      const auto block = [&](Matrix matrix) { return elements(matrix, first, size); };
      block(result) = (block(a) * block(b) + block(c)) * block(d);
    });
  });
}

Call broadcast_chain_f32(Matrix a, Matrix b, Matrix c, Matrix d, Matrix result) {
  return callOf([=] {
    inBlocks(a.rows, a.size(), [&](int64_t first, int64_t size) {
      for (int64_t i = first; i < first + size; ++i) row(result, i) = (row(a, i) * row(b, 0) + c.f32()[i]) * row(d, i);
    });
  });
}

Call gelu_f32(Matrix input, Matrix result) {
  return elementwise(input, result, [](const Elements& x) {
    return 0.5f * x * (1.0f + (0.797884561f * (x + 0.044715f * x.cube())).tanh());
  });
}

Call sigmoid_f32(Matrix input, Matrix result) {
  return elementwise(input, result, [](const Elements& x) { return x.logistic(); });
}

Call exp_f32(Matrix input, Matrix result) {
  return elementwise(input, result, [](const Elements& x) { return x.exp(); });
}

Call tanh_f32(Matrix input, Matrix result) {
  return elementwise(input, result, [](const Elements& x) { return x.tanh(); });
}

Call log_f32(Matrix input, Matrix result) {
  return elementwise(input, result, [](const Elements& x) { return x.log(); });
}

Call sin_f32(Matrix input, Matrix result) {
  return elementwise(input, result, [](const Elements& x) { return x.sin(); });
}

}  // extern "C"
