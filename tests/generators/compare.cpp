#include "target/target.h"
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

Verdict verdictOn(const Program& program, const std::string& problem) {
  if (problem.empty()) return {};
  const Options& options = program.options;
  const Strings types = mapped(program.arguments, [](const Array& array) { return array.typeName(); });
  return {str("{}\n// {} {} --target={} --pipeline={} {}\n// on {}\n{}", problem, options.compiler,
              options.compilerFlags, options.target, options.pipeline, join(options.passes, " "), join(types),
              program.text)};
}

}  // namespace

std::vector<Options> hostConfigurations() {
  if (!Target::named("x86-64").runsHere()) return {{}};
  const std::string strict = "-Wall -Wextra -Wshadow -Werror";
  std::vector<Options> all;
  for (const char* compiler : {"g++", "clang++"}) {
    for (const char* target : {"x86-64,x86-64-v3", "x86-64,x86-64-v3,x86-64-v4"})
      all.push_back({.target = target, .compiler = compiler, .compilerFlags = strict});
    all.push_back({.target = "generic", .compiler = compiler, .compilerFlags = strict + " -pedantic-errors"});
  }
  if (Target::named("x86-64-v3").runsHere())
    all.push_back({.target = "x86-64-v3", .compiler = "g++", .compilerFlags = strict + " -mtune=skylake"});
  return all;
}

Program builtWith(Program program, const Options& configuration) {
  program.options.target = configuration.target;
  program.options.compiler = configuration.compiler;
  program.options.compilerFlags = configuration.compilerFlags;
  return program;
}

Verdict compilesFaithfully(const Program& program) { return verdictOn(program, problemOf(program)); }

Verdict lowersFaithfully(Program program) {
  program.options.interpret = true;
  try {
    check(program.text, program.arguments, program.options);
  } catch (const std::exception& error) {
    return verdictOn(program, error.what());
  }
  return {};
}

}  // namespace weft::testing
