#include "runtime/host_compiler.h"

#include "os/os.h"
#include "target/target.h"

namespace weft {
namespace {

constexpr std::string_view kHint = "set WEFT_CXX to a C++ compiler with OpenMP, or use --interpret, which needs none";
constexpr size_t kLongestOutput = 4000;

std::string firstSet(const Strings& choices) {
  return *std::ranges::find_if(choices, [](const std::string& choice) { return !choice.empty(); });
}

// A program is known by its file's size and time, which change with its version.
std::string stampOf(const os::Path& path) {
  std::error_code missing;
  return str("{} {} {}", path.string(), std::filesystem::file_size(path, missing),
             std::filesystem::last_write_time(path, missing).time_since_epoch().count());
}

// The signal that ended the compiler, or by the driver's own report a program that it started; empty for none.
std::string killerOf(const os::Exit& exit, const std::string& output) {
  const bool wasKilled =
      output.find("Killed signal") != std::string::npos || output.find("command: Killed") != std::string::npos;
  return exit.signal.empty() && wasKilled ? "signal 9 (Killed)" : exit.signal;
}

}  // namespace

std::string compileFlags(std::string_view target, bool hasThreads) {
  constexpr std::string_view kOthers =
      "-ffp-contract=fast -fno-math-errno -fno-trapping-math -fno-strict-aliasing -fno-exceptions";
  const std::vector<Target> targets = Target::listed(target);
  const std::string_view openMp = hasThreads && !targets[0].has(kNoThreads) ? "-fopenmp" : "-fopenmp-simd";
  return join(split(str("-std=c++17 -O2 {} {} {}", targets.size() == 1 ? targets[0].flags : "", openMp, kOthers), ' '),
              " ");
}

std::string identityOfWeft() { return join(mapped(os::ownFiles(), stampOf), "\n"); }

HostCompiler::HostCompiler(const std::string& command, const std::string& flags, std::string_view target,
                           bool staysLoaded) {
  const std::string chosen = firstSet({command, environment("WEFT_CXX"), environment("CXX"), "c++"});
  command_ = !os::findProgram(chosen).empty() || split(chosen, ' ').empty() ? Strings{chosen} : split(chosen, ' ');
  flags_ = split(compileFlags(target) + " -pipe", ' ') + os::sharedLibraryFlags(staysLoaded) +
           split(flags.empty() ? environment("WEFT_CXXFLAGS") : flags, ' ');
}

std::string HostCompiler::identity() const {
  const Strings stamps = mapped(command_, [](const std::string& word) { return stampOf(os::findProgram(word)); });
  return str("{}\n{}\n{}\n", join(stamps), join(command_ + flags_, " "), processorStamp());
}

std::string HostCompiler::build(const std::string& source, const Weights& weights, const ScratchFolder& folder) const {
  std::string library = folder.file("kernel.so");
  if (!weights.empty()) writeFile(folder.file("weights"), weights.bytes());
  writeFile(folder.file("kernel.cpp"), source + weights.takenFrom(folder.file("weights")));
  const Strings words = command_ + flags_ + Strings{folder.file("kernel.cpp"), "-o", library, "-lm"};
  const os::Exit exit = os::runProgram(words, folder.file("output"));
  if (!exit.obstacle.empty())
    throw CompilerError(str("cannot start the host compiler '{}': {}; {}", command_[0], exit.obstacle, kHint), "");
  if (exit.status == 0 && std::filesystem::exists(os::pathOf(library))) return library;
  const std::string output = readFile(folder.file("output"));
  const std::string killer = killerOf(exit, output);
  const std::string cause = killer.empty() ? str("failed with status {}; {}", exit.status, kHint)
                                           : str("was ended by {}, as happens when memory runs out", killer);
  throw CompilerError(str("the host compiler {}\n$ {}\n{}", cause, join(words, " "),
                          output.substr(0, output.find('\n', kLongestOutput))),
                      output);
}

}  // namespace weft
