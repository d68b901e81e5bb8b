// Places in the input, and the two kinds of error that weft throws.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// A text that weft read. One without text stands for a C++ file whose expressions built the IR.
class SourceFile {
 public:
  SourceFile(std::string name, std::string text);

  const std::string& name() const { return name_; }
  std::string_view text() const { return text_; }
  int lineAt(uint32_t offset) const;
  int columnAt(uint32_t offset) const;

 private:
  std::string name_;
  std::string text_;
  std::vector<uint32_t> lineStarts_;
};

/// A byte offset into a file, or the line number itself where the file has no text.
struct Location {
  const SourceFile* file = nullptr;
  uint32_t offset = 0;

  explicit operator bool() const { return file != nullptr; }
  int line() const { return file ? file->lineAt(offset) : 0; }
  /// `file:line:col: severity: message`, then the source line and a caret.
  std::string render(std::string_view severity, std::string_view message) const;
};

/// Bad input, or a run that failed. `what()` is the whole diagnostic. It may outlive the context.
class Error : public std::runtime_error {
 public:
  explicit Error(std::string message, Location location = {});

  const std::string& message() const { return message_; }
  const std::string& file() const { return file_; }
  /// Counts from 1; 0 where no place is known.
  int line() const { return line_; }

 private:
  std::string message_;
  std::string file_;
  int line_;
};

/// A broken invariant: a fault in weft or in an extension, never in the input.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace weft
