// Moves ops into a private function, and lets those of one form share it.
#pragma once

#include "ir/dialects/func.h"
#include "passes/transform/symbols.h"

namespace weft {

/// Up to this many loop nests read best where they stand. More are worth functions of their own.
inline constexpr int kMostNests = 5;

/// A copy of some ops of a function as a function of its own, which has no name yet.
struct Extraction {
  Function callee;
  /// What its arguments stand for.
  Values arguments = {};
  /// The callee's value for each one of the caller.
  Mapping values = {};

  /// The ops are in one region and in order. Of the values that they take from outside, those that `isRebuilt` are
  /// computed again within the callee.
  static Extraction of(Function caller, const Ops& ops, FunctionRef<bool(Value)> isRebuilt);
  /// Calls `function`, which has the callee's form, in front of the last op.
  Op* call(Function function, Op* last) const;
};

/// Whether the op can move to a callee: nothing within it calls, frees or can fail, other than an allocation if
/// allowed.
bool canExtract(Op* op, bool mayAllocate);
/// Whether it looks like the arena, or a part of it that holds further temporaries.
bool isScratch(Value memref);
/// The name that generated code has for the value, such as `image_dim2`, or nothing.
std::string nameInSource(Value value);
bool haveSameForm(Function left, Function right);
/// Whether the value is better built in a callee than passed: a constant, or a table that unrolling makes into some.
bool isLiteral(Value value);
/// Erases the ops of the region itself that have no use or effect.
void eraseDeadOps(const Region& body);

}  // namespace weft
