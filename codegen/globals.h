// The globals of a generated file. Targets that hold the same constant share one copy.
#pragma once

#include "codegen/memory_emitter.h"
#include "codegen/weights.h"

namespace weft {

/// The declarations, as those of symbols that no other library sees.
std::string withinLibrary(const std::string& declarations);
/// ISO C++ code includes the C library's headers, so its own names stand in this namespace.
inline std::string namespaceOf(const std::string& symbol) { return symbol + "_code"; }

class GlobalTable {
 public:
  GlobalTable(FileState& file, std::string symbol) : file_(file), symbol_(std::move(symbol)) {}

  /// The C++ name of a `memref.global`.
  std::string nameOf(const Op* global);
  /// Defines those that the code uses: short ones `early`, long ones `late`, and the longest as weights.
  void define(const Identifiers& used, CodeLines& early, CodeLines& late, Weights& weights);
  bool hasMutable() const;

 private:
  struct Global {
    const Op* op;
    std::string name;
  };

  struct Places {
    CodeLines& early;
    CodeLines& imported;
    CodeLines& late;
  };

  void define(int position, const Places& places, Weights& weights);
  void fillAtStart(CodeLines& code, const std::string& name, const std::string& array, Attr splat);

  FileState& file_;
  std::string symbol_;
  std::vector<Global> globals_;
  /// Positions by the name in the IR.
  std::multimap<std::string, int> positions_;
};

}  // namespace weft
