#include "ir/text/attribute_parser.h"

#include <charconv>
#include <set>

#include "ir/limits.h"
#include "ir/support.h"

namespace weft {
namespace {

int depthOf(std::string_view text) {
  int depth = 0;
  int deepest = 0;
  for (char c : text) {
    if (c == '[' || c == '{' || c == '(') deepest = std::max(deepest, ++depth);
    if (c == ']' || c == '}' || c == ')') --depth;
  }
  return deepest;
}

}  // namespace

bool AttributeParser::acceptAlias() {
  const char sigil = peek();
  if (sigil != '#' && sigil != '!') return false;
  const Location start = location();
  const std::string name = sigil + std::string(nameAfter(sigil));
  if (aliases_.contains(name)) fail(start, "the alias {} is defined twice", name);
  expect("=");
  const size_t before = aliasedLength_;
  const Location definition = location();
  if (const Location written = skipLocation()) locationAliases_[name.substr(1)].written = written;
  rewind(definition);
  const Attr value = sigil == '!' ? Attr::of(type()) : attribute();
  // Aliases of aliases could nest without limit, although no one line does.
  if (aliasedLength_ > before && depthOf(value.str()) > limits::kNesting) {
    fail(start, "the nesting is too deep: the limit is {}", limits::kNesting);
  }
  aliases_[name] = {value, textSince(start).size() + aliasedLength_ - before};
  return true;
}

Attr AttributeParser::aliased(char sigil) {
  const Location start = location();
  const std::string name = sigil + std::string(nameAfter(sigil));
  if (touches('<')) {
    bracketed();
    return {};
  }
  const auto found = aliases_.find(name);
  if (found == aliases_.end()) {
    if (name.find('.') != std::string::npos) return {};
    const Strings known = mapped(aliases_, [](const auto& alias) { return alias.first; });
    fail(start, "the alias {} is not defined{}", name, suggest(name, known));
  }
  return use(found->second, start);
}

Attr AttributeParser::use(const Alias& alias, Location where) {
  aliasedLength_ += alias.length;
  if (aliasedLength_ > limits::kFileBytes / 4) fail(where, "with its aliases written out, the file is too large");
  return alias.value;
}

std::string AttributeParser::foreignSpelling(Location start) {
  const std::string_view text = textSince(start);
  std::string spelling;
  for (size_t at = 0, end = 1; at < text.size(); at = end++) {
    if (text[at] == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      ++end;
    }
    const bool isName = text[at] == '#' || text[at] == '!';
    while (isName && end < text.size() && continuesName(text[end])) ++end;
    const std::string_view token = text.substr(at, end - at);
    const auto alias =
        isName && !text.substr(end).starts_with('<') ? aliases_.find(std::string(token)) : aliases_.end();
    spelling += alias == aliases_.end() ? std::string(token) : use(alias->second, start).str();
  }
  return spelling;
}

NamedAttrs AttributeParser::dictionary() {
  NamedAttrs entries;
  std::set<std::string> names;
  nested([&] {
    list("{", "}", [&] {
      const Location start = location();
      const std::string name = wordOrString();
      if (!names.insert(name).second) fail(start, "the attribute '{}' is given twice", name);
      entries.push_back({name, accept("=") ? attribute() : Attr::unit(context_)});
    });
  });
  return entries;
}

Attr AttributeParser::attribute() {
  const Location start = location();
  const char first = peek();
  if (first == '"') return Attr::string(context_, string());
  if (first == '{') return Attr::dictionary(context_, dictionary());
  if (first == '-' || isDigit(first)) return numberAttribute();
  if (first == '[') {
    Attrs items;
    nested([&] { list("[", "]", [&] { items.push_back(attribute()); }); });
    return Attr::array(context_, items);
  }
  if (first == '@') {
    const std::string name = symbol();
    if (!isNext("::")) return Attr::symbol(context_, name);
    while (accept("::")) symbol();
    return Attr::foreign(context_, textSince(start));
  }
  if (first == '#') {
    const Attr alias = aliased('#');
    return alias ? alias : foreignAttribute(start);
  }
  if (!isLetter(first) && first != '!' && first != '(') failExpecting("an attribute");
  return keywordAttribute();
}

Attr AttributeParser::keywordAttribute() {
  const Location start = location();
  if (accept("true")) return Attr::boolean(context_, true);
  if (accept("false")) return Attr::boolean(context_, false);
  if (accept("unit")) return Attr::unit(context_);
  if (accept("affine_map")) return Attr::of(context_, affineMapBody());
  if (isNext("dense") || (isNext("dense_resource") && !resources_.empty())) return denseAttribute();
  if (accept("array")) return intArrayAttribute();
  for (std::string_view kept : {"loc", "affine_set", "strided", "dense_resource", "sparse"}) {
    if (!accept(kept)) continue;
    if (!isNext("(") && !isNext("<")) failExpecting("a bracket");
    bracketed();
    return foreignAttribute(start);
  }
  return Attr::of(type());
}

Attr AttributeParser::foreignAttribute(Location start) {
  std::string spelling = foreignSpelling(start);
  if (accept(":")) spelling += " : " + type().str();
  return Attr::foreign(context_, spelling);
}

// The type comes after the literal, so the literal is skipped first and read second.
Attr AttributeParser::numberAttribute() {
  const Location start = location();
  const std::string_view text = number();
  const bool looksFloat =
      text.find('x') == std::string_view::npos && text.find_first_of(".eE") != std::string_view::npos;
  const Type numberType = accept(":") ? type() : Type::of(context_, looksFloat ? DType::F64 : DType::I64);
  if (!numberType.isScalar()) fail(start, "a number cannot have the type {}; write dense<{}>", numberType, text);
  const Location end = location();
  rewind(start);
  const Scalar value = literal(numberType);
  rewind(end);
  return Attr::number(numberType, value);
}

Scalar AttributeParser::literal(Type type) {
  const Location start = location();
  const DType dtype = type.dtype();
  if (dtype == DType::Bool && (accept("true") || accept("false"))) return *Scalar::parse(textSince(start), dtype);
  const std::string_view text = number();
  const bool isNegative = text.starts_with('-');
  const bool isHex = text.substr(isNegative ? 1 : 0).starts_with("0x");
  if (isFloat(dtype) && !isHex) {
    if (const auto value = Scalar::parse(text, dtype)) return *value;
    fail(start, "{:.40} is not a number in the range of {}", text, type);
  }

  const std::string_view digits = text.substr((isNegative ? 1 : 0) + (isHex ? 2 : 0));
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude, isHex ? 16 : 10);
  if (end != digits.data() + digits.size()) fail(start, "{:.40} is not an integer, as {} needs", text, type);
  const uint64_t allOnes = UINT64_MAX >> (64 - bitWidth(dtype));
  const bool isSigned = type.isIndex() || type.str().starts_with('s');
  const uint64_t largest = !isNegative                           ? (isSigned ? allOnes / 2 : allOnes)
                           : isUnsigned(dtype) || isFloat(dtype) ? 0
                                                                 : allOnes / 2 + 1;
  if (error != std::errc() || magnitude > largest) fail(start, "{:.40} is out of the range of {}", text, type);
  const uint64_t bits = isNegative ? 0 - magnitude : magnitude;
  return Scalar::load(&bits, dtype);
}

Attr AttributeParser::intArrayAttribute() {
  expect("<");
  const Location start = location();
  const Type element = type();
  if (!element.isInteger()) fail(start, "array<{}> is not supported, only arrays of integers", element);
  Ints values;
  if (!accept(">")) list(":", ">", [&] { values.push_back(literal(element).asInt()); });
  return Attr::intArray(element, values);
}

Attr AttributeParser::denseAttribute() {
  const Location start = location();
  word();
  if (!isNext("<")) failExpecting("'<'");
  bracketed();
  expect(":");
  const Type elementsType = type();
  if (elementsType.kind() == TypeKind::Foreign) return Attr::foreign(context_, foreignSpelling(start));
  const Location end = location();
  rewind(start);
  const Attr elements = denseElements(elementsType);
  rewind(end);
  return elements;
}

Attr AttributeParser::denseElements(Type type) {
  const Location start = location();
  if (!(type.isTensor() || type.isVector()) || !type.isStatic()) {
    fail(start, "dense elements need a vector or a tensor with static extents, not {}", type);
  }
  if (accept("dense_resource")) return Attr::dense(type, resourceElements(type));
  expect("dense");
  expect("<");
  std::string bytes;
  if (peek() == '"') {
    bytes = hexElements(type);
  } else if (peek() == '[') {
    denseList(type, 0, bytes);
  } else if (peek() != '>' || type.numElements() != 0) {
    denseList(type, type.rank(), bytes);
  }
  expect(">");
  return Attr::dense(type, std::move(bytes));
}

void AttributeParser::denseList(Type type, int axis, std::string& bytes) {
  if (axis == type.rank()) {
    bytes.resize(bytes.size() + byteSize(type.dtype()));
    literal(type.element()).store(&bytes[bytes.size() - byteSize(type.dtype())], type.dtype());
    return;
  }
  const Location start = location();
  int64_t length = 0;
  list("[", "]", [&] {
    denseList(type, axis + 1, bytes);
    ++length;
  });
  if (length != type.shape()[axis]) {
    fail(start, "this list has {}, but axis {} of {} has {}", counted(length, "item"), axis, type, type.shape()[axis]);
  }
}

void AttributeParser::findResources(size_t trailer) {
  if (trailer == std::string::npos) return;
  const Location start = location();
  rewind({start.file, static_cast<uint32_t>(trailer)});
  acceptResources();
  rewind(start);
}

bool AttributeParser::acceptResources() {
  if (!accept("{-#")) return false;
  if (!isNext("#-}")) resourceEntries();
  expect("#-}");
  return true;
}

// `name: {entries}` or `name: value`, between commas.
void AttributeParser::resourceEntries() {
  do {
    const std::string name = wordOrString();
    expect(":");
    if (accept("{")) {
      if (!isNext("}")) nested([&] { resourceEntries(); });
      expect("}");
    } else {
      resources_[name] = location();
      wordOrString();
    }
  } while (accept(","));
}

// A blob starts with its alignment, in four bytes.
std::string AttributeParser::resourceElements(Type type) {
  expect("<");
  const Location start = location();
  const std::string name = wordOrString();
  expect(">");
  if (!resources_.contains(name))
    fail(start, "the dense_resource '{:.80}' is not in this file; print the program with its resources", name);
  const Location end = location();
  rewind(resources_.at(name));
  std::string bytes = hexBytes().erase(0, 4);
  rewind(end);
  const int64_t size = type.numBytes();
  if (static_cast<int64_t>(bytes.size()) != size)
    fail(start, "this holds {} bytes, but {} needs {}", bytes.size(), type, size);
  if (type.dtype() == DType::Bool) std::ranges::transform(bytes, bytes.begin(), [](char truth) { return truth != 0; });
  return bytes;
}

std::string AttributeParser::hexBytes() {
  const Location start = location();
  const std::string text = string();
  if (!text.starts_with("0x") || text.size() % 2 != 0 ||
      anyOf(text.substr(2), [](char c) { return hexDigit(c) < 0; })) {
    fail(start, "expected \"0x\" and two hexadecimal digits for each byte");
  }
  std::string bytes;
  for (size_t at = 2; at < text.size(); at += 2)
    bytes += static_cast<char>(hexDigit(text[at]) * 16 + hexDigit(text[at + 1]));
  return bytes;
}

std::string AttributeParser::hexElements(Type type) {
  const Location start = location();
  std::string bytes = hexBytes();
  const int64_t elements = type.numElements();
  const auto length = static_cast<int64_t>(bytes.size());
  if (type.dtype() == DType::Bool && length == ceilDiv(elements, 8)) {  // MLIR packs these eight to a byte
    std::string unpacked;
    for (int64_t at = 0; at < elements; ++at) unpacked += static_cast<char>((bytes[at / 8] >> (at % 8)) & 1);
    return unpacked;
  }
  const int size = byteSize(type.dtype());
  if (length != size && length != elements * size) {
    fail(start, "this holds {}, but {} needs {}", counted(length, "byte"), type, elements * size);
  }
  if (type.dtype() == DType::Bool)
    std::replace_if(
        bytes.begin(), bytes.end(), [](char c) { return c != 0; }, 1);
  return bytes;
}

}  // namespace weft
