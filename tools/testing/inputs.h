// Inputs on which a wrong pass is likely to show.
#pragma once

#include <random>

#include "runtime/compilation.h"

namespace weft::testing {

/// Sums of the floats of each kind are exact in any order, where the program has sums, so that a pass which regroups
/// them breaks no tie.
class Inputs {
 public:
  explicit Inputs(Function function);

  static int numKinds();
  /// For messages.
  static std::string_view nameOf(int kind);
  /// The parameters must have no `?`.
  Arrays draw(const Parameters& parameters, int kind, uint64_t seed) const;

  /// What the numbers of the program's constants are, and whether it may add floats in another order.
  struct Facts {
    std::vector<double> floats;
    Ints integers;
    bool regroups = false;
  };

 private:
  Facts facts_;
};

}  // namespace weft::testing
