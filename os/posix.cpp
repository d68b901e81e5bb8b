// For Linux and macOS.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "ir/support.h"
#include "os/os.h"

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): macOS has it in no header

namespace weft::os {
namespace {

// A compiler's driver does not pass signals on to the programs that it starts, so they get a process group.
std::atomic<bool> stopsOnSignals = false;
std::atomic<bool> isWaiting = false;
std::atomic<pid_t> childGroup = 0;
std::atomic<int> deferredSignal = 0;
std::atomic<const char*> crashMessage = "";

void onSignal(int number) {
  deferredSignal = number;
  if (childGroup != 0) kill(-childGroup, SIGTERM);
  if (!isWaiting) raiseDeferredSignal();
}

void onCrash(int /*signal*/) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, crashMessage, std::strlen(crashMessage));
  _exit(1);
}

// Returns an `errno`.
int spawn(pid_t& child, Strings words, const Path& output) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (stopsOnSignals) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return error;
}

}  // namespace

Strings startProgram(int argc, const char* const* argv) {
  for (int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  stopsOnSignals = true;
  for (int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    if (std::signal(number, onSignal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  return {argv + std::min(argc, 1), argv + argc};
}

void raiseDeferredSignal() {
  if (deferredSignal == 0) return;
  std::signal(deferredSignal, SIG_DFL);
  std::raise(deferredSignal);
}

void reportCrashes(const char* message) {
  crashMessage = message;
  // The handler needs a stack of its own where endless recursion has filled the usual one.
  static std::array<char, 1 << 17> memory;
  stack_t stack{};
  stack.ss_sp = memory.data();
  stack.ss_size = memory.size();
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = onCrash;
  action.sa_flags = SA_ONSTACK;
  for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(number, &action, nullptr);
}

bool isErrorStreamTerminal() { return isatty(STDERR_FILENO) != 0; }
bool makePrivateFolder(const Path& path) { return mkdir(path.c_str(), 0700) == 0; }
bool isWritable(const Path& path) { return access(path.c_str(), W_OK) == 0; }

bool isPrivate(const Path& path) {
  struct stat facts {};
  return stat(path.c_str(), &facts) == 0 && (facts.st_uid == geteuid() || facts.st_uid == 0) &&
         (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

Path findProgram(const std::string& word) {
  const char* folders = std::getenv("PATH");
  for (const std::string& folder : contains(word, '/') ? Strings{""} : split(folders ? folders : "", ':')) {
    if (access((Path(folder) / word).c_str(), X_OK) == 0) return Path(folder) / word;
  }
  return {};
}

// On Linux the loader knows the program only by the name that it was started with.
std::vector<Path> ownFiles() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&ownFiles), &self);
  return {"/proc/self/exe", self.dli_fname ? self.dli_fname : ""};
}

Exit runProgram(Strings words, const Path& output) {
  isWaiting = true;
  pid_t child = 0;
  const int error = spawn(child, std::move(words), output);
  if (stopsOnSignals && error == 0) childGroup = child;
  if (deferredSignal != 0) onSignal(deferredSignal);
  // A host program that ignores SIGCHLD leaves no status to wait for, so callers also look for the program's product.
  int status = 0;
  while (error == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  childGroup = 0;
  isWaiting = false;
  if (error != 0) return {.obstacle = std::generic_category().message(error)};
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : deferredSignal.load();
  return signal == 0 ? Exit{.status = WEXITSTATUS(status)}
                     : Exit{.status = 1, .signal = str("signal {} ({})", signal, strsignal(signal))};
}

Strings sharedLibraryFlags([[maybe_unused]] bool staysLoaded) {
#ifdef __APPLE__
  return {"-fPIC", "-shared"};
#else
  // Without -Bsymbolic, the call of a kernel named `step` would reach the C library's function of that name.
  return Strings{"-fPIC", "-shared", "-Wl,--as-needed,-Bsymbolic"} + Strings(staysLoaded ? 1 : 0, "-Wl,-z,nodelete");
#endif
}

std::shared_ptr<void> loadLibrary(const Path& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) fail("cannot load the built kernel: {}", dlerror());
  Dl_info openMp{};
  if (void* symbol = dlsym(handle, "omp_get_max_threads"); symbol && dladdr(symbol, &openMp) != 0) {
    if (void* pinned = dlopen(openMp.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE)) dlclose(pinned);
  }
  return {handle, dlclose};
}

void* findSymbol(void* library, const std::string& name) { return dlsym(library, name.c_str()); }

// Only glibc has these queries.
int64_t cacheBytes([[maybe_unused]] int level) {
#ifdef _SC_LEVEL1_DCACHE_SIZE
  constexpr std::array kQueries = {_SC_LEVEL1_DCACHE_SIZE, _SC_LEVEL2_CACHE_SIZE, _SC_LEVEL3_CACHE_SIZE};
  return std::max<int64_t>(0, sysconf(kQueries[level - 1]));
#else
  return 0;
#endif
}

}  // namespace weft::os
