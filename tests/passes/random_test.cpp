// A few seeds of each generator. tools/slow-checks runs many more.
#include "tests/generators/generators.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

TEST_CASE("random programs compile to what the interpreter gives") {
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    CAPTURE(seed);
    CHECK(compilesFaithfully(arrayProgram(seed)));
    CHECK(compilesFaithfully(loopProgram(seed)));
    CHECK(compilesFaithfully(nestProgram(seed)));
    CHECK(compilesFaithfully(scalarProgram(seed)));
  }
}

TEST_CASE("a nest in a function of its own is called, though g++ 12 can lose sight of its stores") {
  CHECK(compilesFaithfully(nestProgram(4823)));
}

TEST_CASE("every pass keeps the results of random loop programs, and none makes a race") {
  for (uint64_t seed = 101; seed <= 110; ++seed) {
    CAPTURE(seed);
    for (Program program : {loopProgram(seed), nestProgram(seed)}) {
      program.options.interpret = true;
      CHECK_NOTHROW(check(program.text, program.arguments, program.options));
    }
  }
}

}  // namespace
}  // namespace weft::testing
