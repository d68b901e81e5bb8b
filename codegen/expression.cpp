#include "codegen/expression.h"

#include <cmath>

#include "ir/support.h"

namespace weft {
namespace {

using enum Precedence;

struct Operator {
  std::string_view text;
  Precedence precedence;
  // What its operands must bind like. Compilers warn about more mixtures than the grammar forbids.
  Precedence left;
  Precedence right;
};

constexpr Operator kOperators[] = {
    {" ? ", Conditional, Comparison, Comparison},
    {" : ", Conditional, Comparison, Comparison},
    {" && ", Logical, Comparison, Comparison},
    {" || ", Logical, Comparison, Comparison},
    {" & ", Bitwise, Unary, Unary},
    {" | ", Bitwise, Unary, Unary},
    {" ^ ", Bitwise, Unary, Unary},
    {" << ", Bitwise, Unary, Unary},
    {" >> ", Bitwise, Unary, Unary},
    {" == ", Comparison, Sum, Sum},
    {" != ", Comparison, Sum, Sum},
    {" < ", Comparison, Sum, Sum},
    {" <= ", Comparison, Sum, Sum},
    {" > ", Comparison, Sum, Sum},
    {" >= ", Comparison, Sum, Sum},
    {" + ", Sum, Sum, Product},
    {" - ", Sum, Sum, Product},
    {" * ", Product, Product, Unary},
    {" / ", Product, Product, Unary},
};

Precedence precedenceOf(std::string_view pattern) {
  Precedence loosest = pattern[0] == '!' ? Comparison : pattern[0] == '-' || pattern[0] == '~' ? Unary : Primary;
  int depth = 0;
  for (size_t at = 0; at < pattern.size(); ++at) {
    depth += pattern[at] == '(' ? 1 : pattern[at] == ')' ? -1 : 0;
    for (const Operator& op : kOperators) {
      if (depth == 0 && pattern.substr(at).starts_with(op.text)) loosest = std::min(loosest, op.precedence);
    }
  }
  return loosest;
}

Precedence neededBetween(std::string_view before, std::string_view after) {
  const bool isOpenLeft = before.empty() || before.ends_with('(') || before.ends_with(", ");
  const bool isOpenRight = after.empty() || after.starts_with(')') || after.starts_with(',');
  Precedence left = isOpenLeft ? Conditional : Primary;
  Precedence right = isOpenRight ? Conditional : Primary;
  for (const Operator& op : kOperators) {
    if (before.ends_with(op.text)) left = op.right;
    if (after.starts_with(op.text)) right = op.left;
  }
  return std::max(left, right);
}

std::string unsignedType(Type type) {
  const std::string name = cppType(type);
  return type.isVector() ? "u" + name.substr(1) : type.isBool() || isUnsigned(type.dtype()) ? name : "u" + name;
}

// Within another cast, C++ would try to read `uint8_t(a[i])` as the declaration of a parameter.
std::string withinCast(const std::string& text) {
  const size_t open = text.find('(');
  const bool looksDeclared = text.ends_with("])") && anyOf(kElementTypes, [&](const ElementInfo& row) {
                               return row.cpp == text.substr(0, open);
                             });
  return looksDeclared ? str("static_cast<{}>{}", text.substr(0, open), text.substr(open)) : text;
}

std::optional<std::pair<DType, int64_t>> parseVectorType(std::string_view name) {
  const size_t cross = name.find('x');
  const int64_t lanes = cross == std::string_view::npos ? 0 : parseInteger(name.substr(cross + 1)).value_or(0);
  for (const ElementInfo& row : kElementTypes) {
    if (lanes > 0 && row.dtype != DType::Bool && name == vectorTypeName(row.dtype, lanes))
      return std::pair(row.dtype, lanes);
  }
  return std::nullopt;
}

}  // namespace

bool Expr::isSimple() const {
  return !readsMemory && (!asScalar.empty() || text.find_first_of(" ([") == std::string::npos);
}

Expr Expr::negated() const {
  return opposite.empty() ? expand("!$0", {{*this}}) : Expr{opposite, precedence, readsMemory};
}

std::string cppType(DType type) { return std::string(infoOf(type).cpp); }

int64_t paddedLanes(Type vector) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(vector.shape()[0])));
}

std::string cppType(Type type, int maskBits) {
  if (type.isScalar()) return cppType(type.dtype());
  if (!type.isVector()) fail("generated code cannot hold a value of type {}", type);
  const DType element = type.element().isBool() ? dtypeWith(NumberKind::Signed, maskBits) : type.dtype();
  return vectorTypeName(element, paddedLanes(type));
}

std::string vectorTypeName(DType element, int64_t lanes) {
  return str("{}{}x{}", isFloat(element) ? 'f' : isUnsigned(element) ? 'u' : 'i', bitWidth(element), lanes);
}

bool isVectorTypeName(std::string_view name) { return parseVectorType(name).has_value(); }

std::string vectorTypedef(std::string_view name) {
  const auto [element, lanes] = parseVectorType(name).value();
  return str("typedef {} {} __attribute__((vector_size({})));\n", cppType(element), name, byteSize(element) * lanes);
}

Expr literal(Scalar value, DType type) {
  std::string text = value.str(type);
  if (type == DType::Bool) return {value.asInt() != 0 ? "true" : "false"};
  if (isHalf(type)) return {str("0x{:04X}", infoOf(type).format.encode(value.asFloat()))};
  if (isFloat(type)) {
    const std::string_view suffix = infoOf(type).format.suffix;
    if (std::isnan(value.asFloat())) return {str("__builtin_nan{}(\"\")", suffix)};
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    text = std::isinf(value.asFloat()) ? str("{}__builtin_inf{}()", value.asFloat() < 0 ? "-" : "", suffix)
                                       : text + std::string(suffix);
  } else if (isUnsigned(type)) {
    text += "U";
  } else if (const int bits = bitWidth(type); bits >= 32) {
    const int64_t highest = INT64_MAX >> (64 - bits);
    if (value.asInt() == highest || value.asInt() == -highest - 1)
      return {str("INT{}_{}", bits, value.asInt() < 0 ? "MIN" : "MAX")};
  }
  return {text, text[0] == '-' ? Unary : Primary};
}

std::string inIsoCpp(std::string code) {
  // Any other builtin is a function of the C library.
  constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {{"__builtin_bit_cast($T, ", "bit_cast<$T>("},
                                                                          {"__builtin_inff()", "HUGE_VALF"},
                                                                          {"__builtin_inf()", "HUGE_VAL"},
                                                                          {"__builtin_nanf(\"\")", "float(NAN)"},
                                                                          {"__builtin_nan(\"\")", "double(NAN)"},
                                                                          {"__builtin_isnan", "is_nan"},
                                                                          {"__builtin_isinf", "is_infinite"},
                                                                          {"__builtin_islessgreater", "are_apart"},
                                                                          {"__builtin_isunordered", "are_unordered"},
                                                                          {"__builtin_", "::"}};
  for (const auto& [builtin, standard] : kSpellings) code = replaceAll(std::move(code), builtin, standard);
  return code;
}

Expr expand(std::string_view pattern, const Substitutions& with) {
  if (pattern.size() == 2 && pattern[0] == '$') return with.operands.at(pattern[1] - '0');
  Expr result{"", precedenceOf(pattern)};
  if (result.precedence == Bitwise) result.chain = pattern;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '$') {
      result.text += pattern[at];
      continue;
    }
    const size_t start = at;
    const char word = pattern.at(++at);
    if (word == 'T' || word == 'A') {
      result.text += cppType(word == 'T' ? with.resultType : with.operandType);
    } else if (word == 'U') {
      result.text += unsignedType(with.operandType);
    } else if (word == 'f') {
      result.text += infoOf(with.operandType.dtype()).format.suffix;
    } else {
      const Expr& operand = with.operands.at(pattern.at(word == 'u' ? ++at : at) - '0');
      result.readsMemory = result.readsMemory || operand.readsMemory;
      result.hasLoad = result.hasLoad || operand.hasLoad;
      const bool continuesChain = start == 0 && operand.chain == pattern;
      const std::string text =
          continuesChain ? operand.text
          : word != 'u'  ? operand.atLeast(neededBetween(pattern.substr(0, start), pattern.substr(at + 1)))
          : operand.asUnsigned.empty() ? str("{}({})", unsignedType(with.operandType), withinCast(operand.text))
                                       : operand.asUnsigned;
      const std::string_view before = pattern.substr(0, start);
      const bool isCast = before.ends_with("$T(") || before.ends_with("$A(") || before.ends_with("_t(");
      result.text += isCast ? withinCast(text) : text;
    }
  }
  return result;
}

}  // namespace weft
