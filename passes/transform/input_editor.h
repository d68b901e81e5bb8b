// Edits the inputs of a `linalg.generic` in place.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

class InputEditor {
 public:
  explicit InputEditor(const Structured& op);

  /// Returns the body's argument for it. New inputs come first.
  Value add(Value input, const AffineMap& map);
  /// Drops the input behind an argument, whose uses get the element.
  void replace(Value argument, Value element);
  /// Reads an argument from another array.
  void redirect(Value argument, Value input, const AffineMap& map);
  /// Whether each loop still has an operand that gives its extent, without this argument's.
  bool canDrop(Value argument) const;
  /// Updates the op. Loops that have lost their extent get it from a new array that is never read.
  void commit(Builder& builder);

 private:
  Ints loopsWithoutExtent(const AffineMaps& maps) const;

  Structured op_;
  Values operands_;
  AffineMaps maps_;
  Values arguments_;
  int added_ = 0;
};

}  // namespace weft
