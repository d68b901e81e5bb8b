// Patterns, the rewriter that they work through, and the drivers that apply them. Knows no dialect.
#pragma once

#include <functional>

#include "../ir/builder.h"

namespace weft {

enum class Outcome : uint8_t { Skipped, Applied };

/// A builder that also replaces, erases and updates ops, and tells the driver what to look at again.
class Rewriter : public Builder {
 public:
  using Builder::Builder;

  /// Ends a pattern that changed nothing. The reason reaches the context's Observer.
  Outcome skip(std::string_view reason);
  /// Replaces the op's results and erases it. A replacement without a name takes that of the result.
  Outcome replace(Op* op, const Values& replacements);
  Outcome replace(Op* op, Value replacement) { return replace(op, Values{replacement}); }
  Outcome erase(Op* op);
  /// Runs `change`, which alters the op in place.
  Outcome update(Op* op, FunctionRef<void()> change);
  void replaceUses(Value value, Value replacement);
  /// Moves the region's ops in front of the insertion point, and returns what it yields.
  Values inlineRegion(Region& region, const Values& arguments);

  /// During a conversion, the value in its converted type. Otherwise the value itself.
  virtual Value converted(Value value) { return value; }
  Values converted(const Values& values);
  /// During a conversion, gives the region's arguments their converted types.
  virtual void convertArguments(Region& /*region*/) {}

  std::string_view skipReason() const { return skipReason_; }

 protected:
  /// The op's operands, or the uses of its results, have changed.
  virtual void notifyChanged(Op* /*op*/) {}
  /// What stands for a value of this type, given its replacement.
  virtual Value adapt(Value replacement, Type /*type*/) { return replacement; }

 private:
  void notifyProducers(const Op* op);

  std::string skipReason_;
};

/// A rule that decides first and changes afterwards, so that nothing needs undoing. The rewriter inserts in front
/// of the op, with its location.
struct Pattern {
  std::string name;
  /// The name of the ops to try it on; empty for all.
  std::string root;
  std::function<Outcome(Op*, Rewriter&)> apply;
  /// Higher ones are tried first, and equal ones in the order given.
  int priority = 0;
};

using Patterns = std::vector<Pattern>;

/// Applies patterns, folds and removes dead ops within `root` until nothing changes. Returns how many patterns
/// applied. Throws an InternalError that names the busiest ones after `rewritesPerOp` times the number of ops.
int64_t applyGreedily(Op* root, const Patterns& patterns, int rewritesPerOp = 100);

enum class Order : uint8_t { Forward, Backward };

/// Offers each op that is within `root` now to the patterns, once. Forward visits an op before those that it holds.
int64_t applyOnce(Op* root, const Patterns& patterns, Order order = Order::Forward);

enum class Legality : uint8_t { Unknown, Legal, Illegal };

/// What a conversion is to leave, and how types change on the way.
class Conversion {
 public:
  /// `name` is an op or a dialect. An op's entry goes before its dialect's.
  Conversion& allow(std::string name) {
    return allowIf(std::move(name), [](Op*) { return true; });
  }
  Conversion& forbid(std::string name) {
    return allowIf(std::move(name), [](Op*) { return false; });
  }
  Conversion& allowIf(std::string name, std::function<bool(Op*)> isLegal);
  /// The converter returns its argument for a type that stays.
  Conversion& convertTypes(std::function<Type(Type)> converter);

  Legality legalityOf(Op* op) const;
  Type convert(Type type) const { return converter_ ? converter_(type) : type; }

  /// Converts what the patterns can. An illegal op that is left is an Error; an unknown one stays, joined to its
  /// converted neighbours by `builtin.unrealized_conversion_cast`.
  void applyPartially(Op* root, const Patterns& patterns) const { apply(root, patterns, false); }
  /// The same, but every op that is left must be legal.
  void applyFully(Op* root, const Patterns& patterns) const { apply(root, patterns, true); }

 private:
  void apply(Op* root, const Patterns& patterns, bool isFull) const;

  std::unordered_map<std::string, std::function<bool(Op*)>> rules_;
  std::function<Type(Type)> converter_;
};

/// Lets a pattern match only ops that carry one of some marks, or with no marks given those that carry none, and then
/// sets another mark. This orders patterns, and keeps one that updates in place from applying twice.
struct MarkerFilter {
  static constexpr std::string_view kAttr = "weft.marker";

  std::vector<std::string> match = {};
  /// Empty removes the mark.
  std::string replacement = {};

  bool accepts(const Op* op) const;
  void mark(Op* op) const;
};

}  // namespace weft
