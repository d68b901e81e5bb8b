// Concat as a C programmer would write it.

#include <cstring>

#include "peers/native.h"

namespace {

Call stack(Matrix a, Matrix b, Matrix c, Matrix result) {
  return callOf([=] {
    float* destination = result.f32();
    for (const Matrix& part : {a, b, c}) {
      inBlocks(part.size(), part.size(), [&](int64_t first, int64_t size) {
        std::memcpy(destination + first, part.f32() + first, size * sizeof(float));
      });
      destination += part.size();
    }
  });
}

// With constant widths each memcpy is a move or two.
template <int A, int B, int C>
Call joinRows(Matrix a, Matrix b, Matrix c, Matrix result) {
  if (a.columns != A || b.columns != B || c.columns != C) return {};
  return callOf([=] {
    inBlocks(result.rows, result.size(), [&](int64_t first, int64_t size) {
      const float *left = a.f32(), *middle = b.f32(), *right = c.f32();
      float* row = result.f32() + first * (A + B + C);
      for (int64_t i = first; i < first + size; ++i, row += A + B + C) {
        std::memcpy(row, left + i * A, A * sizeof(float));
        std::memcpy(row + A, middle + i * B, B * sizeof(float));
        std::memcpy(row + A + B, right + i * C, C * sizeof(float));
      }
    });
  });
}

}  // namespace

extern "C" {

const char* version() { return "the C library's"; }

Call concat_f32(Matrix a, Matrix b, Matrix c, Matrix result) {
  return a.columns == result.columns ? stack(a, b, c, result) : joinRows<3, 4, 5>(a, b, c, result);
}

}  // extern "C"
