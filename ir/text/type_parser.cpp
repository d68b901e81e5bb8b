#include "ir/support.h"
#include "ir/text/attribute_parser.h"

namespace weft {
namespace {

// MLIR's number types beyond weft's: tf32, f8E5M2, i4, ui128 and so on.
bool isOtherNumberType(std::string_view name) {
  const size_t digit = name.find_first_of("0123456789");
  return digit != std::string_view::npos && contains(Strings{"f", "bf", "tf", "i", "si", "ui"}, name.substr(0, digit));
}

}  // namespace

Type AttributeParser::type() {
  const Location start = location();
  if (peek() == '(') {
    Types inputs;
    Types results;
    nested([&] {
      list("(", ")", [&] { inputs.push_back(type()); });
      expect("->");
      results = resultTypes();
    });
    return Type::function(context_, inputs, results);
  }
  if (peek() == '!') {
    if (const Attr alias = aliased('!')) return alias.type();
    return Type::foreign(context_, foreignSpelling(start));
  }
  const std::string_view name = word();
  if (name.empty()) failExpecting("a type");
  return builtinType(start, name);
}

Type AttributeParser::builtinType(Location start, std::string_view name) {
  if (name == "index") return Type::index(context_);
  for (const ElementInfo& row : kElementTypes) {
    if (name == row.name) return Type::of(context_, row.dtype);
    if (row.kind == NumberKind::Signed && name[0] == 's' && name.substr(1) == row.name)
      return Type::explicitlySigned(context_, row.dtype);
  }
  if (name == "tensor" || name == "memref" || name == "vector") {
    Type shaped;
    withLocation(start, [&] { nested([&] { shaped = shapedType(start, name); }); });
    return shaped;
  }
  if (name == "none") return Type::foreign(context_, "none");
  if (isOtherNumberType(name) || name == "complex" || name == "tuple") {
    fail(start,
         "the type {} is not supported: weft has f16, bf16, f32, f64, index, and integers of 1, 8, 16, 32 and 64 bits",
         name);
  }
  fail(start, "expected a type, but found '{:.40}'{}", name,
       suggest(name, {"tensor", "memref", "vector", "index", "f32", "f64", "i32", "i64"}));
}

int64_t AttributeParser::integerOrDynamic() { return accept("?") ? dynamic : integer(); }

Type AttributeParser::shapedType(Location start, std::string_view name) {
  expect("<");
  const bool isUnranked = accept("*");
  if (isUnranked && !acceptCharacter('x')) failExpecting("'x'");
  if (isUnranked && name != "tensor") fail(start, "an unranked {} is not supported", name);
  if (peek() == '[') fail(location(), "scalable vectors are not supported");
  Shape shape;
  while (!isUnranked && (isDigit(peek()) || peek() == '?')) {
    shape.push_back(integerOrDynamic());
    if (!acceptCharacter('x')) failExpecting("'x'");
  }
  const Type element = type();
  if (element.kind() == TypeKind::Foreign || (name == "tensor" && isNext(","))) {
    // Another dialect's elements or encoding make the whole type that dialect's business.
    while (accept(",")) attribute();
    expect(">");
    return Type::foreign(context_, foreignSpelling(start));
  }
  const std::optional<Layout> strided = name == "memref" ? layout(shape) : std::nullopt;
  expect(">");
  if (name == "memref") return Type::memref(shape, element, strided);
  if (name == "tensor") return isUnranked ? Type::unrankedTensor(element) : Type::tensor(shape, element);
  if (shape.size() != 1) fail(start, "vectors of rank {} are not supported, only of rank 1", shape.size());
  return Type::vector(shape[0], element);
}

// The identity map and the memory space 0 spell out what a plain memref has.
std::optional<Layout> AttributeParser::layout(const Shape& shape) {
  std::optional<Layout> strided;
  while (accept(",")) {
    const Location start = location();
    if (!strided && accept("strided")) {
      strided = stridedLayout();
      continue;
    }
    const Attr given = attribute();
    const bool isPlain = given.is(AttrKind::Map) ? given.map() == AffineMap::identity(count(shape))
                                                 : given.isInteger() && given.scalar().asInt() == 0;
    if (!isPlain) fail(start, "memory spaces, and layouts other than strided<>, are not supported");
  }
  return strided;
}

Layout AttributeParser::stridedLayout() {
  Layout result;
  expect("<");
  list("[", "]", [&] { result.strides.push_back(integerOrDynamic()); });
  if (accept(",")) {
    expect("offset");
    expect(":");
    result.offset = integerOrDynamic();
  }
  expect(">");
  return result;
}

Types AttributeParser::types() {
  Types all;
  do {
    all.push_back(type());
  } while (accept(","));
  return all;
}

Types AttributeParser::resultTypes() {
  if (peek() != '(') return {type()};
  Types all;
  list("(", ")", [&] { all.push_back(type()); });
  return all;
}

}  // namespace weft
