#pragma once

#include <memory_resource>

#include "../op.h"
#include "../scoped_table.h"
#include "text.h"

namespace weft {

/// Writes ops, and offers the pieces that custom syntax is made of.
class OpPrinter {
 public:
  OpPrinter(const Context& context, const PrintOptions& options) : options_(options), names_(context.numValues()) {}

  std::string print(Op* op);

  OpPrinter& operator<<(std::string_view text);
  OpPrinter& operator<<(Value value) { return *this << "%" << nameOf(value); }
  OpPrinter& operator<<(Type type) { return *this << type.str(); }
  OpPrinter& operator<<(const Types& types);
  OpPrinter& operator<<(const Values& values);

  /// The name without its `%`. An argument gets its name when it is first asked for.
  std::string_view nameOf(Value value);
  /// `%a, %b : type, type`
  void typedOperands(const Values& values);
  /// `[%a, 4]`, with the op's operands from `next` on in place of what is `dynamic`.
  void mixedList(const Ints& numbers, const Op* op, int& next);
  /// `(%name = %value, ...)`
  void bindings(const Values& arguments, const Values& values, bool withTypes);
  /// ` (%i, %j) = (lower...) to (upper...) step (steps...)`
  void loopHeader(const Op* loop, int rank);
  /// ` {attributes}` for all but the listed ones, if there are any.
  void attributes(const Op* op, std::initializer_list<std::string_view> shown = {}, std::string_view prefix = " ");
  /// `{ ops }`; with `withLabel`, the arguments are named in a block label.
  void region(const Region& region, bool withLabel = false);
  /// Starts a line that continues the present op.
  void continueLine();

 private:
  void operation(Op* op);
  void genericForm(Op* op);
  void formatted(Op* op);
  std::vector<const char*> nameResults(Op* op);
  const char* freshName(Value value);
  const char* keep(std::string_view text);
  bool isTaken(std::string_view name) const;
  void reserve(const char* name);
  void endLine();

  const PrintOptions& options_;
  std::string text_;
  int depth_ = 0;
  int sourceLine_ = 0;

  std::pmr::monotonic_buffer_resource storage_;
  std::vector<const char*> names_;
  ScopedTable<const char*> taken_;
  std::unordered_map<std::string, int> lastSuffix_;
  int64_t nextNumber_ = 0;
};

}  // namespace weft
