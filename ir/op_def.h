// The definition of an op: one value from which its parsing, printing, verifying and folding follow.
#pragma once

#include <string>

#include "attribute.h"

namespace weft {

class Op;
class OpParser;
class OpPrinter;
struct Folded;
struct OpState;
struct ScalarOp;

/// What an op may do besides giving its results, from the weakest up.
enum class Effect : uint8_t {
  None,    ///< may be removed, merged with an equal op, and hoisted
  Pinned,  ///< may only be removed: it allocates, or its value depends on where it stands
  Reads,   ///< may be removed, and merged where nothing writes in between
  Checks,  ///< may stop the program, and be merged with an equal op
  Writes,
};

enum Trait : unsigned {
  kTerminator = 1U << 0,
  kIsolated = 1U << 1,       ///< its regions use no value from outside
  kConstant = 1U << 2,       ///< gives its `value` attribute
  kForeign = 1U << 3,        ///< weft does not know it, and keeps it as it is
  kView = 1U << 4,           ///< its result shares the memory of its first operand
  kStructured = 1U << 5,     ///< has iterators, indexing maps and a scalar body
  kLoop = 1U << 6,           ///< may run its region many times
  kRefinesShapes = 1U << 7,  ///< its result may be used as a type that differs in where it says `?`
  kAllocates = 1U << 8,      ///< gives a new array with unset elements; its operands are the `?` extents
  kGivesExtent = 1U << 9,    ///< gives an extent of its first operand, and reads no element
};

struct Arity {
  static constexpr int kMany = INT32_MAX;
  constexpr Arity(int exactly = 0) : least(exactly), most(exactly) {}
  constexpr Arity(int from, int to) : least(from), most(to) {}

  int least;
  int most;
};

constexpr Arity atLeast(int count) { return {count, Arity::kMany}; }

struct OpDef {
  std::string name;
  Arity operands = {};
  Arity results = {};
  Effect effect = Effect::None;
  unsigned traits = 0;

  /// The custom syntax, as words between spaces. Without it, or `parse` and `print`, the op has only the generic one.
  ///   `%` the next operand    `%*` the remaining operands    `{}` the other attributes
  ///   `t0` the type of operand 0    `t*` the types of all operands    `r` the result type    `f` the op's function
  ///   type
  ///   `$name` that attribute    anything else: itself
  std::string_view format = {};
  /// Gives the result type where the syntax or a builder leaves it out.
  Type (*infer)(const OpState&) = nullptr;
  /// Throws an Error unless the op is valid. Counts, terminators and dominance are checked already.
  void (*verify)(Op*) = nullptr;
  /// Gives a value or a constant that equals the only result, without changing the IR.
  Folded (*fold)(Op*) = nullptr;

  Arity regions = {};
  /// The op that ends each region.
  std::string_view terminator = {};
  void (*parse)(OpParser&, OpState&) = nullptr;
  void (*print)(OpPrinter&, Op*) = nullptr;
  /// The sizes of the operand groups, which MLIR's generic form spells out.
  Ints (*segments)(Op*) = nullptr;
  /// For a scalar op, what it computes; for an array function, the scalar op that it applies.
  const ScalarOp* scalar = nullptr;
  const ScalarOp* elementwise = nullptr;

  // Set by the context.
  Context* context = nullptr;
  int index = 0;
};

}  // namespace weft
