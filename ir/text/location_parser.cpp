// MLIR's locations. Of those that combine several, the first that names a file counts.
#include "ir/support.h"
#include "ir/text/attribute_parser.h"

namespace weft {

Location AttributeParser::skipLocation() {
  if (!accept("loc")) return {};
  if (!isNext("(")) failExpecting("'('");
  const Location start = location();
  bracketed();
  return start;
}

Location AttributeParser::resolveLocation(Location written, Location mention) {
  const Location resume = location();
  rewind(written);
  Location place;
  expect("(");
  nested([&] { place = locationBody(mention); });
  rewind(resume);
  return place;
}

Location AttributeParser::locationBody(Location mention) {
  Location first;
  const auto inner = [&] {
    nested([&] {
      const Location next = locationBody(mention);
      first = first ? first : next;
    });
  };
  if (peek() == '#') {
    const auto alias = locationAliases_.find(std::string(nameAfter('#')));
    if (alias == locationAliases_.end()) return {};
    // Aliases may share others, so each is followed once.
    if (const Location written = std::exchange(alias->second.written, {}))
      alias->second.place = resolveLocation(written, mention);
    return alias->second.place;
  }
  if (accept("callsite")) {
    expect("(");
    inner();
    expect("at");
    inner();
    expect(")");
  } else if (accept("fused")) {
    if (isNext("<")) bracketed();
    list("[", "]", inner);
  } else if (!accept("unknown")) {
    const std::string name = string();
    if (accept(":")) return lineAndColumn(name, mention);
    if (isNext("(")) list("(", ")", inner);
  }
  return first;
}

// `7`, `7:3`, `7:3 to :9` or `7:3 to 8:1`.
Location AttributeParser::lineAndColumn(const std::string& file, Location mention) {
  const int64_t line = integer();
  const int64_t column = accept(":") ? integer() : 1;
  if (accept("to")) {
    if (isDigit(peek())) integer();
    if (accept(":")) integer();
  }
  return context_.locate(file, line, column, mention);
}

}  // namespace weft
