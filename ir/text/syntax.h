// What the parser and the printer agree on.
#pragma once

#include "ir/function_ref.h"
#include "ir/support.h"
#include "ir/text/scanner.h"

namespace weft {

/// The attribute under which a foreign op keeps what it had in `<{...}>`.
inline constexpr const char* kProperties = "<properties>";

inline constexpr std::pair<std::string_view, std::string_view> kShorthands[] = {
    {"module", "builtin.module"},
    {"return", "func.return"},
    {"call", "func.call"},
    {"unrealized_conversion_cast", "builtin.unrealized_conversion_cast"}};

inline std::string_view expandShorthand(std::string_view name) {
  for (const auto& [shorthand, full] : kShorthands) {
    if (name == shorthand) return full;
  }
  return name;
}

/// Whether the text leaves this terminator out where it has no operands.
inline bool isImplicit(std::string_view terminator) {
  return terminator == "scf.yield" || terminator == "scf.reduce" || terminator == "affine.yield" ||
         terminator == "weft.yield";
}

inline void forEachDirective(std::string_view format, FunctionRef<void(std::string_view)> visit) {
  for (size_t begin = 0; begin < format.size();) {
    const size_t end = std::min(format.find(' ', begin), format.size());
    visit(format.substr(begin, end - begin));
    begin = end + 1;
  }
}

/// N for the directive `tN`, or else -1.
inline int typeDirective(std::string_view directive) {
  return directive.size() == 2 && directive[0] == 't' && isDigit(directive[1]) ? directive[1] - '0' : -1;
}

/// The text in quotes, with escapes for all but printable ASCII.
std::string quoted(std::string_view text);
/// The name itself if it is a bare identifier, or else quoted.
std::string bareOrQuoted(std::string_view name);
/// `{name = attribute, ...}`
std::string dictionaryText(const NamedAttrs& entries);
/// `dense<...>` without the type.
std::string denseText(Attr elements);

}  // namespace weft
