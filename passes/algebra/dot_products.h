// What `pair-products` and `quad-products` share. Both pack the factors of a sum of small integers into words, for an
// instruction that takes the dot product of two words. The terms of a word lie a half or a quarter of an axis apart, so
// that packing them is work for vectors.
#pragma once

#include "ir/dialects/structured.h"
#include "rewrite/rewrite.h"

namespace weft {

/// Whether the op sums the products of two tensors of i32, and does no more.
bool isIntegerContraction(const Structured& op);
/// A loop of the sum that has an axis of its own in both factors, and whose trips are a multiple of this. Else -1.
int64_t loopToPack(const Structured& op, int64_t multiple);
/// An array whose elements each join those that lie at the same place in the `numParts` parts of the axis.
Value joinParts(Rewriter& rewriter, Value array, int axis, int numParts, Type type, FunctionRef<Value(Values)> join);
/// A factor as words of two or four bit fields, from the lowest up. Any `offset` is added to each element first.
Value packFactor(Rewriter& rewriter, const Structured& op, int input, int64_t loop, int numFields, DType word,
                 Value offset = {});
/// Makes each term this scalar op of the packed data and the packed weights, which stand for that input. Returns the
/// op, which a named one has become a `linalg.generic`.
Structured sumDotProducts(Rewriter& rewriter, const Structured& op, std::string_view dotProduct, Value data,
                          Value packedWeights, int weights, const NamedAttrs& attrs = {});
/// Applies the rule to each op, and fuses what it leaves behind a sum into the next op.
void packProducts(Op* module, std::string_view name, Outcome (*rule)(const Structured&, Rewriter&));

}  // namespace weft
