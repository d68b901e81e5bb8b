// ONNX ops, as onnx-mlir prints them, become array ops.
#include "passes/import/importer.h"

namespace weft {
namespace {

using Name = std::string_view;

Value direct(const Imported& op, Name name) { return op.apply(name, op.operands); }

Value chained(const Imported& op, Name name) {
  Value result = op.operands[0];
  for (Value next : subrange(op.operands, 1)) result = op.apply(name, {result, next});
  return result;
}

Value cast(const Imported& op, Name /*name*/) { return op.cast(op.operands[0], op.element); }
Value relu(const Imported& op, Name /*name*/) { return op.apply("max", {op.operands[0], op.number(0)}); }
Value reciprocal(const Imported& op, Name /*name*/) { return op.apply("div", {op.number(1), op.operands[0]}); }
Value modulo(const Imported& op, Name /*name*/) { return direct(op, op.integer("fmod", 0) != 0 ? "rem" : "mod"); }

Value sigmoid(const Imported& op, Name /*name*/) {
  const Value one = op.number(1);
  return op.apply("div", {one, op.apply("add", {one, op.apply("exp", {op.apply("neg", op.operands)})})});
}

Value softmax(const Imported& op, Name /*name*/) {
  Context& context = op.rewriter.context();
  const NamedAttrs along = {{"axes", Attr::integers(context, {op.integer("axis", -1)})},
                            {"keepdims", Attr::boolean(context, true)}};
  const Value powers = op.apply("exp", {op.apply("sub", {op.operands[0], op.apply("reduce_max", op.operands, along)})});
  return op.apply("div", {powers, op.apply("reduce_sum", {powers}, along)});
}

Value power(const Imported& op, Name name) {
  const Type base = op.operands[0].type().element();
  const Type exponent = op.operands[1].type().element();
  if (base == exponent || (base.isFloat() && !exponent.isFloat())) return direct(op, name);
  const Type wide = op.rewriter.type(exponent.isFloat() ? DType::F64 : DType::I64);
  return op.cast(op.apply(name, {op.cast(op.operands[0], wide), op.cast(op.operands[1], wide)}), base);
}

Value concat(const Imported& op, Name name) {
  Values parts = op.operands;
  std::erase_if(parts, [](Value part) { return part.type().shape() == Shape{0}; });
  require(static_cast<bool>(op.attr("axis")), op.op, "needs an axis");
  return parts.empty() ? op.operands[0]
                       : op.apply(name, parts, {{"axis", op.rewriter.integerAttr(op.integer("axis", 0))}});
}

Value transpose(const Imported& op, Name name) {
  return op.apply(name, op.operands, op.attr("perm") ? NamedAttrs{{"perm", op.attr("perm")}} : NamedAttrs());
}

Value scaled(const Imported& op, Value value, Name factorName) {
  const Attr attr = op.attr(factorName);
  require(!attr || attr.is(AttrKind::Number), op.op, "needs the attribute '{}' to be a number", factorName);
  const double factor = attr ? attr.scalar().toDouble(attr.type().dtype()) : 1;
  if (factor == 1) return value;
  const Type type = op.element.isFloat() ? op.element : op.rewriter.type(DType::F64);
  const Value constant = op.rewriter.constant(Attr::number(type, Scalar::ofFloat(factor).fitted(type.dtype())));
  return op.cast(op.apply("mul", {op.cast(value, type), constant}), op.element);
}

Value gemm(const Imported& op, Name /*name*/) {
  const auto factor = [&](int at, Name flag) {
    return op.integer(flag, 0) != 0 ? op.apply("transpose", {op.operands[at]}) : op.operands[at];
  };
  const Value product = scaled(op, op.apply("matmul", {factor(0, "transA"), factor(1, "transB")}), "alpha");
  return op.operands.size() == 2 ? product : op.apply("add", {product, scaled(op, op.operands[2], "beta")});
}

Value constant(const Imported& op, Name /*name*/) {
  if (op.attr("value").is(AttrKind::Dense)) return op.rewriter.constant(op.attr("value"));
  for (const char* name : {"value_float", "value_int", "value_floats", "value_ints"}) {
    const Attr value = op.attr(name);
    if (!value) continue;
    const bool isList = value.is(AttrKind::Array);
    const Attrs numbers = isList ? value.items() : Attrs{value};
    if (!allOf(numbers, [&](Attr number) {
          return number.is(AttrKind::Number) && number.type().isFloat() == op.element.isFloat();
        }))
      break;
    const size_t size = byteSize(op.element.dtype());
    std::string bytes(numbers.size() * size, '\0');
    for (size_t at = 0; at < numbers.size(); ++at) numbers[at].scalar().store(&bytes[at * size], op.element.dtype());
    return op.rewriter.constant(Attr::dense(Type::tensor(isList ? Shape{count(numbers)} : Shape(), op.element), bytes));
  }
  return {};
}

// clang-format off
constexpr ImportRule kRules[] = {
    {"Abs", 1, direct, "abs"},      {"Acos", 1, direct, "acos"},    {"Acosh", 1, direct, "acosh"},
    {"Asin", 1, direct, "asin"},    {"Asinh", 1, direct, "asinh"},  {"Atan", 1, direct, "atan"},
    {"Atanh", 1, direct, "atanh"},  {"Ceil", 1, direct, "ceil"},    {"Cos", 1, direct, "cos"},
    {"Cosh", 1, direct, "cosh"},    {"Erf", 1, direct, "erf"},      {"Exp", 1, direct, "exp"},
    {"Floor", 1, direct, "floor"},  {"IsNaN", 1, direct, "isnan"},  {"Log", 1, direct, "log"},
    {"Neg", 1, direct, "neg"},      {"Not", 1, direct, "not"},      {"Round", 1, direct, "roundeven"},
    {"Sign", 1, direct, "sign"},    {"Sin", 1, direct, "sin"},      {"Sinh", 1, direct, "sinh"},
    {"Sqrt", 1, direct, "sqrt"},    {"Tan", 1, direct, "tan"},      {"Tanh", 1, direct, "tanh"},
    {"Add", 2, direct, "add"},      {"Sub", 2, direct, "sub"},      {"Mul", 2, direct, "mul"},
    {"Div", 2, direct, "div"},      {"And", 2, direct, "and"},      {"Or", 2, direct, "or"},
    {"Xor", 2, direct, "xor"},      {"Equal", 2, direct, "eq"},     {"Greater", 2, direct, "gt"},
    {"Less", 2, direct, "lt"},      {"Where", 3, direct, "where"},  {"MatMul", 2, direct, "matmul"},
    {"GreaterOrEqual", 2, direct, "ge"},    {"LessOrEqual", 2, direct, "le"},
    {"Max", atLeast(1), chained, "max"},    {"Min", atLeast(1), chained, "min"},
    {"Sum", atLeast(1), chained, "add"},    {"Identity", 1, chained},
    {"Concat", atLeast(1), concat, "concat"}, {"Transpose", 1, transpose, "transpose"},
    {"Cast", 1, cast},              {"Constant", 0, constant},      {"Gemm", {2, 3}, gemm},
    {"Mod", 2, modulo},             {"Pow", 2, power, "pow"},       {"Reciprocal", 1, reciprocal},
    {"Relu", 1, relu},              {"Sigmoid", 1, sigmoid},        {"Softmax", 1, softmax},
};
// clang-format on

Outcome removeNoValue(Op* op, Rewriter& rewriter) {
  const bool isUsed = anyOf(op->results(), [](Value result) { return result.isUsed(); });
  return isUsed ? rewriter.skip("an op that stays uses it") : rewriter.erase(op);
}

}  // namespace

void importOnnx(Op* module, const PassOptions& /*options*/) {
  runImport(module, "onnx.", kRules, "onnx.Return", {});
  applyOnce(module, {{"remove-no-value", "onnx.NoValue", removeNoValue}});
}

}  // namespace weft
