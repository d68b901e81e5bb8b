// The table of verbs, the help, and exit statuses.
#include "tools/program/command_line.h"

#include <array>

#include "os/os.h"
#include "runtime/compilation.h"
#include "tools/program/progress.h"
#include "tools/program/verbs.h"

namespace weft {
namespace {

struct Verb {
  std::string_view name;
  std::string_view summary;
  void (*run)(const Invocation&);
};

constexpr auto kVerbs = std::to_array<Verb>({
    {"opt", "Runs just the passes and prints the IR", optVerb},
    {"emit", "Prints standalone C++17 with OpenMP", emitVerb},
    {"build", "Builds a shared library", buildVerb},
    {"run", "Compiles the function and calls it", runVerb},
    {"bench", "Times the call", benchVerb},
    {"explain", "Writes a page that shows each pass, the C++ and the tiles", explainVerb},
});

std::string overview() {
  std::string text = "weft, a small tensor and loop compiler\n\nusage: weft VERB FILE [PASSES] [FLAGS]\n\n";
  for (const Verb& verb : kVerbs) text += str("  {:<10}{}\n", verb.name, verb.summary);
  return text + "\n'weft VERB --help' lists the flags, and 'weft opt --list-passes' the passes. FILE may be -.\n";
}

std::string describePasses(const PassRegistry& registry) {
  std::string text;
  for (const PassDef& pass : registry.all()) {
    text += str("  --{:<36}{}\n", pass.name, pass.summary);
    if (!pass.options.empty()) text += str("{:<42}options: {}\n", "", pass.options);
  }
  return text;
}

// In a form that a shell reads back.
std::string describePipeline(const Pipeline& pipeline) {
  Strings words = {"--pipeline=none"};
  for (const std::string& pass : pipeline) {
    const size_t value = pass.find('=') + 1;
    words.push_back(value == 0 ? pass
                               : str("{}'{}'", pass.substr(0, value), replaceAll(pass.substr(value), "'", "'\\''")));
  }
  return join(words, " \\\n") + "\n";
}

void dispatch(const Strings& words, const Extension& extend) {
  if (words.empty()) throw UsageError("a verb is missing\n\n" + overview());
  if (contains(Strings{"--help", "-h", "help"}, words[0])) return printOut(overview());
  if (words[0] == "--version") return printOut("weft " WEFT_VERSION "\n");
  const Verb* verb = findNamed(kVerbs, words[0]);
  if (!verb) {
    const Strings names = namesOf(kVerbs);
    throw UsageError(str("there is no verb '{}' among {}{}", words[0], join(names), suggest(words[0], names)));
  }
  const Invocation invocation(words[0], subrange(words, 1), extend);
  if (invocation.has("--help")) {
    return printOut(
        str("usage: weft {} FILE [PASSES] [FLAGS]\n\n{}.\n\n{}", verb->name, verb->summary, describeFlags(verb->name)));
  }
  if (invocation.has("--list-passes")) return printOut(describePasses(invocation.registry()));
  if (invocation.has("--print-pipeline")) return printOut(describePipeline(pipelineFor(invocation.options())));
  verb->run(invocation);
  clearProgress();
}

}  // namespace

int runCommandLine(int argc, const char* const* argv, const Extension& extend) {
  try {
    dispatch(os::startProgram(argc, argv), extend);
    return 0;
  } catch (const UsageError& error) {
    printDiagnostic(error.what());
    return 2;
  } catch (const Error& error) {
    os::raiseDeferredSignal();
    printDiagnostic(error.what());
  } catch (const std::bad_alloc&) {
    printDiagnostic("error: out of memory");
  } catch (const std::exception& error) {
    printDiagnostic(str("internal error: {}", error.what()));
  }
  return 1;
}

}  // namespace weft
