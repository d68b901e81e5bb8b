// For Windows, with MinGW.
#include "ir/support.h"
#include "os/os.h"

#include <fcntl.h>
#include <io.h>
#include <windows.h>

namespace weft::os {
namespace {

// The longest path that Windows has.
constexpr DWORD kLongestPath = 32768;

const char* crashMessage = "";

std::string lastError() { return std::system_category().message(static_cast<int>(GetLastError())); }

HMODULE pinnedOpenMp() {
  HMODULE library = nullptr;
  for (const wchar_t* name : {L"libgomp-1.dll", L"libomp.dll"}) {
    if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, name, &library)) return library;
  }
  return nullptr;
}

// Within quotes, backslashes are special only in front of a quote.
std::wstring quotedWord(const std::string& word) {
  std::wstring text = L"\"";
  size_t backslashes = 0;
  for (const wchar_t letter : pathOf(word).wstring()) {
    if (letter == L'"') text.append(backslashes + 1, L'\\');
    backslashes = letter == L'\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, L'\\') + L"\" ";
}

}  // namespace

// A console's Ctrl-C reaches the programs that this one has started by itself.
Strings startProgram(int argc, const char* const* argv) {
  for (FILE* stream : {stdin, stdout}) _setmode(_fileno(stream), _O_BINARY);
  // The arguments of `main` are in the user's code page. Those that an embedder has made up are taken as they are.
  if (Strings(argv, argv + argc) != Strings(__argv, __argv + __argc)) return {argv + std::min(argc, 1), argv + argc};
  const std::unique_ptr<wchar_t*, decltype(&LocalFree)> wide(CommandLineToArgvW(GetCommandLineW(), &argc), LocalFree);
  return mapped(std::span(wide.get() + 1, argc - 1), [](const wchar_t* word) { return Path(word).string(); });
}

void raiseDeferredSignal() {}

void reportCrashes(const char* message) {
  crashMessage = message;
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS*) -> LONG {
    std::fputs(crashMessage, stderr);
    _exit(1);
  });
}

// Only a console that understands escape sequences can show progress.
bool isErrorStreamTerminal() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode) && (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

// A folder has the access list of its parent, and the default ones lie in the user's profile.
bool makePrivateFolder(const Path& path) { return _wmkdir(path.c_str()) == 0; }
bool isPrivate(const Path& path) { return _waccess(path.c_str(), F_OK) == 0; }
bool isWritable(const Path& path) { return _waccess(path.c_str(), W_OK) == 0; }

Path findProgram(const std::string& word) {
  std::wstring found(kLongestPath, L'\0');
  found.resize(SearchPathW(nullptr, pathOf(word).c_str(), L".exe", kLongestPath, found.data(), nullptr));
  return found;
}

std::vector<Path> ownFiles() {
  HMODULE self = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     reinterpret_cast<const wchar_t*>(&crashMessage), &self);
  std::wstring name(kLongestPath, L'\0');
  name.resize(GetModuleFileNameW(self, name.data(), kLongestPath));
  return {name};
}

Exit runProgram(Strings words, const Path& output) {
  std::wstring command;
  for (const std::string& word : words) command += quotedWord(word);
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  const std::unique_ptr<void, decltype(&CloseHandle)> log(
      CreateFileW(output.c_str(), GENERIC_WRITE, FILE_SHARE_READ, &inherited, CREATE_ALWAYS, 0, nullptr), CloseHandle);
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdOutput = startup.hStdError = log.get();
  PROCESS_INFORMATION child{};
  if (!CreateProcessW(nullptr, command.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup, &child))
    return {.obstacle = lastError()};
  WaitForSingleObject(child.hProcess, INFINITE);
  DWORD status = 1;
  GetExitCodeProcess(child.hProcess, &status);
  for (HANDLE handle : {child.hThread, child.hProcess}) CloseHandle(handle);
  return {.status = static_cast<int>(status)};
}

Strings sharedLibraryFlags(bool /*staysLoaded*/) { return {"-shared"}; }

std::shared_ptr<void> loadLibrary(const Path& path) {
  const HMODULE library = LoadLibraryW(path.c_str());
  if (!library) fail("cannot load the built kernel: {}", lastError());
  pinnedOpenMp();
  return {library, FreeLibrary};
}

void* findSymbol(void* library, const std::string& name) {
  const FARPROC own = GetProcAddress(static_cast<HMODULE>(library), name.c_str());
  return reinterpret_cast<void*>(own || !pinnedOpenMp() ? own : GetProcAddress(pinnedOpenMp(), name.c_str()));
}

int64_t cacheBytes(int /*level*/) { return 0; }

}  // namespace weft::os
