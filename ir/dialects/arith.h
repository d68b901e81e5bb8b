// The scalar ops of `arith` and `math`, as passes see them.
#pragma once

#include "../builders.h"
#include "../scalar_op.h"

namespace weft {

/// The cost of a call into the math library. A loop with one needs explicit vectors.
inline constexpr int kLibraryCallCost = 12;

std::span<const ScalarOp> scalarOps();
/// The predicates of `arith.cmpi` or `arith.cmpf`, in MLIR's order, as ops named by their keywords.
std::span<const ScalarOp> predicates(Domain domain);
/// What the op computes, or null if it is not a scalar op.
const ScalarOp* scalarOpOf(const Op* op);

/// Whether the op's `fastmath` flags include this one, such as `contract`.
bool allows(const Op* op, std::string_view flag);
void allow(Op* op, std::string_view flag);

/// A scalar op that may regroup the terms of a reduction.
struct Combiner {
  std::string_view name;
  /// Its name in `vector.reduction`.
  std::string_view kind;
  Scalar (*neutral)(DType);

  /// Whether regrouping changes how its results are rounded, and a long sum needs care.
  bool isFloatSum() const { return name == "arith.addf"; }
  Value neutralValue(Builder& builder, Type type) const {
    return builder.constant(Attr::splat(type, neutral(type.dtype())));
  }
};

const Combiner* findCombiner(std::string_view opName);
const Combiner* findCombiner(std::string_view kind, Type element);

}  // namespace weft
