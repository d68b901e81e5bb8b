// What the structured ops with names mean. Only ir/dialects/ needs this; passes use Structured.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

inline constexpr std::string_view kParallelIterator = "#linalg.iterator_type<parallel>";
inline constexpr std::string_view kReductionIterator = "#linalg.iterator_type<reduction>";

struct NamedOp {
  std::string_view name;
  int numInputs;
  /// For a contraction, its loops and then each operand's axes, a letter for each loop.
  std::string_view loops = {};
  std::string_view axes = {};

  /// The maps, and which loops are parallel.
  std::pair<AffineMaps, std::vector<bool>> describe(int outputRank) const;
  static Value castSigned(Builder& builder, Value element, Type to);
  /// `out = in` for one input, and `out += in0 * in1` for two.
  static Region* buildBody(Builder& builder, const Values& operands);
};

const NamedOp* findNamedOp(std::string_view name);

Types elementTypes(const Values& operands);
/// The types of those values that are tensors.
Types tensorTypes(const Values& outputs);

}  // namespace weft
