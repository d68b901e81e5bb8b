#pragma once

#include "ir/dialects/structured.h"
#include "rewrite/rewrite.h"

namespace weft {

/// Whether each element of the op's result can be computed on its own, wherever it is needed.
bool canMove(const Structured& op);
/// A transpose, a broadcast or a fill: reading through it costs nothing.
inline bool isFree(const Structured& op) { return op.body().front() == op.body().back(); }
/// Computes one element of such an op.
Value computeElement(Builder& builder, const Structured& op, const Indices& indices);
/// Pulls in the elementwise producers that are worth it.
Outcome fuseProducers(const Structured& consumer, Rewriter& rewriter);
/// From the loops of a consumer that reads the op's result through `read`: to the op's loops, and to its inputs.
AffineMap loopsOfProducer(const Structured& producer, const AffineMap& read);
AffineMaps inputMapsThrough(const Structured& producer, const AffineMap& read);

}  // namespace weft
