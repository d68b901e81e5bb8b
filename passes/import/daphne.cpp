// DAPHNE's elementwise ops on scalars and dense matrices become array ops.
#include "ir/text/text.h"
#include "passes/import/importer.h"

namespace weft {
namespace {

using Name = std::string_view;

Values operandsAs(const Imported& op, Type type) {
  return mapped(op.operands, [&](Value operand) { return op.cast(op.cast(operand, op.element), type); });
}

Type floatFor(const Imported& op) { return op.element.isFloat() ? op.element : op.rewriter.type(DType::F64); }

Value direct(const Imported& op, Name name) { return op.cast(op.apply(name, operandsAs(op, op.element)), op.element); }
Value real(const Imported& op, Name name) { return op.cast(op.apply(name, operandsAs(op, floatFor(op))), op.element); }

Value logical(const Imported& op, Name name) {
  return op.cast(op.apply(name, operandsAs(op, op.rewriter.type(DType::Bool))), op.element);
}

Value logarithm(const Imported& op, Name name) {
  const Values logs = mapped(operandsAs(op, floatFor(op)), [&](Value operand) { return op.apply(name, {operand}); });
  return op.cast(op.apply("div", logs), op.element);
}

Value constant(const Imported& op, Name /*name*/) {
  const Attr value = op.attr("value");
  return value.is(AttrKind::Number) && op.op->type().isScalar() ? op.cast(op.rewriter.constant(value), op.element)
                                                                : Value();
}

// clang-format off
constexpr ImportRule kRules[] = {
    {"constant", 0, constant},
    {"ewAbs", 1, direct, "abs"},      {"ewMinus", 1, direct, "neg"},  {"ewSign", 1, direct, "sign"},
    {"ewFloor", 1, direct, "floor"},  {"ewCeil", 1, direct, "ceil"},  {"ewRound", 1, direct, "round"},
    {"ewIsnan", 1, direct, "isnan"},  {"ewSqrt", 1, real, "sqrt"},    {"ewExp", 1, real, "exp"},
    {"ewLn", 1, real, "log"},         {"ewSin", 1, real, "sin"},      {"ewCos", 1, real, "cos"},
    {"ewTan", 1, real, "tan"},        {"ewAsin", 1, real, "asin"},    {"ewAcos", 1, real, "acos"},
    {"ewAtan", 1, real, "atan"},      {"ewSinh", 1, real, "sinh"},    {"ewCosh", 1, real, "cosh"},
    {"ewTanh", 1, real, "tanh"},      {"ewAdd", 2, direct, "add"},    {"ewSub", 2, direct, "sub"},
    {"ewMul", 2, direct, "mul"},      {"ewDiv", 2, direct, "div"},    {"ewPow", 2, direct, "pow"},
    {"ewMod", 2, direct, "rem"},      {"ewMin", 2, direct, "min"},    {"ewMax", 2, direct, "max"},
    {"ewEq", 2, direct, "eq"},        {"ewNeq", 2, direct, "ne"},     {"ewLt", 2, direct, "lt"},
    {"ewLe", 2, direct, "le"},        {"ewGt", 2, direct, "gt"},      {"ewGe", 2, direct, "ge"},
    {"ewAnd", 2, logical, "and"},     {"ewOr", 2, logical, "or"},     {"ewLog", 2, logarithm, "log"},
};
// clang-format on

// `!daphne.Matrix<2x?xf64:sp[1.0]>` is `tensor<2x?xf64>`.
Type denseTensorFor(Type type) {
  constexpr std::string_view kPrefix = "!daphne.Matrix<";
  const std::string& spelling = type.str();
  if (!spelling.starts_with(kPrefix) || spelling.find("rep[sparse]") != std::string::npos) return type;
  const size_t end = spelling.find_first_of(":>", kPrefix.size());
  try {
    const Type tensor =
        parseType(type.context(), str("tensor<{}>", spelling.substr(kPrefix.size(), end - kPrefix.size())));
    return tensor.isTensor() && tensor.element().isScalar() ? tensor : type;
  } catch (const Error&) {
    return type;  // a matrix of strings, or of a type that is not inferred yet
  }
}

}  // namespace

void importDaphne(Op* module, const PassOptions& /*options*/) {
  std::unordered_map<const void*, Type> converted;
  runImport(module, "daphne.", kRules, "daphne.return", [&](Type type) {
    Type& known = converted[type.identity()];
    return known ? known : known = denseTensorFor(type);
  });
}

}  // namespace weft
