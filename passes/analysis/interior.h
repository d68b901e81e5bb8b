// Where the tests and clamps hold that an elementwise op puts on its indices, as a pad does.
#pragma once

#include <array>

#include "passes/analysis/evolution.h"

namespace weft {

/// The tests that all have to hold for this one to.
Values conjunctsOf(Value test);

/// Where along one loop all the tests of the body hold.
struct Interior {
  Indices lowers = {0};
  Indices uppers = {};
  /// The tests, and the clamps with what they pass on.
  Values tests = {};
  Mapping same = {};
  /// The bounds that tests give, lower ones first.
  std::array<Indices, 2> tested = {Indices{0}, Indices()};

  static Interior of(const Structured& op, int loop);

  /// The index as it is in the interior, where its clamps do nothing. It is invariant or has unit stride.
  std::optional<LinearIndex> linearOf(const Evolution& evolution, Value index) const;
  /// Whether no clamp narrows it further than the tests do.
  bool testsClamps() const;
  bool isWhole() const { return lowers.size() == 1 && uppers.empty(); }
};

}  // namespace weft
