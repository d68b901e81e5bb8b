#include "tools/testing/testing.h"

#include "ir/text/text.h"
#include "tools/testing/search.h"

namespace weft::testing {
namespace {

// Patterns become a pass that bears their names, so that the checker can blame them.
Options optionsFor(const Transformation& transformation) {
  const std::string name = replaceAll(join(namesOf(transformation.patterns), "+"), "=", " ");
  const std::string pass = "patterns " + name;
  return {.passes = transformation.passes + (transformation.patterns.empty() ? Pipeline() : Pipeline{pass}),
          .pipeline = "none",
          .extend = [transformation, pass](Context& context, PassRegistry& registry) {
            if (transformation.extend) transformation.extend(context, registry);
            registry.add({pass, "", [patterns = transformation.patterns](Op* module, const PassOptions&) {
                            applyGreedily(module, patterns);
                          }});
          }};
}

std::string printAfter(const std::string& input, const Transformation& transformation, const PrintOptions& printing) {
  const Options options = optionsFor(transformation);
  Context context;
  PassRegistry registry;
  options.extend(context, registry);
  Op* module = parse(context, input);
  registry.run(module, options.passes);
  return print(module, printing);
}

Verdict catching(FunctionRef<Verdict()> work) {
  try {
    return work();
  } catch (const Error& error) {
    return {error.what()};
  }
}

// The default pipeline is weft's own, and vector math may round a tie differently, so it gets only random numbers.
Verdict compilesAlike(const std::string& input, Options options, const Parameters& parameters, const Trials& trials) {
  options.pipeline = "default";
  const bool isOpen = anyOf(parameters, [](const Parameter& parameter) { return contains(parameter.shape, dynamic); });
  for (int64_t extent : isOpen ? trials.extents : Ints{0}) {
    const Verdict verdict = catching([&] {
      check(input, randomArguments(parameters, extent, trials.seed), options);
      return Verdict();
    });
    if (!verdict)
      return {
          str("with seed {}{}: {}", trials.seed, isOpen ? str(", with each ? as {}", extent) : "", verdict.problem)};
  }
  return {};
}

Verdict compareResults(const std::string& input, const Transformation& transformation, const Trials& trials,
                       bool isStrict) {
  const Options options = optionsFor(transformation);
  const Compilation compilation(options, input);
  if (const Op* op = Interpreter(compilation.entry()).unsupportedOp())
    return {str("there is nothing to compare with, since '{}' cannot be interpreted", op->name())};
  const Parameters parameters = Signature::of(compilation.entry()).parameters;
  const Stages stages(input, options);
  if (isStrict && stages.obstacle() && !trials.compiles)
    return {
        str("there is nothing to compare, since the output's '{}' cannot be interpreted", stages.obstacle()->name())};
  if (const std::string problem = findCounterexample(stages, trials); !problem.empty()) return {problem};
  return trials.compiles ? compilesAlike(input, options, parameters, trials) : Verdict();
}

}  // namespace

Transformation Transformation::with(Extension extension) const {
  Transformation extended = *this;
  extended.extend = std::move(extension);
  return extended;
}

std::string transformed(const std::string& input, const Transformation& transformation) {
  return printAfter(input, transformation, {});
}

Verdict transformsTo(const std::string& input, const Transformation& transformation, const std::string& expected) {
  return catching([&] {
    return sameText(printAfter(input, transformation, {.renumber = true}),
                    printAfter(expected, Transformation().with(transformation.extend), {.renumber = true}));
  });
}

Verdict keepsResults(const std::string& input, const Transformation& transformation, const Trials& trials) {
  return catching([&] { return compareResults(input, transformation, trials, false); });
}

Verdict changesAndKeepsResults(const std::string& input, const Transformation& transformation, const Trials& trials) {
  return catching([&]() -> Verdict {
    if (transformsTo(input, transformation, input)) return {"the transformation changed nothing"};
    return compareResults(input, transformation, trials, true);
  });
}

Verdict matches(const Array& actual, const Array& expected, Tolerance tolerance) {
  return {firstDifference(actual, expected, tolerance)};
}

Verdict sameText(const std::string& actual, const std::string& expected) {
  if (actual == expected) return {};
  const auto linesOf = [](const std::string& text) { return split(replaceAll("\n" + text, "\n", "\n "), '\n'); };
  const auto [got, wanted] = std::pair(linesOf(actual), linesOf(expected));
  // common[i][j] is the length of the longest common subsequence of what follows those lines.
  std::vector common(wanted.size() + 1, std::vector(got.size() + 1, 0));
  for (int i = count(wanted) - 1; i >= 0; --i) {
    for (int j = count(got) - 1; j >= 0; --j) {
      common[i][j] = wanted[i] == got[j] ? common[i + 1][j + 1] + 1 : std::max(common[i + 1][j], common[i][j + 1]);
    }
  }
  Strings diff = {"- expected", "+ actual"};
  for (size_t i = 0, j = 0; i < wanted.size() || j < got.size();) {
    const bool isSame = i < wanted.size() && j < got.size() && wanted[i] == got[j];
    const bool isMissing = !isSame && i < wanted.size() && common[i][j] == common[i + 1][j];
    diff.push_back(isSame ? " " + got[j] : isMissing ? "-" + wanted[i] : "+" + got[j]);
    i += isSame || isMissing ? 1 : 0;
    j += isMissing ? 0 : 1;
  }
  return {join(diff, "\n")};
}

Verdict failsWith(const std::function<void()>& work, std::string_view words, int line) {
  try {
    work();
  } catch (const Error& error) {
    if (error.message().find(words) != std::string::npos && (line == 0 || error.line() == line)) return {};
    return {str("expected \"{}\"{}, but got\n{}", words, line == 0 ? "" : str(" at line {}", line), error.what())};
  }
  return {str("expected \"{}\", but nothing failed", words)};
}

Verdict failsWith(const std::string& input, const Transformation& transformation, std::string_view words, int line) {
  return failsWith([&] { transformed(input, transformation); }, words, line);
}

}  // namespace weft::testing
