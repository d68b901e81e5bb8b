// Running the shares of a loop on OpenMP's threads.
#pragma once

#include "compilers.h"
#include "scalars.h"
#include "state.h"

//: run_share
// In a copy of the closure, what it captured can stay in registers.
template <class Share> [[gnu::noinline, gnu::noipa, gnu::flatten]] void run_share(Share share, int64_t thread) {
  share(thread);
}

#if defined(WEFT_ISO)

//: on_threads @iso
template <class Share> void on_threads(int64_t count, Share share) {
#pragma omp parallel for
  for (int64_t thread = 0; thread < count; ++thread) share(thread);
}

#elif !defined(WEFT_WORKSPACE)

//: Crowding
// On a busy machine, threads spin for each other. Once that has cost more than they saved, the caller runs alone.
struct Crowding {
  static bool holds_at(int64_t now) { return now < __atomic_load_n(&alone_until, __ATOMIC_RELAXED); }
  static void record(int64_t now, int64_t saved) {
    const int64_t sum = max<int64_t>(min(__atomic_load_n(&balance, __ATOMIC_RELAXED) + saved, 2 * kLimit), -2 * kLimit);
    if (sum < -kLimit) __atomic_store_n(&alone_until, now - 8 * sum, __ATOMIC_RELAXED);
    __atomic_store_n(&balance, sum < -kLimit ? 0 : sum, __ATOMIC_RELAXED);
  }
  static constexpr int64_t kLimit = 10000000;  // nanoseconds
  static inline int64_t balance = 0, alone_until = 0;
};

//: on_threads !@iso !@workspace
template <class Share> void on_threads(int64_t count, Share share) {
  const int64_t start = count > 1 ? nanoseconds() : 0;
  if (count == 1 || Crowding::holds_at(start)) {
    for (int64_t thread = 0; thread < count; ++thread) run_share(share, thread);
    return;
  }
  int64_t work = 0;
#pragma omp parallel for reduction(+ : work)
  for (int64_t thread = 0; thread < count; ++thread) {
    const int64_t began = nanoseconds();
    run_share(share, thread);
    work += nanoseconds() - began;
  }
  const int64_t end = nanoseconds();
  Crowding::record(end, work - (end - start));
}

#else

//: on_threads !@iso @workspace
template <class Share> void on_threads(int64_t count, Share share) {
  if (count == 1) return run_share(share, 0);  // even a region of one thread would take a system call
#pragma omp parallel for
  for (int64_t thread = 0; thread < count; ++thread) run_share(share, thread);
}

#endif

#ifndef WEFT_WORKSPACE

//: try_on_threads !@workspace
// For shares that can fail. It gives the status of the lowest that does, and leaves its message with the caller.
template <class Share> int try_on_threads(int64_t count, Share share) {
  int status = 0;
  int64_t first = count;
  char message[sizeof last_error];
  on_threads(count, [&, share](int64_t thread) {
    const int own = share(thread);
    if (own == 0) return;
#pragma omp critical
    if (thread < first) {
      first = thread;
      status = own;
      __builtin_memcpy(message, last_error, sizeof message);
    }
  });
  if (status != 0) __builtin_memcpy(last_error, message, sizeof message);
  return status;
}

#else

//: try_on_threads @workspace
// For shares that can fail. It gives the greatest status.
template <class Share> int try_on_threads(int64_t count, Share share) {
  if (count == 1) return share(0);
  int status = 0;
#pragma omp parallel for reduction(max : status)
  for (int64_t thread = 0; thread < count; ++thread) status = max(status, share(thread));
  return status;
}

#endif

//: take_next
int64_t take_next(int64_t* counter) {
  int64_t taken = 0;
#pragma omp atomic capture
  taken = (*counter)++;
  return taken;
}
