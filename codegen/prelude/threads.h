// Running the shares of a loop on OpenMP's threads.
#pragma once

#include "compilers.h"

//: run_share
// In a copy of the closure, what it captured can stay in registers.
template <class Share> [[gnu::noinline, gnu::noipa, gnu::flatten]] void run_share(Share share, int64_t thread) {
  share(thread);
}

//: on_threads
template <class Share> void on_threads(int64_t count, Share share) {
  if (count == 1) return run_share(share, 0);  // even a region of one thread would take a system call
#pragma omp parallel for
  for (int64_t thread = 0; thread < count; ++thread) run_share(share, thread);
}
