// A C++ peer exports `const char* version()` and, for each operation that it has, a function such as
// `Call matmul_f32(Matrix a, Matrix b, Matrix result)`. That does the set-up and returns the call to be timed.

#pragma once

#include <omp.h>

#include <cstdint>
#include <memory>
#include <utility>

#include "harness/call.h"

// Dense and row-major. A vector is one row.
struct Matrix {
  void* data;
  int64_t rows;
  int64_t columns;

  int64_t size() const { return rows * columns; }
  float* f32() const { return static_cast<float*>(data); }
  double* f64() const { return static_cast<double*>(data); }
};

// The call is valid until the same operation is prepared again.
template <typename Work>
Call callOf(Work work) {
  static std::unique_ptr<Work> kept;
  kept = std::make_unique<Work>(std::move(work));
  void (*run)(Work*) = [](Work* self) { (*self)(); };
  return {reinterpret_cast<void (*)()>(run), 1, {reinterpret_cast<intptr_t>(kept.get())}};
}

// For libraries without threads of their own: gives each OpenMP thread one block of [0, count) as `work(first, size)`,
// if there are enough `elements` in all for threads to pay.
template <typename Work>
void inBlocks(int64_t count, int64_t elements, Work work) {
  constexpr int64_t kElementsWorthThreads = 32 << 10;
  if (elements < kElementsWorthThreads || omp_get_max_threads() == 1) return work(int64_t{0}, count);
#pragma omp parallel
  {
    const int64_t id = omp_get_thread_num(), threads = omp_get_num_threads();
    const int64_t first = count * id / threads;
    work(first, count * (id + 1) / threads - first);
  }
}
