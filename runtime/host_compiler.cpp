#include "runtime/host_compiler.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "passes/schedule/target.h"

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

// The exit status, or -1 with errno set where the program did not start.
int runProgram(Strings words, const std::string& logPath) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, logPath.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  errno = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (errno != 0) return -1;
  // A host program that ignores SIGCHLD leaves no status to wait for. The library is then missing if the build failed.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

std::string compileFlags(std::string_view target) {
  return join(
      split(str("-std=c++17 -O2 {} -fopenmp -ffp-contract=fast -fno-math-errno -fno-trapping-math -fno-strict-aliasing",
                Target::named(target).flags),
            ' '),
      " ");
}

HostCompiler::HostCompiler(const std::string& command, const std::string& flags, std::string_view target) {
  const std::string chosen = firstSet({command, environment("WEFT_CXX"), environment("CXX"), "c++"});
  command_ = access(chosen.c_str(), X_OK) == 0 || split(chosen, ' ').empty() ? Strings{chosen} : split(chosen, ' ');
  flags_ = split(str("{} -fno-exceptions -fPIC -shared -pipe -Wl,--as-needed {}", compileFlags(target),
                     flags.empty() ? environment("WEFT_CXXFLAGS") : flags),
                 ' ');
}

std::string HostCompiler::identity() const {
  return str("{}\n{}\n{}\n", join(mapped(command_, stampOf)), join(flags_, " "), processorStamp());
}

std::string HostCompiler::build(std::string_view source, const ScratchFolder& folder) const {
  const std::string library = folder.file("kernel.so");
  writeFile(folder.file("kernel.cpp"), source);
  const Strings words = command_ + flags_ + Strings{folder.file("kernel.cpp"), "-o", library, "-lm"};
  const int status = runProgram(words, folder.file("output"));
  if (status < 0)
    fail("cannot start the host compiler '{}': {}; {}", command_[0], std::generic_category().message(errno), kHint);
  if (status == 0 && access(library.c_str(), R_OK) == 0) return readFile(library);
  fail("the host compiler failed with status {}; {}\n$ {}\n{}", status, kHint, join(words, " "),
       readFile(folder.file("output")).substr(0, kLongestOutput));
}

}  // namespace weft
