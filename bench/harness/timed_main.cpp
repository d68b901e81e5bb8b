// Calls the kernel `model` on a fixed input, and prints its best time in seconds and the sum of its result's squares.
#include <stdio.h>
#include <time.h>

#include "model.h"

namespace {

constexpr double kSecondsInAll = 0.3;

float input[MODEL_X_SIZE];
float result[MODEL_RESULT_SIZE];

double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

}  // namespace

int main() {
  for (int at = 0; at < MODEL_X_SIZE; ++at) input[at] = static_cast<float>(at * 37 % 101) / 50 - 1;
  double best = 1e9;
  const double end = now() + kSecondsInAll;
  for (int call = 0; call < 3 || now() < end; ++call) {
    const double start = now();
    if (model(input, result) != WEFT_OK) return 1;
    const double seconds = now() - start;
    best = seconds < best ? seconds : best;
  }
  double squares = 0;
  for (const float element : result) squares += element * element;
  printf("%.9g %.9g\n", best, squares);
}
