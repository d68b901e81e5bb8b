// What passes ask about loops.
#pragma once

#include "ir/dialects/arith.h"
#include "ir/dialects/weft_attrs.h"
#include "ir/index.h"

namespace weft {

/// For each carried value, the position of the one whose memory its next value lies in, where arrays change places in a
/// cycle as two buffers do. -1 for the others.
Ints rotationOf(Loop loop);
/// The positions that an array passes through under such a rotation, from `start` on.
Ints cycleOf(const Ints& rotation, int64_t start);
/// Whether an op of its body may end it early.
bool mayExit(Loop loop);
/// For a loop that shares its outs: its trips take turns from now on.
void makeSerial(Loop loop);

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
/// The combiner of each reduction of an `scf.parallel`, if each is one op that may be regrouped.
std::optional<std::vector<const Combiner*>> combinersOf(Loop parallel);

/// A region for `scf.reduce` that applies the combiner.
Region* buildReducer(Builder& builder, const Combiner& combiner, Type type);

}  // namespace weft
