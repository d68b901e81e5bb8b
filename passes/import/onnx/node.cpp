#include "passes/import/onnx/node.h"

#include "passes/import/importer.h"
#include "passes/import/onnx/import.h"

namespace weft::onnx {
namespace {

struct ElementCode {
  std::string_view name;
  std::optional<DType> type = {};
};

// In the order of TensorProto.DataType.
constexpr ElementCode kElementCodes[] = {{"undefined"},
                                         {"float", DType::F32},
                                         {"uint8", DType::U8},
                                         {"int8", DType::I8},
                                         {"uint16", DType::U16},
                                         {"int16", DType::I16},
                                         {"int32", DType::I32},
                                         {"int64", DType::I64},
                                         {"string"},
                                         {"bool", DType::Bool},
                                         {"float16"},
                                         {"double", DType::F64},
                                         {"uint32", DType::U32},
                                         {"uint64", DType::U64},
                                         {"complex64"},
                                         {"complex128"},
                                         {"bfloat16"},
                                         {"float8e4m3fn"},
                                         {"float8e4m3fnuz"},
                                         {"float8e5m2"},
                                         {"float8e5m2fnuz"},
                                         {"uint4"},
                                         {"int4"},
                                         {"float4e2m1"},
                                         {"float8e8m0"},
                                         {"uint2"},
                                         {"int2"}};

bool isCode(int64_t code) { return code >= 0 && code < count(kElementCodes); }

// The first argument whose elements the value depends on.
Value argumentBehind(Value value) {
  ValueSet seen;
  for (Values pending = {value}; !pending.empty();) {
    const Value next = pending.back();
    pending.pop_back();
    if (!next.definingOp() && next.region()->parentOp() && Function::match(next.region()->parentOp())) return next;
    if (next.definingOp() && !next.definingOp()->has(kGivesExtent) && seen.insert(next).second)
      append(pending, inputsOf(next.definingOp()));
  }
  return {};
}

}  // namespace

Type elementTypeFor(Context& context, int64_t code) {
  const auto type = isCode(code) ? kElementCodes[code].type : std::nullopt;
  return type ? Type::of(context, *type) : Type();
}

std::string elementTypeName(int64_t code) {
  return isCode(code) ? std::string(kElementCodes[code].name) : str("type{}", static_cast<uint64_t>(code));
}

Ints axesFrom(int64_t first, int64_t end) {
  return first < end ? subrange(weft::iota(end), static_cast<int>(first)) : Ints();
}

Expr Node::operator[](int slot) const {
  require(has(slot), op_, "lacks its input {}", slot);
  return inputs_[slot];
}

Exprs Node::inputs() const {
  return mapped(weft::iota(count(inputs_)), [this](int64_t slot) { return (*this)[static_cast<int>(slot)]; });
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
  require(!attr(name) || attr(name).holdsInts(), op_, "needs the attribute '{}' to be a list of integers", name);
  if (attr(name)) otherwise = attr(name).ints();
  return otherwise;
}

Reals Node::reals(Name name) const {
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

Values Node::elementsOf(int slot) const {
  if (const auto known = knownElements((*this)[slot])) return *known;
  const Value argument = argumentBehind((*this)[slot].value());
  require(!!argument, op_, "needs its input {} to be a short list that is known at compile time", slot);
  const std::string name = inputName(Function(argument.region()->parentOp()), argument.position());
  fail(op_->location(),
       "'{0}' has a shape that depends on the value of the input '{1}'; fix that with --constant {1}=FILE.npy",
       op_->name(), name);
}

Indices Node::indices(int slot, Name name) const {
  if (!has(slot)) return mapped(name.empty() ? Ints() : integers(name), [](int64_t number) { return Index(number); });
  require(!(*this)[slot].element().isFloat(), op_, "needs its input {} to hold integers", slot);
  return mapped(elementsOf(slot), [this](Value element) { return asIndex(scope_.builder(), element); });
}

Ints Node::constants(int slot, Name name) const {
  return mapped(indices(slot, name), [&](const Index& index) {
    require(index.constant().has_value(), op_,
            "needs its input {} to be constant, but it depends on an open extent; fix that with --shape", slot);
    return index.extent();
  });
}

Reals Node::realConstants(int slot, Name name) const {
  if (!has(slot)) return name.empty() ? Reals() : reals(name);
  return mapped(elementsOf(slot), [&](Value element) {
    require(!!element.constant(), op_,
            "needs its input {} to be constant, but it depends on an open extent; fix that with --shape", slot);
    return element.constant().scalar().toDouble(element.type().dtype());
  });
}

}  // namespace weft::onnx
