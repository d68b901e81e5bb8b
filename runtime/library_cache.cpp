#include "runtime/library_cache.h"

#include <fstream>

#include "os/os.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEntryPrefix = "weft-kernel-";
constexpr int64_t kUsualMegabytes = 256;
constexpr size_t kChecksumLength = 16;
// A build folder this old belongs to a process that was killed.
constexpr auto kAbandonedAfter = std::chrono::hours(6);

fs::path chooseFolder(const std::string& given) {
  const std::string cacheHome = environment("XDG_CACHE_HOME");
  const std::pair<std::string, const char*> choices[] = {{given, ""},
                                                         {environment("WEFT_CACHE_DIR"), ""},
                                                         {fs::path(cacheHome).is_absolute() ? cacheHome : "", "weft"},
                                                         {environment("HOME"), ".cache/weft"},
                                                         {environment("LOCALAPPDATA"), "weft"}};
  for (const auto& [base, below] : choices) {
    if (!base.empty()) return (fs::absolute(os::pathOf(base)) / below / "").parent_path();
  }
  return {};
}

// False where there is no such folder and none can be made.
bool prepare(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  os::makePrivateFolder(folder);
  if (!fs::is_directory(folder, ignored)) return false;
  if (!os::isPrivate(folder))
    fail(
        "others can write to the cache folder '{}', and weft loads code from it; make it private, or set "
        "WEFT_CACHE_DIR",
        folder.string());
  return true;
}

// An entry ends with its key and a checksum of all that comes before that.
bool isSound(const fs::path& path, std::string_view key) {
  std::string tail(key.size() + kChecksumLength, '\0');
  if (!os::isPrivate(path) || !std::ifstream(path, std::ios::binary)
                                   .seekg(-std::ssize(tail), std::ios::end)
                                   .read(tail.data(), std::ssize(tail)))
    return false;
  if (!tail.starts_with(key) || !tail.ends_with(checksumOfFile(path.string(), kChecksumLength))) return false;
  std::error_code readOnly;
  fs::last_write_time(path, fs::file_time_type::clock::now(), readOnly);
  return true;
}

void seal(const std::string& draft, std::string_view key) {
  appendToFile(draft, key);
  appendToFile(draft, checksumOfFile(draft));
  std::error_code ignored;
  fs::permissions(os::pathOf(draft), fs::perms::owner_read | fs::perms::owner_write, ignored);
}

std::optional<SharedLibrary> tryEntry(const fs::path& path, std::string_view key, bool hasState) {
  try {
    if (!isSound(path, key)) return std::nullopt;
    return hasState ? SharedLibrary::privateCopy(path.string()) : SharedLibrary(path.string());
  } catch (const Error&) {
    return std::nullopt;  // another process has just removed it
  }
}

fs::path pathOfNote(const fs::path& cache, const std::string& key) {
  return cache / str("{}{}.note", kEntryPrefix, checksumOf(key));
}

// Touches only what weft put there, since users may point the cache at any folder.
void trim(const fs::path& folder, int64_t limit) {
  std::error_code error;
  std::vector<std::tuple<fs::file_time_type, uintmax_t, fs::path>> entries;
  for (fs::directory_iterator item(folder, error); !error && item != fs::directory_iterator(); item.increment(error)) {
    std::error_code gone;
    const std::string name = item->path().filename().string();
    const fs::file_time_type used = item->last_write_time(gone);
    if (!gone && name.starts_with(ScratchFolder::kPrefix) && fs::file_time_type::clock::now() - used > kAbandonedAfter)
      fs::remove_all(*item, gone);
    const uintmax_t size = gone || !name.starts_with(kEntryPrefix) ? 0 : item->file_size(gone);
    if (!gone && size > 0) entries.emplace_back(used, size, item->path());
  }
  std::sort(entries.rbegin(), entries.rend());
  // Large entries get only the room that the others leave, but the latest of them is kept whatever its size.
  const auto isSmall = [limit](const auto& entry) { return static_cast<int64_t>(std::get<1>(entry)) <= limit / 2; };
  if (const auto large = std::stable_partition(entries.begin(), entries.end(), isSmall); large != entries.end())
    entries.erase(large);
  for (const auto& [used, size, path] : entries) {
    limit -= static_cast<int64_t>(size);
    if (limit < 0) fs::remove(path, error);
  }
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& path) : handle_(os::loadLibrary(path)) {}

// The loader shares a file that is loaded twice.
SharedLibrary SharedLibrary::privateCopy(const std::string& path) {
  const fs::path folder = os::pathOf(path).parent_path();
  const ScratchFolder scratch(os::isWritable(folder) ? folder : fs::path());
  writeFile(scratch.file("kernel.so"), readFile(path));
  return SharedLibrary(scratch.file("kernel.so"));
}

void* SharedLibrary::find(const std::string& symbol) const { return os::findSymbol(handle_.get(), symbol); }

int64_t cacheLimit(int64_t megabytes) {
  const std::string given = environment("WEFT_CACHE_MEGABYTES");
  if (megabytes == 0) megabytes = given.empty() ? kUsualMegabytes : parseInteger(given).value_or(-1);
  if (megabytes < 1 || megabytes > INT32_MAX) fail("the size of the cache must be a positive number of megabytes");
  return megabytes << 20;
}

LoadedLibrary loadOrBuild(const GeneratedCode& code, const HostCompiler& compiler, const std::string& folder,
                          int64_t limit) {
  const std::string source = code.source + code.trampolines;
  const fs::path cache = chooseFolder(folder);
  const std::string key = "\nweft cache 2\n" + compiler.identity() + source +
                          (code.weights.empty() ? "" : checksumOf(code.weights.bytes()));
  const fs::path path = cache / str("{}{}.so", kEntryPrefix, checksumOf(key));
  const bool exists = !cache.empty() && prepare(cache);
  if (const auto library = exists ? tryEntry(path, key, code.hasState) : std::nullopt)
    return {*library, true, path.filename().string()};

  const bool keeps = exists && os::isWritable(cache);
  const ScratchFolder scratch(keeps ? cache : fs::path());
  // The loader knows a library by its path, which must therefore differ between kernels.
  const std::string draft = scratch.file(path.filename().string());
  fs::rename(os::pathOf(compiler.build(source, code.weights, scratch)), os::pathOf(draft));
  seal(draft, key);
  const SharedLibrary library(draft);
  std::error_code error;
  if (keeps) fs::rename(os::pathOf(draft), path, error);
  if (keeps && !error) trim(cache, limit);
  return {library, false, path.filename().string()};
}

std::optional<SharedLibrary> loadEntry(const std::string& folder, const std::string& entry) {
  return tryEntry(chooseFolder(folder) / entry, "", false);
}

std::optional<std::string> readNote(const std::string& folder, const std::string& key) {
  const fs::path cache = chooseFolder(folder);
  if (cache.empty() || !prepare(cache)) return std::nullopt;
  try {
    if (!isSound(pathOfNote(cache, key), key)) return std::nullopt;
    const std::string entry = readFile(pathOfNote(cache, key).string());
    return entry.substr(0, entry.size() - key.size() - kChecksumLength);
  } catch (const Error&) {
    return std::nullopt;  // another process has just removed it
  }
}

void writeNote(const std::string& folder, const std::string& key, std::string_view text) {
  const fs::path cache = chooseFolder(folder);
  if (cache.empty() || !os::isWritable(cache)) return;
  const ScratchFolder scratch(cache);
  writeFile(scratch.file("note"), text);
  seal(scratch.file("note"), key);
  std::error_code ignored;
  fs::rename(os::pathOf(scratch.file("note")), pathOfNote(cache, key), ignored);
}

}  // namespace weft
