// DAPHNE's elementwise ops on scalars and dense matrices become array ops.
#include "ir/text/text.h"
#include "passes/import/importer.h"

namespace weft {
namespace {

using Name = std::string_view;

using nd::Expr;
using nd::Exprs;

Exprs as(Type type, const Exprs& operands) {
  return mapped(operands, [&](Expr operand) { return cast(operand, type); });
}

Expr direct(Name name, const Exprs& operands) { return nd::apply(name, {operands.begin(), operands.end()}); }

Exprs asFloats(const Exprs& operands) {
  return operands[0].element().isFloat() ? operands : as(operands[0].builder().type(DType::F64), operands);
}

Expr real(Name name, const Exprs& operands) { return direct(name, asFloats(operands)); }
Expr logical(Name name, const Exprs& operands) {
  return direct(name, as(operands[0].builder().type(DType::Bool), operands));
}
Expr logarithm(Name name, const Exprs& operands) { return real(name, {operands[0]}) / real(name, {operands[1]}); }

// As std::min and std::max, which give the first operand where either is NaN.
Expr extreme(Name name, const Exprs& x) { return where(name == "min" ? x[1] < x[0] : x[0] < x[1], x[1], x[0]); }

struct Rule {
  Name name;
  int arity;
  /// Gets `arrayOp`, and the operands in the result's element type.
  Expr (*build)(Name, const Exprs&);
  Name arrayOp;
};

// clang-format off
constexpr Rule kRules[] = {
    {"ewAbs", 1, direct, "abs"},      {"ewMinus", 1, direct, "neg"},  {"ewSign", 1, direct, "sign"},
    {"ewFloor", 1, direct, "floor"},  {"ewCeil", 1, direct, "ceil"},  {"ewRound", 1, direct, "round"},
    {"ewIsnan", 1, direct, "isnan"},  {"ewSqrt", 1, real, "sqrt"},    {"ewExp", 1, real, "exp"},
    {"ewLn", 1, real, "log"},         {"ewSin", 1, real, "sin"},      {"ewCos", 1, real, "cos"},
    {"ewTan", 1, real, "tan"},        {"ewAsin", 1, real, "asin"},    {"ewAcos", 1, real, "acos"},
    {"ewAtan", 1, real, "atan"},      {"ewSinh", 1, real, "sinh"},    {"ewCosh", 1, real, "cosh"},
    {"ewTanh", 1, real, "tanh"},      {"ewAdd", 2, direct, "add"},    {"ewSub", 2, direct, "sub"},
    {"ewMul", 2, direct, "mul"},      {"ewDiv", 2, direct, "div"},    {"ewPow", 2, direct, "pow"},
    {"ewMod", 2, direct, "rem"},      {"ewMin", 2, extreme, "min"},    {"ewMax", 2, extreme, "max"},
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

class DaphneImporter final : public Importer {
 public:
  DaphneImporter()
      : Importer("daphne.", "daphne.return", [this](Type type) {
          Type& known = converted_[type.identity()];
          return known ? known : known = denseTensorFor(type);
        }) {}

 private:
  std::optional<Exprs> build(Op* op, const Exprs& operands, nd::Scope& scope) override {
    const Name name = op->name().substr(op->name().find('.') + 1);
    const Type element = convert(op->type()).element();
    if (op->numResults() != 1 || !op->regions().empty() || !element.isScalar()) return std::nullopt;
    if (const Attr value = attrOf(op, "value");
        name == "constant" && value.is(AttrKind::Number) && op->type().isScalar())
      return Exprs{cast(scope.wrap(scope.builder().constant(value)), element)};
    const Rule* rule = findNamed(kRules, name);
    if (!rule || anyOf(operands, [](Expr operand) { return !operand; })) return std::nullopt;
    require(count(operands) == rule->arity, op, "cannot have {}", counted(count(operands), "operand"));
    return Exprs{cast(rule->build(rule->arrayOp, stretchOnes(as(element, operands))), element)};
  }

  std::unordered_map<const void*, Type> converted_;
};

}  // namespace

void importDaphne(Op* module, const PassOptions& /*options*/) { DaphneImporter().run(module); }

}  // namespace weft
