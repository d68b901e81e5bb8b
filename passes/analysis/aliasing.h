// Which memrefs share memory, and who reaches it.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

/// The uses of the memory, through any number of views. Those that only make a view are left out.
std::vector<const Use*> usesThroughViews(Value memref);
/// Whether the memory is passed on to where its uses cannot be followed.
bool escapes(const Use& use);
/// Whether the use may change an element.
bool mayWrite(const Use& use);
bool mayBeWritten(Value memref);

/// Whether two memrefs can share elements within one trip of the loops around them. Arguments that are written overlap
/// no others, by the contract.
bool mayAlias(Value left, Value right);
/// The same for any two trips of a loop that carries no memref. `x[:i]` and `x[i]` lie apart in each trip, but not from
/// one to the next.
bool mayAliasAcross(const Op* loop, Value left, Value right);
/// Whether the op may write an element that it also reaches in another way, so that its order of iterations matters.
bool mayOverlap(const Structured& op);
/// Whether the body writes no memory and loads nothing from the outputs, so that a sum can stay in a variable.
bool leavesOutputsAlone(const Structured& op);
/// Whether an elementwise op on memrefs reads nothing that it writes, so that it may compute an element twice.
bool isIdempotent(const Structured& op);
/// The fill that sets all of the op's one output just before it, or null.
Op* fillBefore(const Structured& op);

}  // namespace weft
