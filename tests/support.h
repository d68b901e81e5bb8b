// What weft's own tests need beyond the public kit.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>

#include "ir/support.h"
#include "runtime/files.h"
#include "tools/testing/testing.h"

namespace weft::testing {

std::string sourcePath(const std::string& relative);
std::string readSource(const std::string& relative);
/// The files with this extension under a folder of the checkout, sorted, as paths from its top.
Strings sourceFiles(const std::string& folder, const std::string& extension);
bool mentions(std::string_view text, std::string_view words);

int occurrences(const std::string& text, const std::string& word);

/// The IR after the default pipeline for x86-64-v3.
std::string lowered(const std::string& text);
/// The bytes of its arena, where the extents are static.
int64_t scratchBytes(const std::string& text, int threads = 1);
/// The bound that the header states for a workspace.
int64_t workspaceBytes(const Source& source);

/// A vector of the type, from numbers such as `"1 -2 nan"`.
Array numbers(DType type, std::string_view text);
/// `tensor<2x3xf32>`
std::string tensorType(const Array& array);
/// Whether the interpreter and compiled code both give these results.
Verdict gives(const std::string& text, const Arrays& arguments, const Arrays& expected, Tolerance tolerance = {},
              Options options = {});

/// A program whose arguments after the first are constants. All are small whole numbers.
struct Network {
  explicit Network(std::string given);

  /// For x86-64-v3.
  std::string source() const;
  /// What the interpreter gives for this first argument.
  Array expectedFor(const Array& first) const;
  Verdict isRight() const;

  std::string text;
  Arrays inputs;
  Options options;
};

struct Finished {
  int status;
  /// Both output streams.
  std::string output;
};

/// A folder in which a test runs shell commands. `weft` and `$CXX` are the ones under test.
class Workspace {
 public:
  std::string path(std::string_view name) const { return folder_.file(name); }
  void write(std::string_view name, std::string_view content) const { writeFile(path(name), content); }
  std::string read(std::string_view name) const { return readFile(path(name)); }
  Finished run(const std::string& command) const;
  /// Passes if the command has this status, and its output these words.
  Verdict expect(const std::string& command, int status = 0, std::string_view words = {}) const;

 private:
  ScratchFolder folder_;
};

}  // namespace weft::testing
