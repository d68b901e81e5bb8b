// The table of elementwise array ops, for the files of the dialect.
#pragma once

#include "ir/dialects/array.h"

namespace weft {

enum class Accepts : uint8_t { Numbers, Floats, Bits, Integers, Anything };

struct ElementwiseOp {
  /// Builds the op for signless scalars of this type, where no single scalar op does.
  using Recipe = Value (*)(Builder&, const Values&, Type);

  std::string_view name;
  int arity;
  Accepts accepts;
  /// The scalar op for floats, signed and unsigned integers; `cmp P` is a comparison, and `=` the operand itself.
  std::string_view onFloats = {};
  std::string_view onSigned = {};
  std::string_view onUnsigned = {};
  Recipe otherwise = nullptr;
  bool givesBool = false;
};

std::span<const ElementwiseOp> elementwiseOps();
/// The row for `array.NAME`, which for a function of floats follows from its scalar op.
ElementwiseOp findElementwise(Context& context, std::string_view opName);

}  // namespace weft
