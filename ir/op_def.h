// The definition of an op: one value from which its parsing, printing, verifying and folding follow.
#pragma once

#include <string>

#include "attribute.h"

namespace weft {

class Array;
class Builder;
class Op;
class Value;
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
  kCast = 1U << 10,          ///< a view with the same extents and elements, under another type
  kSlices = 1U << 11,        ///< picks a part of an array by offsets, sizes and strides
  kReshapes = 1U << 12,      ///< a view that splits or joins axes
  kSequential = 1U << 13,    ///< a loop whose trips run in order, each with what the last one yielded
  kSharesOuts = 1U << 14,    ///< a loop whose trips update parts of its last operands, and may run at once
  kBranches = 1U << 15,      ///< runs one of its regions, and gives what that yields
  kMayFail = 1U << 16,       ///< can end a call with an error
  kExitsLoop = 1U << 17,     ///< can end the loop that it stands in before its last trip
};

struct Arity {
  static constexpr int kMany = INT32_MAX;
  constexpr Arity(int exactly = 0) : least(exactly), most(exactly) {}
  constexpr Arity(int from, int to) : least(from), most(to) {}

  int least;
  int most;
};

constexpr Arity atLeast(int count) { return {count, Arity::kMany}; }

/// What a structured op loops over, and which element of each operand a point of the loops reaches.
struct Iteration {
  std::vector<AffineMap> maps;
  std::vector<bool> isParallel;
};

struct OpDef {
  std::string name;
  Arity operands = {};
  Arity results = {};
  Effect effect = Effect::None;
  unsigned traits = 0;

  /// The custom syntax, as words between spaces. Without it, or `parse` and `print`, the op has only the generic one.
  ///   `%` the next operand    `%*` the remaining operands    `{}` the other attributes
  ///   `t0` the type of operand 0    `t*` the types of all operands    `r` the result type
  ///   `f` the op's function type    `$name` that attribute    anything else: itself
  std::string_view format = {};
  /// Gives the result type where the syntax or a builder leaves it out.
  Type (*infer)(const OpState&) = nullptr;
  /// Throws an Error unless the op is valid. Counts, terminators and dominance are checked already.
  void (*verify)(Op*) = nullptr;
  /// Gives a value or a constant that equals the only result, without changing the IR.
  Folded (*fold)(Op*) = nullptr;

  Arity regions = {};
  /// The op that ends each region, or the choices between spaces.
  std::string_view terminator = {};
  void (*parse)(OpParser&, OpState&) = nullptr;
  void (*print)(OpPrinter&, Op*) = nullptr;
  /// The sizes of the operand groups, which MLIR's generic form spells out.
  Ints (*segments)(Op*) = nullptr;
  /// For a scalar op, what it computes; for an array function, the scalar op that it applies.
  const ScalarOp* scalar = nullptr;
  const ScalarOp* elementwise = nullptr;

  /// For an op that loads or stores elements: the position of the array among its operands. The indices follow it.
  int accessed = -1;
  /// For an op that gives one of its operands with some elements changed: the position of that operand.
  int updated = -1;
  /// For an op that refers to a function or a global: the attribute with its name.
  std::string_view symbol = {};
  /// For a structured op, whose body ends in `linalg.yield`. Without it, `indexing_maps` and `iterator_types` say this.
  Iteration (*iterate)(const Op*) = nullptr;
  /// For a composite: builds its result from other ops. `lower-array` and the interpreter both follow it.
  Value (*expand)(Builder&, const OpState&) = nullptr;

  /// For an op that is short for others: builds those in front of it, and returns what stands for its results.
  /// `lower-shorthand` and the interpreter both follow it. Its regions hold no such op by then.
  std::vector<Value> (*lower)(Builder&, Op*) = nullptr;

  /// What the interpreter takes the op to mean, so that its lowering is checked. A scalar is an array of rank 0. With
  /// `Effect::Writes`, what it changes in the array of a memref reaches that memref.
  std::vector<Array> (*interpret)(const Op*, const std::vector<Array>& operands) = nullptr;

  // Set by the context.
  Context* context = nullptr;
  int index = 0;
};

}  // namespace weft
