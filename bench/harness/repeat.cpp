// Calls a C function many times, so that kernels of a few nanoseconds are timed without Python in the loop.

#include <utility>

#include "call.h"

namespace {

template <size_t>
using Word = intptr_t;

// Integers and pointers are passed alike on x86-64 and AArch64, so one signature serves each number of arguments.
template <size_t... Index>
void repeatWith(const Call call, int64_t times, std::index_sequence<Index...>) {
  const auto function = reinterpret_cast<void (*)(Word<Index>...)>(call.function);
  for (int64_t i = 0; i < times; ++i) function(call.arguments[Index]...);
}

template <size_t... Count>
void repeatWithExactCount(const Call& call, int64_t times, std::index_sequence<Count...>) {
  ((call.count == Count ? repeatWith(call, times, std::make_index_sequence<Count>()) : void()), ...);
}

}  // namespace

extern "C" void repeat(const Call* call, int64_t times) {
  repeatWithExactCount(*call, times, std::make_index_sequence<kMaxArguments + 1>());
}
