#include "runtime/specialize.h"

#include "codegen/interface.h"
#include "codegen/names.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "ir/ranges.h"
#include "ir/support.h"

namespace weft {
namespace {

// By the graph's name for it, or by the one that messages and generated source show.
Value argumentNamed(Function function, const std::string& name) {
  const Values& arguments = function.body().arguments();
  const Strings names = mapped(arguments, [&](Value argument) { return function.argumentName(argument.position()); });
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

void fixShape(Value argument, const std::string& name, Shape shape) {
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
  Builder builder(argument.region()->front());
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
  function.eraseArgument(argument.position());
}

struct OpenAxis {
  Value argument;
  int axis;
};

using OpenAxes = std::vector<OpenAxis>;

// Each `?` goes by its parameter's name in the header, and by a model's symbol, which several may share.
std::map<std::string, OpenAxes> openAxesByName(Function function) {
  std::map<std::string, OpenAxes> named;
  for (Value argument : function.body().arguments()) {
    const std::string stem =
        argument.isNamed() ? identifierCharacters(argument.name()) : str("arg{}", argument.position());
    const Strings symbols = function.symbolsOf(argument.position());
    const Strings parameters = extentNames(stem, argument.type());
    auto parameter = parameters.begin();
    for (int axis = 0; axis < argument.type().rank(); ++axis) {
      if (argument.type().shape()[axis] != dynamic) continue;
      named[*parameter].push_back({argument, axis});
      if (!symbols[axis].empty() && symbols[axis] != *parameter) named[symbols[axis]].push_back({argument, axis});
      ++parameter;
    }
  }
  return named;
}

// With the axes that share a symbol with one of them, since those are equal.
OpenAxes axesNamed(const std::map<std::string, OpenAxes>& named, const std::string& name) {
  if (!named.contains(name)) {
    const Strings names = mapped(named, [](const auto& entry) { return entry.first; });
    fail("there is no open extent '{}'{}{}", name, names.empty() ? "" : " among " + join(names), suggest(name, names));
  }
  OpenAxes axes = named.at(name);
  for (const auto& [other, sharing] : named) {
    const auto isFirst = [&](const OpenAxis& one) {
      return one.argument == axes[0].argument && one.axis == axes[0].axis;
    };
    if (sharing.size() > axes.size() && anyOf(sharing, isFirst)) axes = sharing;
  }
  return axes;
}

void declare(Function function, const OpenAxis& open, std::string_view field, int64_t number, int64_t otherwise) {
  Context& context = function.op()->context();
  const Attr known = function.argumentAttr(open.argument.position(), kAxes);
  Ints numbers = known.get(field).ints();
  numbers.resize(open.argument.type().rank(), otherwise);
  numbers[open.axis] = number;
  NamedAttrs fields = known.entries();
  std::erase_if(fields, [&](const NamedAttr& entry) { return entry.name == field; });
  fields.push_back({std::string(field), Attr::integers(context, numbers)});
  function.setArgumentAttr(open.argument.position(), kAxes, Attr::dictionary(context, fields));
}

void bound(Function function, const OpenAxis& open, const std::string& name, Bounds bounds) {
  Builder builder(function.body().front());
  builder.setLocation(function.op()->location());
  const Index extent = extentOf(builder, open.argument, open.axis);
  const auto check = [&](std::string_view predicate, int64_t limit) {
    buildCheck(builder, compare(builder, predicate, extent.materialize(builder), builder.index(limit)),
               str("the extent '{}' is {{}}, but must be from {} to {}", name, bounds.least, bounds.most), {extent},
               kPremise);
  };
  if (bounds.least > 0) check("sge", bounds.least);
  check("sle", bounds.most);
  declare(function, open, "least", bounds.least, 0);
  declare(function, open, "most", bounds.most, limits::kElements);
}

void limitExtent(Function function, const OpenAxis& open, const std::string& name, Bounds bounds) {
  if (bounds.least < 0 || bounds.least > bounds.most || bounds.most >= limits::kElements)
    fail("the extent '{}' cannot be from {} to {}", name, bounds.least, bounds.most);
  Shape shape = open.argument.type().shape();
  if (shape[open.axis] != dynamic && (shape[open.axis] < bounds.least || shape[open.axis] > bounds.most))
    fail("the extent '{}' is fixed at {} already", name, shape[open.axis]);
  if (shape[open.axis] != dynamic) return;
  if (bounds.least < bounds.most) return bound(function, open, name, bounds);
  shape[open.axis] = bounds.least;
  fixShape(open.argument, name, shape);
}

void tuneFor(Function function, const OpenAxis& open, const std::string& name, int64_t extent) {
  const Facts facts = Facts::ofExtent(open.argument, open.axis);
  if (extent < std::max<int64_t>(facts.least, 1) || extent > facts.most)
    fail("the typical '{}' must be from {} to {}, not {}", name, std::max<int64_t>(facts.least, 1), facts.most, extent);
  declare(function, open, "typical", extent, 0);
}

// What the `*` of the pattern stands for in the name, or without a `*` an empty text. Nothing if they do not match.
std::optional<std::string> wildcardIn(const std::string& pattern, const std::string& name) {
  const size_t star = pattern.find('*');
  if (star == std::string::npos) return pattern == name ? std::optional<std::string>("") : std::nullopt;
  if (name.size() + 1 < pattern.size() || !name.starts_with(pattern.substr(0, star)) ||
      !name.ends_with(pattern.substr(star + 1)))
    return std::nullopt;
  return name.substr(star, name.size() + 1 - pattern.size());
}

void feedBack(Function function, const std::string& results, const std::string& arguments) {
  if (contains(results, '*') != contains(arguments, '*'))
    fail("the state '{}={}' needs a * on both sides or on none", results, arguments);
  const Strings names = mapped(iota(count(function.returned())), [&](int at) {
    return std::string(function.resultName(at).empty() ? function.returned()[at].name() : function.resultName(at));
  });
  if (!anyOf(names, [&](const std::string& name) { return wildcardIn(results, name).has_value(); }))
    fail("there is no result '{}' among {}{}", results, join(names), suggest(results, names));
  for (int at = 0; at < count(names); ++at) {
    const auto part = wildcardIn(results, names[at]);
    if (!part || indexOf(names, names[at]) != at) continue;
    const Value argument = argumentNamed(function, replaceAll(arguments, "*", *part));
    if (function.argumentAttr(argument.position(), kState))
      fail("two results would feed the state '{}'", function.argumentName(argument.position()));
    function.setArgumentAttr(argument.position(), kState, Attr::integer(function.op()->context(), at));
  }
}

}  // namespace

void specialize(Function function, const Options& options) {
  if (function.op()->attr(kExtents))
    fail("the inputs of @{} cannot be fixed once it has its extents function", function.name());
  const auto named = openAxesByName(function);
  for (const auto& [name, shape] : options.shapes) fixShape(argumentNamed(function, name), name, shape);
  // Fixing an extent changes a type, which the checks of bounds then have to see.
  for (const bool fixes : {true, false}) {
    for (const auto& [name, bounds] : options.extents) {
      if (fixes != (bounds.least == bounds.most)) continue;
      for (const OpenAxis& open : axesNamed(named, name)) limitExtent(function, open, name, bounds);
    }
  }
  for (const auto& [name, extent] : options.typical) {
    for (const OpenAxis& open : axesNamed(named, name)) tuneFor(function, open, name, extent);
  }
  for (const auto& [name, array] : options.constants) fixValue(function, name, array);
  function.updateType();
  for (const auto& [results, arguments] : options.state) feedBack(function, results, arguments);
}

}  // namespace weft
