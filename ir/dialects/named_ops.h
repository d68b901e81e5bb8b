// What the structured ops with names mean. Passes use Structured instead.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

class OpPrinter;

inline constexpr std::string_view kParallelIterator = "#linalg.iterator_type<parallel>";
inline constexpr std::string_view kReductionIterator = "#linalg.iterator_type<reduction>";

struct NamedOp {
  std::string_view name;
  /// -1 for any number.
  int numInputs;
  /// What it does to an element: a function of the inputs such as `copy` or `exp`, or after a `+` a function of the
  /// output and a term, which is `product` or the first input. Without one, the text gives a region or a `kind`.
  std::string_view body = {};
  /// Its loops, and then each operand's axes, a letter for each loop. `(hi)` is a window: `h` times the next stride
  /// plus `i` times the next dilation. Without them, it has a loop for each axis of its output.
  std::string_view loops = {};
  std::string_view axes = {};
  /// The attribute, a list of axes, that its maps follow from.
  std::string_view list = {};

  /// Throws an Error for attributes that do not fit the operands.
  Iteration describe(const Op* op) const;
  Region* buildBody(Builder& builder, const OpState& state) const;
};

std::span<const NamedOp> namedOps();
const NamedOp* findNamedOp(std::string_view name);
/// The `linalg` dot, matvec or matmul, perhaps in batches, that has these maps, or nothing.
std::string_view namedContraction(const AffineMaps& maps);

/// Each array has an element for each point, and a scalar is the same at all.
AffineMaps elementwiseMaps(const Values& operands);

/// What all structured ops share.
OpDef structuredOp(std::string_view name);
void verifyStructured(Op* op);
void printOperands(OpPrinter& printer, const Structured& op);
void printResults(OpPrinter& printer, const Op* op);

Types elementTypes(const Values& operands);
/// The types of those values that are tensors.
Types tensorTypes(const Values& outputs);

}  // namespace weft
