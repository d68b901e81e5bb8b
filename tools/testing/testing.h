// Checks for test suites, made for doctest: `CHECK(transformsTo(before, {"--cse"}, after))` shows a diff if it fails.
// Included as <weft/testing.h>; link to `weft::testing`.
#pragma once

#include <ostream>

#include "../../passes/passes.h"
#include "../../runtime/kernel.h"

namespace weft::testing {

/// True if the check passed. Otherwise it prints as what went wrong.
struct [[nodiscard]] Verdict {
  std::string problem = {};

  explicit operator bool() const { return problem.empty(); }
  friend std::ostream& operator<<(std::ostream& out, const Verdict& verdict) {
    return out << (verdict ? "passed" : "\n" + verdict.problem + "\n");
  }
};

/// What a test does to IR: passes as on the command line, or patterns until none applies.
struct Transformation {
  Transformation() = default;
  Transformation(std::initializer_list<const char*> flags) : passes(flags.begin(), flags.end()) {}
  Transformation(Pipeline flags) : passes(std::move(flags)) {}
  Transformation(Pattern pattern) : patterns{std::move(pattern)} {}
  Transformation(Patterns several) : patterns(std::move(several)) {}

  /// The same, with your own ops and passes registered.
  Transformation with(Extension extension) const;

  Pipeline passes;
  Patterns patterns;
  Extension extend;
};

/// The IR afterwards. Throws an Error where the input or the transformation fails.
std::string transformed(const std::string& input, const Transformation& transformation);
/// Compares regardless of value names, layout and comments.
Verdict transformsTo(const std::string& input, const Transformation& transformation, const std::string& expected);

struct Trials {
  /// The program must work with all its `?`s as each of these: nothing, one, less than a tile, and several tiles and a
  /// ragged one. With this list, others are tried too; with any other, only its own.
  Ints extents = {0, 1, 3, 37};
  uint64_t seed = 1;
  /// Also takes the result through the default pipeline and the host compiler.
  bool compiles = false;
};

/// Interprets the only public function before and after each pass. Fails if a result changes, an access is out of
/// bounds, parallel iterations race, or an assertion is lost. The inputs have ties, zeros, negative numbers, NaN,
/// infinities and the program's own constants, and `?`s that differ where the program allows it.
Verdict keepsResults(const std::string& input, const Transformation& transformation, const Trials& trials = {});
/// The same, but it cannot pass by accident: it also fails if the IR stays as it was, or can no longer be interpreted.
Verdict changesAndKeepsResults(const std::string& input, const Transformation& transformation,
                               const Trials& trials = {});

/// Names the first element that differs.
Verdict matches(const Array& actual, const Array& expected, Tolerance tolerance = {});
/// Shows the lines that differ.
Verdict sameText(const std::string& actual, const std::string& expected);

/// Passes if `work` throws an Error whose message holds these words, at this line unless that is 0.
Verdict failsWith(const std::function<void()>& work, std::string_view words, int line = 0);
/// The same for reading the input and transforming it.
Verdict failsWith(const std::string& input, const Transformation& transformation, std::string_view words, int line = 0);

}  // namespace weft::testing
