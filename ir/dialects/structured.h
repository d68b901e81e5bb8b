// The one description of a structured op: the kinds of its loops, a map from the loops to each operand, and a
// scalar body. Tiling, fusion and lowering are written against it alone.
#pragma once

#include "../index.h"
#include "arith.h"
#include "weft_attrs.h"

namespace weft {

/// A view of any op with the trait `kStructured`: `linalg.generic`, the named ops, or an embedder's own.
class Structured {
 public:
  explicit Structured(Op* op);
  static std::optional<Structured> match(Op* op);

  Op* op() const { return op_; }
  Region& body() const { return op_->body(); }
  int numOutputs() const { return body().back()->numOperands(); }
  int numInputs() const { return op_->numOperands() - numOutputs(); }
  Values inputs() const { return op_->operands(0, numInputs()); }
  Values outputs() const { return op_->operands(numInputs()); }
  Value output() const { return op_->operand(numInputs()); }
  bool isOnTensors() const { return op_->numResults() > 0; }

  const AffineMaps& maps() const { return maps_; }
  const AffineMap& outputMap() const { return maps_[numInputs()]; }
  int numLoops() const { return static_cast<int>(isParallel_.size()); }
  const std::vector<bool>& isParallel() const { return isParallel_; }
  Ints parallelLoops() const;
  Ints reductionLoops() const;

  /// Whether the outputs count as zero before the first reduction step, as those of `weft` contractions do.
  bool overwrites() const { return op_->name().starts_with("weft."); }
  /// Whether its maps and body may be edited, which those of a named op follow from its name.
  bool isGeneric() const { return op_->is("linalg.generic"); }
  /// Whether each result must take its terms in the order of the loops.
  bool isOrdered() const { return !!op_->attr(kOrdered); }
  /// Whether the result depends on what the operand held before.
  bool reads(int operand) const;
  Ints readInputs() const;
  /// Whether the op is all parallel and sets each element of its one output once.
  bool isElementwise() const;
  /// Whether each point of the loops has an element of the operand to itself.
  bool touchesOnce(int operand) const;
  /// The one number that the op sets all of its output to, or null.
  Value fillValue() const;
  /// The one number that its output is filled with beforehand, or null, and whether that is the combiner's neutral one.
  Value initialValue() const;
  bool startsFromNeutral() const;
  /// What the body gives for the first output, and the op of this name that computes it, or null.
  Value yielded() const { return body().back()->operand(0); }
  Op* yieldedBy(std::string_view name) const { return yielded().definedBy(name); }
  /// Whether the body reads a loop's index.
  bool usesIndices() const;
  /// Whether the body touches no memory, so that it may run at another time, or for only some elements.
  bool isPure() const;
  /// For one output that the body updates as `out = combiner(out, term)`: the combiner and the term.
  std::optional<std::pair<const Combiner*, Value>> accumulation() const;
  /// The same for one of several outputs.
  std::optional<std::pair<const Combiner*, Value>> accumulationOf(int output) const;

  /// Whether that is so, and the terms may also be regrouped.
  bool isRegroupable() const { return !isOrdered() && accumulation(); }

  /// The operand and axis that give the loop's extent: a static one if there is one, and else an output's.
  std::pair<int, int> extentSource(int loop) const;
  Shape staticExtents() const;
  Indices extents(Builder& builder) const;

  /// A copy of the op with other operands.
  Op* cloneWith(Builder& builder, const Values& operands) const;

 private:
  Op* op_;
  AffineMaps maps_;
  std::vector<bool> isParallel_;
};

/// The array for a map that was made from `original`. An index such as `i + k` reaches only the start of its axis once
/// it has become just `i`, which then needs a slice of the loop's extent.
Value fitToLoops(Builder& builder, Value array, const AffineMap& original, const AffineMap& map,
                 FunctionRef<Indices()> extents);
Attr mapsAttr(Context& context, const AffineMaps& maps);

/// The loop whose index the op gives within the body of a structured op, or -1.
int indexedLoop(const Op* op);
/// Copies the body but for its terminator and `omitted`. `point` gives the indices of the op's loops.
void cloneBodyAt(Builder& builder, const Structured& op, FunctionRef<Index(int)> point, Mapping& values,
                 const Op* omitted = nullptr);

}  // namespace weft
