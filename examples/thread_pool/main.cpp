// Runs an SPMD kernel on the program's own threads, without OpenMP.
#include <atomic>
#include <cstdio>
#include <thread>
#include <vector>

#include "matmul.h"

int main() {
  constexpr int64_t kSize = 600;
  constexpr int64_t kWorkers = 3;
  std::vector<float> a(kSize * kSize, 2), b(kSize * kSize, 3), c(kSize * kSize);
  std::atomic<bool> failed = false;
  {
    std::vector<std::jthread> workers(kWorkers);
    for (int64_t id = 0; id < kWorkers; ++id) {
      workers[id] = std::jthread([&, id] {
        if (weft_matmul(id, kWorkers, a.data(), kSize, kSize, b.data(), kSize, kSize, c.data()) != 0) failed = true;
      });
    }
  }
  if (failed || c != std::vector<float>(kSize * kSize, 6 * kSize)) return 1;
  std::puts("the product is correct");
}
