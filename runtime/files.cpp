#include "runtime/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <random>

#include "ir/support.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void failOn(std::string_view verb, const std::string& path) {
  fail("cannot {} '{}': {}", verb, path, std::generic_category().message(errno));
}

void writeAll(int descriptor, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) failOn("write", name);
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags, mode_t mode = 0)
      : number_(open(path.c_str(), flags | O_CLOEXEC, mode)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { finish(); }

  int number() const { return number_; }
  bool finish() { return number_ < 0 || close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

void writeAs(const std::string& path, int flags, mode_t mode, Producer produce, const std::string& name) {
  Descriptor file(path, O_WRONLY | O_CREAT | flags, mode);
  if (file.number() < 0) failOn("write", name);
  produce([&](std::string_view bytes) { writeAll(file.number(), bytes, name); });
  if (!file.finish()) failOn("write", name);
}

}  // namespace

std::string readFile(const std::string& path, int64_t limit) {
  const Descriptor file(path == "-" ? "/dev/null" : path, O_RDONLY);
  const int source = path == "-" ? STDIN_FILENO : file.number();
  struct stat facts {};
  if (source < 0 || fstat(source, &facts) != 0) failOn("read", path);
  std::string bytes;
  if (facts.st_size <= limit) bytes.reserve(facts.st_size);
  std::array<char, 1 << 14> chunk{};
  while (std::max<int64_t>(facts.st_size, static_cast<int64_t>(bytes.size())) <= limit) {
    const ssize_t got = read(source, chunk.data(), chunk.size());
    if (got == 0) return bytes;
    if (got < 0 && errno != EINTR) failOn("read", path);
    bytes.append(chunk.data(), std::max<ssize_t>(got, 0));
  }
  fail("'{}' is too large: the limit is {} bytes", path, limit);
}

std::string checksumOf(std::string_view bytes) { return str("{:016x}", std::hash<std::string_view>()(bytes)); }

std::string checksumOfFile(const std::string& path, int64_t bytesLeftOut) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  std::string chunk(size_t{1} << 18, '\0');
  std::string checksum = checksumOf("");
  int64_t left = static_cast<int64_t>(file.tellg()) - bytesLeftOut;
  for (file.seekg(0); file && left > 0; left -= file.gcount()) {
    file.read(chunk.data(), std::min<int64_t>(left, std::ssize(chunk)));
    checksum = checksumOf(checksum + checksumOf(std::string_view(chunk).substr(0, file.gcount())));
  }
  if (!file) failOn("read", path);
  return checksum;
}

void appendToFile(const std::string& path, std::string_view bytes) {
  writeAs(
      path, O_APPEND, 0666, [&](Writer write) { write(bytes); }, path);
}

void writeFile(const std::string& path, std::string_view bytes) {
  writeAs(
      path, O_TRUNC, 0666, [&](Writer write) { write(bytes); }, path);
}

OutputFiles::~OutputFiles() {
  for (const auto& [draft, target] : staged_) unlink(draft.c_str());
}

void OutputFiles::add(const std::string& path, std::string_view bytes, bool isExecutable) {
  addPieces(
      path, [&](Writer write) { write(bytes); }, isExecutable);
}

void OutputFiles::addPieces(const std::string& path, Producer produce, bool isExecutable) {
  if (path == "-")
    return produce([](std::string_view bytes) { writeAll(STDOUT_FILENO, bytes, "the standard output"); });
  struct stat existing {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) return writeAs(path, O_TRUNC, 0666, produce, path);
  if (exists && access(path.c_str(), W_OK) != 0) failOn("write", path);
  std::error_code ignored;
  const fs::path target = exists ? fs::canonical(path, ignored) : fs::path(path);
  const fs::path draft = target.parent_path() / str(".weft-{:08x}.tmp", std::random_device()());
  staged_.emplace_back(draft, target);
  writeAs(draft, O_EXCL, isExecutable ? 0777 : 0666, produce, path);
  if (exists) chmod(draft.c_str(), existing.st_mode);
}

void OutputFiles::commit() {
  for (const auto& [draft, target] : staged_) {
    if (rename(draft.c_str(), target.c_str()) != 0) failOn("write", target);
  }
  staged_.clear();
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  const std::string temporary = environment("TMPDIR");
  std::string pattern =
      (parent.empty() ? fs::path(temporary.empty() ? "/tmp" : temporary) : parent) / str("{}XXXXXX", kPrefix);
  if (!mkdtemp(pattern.data())) failOn("create", pattern);
  path_ = fs::absolute(pattern);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace weft
