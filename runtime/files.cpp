#include "runtime/files.h"

#include <array>
#include <fstream>
#include <iostream>
#include <random>

#include "ir/support.h"
#include "os/os.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void failOn(std::string_view verb, const std::string& path) {
  fail("cannot {} '{}': {}", verb, path, std::generic_category().message(errno));
}

void writeTo(std::ostream& stream, Producer produce, const std::string& name) {
  if (!stream) failOn("write", name);
  produce([&](std::string_view bytes) {
    if (!stream.write(bytes.data(), std::ssize(bytes)).flush()) failOn("write", name);
  });
}

void writeAs(const std::string& path, std::ios::openmode mode, Producer produce, const std::string& name) {
  std::ofstream file(os::pathOf(path), std::ios::binary | mode);
  writeTo(file, produce, name);
  file.close();
  if (!file) failOn("write", name);
}

std::string randomName(std::string_view prefix) {
  std::random_device random;
  return str("{}{:08x}{:08x}", prefix, random(), random());
}

}  // namespace

std::string readFile(const std::string& path, int64_t limit) {
  std::ifstream file;
  if (path != "-") file.open(os::pathOf(path), std::ios::binary);
  std::istream& source = path == "-" ? std::cin : file;
  if (!source) failOn("read", path);
  std::error_code isStream;
  const auto size = path == "-" ? 0 : static_cast<int64_t>(fs::file_size(os::pathOf(path), isStream));
  std::string bytes;
  if (size > 0 && size <= limit) bytes.reserve(size);
  std::array<char, 1 << 16> chunk{};
  while (std::max<int64_t>(size, std::ssize(bytes)) <= limit) {
    if (source.eof()) return bytes;
    if (source.read(chunk.data(), chunk.size()).bad()) failOn("read", path);
    bytes.append(chunk.data(), source.gcount());
  }
  fail("'{}' is too large: the limit is {} bytes", path, limit);
}

std::string checksumOf(std::string_view bytes) { return str("{:016x}", std::hash<std::string_view>()(bytes)); }

std::string checksumOfFile(const std::string& path, int64_t bytesLeftOut) {
  std::ifstream file(os::pathOf(path), std::ios::binary | std::ios::ate);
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
      path, std::ios::app, [&](Writer write) { write(bytes); }, path);
}

void writeFile(const std::string& path, std::string_view bytes) {
  writeAs(
      path, std::ios::trunc, [&](Writer write) { write(bytes); }, path);
}

OutputFiles::~OutputFiles() {
  std::error_code ignored;
  for (const auto& [draft, target] : staged_) fs::remove(draft, ignored);
}

void OutputFiles::add(const std::string& path, std::string_view bytes, bool isExecutable) {
  addPieces(
      path, [&](Writer write) { write(bytes); }, isExecutable);
}

void OutputFiles::addPieces(const std::string& path, Producer produce, bool isExecutable) {
  if (path == "-") return writeTo(std::cout, produce, "the standard output");
  std::error_code ignored;
  const fs::path given = os::pathOf(path);
  const fs::file_status existing = fs::status(given, ignored);
  const bool exists = fs::exists(existing);
  if (exists && !fs::is_regular_file(existing)) return writeAs(path, std::ios::trunc, produce, path);
  if (exists && !os::isWritable(given)) failOn("write", path);
  const fs::path target = exists ? fs::canonical(given, ignored) : given;
  const fs::path draft = target.parent_path() / (randomName(".weft-") + ".tmp");
  staged_.emplace_back(draft, target);
  writeAs(draft.string(), std::ios::trunc, produce, path);
  // Whoever may read a new program may run it.
  const auto readers = static_cast<unsigned>(fs::status(draft, ignored).permissions()) & 0444U;
  if (isExecutable) fs::permissions(draft, static_cast<fs::perms>(readers >> 2U), fs::perm_options::add, ignored);
  if (exists) fs::permissions(draft, existing.permissions(), ignored);
}

void OutputFiles::commit() {
  for (const auto& [draft, target] : staged_) {
    std::error_code error;
    fs::rename(draft, target, error);
    if (error) fail("cannot write '{}': {}", target.string(), error.message());
  }
  staged_.clear();
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::error_code error;
  const fs::path base = parent.empty() ? fs::temp_directory_path(error) : parent;
  if (error) fail("cannot use the folder for temporary files, '{}': {}", environment("TMPDIR"), error.message());
  const fs::path path = fs::absolute(base / randomName(kPrefix));
  if (!os::makePrivateFolder(path)) failOn("create", path.string());
  path_ = path;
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
