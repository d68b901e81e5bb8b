// Large constants. They are no part of the C++ proper, but follow it as a few lines for the assembler, which take in a
// file or spell the bytes out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

class Weights {
 public:
  void reserve(size_t bytes) { bytes_.reserve(bytes); }
  void add(std::string label, std::string_view bytes);

  bool empty() const { return parts_.empty(); }
  /// What the file holds.
  const std::string& bytes() const { return bytes_; }
  std::string takeBytes() { return std::move(bytes_); }
  /// The lines that take in that file under this path.
  std::string takenFrom(std::string_view path) const;
  /// The lines that need no file.
  std::string inlined() const;

 private:
  struct Part {
    std::string label;
    size_t offset;
    size_t size;
  };

  std::vector<Part> parts_;
  std::string bytes_;
};

}  // namespace weft
