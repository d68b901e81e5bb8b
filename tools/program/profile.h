// `weft bench --profile`: the program with a clock reading behind each loop nest, and the table of what they gave.
#pragma once

#include "ir/dialects/structured.h"
#include "runtime/compilation.h"

namespace weft {

/// Whether the op's steps count towards GFLOP/s.
bool sumsProducts(const Structured& op);

class Profile {
 public:
  /// Compiles the program with one more argument, for its counters.
  Profile(const std::string& text, Options options);

  /// Calls it for about this long, and describes each nest, the slowest first.
  std::string measure(Arrays arguments, double seconds) const;

 private:
  void instrument(Op* module);
  void instrument(Region& region);
  void addLap(Builder& builder, const std::vector<Op*>& ops);

  std::optional<Kernel> kernel_;
  Strings names_;
  Value counters_;
};

}  // namespace weft
