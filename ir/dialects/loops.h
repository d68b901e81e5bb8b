// One view of the ops that loop, and builders for them.
#pragma once

#include "ir/dialects/arith.h"
#include "ir/dialects/weft_attrs.h"
#include "ir/index.h"

namespace weft {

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

  /// For each carried value, the position of the one whose memory its next value lies in, where arrays change places
  /// in a cycle as two buffers do. -1 for the others.
  Ints rotation() const;

  /// Whether an op of its body may end it early.
  bool mayExit() const;
  /// For a loop that shares its outs: its trips take turns from now on.
  void makeSerial() const;
  /// For `linalg.tiled_loop`.
  bool isParallel(int dim) const { return op_->attr("iterator_types").items()[dim].text() == "parallel"; }
  /// The name of the processors that a dimension may be spread over, or "none".
  std::string distribution(int dim) const;

 private:
  Op* op_;
};

/// The operand that the value starts as, with the same extents or for a sequential loop with those of the first trip:
/// for a result that updates an operand, or an argument that a loop carries. Null for any other value.
Use* destinationOf(Value value);
/// Whether the op is a loop whose trips may run at once.
inline bool isConcurrentLoop(const Op* op) { return op->has(kLoop) && !op->has(kSequential); }

/// The op's note, if it has one, and then more.
Attr noteWith(const Op* op, std::string_view more, std::string_view separator = "; ");

/// The range of the loop whose variable this is, if it is one.
std::optional<Range> rangeOfInductionVariable(Value value);
/// Whether the op is `affine.apply`, `affine.min` or `affine.max`.
bool isAffineArithmetic(const Op* op);
/// 1 for an op that adds two indices, -1 for one that subtracts them, and 0 for any other.
int signOfSum(const Op* op);
/// For such an op or an `affine.apply` of sums alone, its result as a map of its operands.
std::optional<AffineMap> linearMapOf(const Op* op);
int64_t coefficientOf(const AffineMap& linear, int operand);
/// The combiner of each reduction of an `scf.parallel`, if each is one op that may be regrouped.
std::optional<std::vector<const Combiner*>> combinersOf(Loop parallel);

/// Fills a loop's body, given its variables and carried values, and returns what it yields or reduces.
using LoopBody = FunctionRef<Values(const Values& variables, const Values& carried)>;

Loop buildFor(Builder& builder, const Range& range, std::string_view name, const Values& inits, LoopBody body);
/// `reducers` are the regions of its `scf.reduce`, one for each of the `inits`.
Loop buildParallel(Builder& builder, const Ranges& ranges, const Values& inits, const std::vector<Region*>& reducers,
                   LoopBody body);
Loop buildTiledLoop(Builder& builder, const Ranges& ranges, const Values& outs, const std::vector<bool>& isParallel,
                    const std::vector<std::string>& distribution, LoopBody body);
/// `scf.if`. Where `otherwise` yields nothing and creates nothing, there is no else.
Op* buildIf(Builder& builder, Value condition, FunctionRef<Values()> then, FunctionRef<Values()> otherwise);
/// A region for `scf.reduce` that applies the combiner.
Region* buildReducer(Builder& builder, const Combiner& combiner, Type type);

}  // namespace weft
