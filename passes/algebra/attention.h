// Finds attention among structured ops that are not fused yet:
//
//   result[q, f] = sum over k of softmax(scores)[q, k] * values[k, f]
//   scores[q, k] = any elementwise steps on (sum over d of queries[q, d] * keys[k, d])
//
// with any batch loops, and any transposes, broadcasts and reshapes in between.
#pragma once

#include "passes/algebra/reference.h"

namespace weft {

/// The loops that the references are over. The batch loops follow.
enum AttentionLoop : uint8_t { kQuery, kKey, kDepth, kFeature, kFirstBatch };

/// An elementwise op, and the input of it that the scores, queries or keys come through.
struct AttentionStep {
  Reference result;
  int input;
};

struct Attention {
  /// The two contractions.
  Structured products;
  Structured mixture;
  /// From attention's loops to those of `mixture`.
  AffineMap loops;
  Reference queries;
  Reference keys;
  Reference values;
  /// The result of `mixture`, or of a transpose that alone reads it.
  Reference result;
  /// What scales all queries, keys or products of a batch alike. The references and the steps leave it out.
  std::vector<AttentionStep> factors;
  /// From the products to the input of the softmax.
  std::vector<AttentionStep> steps;
  /// Whether NaN weights become zeros, as exporters write it for rows that are fully masked.
  bool zeroesNan;

  static std::optional<Attention> match(const Structured& mixture);
  Indices extents(Builder& builder) const;
};

}  // namespace weft
