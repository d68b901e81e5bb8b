// One known answer for each imported op.
#include "tests/support.h"

namespace weft::testing {
namespace {

using enum DType;

struct Row {
  std::string op;
  Arrays inputs;
  Array expected;
  std::string attrs = {};
};

Array reals(std::string_view text) { return numbers(F32, text); }
Array bools(std::string_view text) { return numbers(Bool, text); }
Array ints(std::string_view text) { return numbers(I32, text); }
Array square(std::string_view text) { return reals(text).reshaped({2, 2}); }

// All rows go into one function, so that the host compiler runs once.
void checkRows(const std::vector<Row>& rows, std::string_view prefix, FunctionRef<std::string(const Array&)> typeOf) {
  Strings parameters;
  Arrays arguments;
  Strings results;
  std::string body;
  for (const Row& row : rows) {
    const Strings operands = mapped(row.inputs, [&](const Array& input) {
      parameters.push_back(str("%in{}: {}", arguments.size(), typeOf(input)));
      arguments.push_back(input);
      return str("%in{}", arguments.size() - 1);
    });
    results.push_back(str("%r{}", results.size()));
    body += str("{} = \"{}{}\"({}) {{{}}} : ({}) -> {}\n", results.back(), prefix, row.op, join(operands), row.attrs,
                join(mapped(row.inputs, typeOf)), typeOf(row.expected));
  }
  const std::string types = join(mapped(rows, [&](const Row& row) { return typeOf(row.expected); }));
  const std::string text =
      str("func.func @f({}) -> ({}) {{\n{}return {} : {}\n}}", join(parameters), types, body, join(results), types);
  CHECK(gives(text, arguments, mapped(rows, [](const Row& row) { return row.expected; }), {2e-6}));
}

// The ops that both systems have under one name.
std::vector<Row> commonRows() {
  const Array half = reals("0.5");
  const Array mixed = reals("-1.5 2.5");
  const Arrays pair = {reals("7 -2"), reals("2 4")};
  return {{"Abs", {mixed}, reals("1.5 2.5")},
          {"Sign", {mixed}, reals("-1 1")},
          {"Floor", {mixed}, reals("-2 2")},
          {"Ceil", {mixed}, reals("-1 3")},
          {"Sqrt", {half}, reals("0.70710678")},
          {"Exp", {half}, reals("1.6487213")},
          {"Sin", {half}, reals("0.47942554")},
          {"Cos", {half}, reals("0.87758256")},
          {"Tan", {half}, reals("0.54630249")},
          {"Asin", {half}, reals("0.52359878")},
          {"Acos", {half}, reals("1.0471976")},
          {"Atan", {half}, reals("0.46364761")},
          {"Sinh", {half}, reals("0.52109531")},
          {"Cosh", {half}, reals("1.127626")},
          {"Tanh", {half}, reals("0.46211716")},
          {"Add", pair, reals("9 2")},
          {"Sub", pair, reals("5 -6")},
          {"Mul", pair, reals("14 -8")},
          {"Div", pair, reals("3.5 -0.5")},
          {"Pow", pair, reals("49 16")},
          {"Min", pair, reals("2 -2")},
          {"Max", pair, reals("7 4")},
          {"Div", {ints("-7"), ints("2")}, ints("-3")}};
}

TEST_CASE("each ONNX op follows ONNX's rules") {
  const Arrays ordered = {reals("1 2 3"), reals("2")};
  const Arrays truths = {bools("false true true"), bools("true true false")};
  const Arrays three = {reals("1 5"), reals("3"), reals("2 4")};
  const Array matrix = square("1 2 3 4");
  const std::vector<Row> rows = {
      {"Acosh", {reals("2")}, reals("1.3169579")},
      {"Asinh", {reals("2")}, reals("1.4436355")},
      {"Atanh", {reals("0.5")}, reals("0.54930614")},
      {"Erf", {reals("0.5")}, reals("0.52049988")},
      {"Log", {reals("2")}, reals("0.69314718")},
      {"Neg", {reals("2")}, reals("-2")},
      {"Reciprocal", {reals("4")}, reals("0.25")},
      {"Relu", {reals("-1 2")}, reals("0 2")},
      {"Sigmoid", {reals("0 -200 1")}, reals("0.5 0 0.73105858")},
      {"Round", {reals("0.5 1.5 -2.5")}, reals("0 2 -2")},
      {"IsNaN", {reals("nan inf")}, bools("true false")},
      {"Identity", {matrix}, matrix},
      {"Equal", ordered, bools("false true false")},
      {"Greater", ordered, bools("false false true")},
      {"GreaterOrEqual", ordered, bools("false true true")},
      {"Less", ordered, bools("true false false")},
      {"LessOrEqual", ordered, bools("true true false")},
      {"And", truths, bools("false true false")},
      {"Or", truths, bools("true true true")},
      {"Xor", truths, bools("true false true")},
      {"Not", {truths[0]}, bools("true false false")},
      {"Where", {truths[0], ordered[0], reals("9")}, reals("9 2 3")},
      {"Sum", three, reals("6 12")},
      {"Max", three, reals("3 5")},
      {"Min", three, reals("1 3")},
      {"Mod", {ints("-7 7"), ints("3 -3")}, ints("2 -2")},
      {"Mod", {ints("-7 7"), ints("3 -3")}, ints("-1 1"), "fmod = 1 : si64"},
      {"Pow", {ints("2 9"), reals("3 0.5")}, ints("8 3")},
      {"Pow", {reals("-2"), ints("3")}, reals("-8")},
      {"Cast", {reals("-1.9 2.9")}, ints("-1 2"), "to = i32, saturate = 1 : si64"},
      {"Constant", {}, reals("1 2"), "value = dense<[1.0, 2.0]> : tensor<2xf32>"},
      {"Constant", {}, numbers(I64, "3 4"), "value_ints = [3, 4]"},
      {"Concat", {matrix, reals(""), square("5 6 7 8")}, reals("1 2 5 6 3 4 7 8").reshaped({2, 4}), "axis = -1 : si64"},
      {"Transpose", {matrix}, square("1 3 2 4")},
      {"MatMul", {matrix, reals("1 -1")}, reals("-1 -1")},
      {"Gemm", {matrix, matrix}, square("7 10 15 22")},
      {"Gemm",
       {matrix, matrix, reals("2 4")},
       square("21 30 29 42"),
       "transA = 1 : si64, alpha = 2.0 : f32, beta = 0.5 : f32"},
      {"Softmax", {square("1000 1000 0 1")}, square("0.5 0.5 0.26894142 0.73105858")},
      {"Softmax", {square("1 0 1 1")}, square("0.5 0.26894142 0.5 0.73105858"), "axis = 0 : si64"}};
  checkRows(commonRows() + rows, "onnx.", tensorType);
}

TEST_CASE("each DAPHNE op follows DAPHNE's rules") {
  const Arrays ordered = {reals("1 2 3"), reals("2 2 2")};
  const Arrays truths = {reals("0 3 -1 0"), reals("2 4 0 0")};
  std::vector<Row> rows = commonRows();
  append(rows, {{"Minus", {reals("2")}, reals("-2")},
                {"Ln", {reals("2")}, reals("0.69314718")},
                {"Log", {reals("8"), reals("2")}, reals("3")},
                {"Round", {reals("0.5 1.5 -2.5")}, reals("1 2 -3")},
                {"Isnan", {reals("nan 1")}, reals("1 0")},
                {"Mod", {reals("-7 7"), reals("3 -3")}, reals("-1 1")},
                {"And", truths, reals("0 1 0 0")},
                {"Or", truths, reals("1 1 1 0")},
                {"Eq", ordered, reals("0 1 0")},
                {"Neq", ordered, reals("1 0 1")},
                {"Lt", ordered, reals("1 0 0")},
                {"Le", ordered, reals("1 1 0")},
                {"Gt", ordered, reals("0 0 1")},
                {"Ge", ordered, reals("0 1 1")},
                {"Div", {ints("7"), ints("2")}, reals("3.5")}});
  const auto asRow = [](const Array& array) { return array.reshaped({1, array.size()}); };
  for (Row& row : rows) row = {row.op, mapped(row.inputs, asRow), asRow(row.expected)};
  checkRows(rows, "daphne.ew", [](const Array& array) {
    return str("!daphne.Matrix<1x{}x{}>", array.size(), array.dtype() == I32 ? "si32" : "f32");
  });
}

}  // namespace
}  // namespace weft::testing
