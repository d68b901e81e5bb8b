// Large constants. They follow the code, from a file or written out: as bytes for the assembler, or for ISO C++ as the
// text of their definitions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

class Weights {
 public:
  void reserve(size_t bytes) { bytes_.reserve(bytes); }
  /// Returns the line that declares the bytes as this C++ variable, such as `float w[300]`.
  std::string add(const std::string& variable, const std::string& label, std::string_view bytes);
  void addDefinition(std::string_view code) { bytes_ += code; }

  bool empty() const { return bytes_.empty(); }
  /// What the file holds.
  const std::string& bytes() const { return bytes_; }
  std::string takeBytes() { return std::move(bytes_); }
  /// The lines that take in the file of this path. Given where the source is saved, they also find it from there.
  std::string takenFrom(const std::string& path, const std::string& sourcePath = {}) const;
  /// The lines that need no file.
  std::string inlined() const;

 private:
  struct Part {
    std::string label;
    size_t offset;
    size_t size;
  };

  /// The statement that defines all parts, around the lines for their bytes.
  std::string assembly(const std::string& data) const;

  /// None where the constants are text.
  std::vector<Part> parts_;
  std::string bytes_;
};

}  // namespace weft
