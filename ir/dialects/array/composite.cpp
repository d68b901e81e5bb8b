// Reading the operands and attributes of an array op.
#include "ir/dialects/array/composite.h"

namespace weft::nd {

Types numericOperands(const OpState& state, bool needsTensors) {
  const int given = count(state.operands);
  const Arity arity = state.def->operands;
  if (given < arity.least || given > arity.most) {
    const std::string_view bound = arity.least == arity.most ? "" : given < arity.least ? "at least " : "at most ";
    fail("'{}' needs {}{}, but has {}", state.def->name, bound,
         counted(given < arity.least ? arity.least : arity.most, "operand"), given);
  }
  Types types = typesOf(state.operands);
  for (Type type : types) {
    if (type.element().isScalar() && (type.isTensor() || (type.isScalar() && !needsTensors))) continue;
    fail("'{}' needs {}, not {}", state.def->name, needsTensors ? "ranked tensors" : "ranked tensors or scalars", type);
  }
  return types;
}

Type writtenType(const OpState& state) {
  if (state.resultTypes.empty() || !state.resultTypes[0])
    fail("'{}' needs its result type, after a ':'", state.def->name);
  return state.resultTypes[0];
}

void requireAccepted(std::string_view opName, Accepts accepts, Type element) {
  const bool isAccepted[] = {!element.isBool(), element.isFloat(), !element.isFloat(),
                             !element.isFloat() && !element.isBool(), true};
  constexpr std::string_view kNames[] = {"numbers", "floats", "integers or i1", "integers"};
  if (!isAccepted[static_cast<int>(accepts)])
    fail("'{}' needs {}, not {}; convert with array.cast", opName, kNames[static_cast<int>(accepts)], element);
}

void requireSameElements(std::string_view opName, Type left, Type right) {
  if (left.element() == right.element()) return;
  fail("'{}' needs equal element types, but has {} and {}; convert one with array.cast", opName, left.element(),
       right.element());
}

void requireOneOf(std::string_view what, std::string_view word, const Strings& known) {
  if (!contains(known, word)) fail("'{}' is one of {}, not '{:.40}'{}", what, join(known), word, suggest(word, known));
}

Exprs Call::operands() const {
  return mapped(state_.operands, [this](Value operand) { return scope_.wrap(operand); });
}

Expr Call::tensor(int position, Accepts accepts) const {
  const Expr operand = (*this)[position];
  if (!operand.type().isTensor()) fail("'{}' needs ranked tensors, not {}", name(), operand.type());
  requireAccepted(name(), accepts, operand.element());
  return operand;
}

Type Call::written() const {
  const Type type = writtenType(state_);
  if (!type.isTensor()) fail("'{}' gives a tensor, not {}", name(), type);
  return type;
}

std::vector<std::optional<Index>> Call::writtenExtents(int first) const {
  if (numOperands() - first > written().numDynamic())
    fail("'{}' has {}, but {} has no '?' for each", name(), counted(numOperands() - first, "extent"), written());
  return mapped(written().shape(), [&](int64_t extent) -> std::optional<Index> {
    if (extent != dynamic) return extent;
    return first < numOperands() ? std::optional(toIndex((*this)[first++])) : std::nullopt;
  });
}

Indices Call::givenExtents(int first) const {
  return mapped(writtenExtents(first), [&](const std::optional<Index>& extent) {
    if (!extent) fail("'{}' needs an index for each '?' of {}", name(), written());
    scope_.checkAtMost(0, *extent, str("'{}' cannot give the negative extent {{}}", name()), {*extent});
    return *extent;
  });
}

int64_t Call::integer(std::string_view attr, std::optional<int64_t> otherwise) const {
  const Attr value = state_.attr(attr);
  if (value ? !value.isInteger() : !otherwise) fail("'{}' needs the attribute '{}' to be an integer", name(), attr);
  return value ? value.scalar().asInt() : *otherwise;
}

Ints Call::integers(std::string_view attr, std::optional<Ints> otherwise) const {
  const Attr value = state_.attr(attr);
  if (value ? !value.holdsInts() : !otherwise)
    fail("'{}' needs the attribute '{}' to be a list of integers", name(), attr);
  return value ? value.ints() : *otherwise;
}

std::string Call::text(std::string_view attr, std::optional<std::string> otherwise) const {
  const Attr value = state_.attr(attr);
  if (value ? !value.is(AttrKind::String) : !otherwise)
    fail("'{}' needs the attribute '{}' to be a string", name(), attr);
  return value ? value.text() : *otherwise;
}

}  // namespace weft::nd
