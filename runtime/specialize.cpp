#include "runtime/specialize.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/import/onnx/import.h"

namespace weft {
namespace {

// By the graph's name for it, or by the one that messages and generated source show.
Value argumentNamed(Function function, const std::string& name) {
  const Values& arguments = function.body().arguments();
  const Strings names =
      mapped(arguments, [&](Value argument) { return onnx::inputName(function, argument.position()); });
  if (contains(names, name)) return arguments[indexOf(names, name)];
  for (Value argument : arguments) {
    if (argument.name() == name.substr(name.starts_with('%') ? 1 : 0)) return argument;
  }
  fail("there is no input '{}' among {}{}", name, join(names), suggest(name, names));
}

// Ops that weft knows have the argument's old type in their own.
void replaceArgument(Builder& builder, const std::vector<Use*>& uses, Value replacement, Type before) {
  for (Use* use : uses) use->set(use->user()->has(kForeign) ? replacement : castTo(builder, replacement, before));
}

void fixShape(Function function, const std::string& name, Shape shape) {
  const Value argument = argumentNamed(function, name);
  const Type type = argument.type();
  const bool isUnranked = type.kind() == TypeKind::UnrankedTensor;
  if (anyOf(shape, [](int64_t extent) { return extent < 0 && extent != dynamic; }) ||
      (!isUnranked && (!type.isArray() || !compatible(shape, type.shape()))))
    fail("the input '{}' is {}, which cannot have the shape {}", name, type, join(shape, "x"));
  for (int axis = 0; axis < type.rank(); ++axis)
    shape[axis] = shape[axis] == dynamic ? type.shape()[axis] : shape[axis];
  const std::vector<Use*> uses = argument.uses();
  argument.setType(type.isMemRef() ? Type::memref(shape, type.element(),
                                                  type.hasLayout() ? std::optional(type.layout()) : std::nullopt)
                                   : Type::tensor(shape, type.element()));
  Builder builder(function.body().front());
  replaceArgument(builder, uses, argument, type);
}

void fixValue(Function function, const std::string& name, const Array& array) {
  const Value argument = argumentNamed(function, name);
  const Type type = argument.type();
  const bool isUnranked = type.kind() == TypeKind::UnrankedTensor;
  if (type.isMemRef()) fail("the input '{}' is a memref, which cannot be constant", name);
  if (!type.element().isScalar() || type.element().dtype() != array.dtype() ||
      (!isUnranked && !compatible(type.shape(), array.shape())))
    fail("the input '{}' is {}, but the constant for it is {}", name, type, array.typeName());
  const std::string bytes(static_cast<const char*>(array.data()), static_cast<size_t>(array.numBytes()));
  Builder builder(function.body().front());
  const Value value =
      builder.constant(type.isScalar() ? Attr::number(type, array.at(0))
                                       : Attr::dense(Type::tensor(array.shape(), type.element()), bytes));
  replaceArgument(builder, argument.uses(), value.namedAfter(argument), type);
  Values arguments = function.body().arguments();
  Attrs attrs = function.op()->attr("arg_attrs").items();
  if (!attrs.empty()) attrs.erase(attrs.begin() + argument.position());
  std::erase(arguments, argument);
  function.body().setArguments(arguments);
  function.op()->setAttr("arg_attrs", attrs.empty() ? Attr() : Attr::array(type.context(), attrs));
}

}  // namespace

void specialize(Function function, const Options& options) {
  if (function.op()->attr(kExtents))
    fail("the inputs of @{} cannot be fixed once it has its extents function", function.name());
  for (const auto& [name, shape] : options.shapes) fixShape(function, name, shape);
  for (const auto& [name, array] : options.constants) fixValue(function, name, array);
  function.updateType();
}

}  // namespace weft
