// Random valid programs, each drawn from a seed, on values whose arithmetic is exact in any order.
#pragma once

#include <random>

#include "ir/support.h"
#include "tools/testing/testing.h"

namespace weft::testing {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  int64_t between(int64_t least, int64_t most) { return least + static_cast<int64_t>(engine_() % (most - least + 1)); }
  bool oneIn(int64_t times) { return between(1, times) == 1; }

  template <class Item>
  Item among(const std::vector<Item>& items) {
    return items[between(0, count(items) - 1)];
  }

  Ints permutation(int64_t size) {
    Ints order = iota(size);
    for (int64_t at = 1; at < size; ++at) std::swap(order[at], order[between(0, at)]);
    return order;
  }

 private:
  std::mt19937_64 engine_;
};

struct Program {
  std::string text;
  Arrays arguments;
  Options options;
};

/// Whether the interpreter has time to run it after every pass.
inline bool isSmall(const Program& program) {
  return allOf(program.arguments, [](const Array& array) { return array.size() <= 20'000; });
}

/// Array ops with shared values, constants, several results, and tensors carried by loops and branches.
Program arrayProgram(uint64_t seed);
/// Parallel loops, reductions and structured ops on memrefs, and a random order of passes.
Program loopProgram(uint64_t seed);
/// Serial nests with dependences, triangular bounds, branches, indirect accesses, and reused scalars and buffers.
Program nestProgram(uint64_t seed);
/// A loop whose steps update slices of arrays from other slices that move with it, as eliminations and stencils do.
Program stepProgram(uint64_t seed);
/// Every kind of scalar op, on numbers at the edges of their types.
Program scalarProgram(uint64_t seed);

/// The ways in which users build: each list of targets and `generic` with each compiler, and g++ tuned for a processor
/// with gathers. Only those that run on this machine.
std::vector<Options> hostConfigurations();
/// The program with the target, the compiler and the flags of one of those.
Program builtWith(Program program, const Options& configuration);

/// Whether the compiled program gives exactly what the interpreter gives for the text as it stands.
Verdict compilesFaithfully(const Program& program);
/// Whether every pass keeps the interpreter's results, and makes no race. A race shows here even in a loop that is too
/// short for several threads.
Verdict lowersFaithfully(Program program);

}  // namespace weft::testing
