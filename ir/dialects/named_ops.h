// What the structured ops with names mean. Passes use Structured instead.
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

  Iteration describe(int outputRank) const;
  static Value castSigned(Builder& builder, Value element, Type to);
  /// `out = in` for one input, and `out += in0 * in1` for two.
  static Region* buildBody(Builder& builder, const Values& operands);
};

const NamedOp* findNamedOp(std::string_view name);
/// The `linalg` contraction that has these maps, or nothing.
std::string_view namedContraction(const AffineMaps& maps);

Types elementTypes(const Values& operands);
/// The types of those values that are tensors.
Types tensorTypes(const Values& outputs);

}  // namespace weft
