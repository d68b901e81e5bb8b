#pragma once

#include <cstddef>
#include <cstdint>

inline constexpr size_t kMaxArguments = 12;

// A C function with its arguments, each an integer or a pointer. `Call` in timing.py has the same layout.
struct Call {
  void (*function)();
  size_t count;
  intptr_t arguments[kMaxArguments];
};
