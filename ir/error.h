// Places in the input, and the two kinds of error that weft throws.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// An op that the user wrote, or a node of their model, as generated code and messages name it once it is lowered.
struct SourceOp {
  /// What it computes, as a part of a function's name: `conv3x3`.
  std::string kind;
  /// For a node: its op, its name, and the types of its results.
  std::string op = {};
  std::string name = {};
  std::string types = {};
};

/// A text that weft read. One without text stands for a file that the IR was made from.
class SourceFile {
 public:
  SourceFile(std::string name, std::string text, bool isListing = false);

  const std::string& name() const { return name_; }
  std::string_view text() const { return text_; }
  /// Whether the text is weft's own listing of a binary file, whose lines mean nothing to the user.
  bool isListing() const { return isListing_; }
  int lineAt(uint32_t offset) const;
  int columnAt(uint32_t offset) const;
  /// The reverse, counted from 1. Nothing where the text has no such line.
  std::optional<uint32_t> offsetOf(int64_t line, int64_t column) const;

 private:
  friend class Context;
  friend struct Location;
  /// For the places that a `loc(...)` has named, the line on which the first such stands.
  std::map<uint32_t, int> mentions_;
  mutable std::map<uint32_t, SourceOp> sourceOps_;
  bool isListing_;
  std::string name_;
  std::string text_;
  std::vector<uint32_t> lineStarts_;
};

/// A place in a file; `Context::locate` makes one. The offset counts bytes, or where the file has no text is the line
/// number itself, with a column in its high bits.
struct Location {
  const SourceFile* file = nullptr;
  uint32_t offset = 0;

  explicit operator bool() const { return file != nullptr; }
  int line() const { return file ? file->lineAt(offset) : 0; }
  /// The line of the IR text that an op with this place was read from.
  int lineOfText() const;
  /// What stands there, or null. Importers and `lower-array` record it.
  const SourceOp* sourceOp() const;
  void record(SourceOp op) const;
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
