// The memrefs and maps of a loop nest, apart from any op, so that its loops can be merged before it is built.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

struct OperandMaps {
  Values arrays;
  AffineMaps maps;
  Indices extents;

  /// An input that the body does not read gets a map without results.
  static OperandMaps of(Builder& builder, const Structured& op);

  bool canMerge(int outer, int inner) const;
  /// `inner` takes over the trips of `outer`, which is left with one.
  void merge(Builder& builder, int outer, int inner);
  /// Slices off the axes of extent 1.
  void dropOnes(Builder& builder);
};

}  // namespace weft
