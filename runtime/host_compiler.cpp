#include "runtime/host_compiler.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <atomic>
#include <csignal>
#include <cstring>

#include "target/target.h"

namespace weft {
namespace {

constexpr std::string_view kHint = "set WEFT_CXX to a C++ compiler with OpenMP, or use --interpret, which needs none";
constexpr size_t kLongestOutput = 4000;

std::string firstSet(const Strings& choices) {
  return *std::ranges::find_if(choices, [](const std::string& choice) { return !choice.empty(); });
}

// A program is known by its file's size and time, which change with its version.
std::string stampOf(const std::string& word) {
  const Strings paths =
      word.find('/') != std::string::npos
          ? Strings{word}
          : mapped(split(environment("PATH"), ':'), [&](const std::string& folder) { return folder + "/" + word; });
  for (const std::string& path : paths) {
    struct stat facts {};
    if (stat(path.c_str(), &facts) == 0 && access(path.c_str(), X_OK) == 0)
      return str("{} {} {}.{}", path, facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
  }
  return word;
}

std::string processorStamp() {
  Ints words = {static_cast<int64_t>(getauxval(AT_HWCAP)), static_cast<int64_t>(getauxval(AT_HWCAP2))};
#ifdef __x86_64__
  for (unsigned leaf : {1U, 7U, 0x80000001U}) {
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    __get_cpuid_count(leaf, 0, &a, &b, &c, &d);
    append(words, {a, leaf == 7 ? b : 0, c, d});  // elsewhere b names the core that asks
  }
#endif
  return join(words, " ");
}

// The compiler's driver does not pass signals on to the programs that it starts, so they get a process group.
std::atomic<bool> stopsOnSignals = false;
std::atomic<bool> isBuilding = false;
std::atomic<pid_t> compilerGroup = 0;
std::atomic<int> deferredSignal = 0;

void onSignal(int number) {
  deferredSignal = number;
  if (compilerGroup != 0) kill(-compilerGroup, SIGTERM);
  if (!isBuilding) raiseDeferredSignal();
}

// The status as `waitpid` gives it, or -1 with errno set where the program did not start.
int runProgram(Strings words, const std::string& logPath) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, logPath.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (stopsOnSignals) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  isBuilding = true;
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (stopsOnSignals && error == 0) compilerGroup = child;
  if (deferredSignal != 0) onSignal(deferredSignal);
  // A host program that ignores SIGCHLD leaves no status to wait for. The library is then missing if the build failed.
  int status = 0;
  while (error == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  compilerGroup = 0;
  isBuilding = false;
  errno = error;
  return error == 0 ? status : -1;
}

// The signal that ended the compiler, or by the driver's own report a program that it started; empty for none.
std::string killerOf(int status, const std::string& output) {
  if (WIFSIGNALED(status)) return str("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
  const bool wasKilled =
      output.find("Killed signal") != std::string::npos || output.find("command: Killed") != std::string::npos;
  return wasKilled ? str("signal {} ({})", SIGKILL, strsignal(SIGKILL)) : "";
}

}  // namespace

void stopCompilersOnSignals() {
  stopsOnSignals = true;
  for (int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    if (std::signal(number, onSignal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

void raiseDeferredSignal() {
  if (deferredSignal == 0) return;
  std::signal(deferredSignal, SIG_DFL);
  std::raise(deferredSignal);
}

std::string compileFlags(std::string_view target) {
  constexpr std::string_view kOthers =
      "-fopenmp -ffp-contract=fast -fno-math-errno -fno-trapping-math -fno-strict-aliasing -fno-exceptions";
  const std::vector<Target> targets = Target::listed(target);
  return join(split(str("-std=c++17 -O2 {} {}", targets.size() == 1 ? targets[0].flags : "", kOthers), ' '), " ");
}

HostCompiler::HostCompiler(const std::string& command, const std::string& flags, std::string_view target) {
  const std::string chosen = firstSet({command, environment("WEFT_CXX"), environment("CXX"), "c++"});
  command_ = access(chosen.c_str(), X_OK) == 0 || split(chosen, ' ').empty() ? Strings{chosen} : split(chosen, ' ');
  flags_ = split(str("{} -fPIC -shared -pipe -Wl,--as-needed {}", compileFlags(target),
                     flags.empty() ? environment("WEFT_CXXFLAGS") : flags),
                 ' ');
}

std::string identityOfWeft() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&identityOfWeft), &self);
  return str("{}\n{}\n", stampOf("/proc/self/exe"), stampOf(self.dli_fname ? self.dli_fname : ""));
}

void HostCompiler::keepLoaded() { flags_.emplace_back("-Wl,-z,nodelete"); }

std::string HostCompiler::identity() const {
  return str("{}\n{}\n{}\n", join(mapped(command_, stampOf)), join(flags_, " "), processorStamp());
}

std::string HostCompiler::build(const std::string& source, const Weights& weights, const ScratchFolder& folder) const {
  const std::string library = folder.file("kernel.so");
  if (!weights.empty()) writeFile(folder.file("weights"), weights.bytes());
  writeFile(folder.file("kernel.cpp"), source + weights.takenFrom(folder.file("weights")));
  const Strings words = command_ + flags_ + Strings{folder.file("kernel.cpp"), "-o", library, "-lm"};
  const int status = runProgram(words, folder.file("output"));
  if (status < 0)
    throw CompilerError(
        str("cannot start the host compiler '{}': {}; {}", command_[0], std::generic_category().message(errno), kHint),
        "");
  if (status == 0 && deferredSignal == 0 && access(library.c_str(), R_OK) == 0) return library;
  const std::string output = readFile(folder.file("output"));
  const std::string killer = killerOf(status, output);
  const std::string cause = killer.empty() ? str("failed with status {}; {}", WEXITSTATUS(status), kHint)
                                           : str("was ended by {}, as happens when memory runs out", killer);
  throw CompilerError(str("the host compiler {}\n$ {}\n{}", cause, join(words, " "),
                          output.substr(0, output.find('\n', kLongestOutput))),
                      output);
}

}  // namespace weft
