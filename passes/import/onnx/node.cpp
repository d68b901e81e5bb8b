#include "passes/import/onnx/node.h"

#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "passes/import/importer.h"
#include "passes/import/onnx/import.h"

namespace weft::onnx {
namespace {

// In the order of TensorProto.DataType.
constexpr Name kTypeNames =
    "undefined float uint8 int8 uint16 int16 int32 int64 string bool float16 double uint32 uint64 complex64 complex128 "
    "bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 float8e8m0 uint2 int2";

// The first argument of a function or a loop that the value depends on, by its elements or with `byExtents` in any way.
Value argumentBehind(Value value, bool byExtents = false) {
  ValueSet seen;
  for (Values pending = {value}; !pending.empty();) {
    const Value next = pending.back();
    pending.pop_back();
    if (!next.definingOp()) return next;
    if ((byExtents || !next.definingOp()->has(kGivesExtent)) && seen.insert(next).second)
      append(pending, inputsOf(next.definingOp()));
  }
  return {};
}

bool isInput(Value value) {
  return value && !value.definingOp() && value.region()->parentOp() && Function::match(value.region()->parentOp());
}

Reals numbersOf(Attr tensor) {
  return mapped(weft::iota(tensor.type().numElements()),
                [&](int64_t at) { return tensor.element(at).toDouble(tensor.type().dtype()); });
}

}  // namespace

Type elementTypeFor(Context& context, int64_t code) {
  const auto* row = std::ranges::find(kElementTypes, code, &ElementInfo::onnxCode);
  return row == std::end(kElementTypes) ? Type() : Type::of(context, row->dtype);
}

std::string elementTypeName(int64_t code) {
  const Strings names = split(kTypeNames, ' ');
  return code >= 0 && code < count(names) ? names[code] : str("type{}", static_cast<uint64_t>(code));
}

Ints axesFrom(int64_t first, int64_t end) {
  return first < end ? subrange(weft::iota(end), static_cast<int>(first)) : Ints();
}

Expr stack(const Exprs& items, int64_t axis) {
  return concat(mapped(items, [&](Expr item) { return moveAxis(alignAt(item, 1, item.rank() + 1), 0, axis); }), axis);
}

Expr itemAt(Expr x, int64_t axis, const Index& index) {
  return slice(x, axis, {.start = index, .isIndex = true, .isInRange = true});
}

Expr moveAxis(Expr x, int64_t from, int64_t to) {
  Ints order = weft::iota(x.rank());
  order.erase(order.begin() + x.axis(from));
  order.insert(order.begin() + x.axis(to), x.axis(from));
  return transpose(x, order);
}

Expr Node::operator[](int slot) const {
  require(has(slot), op_, "lacks its input {}", slot);
  return inputs_[slot];
}

Exprs Node::inputs() const {
  return mapped(weft::iota(count(inputs_)), [this](int64_t slot) { return (*this)[static_cast<int>(slot)]; });
}

Exprs Node::as(Name name, Exprs inputs) const {
  const Rule* rule = findRule(name);
  return rule->build(Node(op_, std::move(inputs), scope_, opset_, surroundings_), rule->argument);
}

Attr Node::attr(Name name) const { return attrOf(op_, name); }

int64_t Node::integer(Name name, std::optional<int64_t> otherwise) const {
  require(attr(name) ? attr(name).isInteger() : otherwise.has_value(), op_, "needs the attribute '{}' to be an integer",
          name);
  return attr(name) ? attr(name).scalar().asInt() : *otherwise;
}

double Node::real(Name name, double otherwise) const {
  require(!attr(name) || attr(name).is(AttrKind::Number), op_, "needs the attribute '{}' to be a number", name);
  return attr(name) ? attr(name).scalar().toDouble(attr(name).type().dtype()) : otherwise;
}

std::string Node::text(Name name, Name otherwise) const {
  require(!attr(name) || attr(name).is(AttrKind::String), op_, "needs the attribute '{}' to be a string", name);
  return attr(name) ? attr(name).text() : std::string(otherwise);
}

Ints Node::integers(Name name, Ints otherwise) const {
  if (const Attr tensor = attr(name); tensor.is(AttrKind::Dense) && !tensor.type().element().isFloat())
    return mapped(weft::iota(tensor.type().numElements()), [&](int64_t at) { return tensor.element(at).asInt(); });
  require(!attr(name) || attr(name).holdsInts(), op_, "needs the attribute '{}' to be a list of integers", name);
  if (attr(name)) otherwise = attr(name).ints();
  return otherwise;
}

Reals Node::reals(Name name) const {
  for (const Attr tensor : {attr(str("{}_as_tensor", name)), attr(name)}) {
    if (tensor.is(AttrKind::Dense)) return numbersOf(tensor);
  }
  if (const Ints& whole = attr(name).ints(); !whole.empty()) return {whole.begin(), whole.end()};
  require(!attr(name) || attr(name).is(AttrKind::Array), op_, "needs the attribute '{}' to be a list of numbers", name);
  return mapped(attr(name).items(), [&](Attr item) {
    require(item.is(AttrKind::Number), op_, "needs the attribute '{}' to be a list of numbers", name);
    return item.scalar().toDouble(item.type().dtype());
  });
}

Type Node::element(Name name, Type otherwise) const {
  const Attr given = attr(name);
  const Type type = given.is(AttrKind::Type) ? given.type()
                    : integer(name, 0) == 0  ? otherwise
                                             : elementTypeFor(op_->context(), integer(name));
  require(type && type.isScalar(), op_, "needs the attribute '{}' to be an element type", name);
  return type;
}

bool dependsOnData(const Index& index) {
  return anyOf(index.operands(), [](Value value) { return !!argumentBehind(value); });
}

bool isConstantExpression(Value value) { return !argumentBehind(value, true); }

std::string inputBehind(Value value) {
  const Value argument = argumentBehind(value);
  return isInput(argument) ? Function(argument.region()->parentOp()).argumentName(argument.position()) : "";
}

void Node::failUnknown(int slot) const {
  const Value value = (*this)[slot].value();
  if (const std::string name = inputBehind(value); !name.empty()) {
    fail(op_->location(),
         "'{0}' has a shape that depends on the value of the input '{1}'; fix that with --constant {1}=FILE.npy",
         op_->name(), name);
  }
  require(isConstantExpression(value), op_, "needs its input {} to be constant, but it depends on {}", slot,
          argumentBehind(value) ? "the trip of a loop" : "an open extent; fix that with --shape");
  fail(op_->location(),
       "'{}' needs its input {} to be a short list that is known at compile time, within a limit of {} steps",
       op_->name(), slot, limits::kEvaluatedSteps);
}

// A whole shape that is an input would leave every extent behind it unknown, and the model slow.
Values Node::scalars(int slot) const {
  const Expr x = (*this)[slot];
  if (const auto known = knownElements(x)) return *known;
  const bool isGivenShape = isInput(x.value()) && x.type().numElements() != 1;
  const auto read = isGivenShape || isConstantExpression(x.value()) ? std::nullopt : elementsAtRunTime(x);
  if (!read) failUnknown(slot);
  return *read;
}

Index Node::index(int slot, std::optional<Index> otherwise) const {
  if (otherwise && !has(slot)) return *otherwise;
  require((*this)[slot].type().numElements() == 1, op_, "needs its input {} to be a single number", slot);
  return indices(slot)[0];
}

Expr Node::shaped(int slot, const Indices& extents) const {
  const Expr x = (*this)[slot];
  const auto listed = [](const Shape& shape) {
    return join(mapped(shape, [](int64_t extent) { return extent == dynamic ? "?" : std::to_string(extent); }));
  };
  require(compatible(x.type().shape(), extentsOf(extents)), op_, "needs its input {} to have the shape [{}], not [{}]",
          slot, listed(extentsOf(extents)), listed(x.type().shape()));
  for (int axis = 0; axis < x.rank(); ++axis) {
    checkEqual(scope_.builder(), x.extent(axis), extents[axis],
               str("axis {} of {} has the extent {{}}, but '{}' needs {{}}", axis, x.name(), op_->name()));
  }
  return x;
}

Expr Node::unstretched(Expr result, Expr x) const {
  require(compatible(result.type().shape(), x.type().shape()), op_, "has an input that does not broadcast to {}",
          x.type());
  return result;
}

Indices Node::indices(int slot, Name name) const {
  if (!has(slot)) return mapped(name.empty() ? Ints() : integers(name), [](int64_t number) { return Index(number); });
  require(!(*this)[slot].element().isFloat(), op_, "needs its input {} to hold integers", slot);
  return mapped(scalars(slot), [this](Value element) { return asIndex(scope_.builder(), element); });
}

Ints Node::constants(int slot, Name name) const {
  return mapped(indices(slot, name), [&](const Index& index) {
    if (!index.constant()) failUnknown(slot);
    return index.extent();
  });
}

Reals Node::realConstants(int slot) const {
  if (!has(slot)) return {};
  return mapped(scalars(slot), [&](Value element) {
    if (!element.constant()) failUnknown(slot);
    return element.constant().scalar().toDouble(element.type().dtype());
  });
}

}  // namespace weft::onnx
