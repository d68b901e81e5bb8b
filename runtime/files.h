#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ir/function_ref.h"

namespace weft {

/// `-` is the standard input. Throws an Error for a file that cannot be read or is larger than `limit`.
std::string readFile(const std::string& path, int64_t limit = INT64_MAX);
/// 16 hexadecimal digits. That of a file leaves out its last bytes, and never holds much of it in memory.
std::string checksumOf(std::string_view bytes);
std::string checksumOfFile(const std::string& path, int64_t bytesLeftOut = 0);
void appendToFile(const std::string& path, std::string_view bytes);
/// Throws an Error, with the system's reason, unless every byte is written.
void writeFile(const std::string& path, std::string_view bytes);

using Writer = FunctionRef<void(std::string_view)>;
using Producer = FunctionRef<void(Writer)>;

/// Files that replace existing ones only once all of them have been written in full.
class OutputFiles {
 public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  /// `-` is the standard output.
  void add(const std::string& path, std::string_view bytes, bool isExecutable = false);
  /// `produce` hands the content, piece by piece, to the function that it is given.
  void addPieces(const std::string& path, Producer produce, bool isExecutable = false);
  void commit();

 private:
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> staged_;  // each draft and its target
};

/// A private folder that is removed with all it holds.
class ScratchFolder {
 public:
  static constexpr std::string_view kPrefix = ".weft-scratch-";

  /// Within `parent`, or with an empty one among the system's temporary files.
  explicit ScratchFolder(const std::filesystem::path& parent = {});
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::string file(std::string_view name) const { return (path_ / name).string(); }

 private:
  std::filesystem::path path_;
};

/// The value of an environment variable; empty where it is not set.
std::string environment(const char* name);

}  // namespace weft
