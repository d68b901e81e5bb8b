// C++ expressions that know their precedence, and the C++ spelling of types and constants.
#pragma once

#include "ir/op.h"

namespace weft {

/// From the loosest up. `!` ranks with the comparisons, since compilers warn about `!a == b`.
enum class Precedence : uint8_t { Conditional, Logical, Bitwise, Comparison, Sum, Product, Unary, Primary };

struct Expr {
  std::string text;
  Precedence precedence = Precedence::Primary;
  /// Whether its value may change with a store.
  bool readsMemory = false;
  /// Another spelling where there is a shorter one: as unsigned, and for a vector of equal lanes as a scalar.
  std::string asUnsigned = {};
  std::string asScalar = {};
  /// For a comparison, the text of its opposite; for a run of one bitwise operator, that pattern.
  std::string opposite = {};
  std::string chain = {};
  /// For a vector of i1, the width of the lanes that hold it as 0 or -1.
  int maskBits = 32;
  /// Whether it holds a scalar load, of constant memory too.
  bool hasLoad = false;

  /// The text, in parentheses unless it binds at least this tightly.
  std::string atLeast(Precedence needed) const { return precedence < needed ? "(" + text + ")" : text; }
  Expr negated() const;
  /// Whether repeating it costs nothing and gives the same value.
  bool isSimple() const;
};

using Exprs = std::vector<Expr>;

/// `float`, `int8_t`, `f32x8`. Throws an Error for a type that generated code cannot hold.
std::string cppType(Type type, int maskBits = 32);
std::string cppType(DType type);
/// `f32x8`, whether a word is such a name, and the line that declares it.
std::string vectorTypeName(DType element, int64_t lanes);
bool isVectorTypeName(std::string_view name);
std::string vectorTypedef(std::string_view name);
/// A vector's lanes in C++, where their number is a power of two.
int64_t paddedLanes(Type vector);
Expr literal(Scalar value, DType type);

/// A pattern, a literal or a helper without the builtins of g++ and clang.
std::string inIsoCpp(std::string code);

/// What the `$` words of a ScalarOp's expression stand for.
struct Substitutions {
  Exprs operands;
  Type operandType = {};
  Type resultType = {};
};

/// Fills in the pattern, with parentheses around just the operands that need them.
Expr expand(std::string_view pattern, const Substitutions& with);

}  // namespace weft
