// Calls a kernel that was generated at build time. The program links to nothing of weft's.
#include <cstdio>
#include <vector>

#include "twice.h"

int main() {
  std::vector<float> x = {1, 2, 3}, y(3);
  if (weft_twice(x.data(), 3, y.data()) != WEFT_OK) return 1;
  std::printf("%g %g %g\n", y[0], y[1], y[2]);
}
