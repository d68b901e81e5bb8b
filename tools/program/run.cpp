#include "ir/limits.h"
#include "os/os.h"
#include "runtime/compilation.h"
#include "runtime/files.h"
#include "tools/program/progress.h"
#include "tools/program/verbs.h"

namespace weft {
namespace {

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

}  // namespace

void reportCrashesOfKernel() {
  os::reportCrashes("error: the compiled function crashed; 'weft run --check' finds accesses that are out of bounds\n");
}

int64_t assumedExtent(const Invocation& invocation) { return invocation.number("--dim", 64, 0, limits::kElements); }

void runVerb(const Invocation& invocation) {
  Options options = invocation.options();
  std::string text = invocation.readInput();
  const Kernel kernel = compile(invocation.has("--check") ? text : std::exchange(text, {}), options);
  const Strings paths = invocation.all("-o");
  if (paths.size() > kernel.results().size()) {
    fail("the function has {}, but -o is given {}; --save-arg saves a memref argument",
         counted(count(kernel.results()), "result"), counted(count(paths), "time"));
  }
  const auto saved = argumentsToSave(invocation, kernel.parameters());

  if (!options.interpret) reportCrashesOfKernel();
  const Arrays arguments = argumentsFor(invocation, kernel);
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
    const Parameter& parameter = kernel.parameters()[at];
    if (parameter.kind == Parameter::Kind::MemRef && !parameter.isState) show(parameter, arguments[at]);
  }
}

}  // namespace weft
