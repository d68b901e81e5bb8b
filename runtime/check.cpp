// Checks each pass against the interpreter, and makes arguments to check with.
#include <cmath>
#include <random>

#include "runtime/compilation.h"
#include "runtime/stages.h"

namespace weft {

void check(std::string text, const Arrays& arguments, const Options& options) {
  if (options.spmd || contains(options.passes, "--spmd"))
    fail("an SPMD kernel cannot be checked; check it without that option");
  if (!options.state.empty() || options.workspace)
    fail("a kernel with a state or a workspace cannot be checked; check it without those options");
  const Stages stages(text, forKernel(options));
  constexpr int64_t kBudget = int64_t{1} << 30;  // about ten seconds
  const Arrays expected = stages.compare(arguments, {}, kBudget);
  if (options.interpret) return;
  Options quiet = options;
  quiet.observer = nullptr;
  const Arrays inputs = mapped(arguments, [](const Array& array) { return array.copy(); });
  const Arrays results = compile(std::move(text), quiet).call({inputs.begin(), inputs.end()}, kNoCallSite);
  Stages::requireSame(stages.all().back(), results + inputs, expected,
                      "the compiled kernel differs from the interpreter in");
}

Arrays randomArguments(const Parameters& parameters, int64_t extent, uint64_t seed, bool whole) {
  std::mt19937_64 random(seed);
  return mapped(parameters, [&](const Parameter& parameter) {
    Array array(parameter.dtype,
                mapped(parameter.shape, [&](int64_t given) { return given == dynamic ? extent : given; }));
    for (int64_t at = 0; at < array.size() && !parameter.isState; ++at) {
      const uint64_t bits = random();
      const auto small = static_cast<int64_t>(bits % 9);
      // A lone integer is often a count or a step, which should be positive.
      const int64_t number = isFloat(parameter.dtype)         ? small - 4
                             : parameter.dtype == DType::Bool ? small % 2
                             : parameter.shape.empty()        ? small % 4 + 1
                                                              : small;
      array.set(at, isFloat(parameter.dtype) && !whole
                        ? Scalar::ofFloat(std::ldexp(static_cast<double>(bits >> 11), -52) - 1)
                        : Scalar::of(number, parameter.dtype));
    }
    return array;
  });
}

}  // namespace weft
