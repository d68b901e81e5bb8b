// Changing the order of the axes in which a tensor is stored. The old value stays available as a transpose of the new
// one, which users then read through.
#pragma once

#include "ir/dialects/structured.h"
#include "rewrite/rewrite.h"

namespace weft {

/// Axis `a` of `stored` is axis `order[a]` of the value that it stands for.
struct Stored {
  Value stored;
  Ints order;
};

class Transposes {
 public:
  explicit Transposes(Rewriter& rewriter) : rewriter_(rewriter) {}

  /// Null unless the value is now stored in another order.
  const Stored* find(Value value) const;
  /// Whether `store` can change the op's result.
  static bool canStore(const Structured& op);
  /// Makes the op write its result in this order, and returns what it then gives.
  Value store(const Structured& op, const Ints& order);
  /// The value in this order: as it is stored, from its producer, or as a copy in front of `user`.
  Value inOrder(Value value, const Ints& order, Op* user);
  /// Replaces the op's only result by `stored`.
  void replace(Op* op, Value stored, const Ints& order);

 private:
  void transposeIfNarrower(const Structured& op, Op* gather, const Ints& order);
  Value copyInOrder(Value value, const Ints& order);

  Rewriter& rewriter_;
  ValueMap<Stored> known_;
};

template <class Item>
std::vector<Item> permuted(const std::vector<Item>& items, const Ints& order) {
  std::vector<Item> result;
  for (int64_t at : order) result.push_back(items[at]);
  return result;
}

inline AffineMap permuted(const AffineMap& map, const Ints& order) {
  return {map.numDims, 0, permuted(map.results, order)};
}

}  // namespace weft
