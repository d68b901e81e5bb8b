// All that weft needs of an operating system beyond standard C++. `posix.cpp` and `windows.cpp` each implement it.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace weft::os {

using Path = std::filesystem::path;
/// File names are UTF-8, as `Path::string()` gives them. MinGW's `Path` would read a `std::string` in a code page.
inline Path pathOf(std::string_view name) { return std::u8string(name.begin(), name.end()); }

/// Sets up a program of its own, and returns its arguments in UTF-8. From here on the standard streams are binary, a
/// closed pipe is a failed write, and a signal that ends the program first ends those that it has started.
std::vector<std::string> startProgram(int argc, const char* const* argv);
/// Ends the program by such a signal, if one came. Called once the failed work has cleaned up.
void raiseDeferredSignal();
/// From here on, a fault such as a bad access prints the message and ends the program with the status 1.
void reportCrashes(const char* message);
bool isErrorStreamTerminal();

/// False if it exists already, or with `errno` set if it cannot be made.
bool makePrivateFolder(const Path& path);
/// Whether it exists, and no other user can change it.
bool isPrivate(const Path& path);
bool isWritable(const Path& path);
/// The file that a command's first word stands for, or nothing.
Path findProgram(const std::string& word);
/// The files that may hold weft's own code: the running program, and the shared library if it is in one.
std::vector<Path> ownFiles();

struct Exit {
  /// Why the program did not start, or nothing.
  std::string obstacle = {};
  int status = 0;
  /// The signal that ended it, in words, or nothing.
  std::string signal = {};
};

/// Runs a program without a shell, with both of its output streams going to a file.
Exit runProgram(std::vector<std::string> words, const Path& output);

/// What a compiler needs to make a shared library. One that `staysLoaded` survives an attempt to unload it.
std::vector<std::string> sharedLibraryFlags(bool staysLoaded);
/// Throws an Error where it cannot be loaded. The OpenMP library that it uses stays for good, since idle threads run
/// it.
std::shared_ptr<void> loadLibrary(const Path& path);
/// Searches the library and its OpenMP library. Null where neither has the symbol.
void* findSymbol(void* library, const std::string& name);

/// The size of this machine's data cache at the level 1, 2 or 3; 0 where that is not known.
int64_t cacheBytes(int level);

}  // namespace weft::os
