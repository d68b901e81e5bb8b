#include "rewrite/pattern_table.h"

#include "ir/support.h"

namespace weft {

PatternTable::PatternTable(const Patterns& patterns) {
  for (const Pattern& pattern : patterns) {
    const auto isLower = [&](const Pattern* other) { return other->priority < pattern.priority; };
    all_.insert(std::find_if(all_.begin(), all_.end(), isLower), &pattern);
  }
}

const PatternTable::Candidates& PatternTable::candidatesFor(const OpDef& def) {
  if (def.index >= count(byOp_)) byOp_.resize(def.index + 1);
  std::optional<Candidates>& candidates = byOp_[def.index];
  if (!candidates) {
    candidates = all_;
    std::erase_if(*candidates,
                  [&](const Pattern* pattern) { return !pattern->root.empty() && pattern->root != def.name; });
  }
  return *candidates;
}

const Pattern* PatternTable::tryOn(Op* op, Rewriter& rewriter) {
  Observer& observer = op->context().observer();
  for (const Pattern* pattern : candidatesFor(op->def())) {
    rewriter.insertBefore(op);
    rewriter.setLocation(op->location());
    Outcome outcome = rewriter.skip("");
    try {
      withLocation(op->location(), [&] { outcome = pattern->apply(op, rewriter); });
    } catch (const InternalError& error) {
      throw InternalError(str("in the pattern '{}': {}", pattern->name, error.what()));
    }
    if (outcome == Outcome::Applied) {
      observer.patternApplied(pattern->name, op);
      return pattern;
    }
    // A pattern for all ops has nothing to say about most of them.
    if (!pattern->root.empty() || !rewriter.skipReason().empty())
      observer.patternSkipped(pattern->name, op, rewriter.skipReason());
  }
  return nullptr;
}

Ops opsWithin(Op* root) {
  Ops ops = root->collect();
  ops.erase(ops.begin());
  return ops;
}

int64_t applyOnce(Op* root, const Patterns& patterns, Order order) {
  PatternTable table(patterns);
  Rewriter rewriter(root->context(), root->body(), root->location());
  Ops ops = opsWithin(root);
  if (order == Order::Backward) std::reverse(ops.begin(), ops.end());
  return std::count_if(ops.begin(), ops.end(), [&](Op* op) { return !op->isErased() && table.tryOn(op, rewriter); });
}

}  // namespace weft
