// Running the shares of a loop on OpenMP's threads.
#pragma once

#include "compilers.h"

//: run_share
// In a copy of the closure, what it captured can stay in registers.
template <class Share> [[gnu::noinline, gnu::noipa, gnu::flatten]] void run_share(Share share, int64_t thread) {
  share(thread);
}

#ifndef WEFT_WORKSPACE

//: alone_until
// OpenMP's threads spin for each other, so a region whose thread has lost its core to another process waits for a whole
// time slice. After such a wait the caller runs all shares itself for eight times as long, up to this nanosecond.
int64_t alone_until = 0;

//: on_threads !@workspace
template <class Share> void on_threads(int64_t count, Share share) {
  const int64_t start = count > 1 ? nanoseconds() : 0;
  if (count == 1 || start < __atomic_load_n(&alone_until, __ATOMIC_RELAXED)) {
    for (int64_t thread = 0; thread < count; ++thread) run_share(share, thread);
    return;
  }
  int64_t longest = 0;
#pragma omp parallel for reduction(max : longest)
  for (int64_t thread = 0; thread < count; ++thread) {
    const int64_t began = nanoseconds();
    run_share(share, thread);
    longest += nanoseconds() - began;
  }
  const int64_t end = nanoseconds(), lost = end - start - longest;
  if (lost > 1000000) __atomic_store_n(&alone_until, end + 8 * (lost < 25000000 ? lost : 25000000), __ATOMIC_RELAXED);
}

#else

//: on_threads @workspace
template <class Share> void on_threads(int64_t count, Share share) {
  if (count == 1) return run_share(share, 0);  // even a region of one thread would take a system call
#pragma omp parallel for
  for (int64_t thread = 0; thread < count; ++thread) run_share(share, thread);
}

#endif

//: take_next
// Gives each number to one thread.
int64_t take_next(int64_t* counter) {
  int64_t taken = 0;
#pragma omp atomic capture
  taken = (*counter)++;
  return taken;
}
