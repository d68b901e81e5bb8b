// Builds the structured op for an array op, one operand at a time.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

class LoopNest {
 public:
  LoopNest(Builder& builder, int numLoops) : builder_(builder), extents_(numLoops) {}
  LoopNest(Builder& builder, const Indices& extents) : builder_(builder), extents_(extents.begin(), extents.end()) {}

  /// Each axis of the input runs along one of the loops; -1 stands for an axis of extent 1 that none does.
  void read(Value input, const Ints& loops);
  void read(Value input, const AffineMap& map);
  /// Aligns the input with the end of `shape`, whose axes are the loops.
  void readBroadcast(Value input, const Shape& shape);

  /// The result's axes run along these loops. The others are reductions, which start from `initial`.
  Value build(const Ints& loops, Type element, Value initial, ScalarBody body);
  /// The same for a sum of products, as a named op where there is one.
  Value buildContraction(const Ints& loops, Type element, ScalarBody body);

 private:
  Value start(const Ints& loops, Type element, Value initial);
  Value finish(Op* op);

  Builder& builder_;
  std::vector<std::optional<Index>> extents_;
  std::vector<bool> isParallel_;
  Values inputs_;
  AffineMaps maps_;
  /// Whether the extents come from the operands, which must then agree.
  bool needsChecks_ = false;
};

/// `array.NAME` on two signless elements, whose type was `element` before.
Value combineElements(Builder& builder, std::string_view name, Value left, Value right, Type element);
Value neutralElement(Builder& builder, std::string_view name, Type element);

}  // namespace weft
