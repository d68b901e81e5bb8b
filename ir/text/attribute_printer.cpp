#include <cmath>

#include "ir/support.h"
#include "ir/text/syntax.h"

namespace weft {
namespace {

// More elements than this print as their bytes.
constexpr int64_t kMostDecimals = 256;

std::string literalText(Scalar value, DType type) {
  if (!isFloat(type) || std::isfinite(value.asFloat())) return value.str(type);
  uint64_t bits = 0;
  value.store(&bits, type);
  return str("0x{:X}", bits);
}

void appendElements(std::string& text, Attr elements, int axis, int64_t& position) {
  if (axis == elements.type().rank()) {
    text += literalText(elements.element(position++), elements.type().dtype());
    return;
  }
  text += '[';
  for (int64_t at = 0; at < elements.type().shape()[axis]; ++at) {
    if (at > 0) text += ", ";
    appendElements(text, elements, axis + 1, position);
  }
  text += ']';
}

// An i64 or an f64 is what a literal means by itself, so within a list or a dictionary it needs no type.
std::string briefText(Attr attr) {
  if (!attr.is(AttrKind::Number)) return attr.str();
  const bool isPlainFloat = attr.type().str() == "f64" && std::isfinite(attr.scalar().asFloat());
  return attr.type().str() == "i64" || isPlainFloat ? literalText(attr.scalar(), attr.type().dtype()) : attr.str();
}

}  // namespace

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (char c : text) {
    const bool isPlain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    result += isPlain ? std::string(1, c) : str("\\{:02X}", static_cast<unsigned char>(c));
  }
  return result + '"';
}

std::string bareOrQuoted(std::string_view name) {
  return !name.empty() && isLetter(name[0]) && allOf(name, continuesWord) ? std::string(name) : quoted(name);
}

std::string dictionaryText(const NamedAttrs& entries) {
  const auto entryText = [](const NamedAttr& entry) {
    return bareOrQuoted(entry.name) + (entry.value.is(AttrKind::Unit) ? "" : " = " + briefText(entry.value));
  };
  return "{" + join(mapped(entries, entryText)) + "}";
}

std::string denseText(Attr elements) {
  std::string text = "dense<";
  int64_t position = 0;
  if (!elements.isSplat() && elements.type().numElements() > kMostDecimals && elements.type().dtype() != DType::Bool) {
    text += "\"0x";
    for (const unsigned char byte : elements.text())
      text.append({"0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]});
    text += '"';
  } else if (elements.type().numElements() > 0) {
    appendElements(text, elements, elements.isSplat() ? elements.type().rank() : 0, position);
  }
  return text + '>';
}

std::string Attr::str() const {
  if (is(AttrKind::Number)) {
    return literalText(scalar(), type().dtype()) + (type().isBool() ? "" : " : " + type().str());
  }
  if (is(AttrKind::IntArray)) {
    const Strings values = mapped(ints(), [&](int64_t value) { return Scalar::ofInt(value).str(type().dtype()); });
    return weft::str("array<{}{}{}>", type(), values.empty() ? "" : ": ", join(values));
  }
  if (is(AttrKind::String)) return quoted(text());
  if (is(AttrKind::Symbol)) return "@" + bareOrQuoted(text());
  if (is(AttrKind::Type)) return type().str();
  if (is(AttrKind::Array)) return "[" + join(mapped(items(), briefText)) + "]";
  if (is(AttrKind::Dictionary)) return dictionaryText(entries());
  if (is(AttrKind::Map)) return map().str();
  if (is(AttrKind::Dense)) return denseText(*this) + " : " + type().str();
  return is(AttrKind::Foreign) ? text() : "unit";
}

}  // namespace weft
