#pragma once

#include "rewrite/rewrite.h"

namespace weft {

/// What every driver does with one op: find the patterns for it, and try them in order.
class PatternTable {
 public:
  explicit PatternTable(const Patterns& patterns);

  /// The pattern that applied, or null.
  const Pattern* tryOn(Op* op, Rewriter& rewriter);

 private:
  using Candidates = std::vector<const Pattern*>;
  const Candidates& candidatesFor(const OpDef& def);

  Candidates all_;
  std::vector<std::optional<Candidates>> byOp_;
};

/// The ops within `root`, without it, each before those that it holds.
Ops opsWithin(Op* root);

}  // namespace weft
