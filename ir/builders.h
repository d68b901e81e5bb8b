// The builders that weft's own lowerings use, for arrays, structured ops and loops.
#pragma once

#include "index.h"

namespace weft {

/// The extent of an axis, traced back to where it was decided.
Index extentOf(Builder& builder, Value array, int axis);
Indices extentsOf(Builder& builder, Value array);
/// `tensor.empty`, or with another op name an allocation of a memref.
Value allocate(Builder& builder, const Indices& extents, Type element, std::string_view opName = "tensor.empty");
/// The array as a compatible type, by `tensor.cast` or `memref.cast` if need be.
Value castTo(Builder& builder, Value array, Type type);

/// The part of an array that `tensor.extract_slice`, `tensor.insert_slice` or `memref.subview` picks.
struct Slice {
  Indices offsets;
  Indices sizes;
  Indices strides;

  static Slice of(const Op* op);
  static Slice whole(const Indices& extents);
  bool operator==(const Slice&) const = default;
};

/// `tensor.extract_slice` or `memref.subview`, with only the `kept` axes if those are given.
Value extractSlice(Builder& builder, Value array, const Slice& slice, const std::optional<Ints>& kept = std::nullopt);
Value insertSlice(Builder& builder, Value part, Value array, const Slice& slice);

/// `arith.cmpi` or `arith.cmpf`, by the operands' type.
Value compare(Builder& builder, std::string_view predicate, Value left, Value right);

using AffineMaps = std::vector<AffineMap>;
/// Gets one element of each operand, and returns one for each output.
using ScalarBody = FunctionRef<Values(const Values&)>;

/// `linalg.generic`, with a map for each input and then each output.
Op* buildGeneric(Builder& builder, const Values& inputs, const Values& outputs, const AffineMaps& maps,
                 const std::vector<bool>& isParallel, ScalarBody body);
/// A named op such as `linalg.fill` or `weft.matmul`.
Op* buildNamed(Builder& builder, std::string_view name, const Values& inputs, Value output);
/// Within the body of a structured op.
Value loopIndex(Builder& builder, int64_t loop);

struct Range {
  Index lower;
  Index upper;
  Index step = 1;

  /// The number of trips, which is 0 or less where there are none.
  Index trips() const { return (upper - lower).ceilDiv(step); }
};

using Ranges = std::vector<Range>;

/// A view of an op with the trait `kLoop`. `weft.on_processors` has rank 0, and `affine.for` no operands for its range.
class Loop {
 public:
  explicit Loop(Op* op) : op_(op) {}

  Op* op() const { return op_; }
  Region& body() const { return op_->body(); }
  int rank() const;
  Value variable(int dim = 0) const { return body().argument(dim); }
  Values variables() const;
  Value lower(int dim = 0) const { return op_->operand(dim); }
  Value upper(int dim = 0) const { return op_->operand(rank() + dim); }
  Value step(int dim = 0) const { return op_->operand(2 * rank() + dim); }
  /// Whether `lower`, `upper` and `step` are operands, as they are unless affine maps give them.
  bool hasRanges() const { return !op_->attr("lowerBoundMap"); }
  /// For a loop over indices.
  Range range(int dim = 0) const { return {lower(dim), upper(dim), step(dim)}; }
  Ranges ranges() const;
  void setRange(Builder& builder, int dim, const Range& range) const;

  /// The operands that the results start from.
  std::vector<Use*> initUses() const;
  Values inits() const;
  /// The arguments that carry the results from trip to trip. `scf.parallel` has none.
  Values carried() const;
  Values yielded() const { return body().back()->operands(); }
  /// The operand that an argument other than a loop variable starts from.
  Value initOf(Value argument) const {
    return op_->operand(op_->numOperands() - body().numArguments() + argument.position());
  }

  /// For `linalg.tiled_loop`.
  bool isParallel(int dim) const { return op_->attr("iterator_types").items()[dim].text() == "parallel"; }
  /// The name of the processors that a dimension may be spread over, or "none".
  std::string distribution(int dim) const;

 private:
  Op* op_;
};

/// Fills a loop's body, given its variables and carried values, and returns what it yields or reduces.
using LoopBody = FunctionRef<Values(const Values& variables, const Values& carried)>;

/// `scf.for`, whose variable gets the name.
Loop buildFor(Builder& builder, const Range& range, std::string_view name, const Values& inits, LoopBody body);
/// `scf.parallel`. `reducers` are the regions of its `scf.reduce`, one for each of the `inits`.
Loop buildParallel(Builder& builder, const Ranges& ranges, const Values& inits, const std::vector<Region*>& reducers,
                   LoopBody body);
Loop buildTiledLoop(Builder& builder, const Ranges& ranges, const Values& outs, const std::vector<bool>& isParallel,
                    const std::vector<std::string>& distribution, LoopBody body);
/// `scf.if`. Where `otherwise` yields nothing and creates nothing, there is no else.
Op* buildIf(Builder& builder, Value condition, FunctionRef<Values()> then, FunctionRef<Values()> otherwise);

}  // namespace weft
