// Scalar evolution: how the values in the body of a structured op or a loop change with its loops.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

/// For each loop, whether a value may change with it.
using LoopSet = std::vector<bool>;

/// A minimum or a maximum with a value from outside, applied to an index whose offset was this at that point.
struct Clamp {
  const Op* op;
  Index offset;
  Index limit;
};

/// `offset + strides[0] * i + strides[1] * j + ...`, but for its clamps. The offset changes with no loop.
struct LinearIndex {
  Ints strides;
  Index offset;
  std::vector<Clamp> clamps = {};

  bool isInvariant() const;
  /// The loop whose stride is 1 if all others are 0, and else -1.
  int unitStrideLoop() const;
  /// The value, clamps included, at a trip of that loop.
  Index at(Builder& builder, const Index& trip) const;
};

class Evolution {
 public:
  explicit Evolution(const Structured& op);
  explicit Evolution(Loop loop);

  LoopSet loopsOf(Value value) const;
  bool isInvariant(Value value) const;
  std::optional<LinearIndex> linearOf(Value index) const;
  /// The same, where the offset can be computed in front of the op.
  std::optional<LinearIndex> linearOutside(Value index) const;
  /// The `unitStrideLoop` of such an index, or -1. A range of that loop reaches no more elements than it has trips.
  int unitStrideLoop(Value index) const;

 private:
  void visitBody();
  std::optional<LinearIndex> combine(const Op* op) const;
  std::optional<LinearIndex> clamp(const Op* op) const;
  LinearIndex variableOf(int loop) const;

  Op* owner_;
  int numLoops_;
  ValueMap<LoopSet> loops_;
  ValueMap<LinearIndex> linear_;
};

/// An index as arithmetic on loop variables and other values, whether `affine` or `arith` ops compute it.
Index arithmeticOf(Value index);

}  // namespace weft
