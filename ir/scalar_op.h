// An op on single numbers, which also applies to each element of vectors and tensors.
// From one ScalarOp follow its syntax, verifier, folder, interpreter and generated code.
#pragma once

#include "context.h"

namespace weft {

enum class Domain : uint8_t { Integer, Float };

/// The operands of one evaluation.
struct Operands {
  const Scalar* values;
  DType type;  ///< of the first operand
  DType resultType;

  double f(int position) const { return values[position].asFloat(); }
  /// An integer read as signed, and as unsigned.
  int64_t s(int position) const { return type == DType::Bool ? -values[position].asInt() : values[position].asInt(); }
  uint64_t u(int position) const {
    return static_cast<uint64_t>(values[position].asInt()) & (UINT64_MAX >> (64 - bitWidth(type)));
  }
};

/// The result of one evaluation, which is then wrapped or rounded to the result's type.
struct Number {
  Number(double value) : scalar(Scalar::ofFloat(value)) {}
  Number(int64_t value) : scalar(Scalar::ofInt(value)) {}
  Number(uint64_t value) : scalar(Scalar::ofInt(static_cast<int64_t>(value))) {}
  Number(bool value) : scalar(Scalar::ofInt(value ? 1 : 0)) {}
  Number(Scalar value) : scalar(value) {}

  Scalar scalar;
};

struct ScalarOp {
  enum class Form : uint8_t { Same, Test, Convert, Widen, Narrow, ToOrFromIndex, Bitcast, IntegerExponent, Select };

  std::string name;
  int arity;
  Domain domain;
  Number (*evaluate)(Operands);
  /// The C++ expression. `$0` is an operand and `$u0` the same as unsigned; `$T` is the result's type, `$A` that of
  /// the first operand and `$U` its unsigned form; `$f` is "f" for f32.
  std::string cpp;
  /// The expression for vectors; `=` if it is the same. Without one, `cpp` is applied to each lane.
  std::string vectorCpp = {};
  Form form = Form::Same;
  /// About how many additions take as long.
  int cost = 1;

  /// What `x op x` is for every x.
  enum class OnEqual : uint8_t { Unknown, Operand, Constant };
  OnEqual onEqual = OnEqual::Unknown;
  /// The number n for which `x op n` is x.
  std::optional<int64_t> rightIdentity = {};
  /// The function of the math library that it calls, for which generated code needs a vector form.
  std::string libraryFunction = {};

  Scalar operator()(Operands operands) const { return evaluate(operands).scalar.fitted(operands.resultType); }
};

/// Registers the op, which must outlive the context. One named `DIALECT.NAME` from floats to the same type also
/// becomes `array.NAME`, unless its dialect is `arith` or that op exists.
void registerScalarOp(Context& context, const ScalarOp& op);

}  // namespace weft
