// What the lowerings of structured ops on memrefs need to know about memory.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

/// Whether two memrefs can share elements. Arguments that are written overlap no others, by the contract.
bool mayAlias(Value left, Value right);
/// Whether the op may write an element that it also reaches in another way, so that its order of iterations matters.
bool mayOverlap(const Structured& op);
/// The `linalg.fill` that sets all of the op's one output just before it, or null.
Op* fillBefore(const Structured& op);

}  // namespace weft
