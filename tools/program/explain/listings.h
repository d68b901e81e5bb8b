// The texts that the page shows, without weights. A line that several of them have is stored once.
#pragma once

#include "codegen/codegen.h"
#include "ir/support.h"

namespace weft {

struct Listing {
  std::string text;
  /// For each line, the line of the input that it comes from, or 0.
  std::vector<int> from = {};
  /// Pairs of one of its lines, from 0, and a further line of the input whose op that holds as an expression.
  Ints merged = {};

  /// A model's listings hold no array of floats at all, and those of other programs no large one.
  static Listing of(Op* module, bool isModel);
  static Listing of(const GeneratedCode& code, bool isModel);
  static Listing of(const SourceFile& input);
};

class LinePool {
 public:
  /// The listing as JSON, which refers to the pool's lines.
  std::string add(const Listing& listing);
  /// The same, or `null` if all the JSON would then take more than this many bytes.
  std::string addWithin(const Listing& listing, size_t budget);
  std::string json() const { return "[" + lines_ + "]"; }

 private:
  std::unordered_map<std::string, size_t> positions_;
  std::string lines_;
  size_t listed_ = 0;
};

}  // namespace weft
