#pragma once

#include "../scoped_table.h"
#include "attribute_parser.h"

namespace weft {

/// Reads ops, and offers the pieces that custom syntax is made of. Nothing is used before it is defined, so an
/// operand is resolved as soon as it is read, and a written type only has to be checked.
class OpParser : public AttributeParser {
 public:
  using AttributeParser::AttributeParser;

  /// A region's argument that its op's syntax names in front of the region.
  struct Argument {
    std::string_view name;
    Location location;
    Type type = {};
  };
  using Arguments = std::vector<Argument>;

  Op* file();

  Value operand();
  /// `%a, %b`, or nothing.
  Values operands();
  Values operands(std::string_view open, std::string_view close);
  /// The value as the type that was written for it.
  Value coerce(Value value, Type written, Location where);
  /// Reads a type, and returns the value as that type.
  Value typed(Value value);
  /// Reads one type for each operand of the op from `first` on.
  void operandTypes(OpState& state, int first = 0);
  /// `%a, %b : type, type`, or nothing. Returns how many operands the op gained.
  int typedOperands(OpState& state);
  /// `[%a, 4]`: the op gains the values as operands, and they are `dynamic` in the result.
  Ints mixedList(OpState& state);
  /// `(%name = %value, ...)`, or with `withTypes` `(%name = %value : type, ...)`. The op gains the values.
  int bindings(OpState& state, Arguments& arguments, bool withTypes);
  /// `(%i, %j) = (lower...) to (upper...) step (steps...)`. The op gains the bounds.
  Arguments loopHeader(OpState& state);
  /// Reads `{attributes}`, if they come next.
  void attributes(OpState& state);

  Argument argument(Type type = {});
  /// Reads the op's next region. A terminator that the syntax leaves out is added.
  Region* region(OpState& state, const Arguments& arguments = {});

 private:
  struct ResultGroup {
    Argument name;
    int64_t size;
  };

  void operation();
  const OpDef& definition(Location start, std::string_view name, bool isGeneric);
  void genericForm(OpState& state);
  void formatted(OpState& state);
  void blockLabel(Region& region);
  void nameResults(Op* op, const std::vector<ResultGroup>& groups);
  void define(const Argument& name, Value value);
  const Value* lookUp(std::string_view name) const;

  ScopedTable<Value> values_;
  size_t visibleFrom_ = 0;
  Region* region_ = nullptr;
  Location opStart_;
  /// The ops that have a `loc(...)`, and where it stands.
  std::vector<std::pair<Op*, Location>> located_;
};

}  // namespace weft
