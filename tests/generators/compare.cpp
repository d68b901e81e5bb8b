#include "tests/generators/generators.h"

namespace weft::testing {
namespace {

// The results, and then the arguments as the call leaves them.
Arrays outcomeOf(const Program& program, const Options& options) {
  const Arrays arguments = mapped(program.arguments, [](const Array& array) { return array.copy(); });
  return compile(program.text, options).call({arguments.begin(), arguments.end()}) + arguments;
}

std::string problemOf(const Program& program) {
  try {
    const Arrays expected = outcomeOf(program, {.interpret = true});
    const Arrays actual = outcomeOf(program, program.options);
    for (size_t at = 0; at < expected.size(); ++at) {
      const std::string difference = firstDifference(actual[at], expected[at]);
      if (difference.empty()) continue;
      check(program.text, program.arguments, program.options);  // it may find the pass to blame
      return str("output {}: {}", at, difference);
    }
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

}  // namespace

Verdict compilesFaithfully(const Program& program) {
  const std::string problem = problemOf(program);
  if (problem.empty()) return {};
  const Options& options = program.options;
  const Strings types = mapped(program.arguments, [](const Array& array) { return array.typeName(); });
  return {str("{}\n// --target={} --pipeline={} {}\n// on {}\n{}", problem, options.target, options.pipeline,
              join(options.passes, " "), join(types), program.text)};
}

}  // namespace weft::testing
