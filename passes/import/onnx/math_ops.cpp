// Elementwise ops and activation functions.
#include <cmath>
#include <numbers>

#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

using Parameter = FunctionRef<double(Name, double)>;

Results direct(const Node& node, Name name) { return broadcasting(name, node.inputs()); }

Results chained(const Node& node, Name name) {
  Expr result = node[0];
  for (Expr next : subrange(node.inputs(), 1)) result = broadcasting(name, {result, next});
  return result;
}

Results meanOfInputs(const Node& node, Name name) { return chained(node, name)[0] / count(node.inputs()); }
Results modulo(const Node& node, Name /*name*/) { return direct(node, node.flag("fmod") ? "rem" : "mod"); }
Results shift(const Node& node, Name /*name*/) {
  return direct(node, node.text("direction") == "LEFT" ? "shl" : "shr");
}
Results reciprocal(const Node& node, Name /*name*/) { return 1.0 / node[0]; }
Results castLike(const Node& node, Name /*name*/) { return cast(node[0], node[1].element()); }

Results castTo(const Node& node, Name /*name*/) {
  const Type written = node.op()->type().element();
  return {{cast(node[0], node.element("to", written.isScalar() ? written : Type()))}, 0};
}

Results reinterpret(const Node& node, Name /*name*/) { return bitcast(node[0], node.element("to")); }

Results power(const Node& node, Name name) {
  const auto [base, exponent] = std::pair(node[0].element(), node[1].element());
  if (base == exponent || (base.isFloat() && !exponent.isFloat())) return direct(node, name);
  const Type wide = node.type(exponent.isFloat() ? DType::F64 : DType::I64);
  return cast(broadcasting(name, {cast(node[0], wide), cast(node[1], wide)}), base);
}

Results isInfinite(const Node& node, Name name) {
  const auto [negative, positive] = std::pair(node.flag("detect_negative", true), node.flag("detect_positive", true));
  return negative && positive ? apply(name, {node[0]})
                              : equal(node[0], negative   ? -HUGE_VAL
                                               : positive ? HUGE_VAL
                                                          : NAN);
}

// A bound that is left out is the largest finite number: of f32 while the bounds were attributes, and then of the type.
Results clip(const Node& node, Name /*name*/) {
  Expr x = node[0];
  const bool isFloat = x.element().isFloat();
  const double largest = infoOf(node.opset() < 11 || !isFloat ? DType::F32 : x.element().dtype()).format.largest;
  if (node.has(1) || node.attr("min") || isFloat)
    x = max(x, node.has(1) ? Operand(item(node[1])) : node.real("min", -largest));
  if (node.has(2) || node.attr("max") || isFloat)
    x = min(x, node.has(2) ? Operand(item(node[2])) : node.real("max", largest));
  return x;
}

Results dropout(const Node& node, Name /*name*/) {
  const bool drops =
      anyOf(node.constants(2), [](int64_t trains) { return trains != 0; }) && node.realConstants(1) != Reals{0};
  require(!drops, node.op(), "in training mode is not supported");
  return Exprs{node[0],
               broadcast(node.scope().number(1, node.opset() < 10 ? node[0].element() : node.type(DType::Bool)),
                         node[0].extents())};
}

Results parametricRelu(const Node& node, Name /*name*/) {
  const Exprs x = stretchOnes(node.inputs());
  return node.unstretched(where(x[0] < 0.0, x[0] * x[1], x[0]), node[0]);
}

Expr gelu(Expr x, bool usesTanh) {
  const Expr gate = usesTanh ? tanh((x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi))
                             : apply("erf", {x * (1 / std::numbers::sqrt2)});
  return x * 0.5 * (gate + 1.0);
}

Results biasedGelu(const Node& node, Name approximation) {
  return gelu(plusBias(node, node[0], 1), node.text("approximate", approximation) == "tanh");
}

Results quickGelu(const Node& node, Name /*name*/) { return node[0] * sigmoid(node[0] * node.real("alpha", 1.702)); }

Results shrink(const Node& node, Name /*name*/) {
  const Expr x = node[0].element().isFloat() ? node[0] : cast(node[0], node.type(DType::F64));
  const auto [bias, limit] = std::pair(node.real("bias", 0), node.real("lambd", 0.5));
  return cast(where(x < -limit, x + bias, where(x > limit, x - bias, 0.0)), node[0].element());
}

Results activation(const Node& node, Name name) {
  return activate(name, node[0], [&](Name parameter, double otherwise) { return node.real(parameter, otherwise); });
}

Expr unitRamp(Expr x) { return min(max(x, 0.0), 1.0); }
Expr softplus(Expr x) { return max(x, 0.0) + apply("log1p", {exp(-abs(x))}); }
Expr exponentialLinear(Expr x, Expr exponent, double alpha) {
  return where(x > 0.0, x, apply("expm1", {exponent}) * alpha);
}

Expr affine(Expr x, Parameter parameter, double alpha, double beta) {
  const Expr scaled = x * parameter("alpha", alpha);
  return scaled + parameter("beta", beta);
}

Expr celu(Expr x, Parameter parameter) {
  const double alpha = parameter("alpha", 1);
  return exponentialLinear(x, x / alpha, alpha);
}

Expr scaledTanh(Expr x, Parameter parameter) {
  const double alpha = parameter("alpha", 1);
  return tanh(x * parameter("beta", 1)) * alpha;
}

struct Activation {
  Name name;
  Expr (*build)(Expr, Parameter);
};

constexpr Activation kActivations[] = {
    {"Affine", [](Expr x, Parameter p) { return affine(x, p, 1, 0); }},
    {"Celu", celu},
    {"Elu", [](Expr x, Parameter p) { return exponentialLinear(x, x, p("alpha", 1)); }},
    {"HardSigmoid", [](Expr x, Parameter p) { return unitRamp(affine(x, p, 0.2, 0.5)); }},
    {"HardSwish", [](Expr x, Parameter) { return x * unitRamp(x * (1.0 / 6) + 0.5); }},
    {"LeakyRelu", [](Expr x, Parameter p) { return where(x < 0.0, x * p("alpha", 0.01), x); }},
    {"Mish", [](Expr x, Parameter) { return x * tanh(softplus(x)); }},
    {"Relu", [](Expr x, Parameter) { return max(x, 0.0); }},
    {"ScaledTanh", scaledTanh},
    {"Selu",
     [](Expr x, Parameter p) {
       return exponentialLinear(x, x, p("alpha", 1.67326319217681885)) * p("gamma", 1.05070102214813232);
     }},
    {"Sigmoid", [](Expr x, Parameter) { return sigmoid(x); }},
    {"Softplus", [](Expr x, Parameter) { return softplus(x); }},
    {"Softsign", [](Expr x, Parameter) { return x / (abs(x) + 1.0); }},
    {"Swish", [](Expr x, Parameter p) { return x * sigmoid(x * p("alpha", 1)); }},
    {"Tanh", [](Expr x, Parameter) { return tanh(x); }},
    {"ThresholdedRelu", [](Expr x, Parameter p) { return where(x > p("alpha", 1), x, 0.0); }}};

constexpr Rule unary(Name name, Name arrayOp) { return {name, 1, "", direct, arrayOp}; }
constexpr Rule binary(Name name, Name arrayOp) { return {name, 2, "", direct, arrayOp}; }
constexpr Rule activates(Name name, Name attrs = "") { return {name, 1, attrs, activation, name}; }

// clang-format off
constexpr Rule kMathRules[] = {
    unary("Abs", "abs"),      unary("Acos", "acos"),    unary("Acosh", "acosh"),  unary("Asin", "asin"),
    unary("Asinh", "asinh"),  unary("Atan", "atan"),    unary("Atanh", "atanh"),  unary("Ceil", "ceil"),
    unary("Cos", "cos"),      unary("Cosh", "cosh"),    unary("Erf", "erf"),      unary("Exp", "exp"),
    unary("Floor", "floor"),  unary("IsNaN", "isnan"),  unary("Log", "log"),      unary("Neg", "neg"),
    unary("Not", "not"),      unary("Sign", "sign"),    unary("Sin", "sin"),      unary("Sinh", "sinh"),
    unary("Sqrt", "sqrt"),    unary("Tan", "tan"),      unary("Tanh", "tanh"),    unary("Round", "roundeven"),
    binary("Add", "add"),     binary("Sub", "sub"),     binary("Mul", "mul"),     binary("Div", "div"),
    binary("And", "and"),     binary("Or", "or"),       binary("Xor", "xor"),     binary("Equal", "eq"),
    binary("Greater", "gt"),  binary("Less", "lt"),     binary("GreaterOrEqual", "ge"),  binary("LessOrEqual", "le"),
    binary("BitwiseAnd", "and"),  binary("BitwiseOr", "or"),  binary("BitwiseXor", "xor"),  unary("BitwiseNot", "not"),
    activates("Celu", "alpha"),   activates("Elu", "alpha"),  activates("HardSigmoid", "alpha beta"),
    activates("HardSwish"),       activates("Mish"),          activates("LeakyRelu", "alpha"),
    activates("Relu"),            activates("Sigmoid"),       activates("Selu", "alpha gamma"),
    activates("Softplus"),        activates("Softsign"),      activates("Swish", "alpha"),
    activates("ThresholdedRelu", "alpha"),
    {"BitCast", 1, "to=TYPE", reinterpret},
    {"BitShift", 2, "direction=LEFT|RIGHT", shift},
    {"Cast", 1, "to=TYPE saturate round_mode", castTo},
    {"CastLike", 2, "saturate round_mode", castLike},
    {"Clip", {1, 3}, "min max", clip},
    {"Dropout", {1, 3}, "ratio seed", dropout},
    {"Gelu", 1, "approximate=none|tanh", biasedGelu},
    {"Identity", 1, "", chained},
    {"IsInf", 1, "detect_negative detect_positive", isInfinite, "isinf"},
    {"Max", atLeast(1), "", chained, "max"},
    {"Mean", atLeast(1), "", meanOfInputs, "add"},
    {"Min", atLeast(1), "", chained, "min"},
    {"Mod", 2, "fmod", modulo},
    {"Pow", 2, "", power, "pow"},
    {"PRelu", 2, "", parametricRelu},
    {"Reciprocal", 1, "", reciprocal},
    {"Shrink", 1, "bias lambd", shrink},
    {"Sum", atLeast(1), "", chained, "add"},
    {"Where", 3, "", direct, "where"},
    {"com.microsoft.BiasGelu", 2, "", biasedGelu},
    {"com.microsoft.FastGelu", {1, 2}, "", biasedGelu, "tanh"},
    {"com.microsoft.Gelu", 1, "", biasedGelu},
    {"com.microsoft.QuickGelu", 1, "alpha", quickGelu},
};
// clang-format on

}  // namespace

std::span<const Rule> mathRules() { return kMathRules; }

Expr broadcasting(Name name, const Exprs& operands) {
  const Exprs stretched = stretchOnes(operands);
  return apply(name, {stretched.begin(), stretched.end()});
}

Expr plusBias(const Node& node, Expr x, int slot) { return node.has(slot) ? x + node.shaped(slot, {x.extent(-1)}) : x; }

Expr activate(Name name, Expr x, Parameter parameter) {
  const auto isNamed = [&](const Activation& row) {
    return std::ranges::equal(row.name, name,
                              [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); });
  };
  const Activation* row = std::ranges::find_if(kActivations, isNamed);
  if (row == std::end(kActivations)) fail("the activation '{:.40}' is not supported", name);
  if (!x.element().isFloat() && row->name != "Relu") fail("{} needs floats, not {}", row->name, x.element());
  return row->build(x, parameter);
}

}  // namespace weft::onnx
