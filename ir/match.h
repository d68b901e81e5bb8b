// Matchers, so that a pattern's test reads as the left side of its rule:
//
//   Value x, y;
//   if (!match(op, is("arith.subf", any(x), is("arith.negf", any(y))))) return rewriter.skip("nothing is negated");
#pragma once

#include <concepts>

#include "op.h"

namespace weft::matchers {

/// Any function that tests a value is a matcher. Those that fail may have bound a part of their variables.
template <class Test>
concept Matcher = std::predicate<Test, Value>;

/// Whether the op's one result matches.
bool match(const Op* op, Matcher auto matcher) { return op && op->numResults() == 1 && matcher(op->result()); }

/// Any value. The second form binds it to the variable.
inline auto any() {
  return [](Value /*value*/) { return true; };
}

inline auto any(Value& bound) {
  return [&bound](Value value) { return static_cast<bool>(bound = value); };
}

/// The value that the variable holds by then, which a matcher further left may have bound.
inline auto same(const Value& earlier) {
  return [&earlier](Value value) { return value == earlier; };
}

/// A constant, whose attribute is bound.
inline auto constant(Attr& bound) {
  return [&bound](Value value) { return static_cast<bool>(bound = value.constant()); };
}

/// A constant that is this number, in all of its elements.
inline auto number(double wanted) {
  return [wanted](Value value) {
    return value.constant().isSplat() && value.constant().scalar().toDouble(value.type().dtype()) == wanted;
  };
}

/// The result of an op of this name, with exactly such operands.
auto is(std::string_view name, Matcher auto... operands) {
  return [=](Value value) {
    const Op* op = value.definedBy(name);
    [[maybe_unused]] int next = 0;
    return op && op->numOperands() == sizeof...(operands) && (operands(op->operand(next++)) && ...);
  };
}

/// The same for two operands in either order.
auto commuted(std::string_view name, Matcher auto one, Matcher auto other) {
  return [=](Value value) { return is(name, one, other)(value) || is(name, other, one)(value); };
}

/// What the matcher matches, if nothing else uses it.
auto onlyUse(Matcher auto matcher) {
  return [=](Value value) { return value.hasOneUse() && matcher(value); };
}

/// What the matcher matches. The op that gives it is bound, for its attributes.
auto bind(Op*& bound, Matcher auto matcher) {
  return [&bound, matcher](Value value) { return (bound = value.definingOp()) != nullptr && matcher(value); };
}

}  // namespace weft::matchers
