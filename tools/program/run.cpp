#include <unistd.h>

#include <array>
#include <csignal>

#include "ir/limits.h"
#include "runtime/compilation.h"
#include "runtime/files.h"
#include "tools/program/progress.h"
#include "tools/program/verbs.h"

namespace weft {
namespace {

Array readArgument(const std::string& word, const Parameter& parameter) {
  if (!parameter.shape.empty() || word.ends_with(".npy") || word == "-") return loadNpy(word);
  if (const auto number = Scalar::parse(word, parameter.dtype)) return Array::scalar(parameter.dtype, *number);
  if (access(word.c_str(), F_OK) == 0) return loadNpy(word);
  fail("the argument %{} is {}, but '{}' is neither such a number nor a file", parameter.name, typeName(parameter),
       word);
}

// The position of an argument and its file, for each `--save-arg`.
std::vector<std::pair<int64_t, std::string>> argumentsToSave(const Invocation& invocation,
                                                             const Parameters& parameters) {
  return mapped(invocation.all("--save-arg"), [&](const std::string& request) {
    const size_t equals = request.find('=');
    const auto position = parseInteger(request.substr(0, equals));
    if (!position || equals == std::string::npos) fail("--save-arg needs N=FILE, not '{}'", request);
    if (*position < 0 || *position >= count(parameters)) {
      fail("--save-arg: there is no argument {}; the function has {}, counted from 0", *position, count(parameters));
    }
    return std::pair(*position, request.substr(equals + 1));
  });
}

void show(const Parameter& parameter, const Array& array) {
  printOut(
      str("%{}: {} ={}{}\n", parameter.name, array.typeName(), array.shape().size() > 1 ? '\n' : ' ', array.str()));
}

void onCrash(int /*signal*/) {
  constexpr std::string_view kMessage =
      "error: the compiled function crashed; 'weft run --check' finds accesses that are out of bounds\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(1);
}

}  // namespace

void reportCrashesOfKernel() {
  // The handler needs a stack of its own where endless recursion has filled the usual one.
  static std::array<char, 1 << 16> memory;
  const stack_t stack = {memory.data(), 0, memory.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = onCrash;
  action.sa_flags = SA_ONSTACK;
  for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(number, &action, nullptr);
}

int64_t assumedExtent(const Invocation& invocation) { return invocation.number("--dim", 64, 0, limits::kElements); }

Arrays argumentsFor(const Invocation& invocation, const Parameters& parameters) {
  const Strings words = invocation.all("-i");
  if (words.empty() && !parameters.empty()) {
    Parameters typical = parameters;
    for (Parameter& parameter : typical)
      parameter.shape = invocation.has("--dim") ? parameter.shape : parameter.typical;
    Arrays arrays = randomArguments(typical, assumedExtent(invocation));
    const Strings types = mapped(arrays, [](const Array& array) { return array.typeName(); });
    printDiagnostic(str("note: no -i is given, so the inputs are seeded random numbers: {}", join(types)));
    return arrays;
  }
  requireCount(count(words), parameters, "argument");
  return mapped(iota(count(words)), [&](int64_t at) {
    Array array = readArgument(words[at], parameters[at]);
    requireFit(array, parameters[at], "argument", str("'{}'", words[at]));
    return array;
  });
}

void runVerb(const Invocation& invocation) {
  Options options = invocation.options();
  std::string text = invocation.readInput();
  const Kernel kernel = compile(invocation.has("--check") ? text : std::exchange(text, {}), options);
  const Arrays arguments = argumentsFor(invocation, kernel.parameters());
  const Strings paths = invocation.all("-o");
  if (paths.size() > kernel.results().size()) {
    fail("the function has {}, but -o is given {}; --save-arg saves a memref argument",
         counted(count(kernel.results()), "result"), counted(count(paths), "time"));
  }
  const auto saved = argumentsToSave(invocation, kernel.parameters());

  if (!options.interpret) reportCrashesOfKernel();
  if (invocation.has("--check")) {
    options.observer = nullptr;  // the remarks are printed already
    check(text, arguments, options);
    printDiagnostic("note: every pass keeps the results");
  }
  const Arrays results = kernel.call({arguments.begin(), arguments.end()}, kNoCallSite);

  clearProgress();
  OutputFiles files;
  for (size_t at = 0; at < paths.size(); ++at) files.add(paths[at], toNpy(results[at]));
  for (const auto& [position, path] : saved) files.add(path, toNpy(arguments[position]));
  files.commit();
  if (!paths.empty() || !saved.empty()) return;
  for (size_t at = 0; at < results.size(); ++at) show(kernel.results()[at], results[at]);
  for (size_t at = 0; at < arguments.size(); ++at) {
    if (kernel.parameters()[at].kind == Parameter::Kind::MemRef) show(kernel.parameters()[at], arguments[at]);
  }
}

}  // namespace weft
