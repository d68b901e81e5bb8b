// Built kernels, kept between runs. An entry is a shared library followed by its whole key and a checksum, so a
// damaged or mismatched one is noticed before it is loaded.
#pragma once

#include <memory>

#include "codegen/codegen.h"
#include "runtime/host_compiler.h"

namespace weft {

class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& path);

  /// The library loaded once more, with globals of its own.
  static SharedLibrary privateCopy(const std::string& path);

  /// Null where neither the library nor what it links to has the symbol.
  void* find(const std::string& symbol) const;

 private:
  std::shared_ptr<void> handle_;
};

struct LoadedLibrary {
  SharedLibrary library;
  bool wasCached;
  /// Its name within the cache.
  std::string entry = {};
};

/// In bytes. With 0 it is taken from the environment.
int64_t cacheLimit(int64_t megabytes);

/// An empty folder is taken from the environment. One that cannot be written is only read; one that others can write
/// to is an Error. The least recently used entries go when all take more than `limit`, not counting the latest that is
/// over half of that.
LoadedLibrary loadOrBuild(const GeneratedCode& code, const HostCompiler& compiler, const std::string& folder,
                          int64_t limit);
/// An entry that has no state, by its name, if it is still there and sound.
std::optional<SharedLibrary> loadEntry(const std::string& folder, const std::string& entry);

/// Short texts that the cache keeps beside its libraries, and checks and evicts like them.
std::optional<std::string> readNote(const std::string& folder, const std::string& key);
void writeNote(const std::string& folder, const std::string& key, std::string_view text);

}  // namespace weft
