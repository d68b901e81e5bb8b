// Builders for the ops of the `vector` dialect. A vector runs along the last axis of a memref.
#pragma once

#include "ir/dialects/arith.h"
#include "ir/index.h"

namespace weft {

/// On `vector.store`: the data goes past the caches.
inline constexpr std::string_view kNonTemporal = "nontemporal";

inline bool isVector(Value value) { return value.type().isVector(); }

Value broadcast(Builder& builder, Value scalar, int64_t lanes);
/// Loads the first `valid` lanes, and takes the rest from `rest`, or as 0 without it.
Value loadLanes(Builder& builder, Value memref, const Indices& indices, int64_t lanes, const Index& valid,
                Value rest = {});
/// Loads all lanes if the condition holds, and else gives `otherwise`.
Value loadIf(Builder& builder, Value condition, Value memref, const Indices& indices, Value otherwise);
/// Stores the first `valid` lanes. Returns null where that is none.
Op* storeLanes(Builder& builder, Value vector, Value memref, const Indices& indices, const Index& valid);
/// Prefetches what lies some bytes behind an element into the L1 cache.
void prefetchNear(Builder& builder, Value memref, const Indices& indices, int64_t bytesAhead);
/// The same for the L2 cache. The indices may be out of bounds.
void prefetchFar(Builder& builder, Value memref, const Indices& indices);
/// Each number picks a lane of the two vectors, counted through both.
Value shuffle(Builder& builder, Value first, Value second, const Ints& lanes);
Value maskOfFirst(Builder& builder, const Index& valid, int64_t lanes);
Value reduceLanes(Builder& builder, const Combiner& combiner, Value vector);
/// The combiner of a `vector.reduction`, or null.
const Combiner* combinerOfReduction(const Op* op);

}  // namespace weft
