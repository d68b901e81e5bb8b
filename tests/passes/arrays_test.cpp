// Known answers for the array ops, since the interpreter and the emitter could share a mistake.
#include "tests/support.h"

namespace weft::testing {
namespace {

using enum DType;

struct Row {
  std::string op;  // with %a and %b for the inputs
  Arrays inputs;
  Array expected;
};

void checkRows(const std::vector<Row>& rows, Tolerance tolerance = {}) {
  Strings parameters;
  Strings results;
  Arrays arguments;
  std::string body;
  for (const Row& row : rows) {
    std::string op = mentions(row.op, "%") ? row.op : row.op + (row.inputs.size() == 1 ? " %a" : " %a, %b");
    for (int at = 0; at < count(row.inputs); ++at) {
      op = replaceAll(op, str("%{}", "abc"[at]), str("%in{}", arguments.size()));
      parameters.push_back(str("%in{}: {}", arguments.size(), tensorType(row.inputs[at])));
      arguments.push_back(row.inputs[at]);
    }
    body += str("%r{} = array.{} : {}\n", results.size(), op, tensorType(row.expected));
    results.push_back(str("%r{}", results.size()));
  }
  const std::string types = join(mapped(rows, [](const Row& row) { return tensorType(row.expected); }));
  const std::string text =
      str("func.func @f({}) -> ({}) {{\n{}return {} : {}\n}}", join(parameters), types, body, join(results), types);
  CHECK(gives(text, arguments, mapped(rows, [](const Row& row) { return row.expected; }), tolerance));
}

Row row(const std::string& op, DType type, const Strings& inputs, std::string_view expected) {
  return {op, mapped(inputs, [&](const std::string& input) { return numbers(type, input); }), numbers(type, expected)};
}

TEST_CASE("integers wrap, and every division has a result") {
  const Strings pairs = {"7 -7 7 -128 5", "2 2 -2 -1 0"};
  checkRows({row("div", I8, pairs, "3 -3 -3 -128 0"), row("rem", I8, pairs, "1 -1 1 0 0"),
             row("mod", I8, pairs, "1 1 -1 0 0"), row("add", I8, pairs, "9 -5 5 127 5"),
             row("mul", I16, {"256 -32768", "256 -1"}, "0 -32768"),
             row("abs", I32, {"-3 -2147483648"}, "3 -2147483648"), row("neg", I64, {"3"}, "-3"),
             row("sign", I8, {"-9 0 9"}, "-1 0 1"),
             row("pow", I64, {"3 2 -1 1 0", "39 -1 -3 -5 0"}, "4052555153018976267 0 -1 1 1"),
             row("round", I32, {"5"}, "5"), row("and", I32, {"12", "10"}, "8"), row("or", I32, {"12", "10"}, "14"),
             row("xor", I32, {"12", "10"}, "6"), row("not", I32, {"0"}, "-1")});
}

TEST_CASE("unsigned types use the unsigned ops") {
  const Strings pairs = {"200 3", "3 200"};
  checkRows({row("div", U8, pairs, "66 0"),
             row("rem", U8, pairs, "2 3"),
             row("mod", U8, pairs, "2 3"),
             row("min", U8, pairs, "3 3"),
             row("max", U8, pairs, "200 200"),
             row("abs", U8, {"200"}, "200"),
             row("sign", U16, {"65535 0"}, "1 0"),
             row("sub", U32, {"0", "1"}, "4294967295"),
             row("pow", U8, {"3", "200"}, "161"),
             {"lt", {numbers(U64, "18446744073709551615 1"), numbers(U64, "2")}, numbers(Bool, "false true")},
             {"cast", {numbers(U8, "200")}, numbers(F32, "200")},
             {"reduce_max %a {keepdims = true}", {numbers(U8, "3 200")}, numbers(U8, "200")}});
}

TEST_CASE("rounding, NaN and casts follow the stated rules") {
  const Strings ties = {"-2.5 -0.4 0.5 1.5 2.6"};
  const Strings withNan = {"nan 1 2", "1 nan 3"};
  const Array floats = numbers(F32, "nan -inf 1e10 -1.9 200");
  checkRows({row("round", F32, ties, "-3 0 1 2 3"),
             row("roundeven", F64, ties, "-2 0 0 2 3"),
             row("floor", F32, ties, "-3 -1 0 1 2"),
             row("ceil", F32, ties, "-2 0 1 2 3"),
             row("trunc", F32, ties, "-2 0 0 1 2"),
             row("min", F32, withNan, "nan nan 2"),
             row("max", F64, withNan, "nan nan 3"),
             row("sign", F32, {"nan -2 0"}, "nan -1 0"),
             row("mod", F32, {"-7 7", "3 -3"}, "2 -2"),
             row("rem", F64, {"-7 7", "3 -3"}, "-1 1"),
             {"cast", {floats}, numbers(I8, "0 -128 127 -1 127")},
             {"cast", {floats}, numbers(U8, "0 0 255 0 200")},
             {"cast", {numbers(I32, "256 0")}, numbers(Bool, "true false")},
             {"cast", {numbers(Bool, "true")}, numbers(I8, "1")},
             {"cast", {numbers(I32, "300")}, numbers(I8, "44")},
             {"isinf", {floats}, numbers(Bool, "false true false false false")},
             {"ne", {floats, floats}, numbers(Bool, "true false false false false")}});
}

TEST_CASE("math functions are right at the ends of their range") {
  checkRows(
      {row("exp", F32, {"-inf -200 -100 0 1 88.7 89 inf nan"}, "0 0 3.8e-44 1 2.7182818 3.3259769e38 inf inf nan"),
       row("exp2", F32, {"3"}, "8"),
       row("expm1", F32, {"1e-10"}, "1e-10"),
       row("log", F32, {"0 -1 inf 1"}, "-inf nan inf 0"),
       row("log1p", F64, {"1e-20"}, "1e-20"),
       row("log2", F32, {"8"}, "3"),
       row("log10", F32, {"1000"}, "3"),
       row("tanh", F32, {"-inf 50 1e-20"}, "-1 1 1e-20"),
       row("sin", F32, {"1e10 inf"}, "-0.48750603 nan"),
       row("rsqrt", F32, {"4 0"}, "0.5 inf"),
       row("sqrt", F64, {"-1 9"}, "nan 3"),
       row("atan2", F64, {"1 -1", "0 -1"}, "1.5707963 -2.3561945"),
       row("copysign", F32, {"2", "-1"}, "-2"),
       {"pow", {numbers(F32, "-2 2"), numbers(I64, "3 -2")}, numbers(F32, "-8 0.25")}},
      {1e-6});
}

TEST_CASE("broadcasting, shaping, products and reductions follow NumPy") {
  const auto shaped = [](std::string_view text, const Shape& shape) { return numbers(F32, text).reshaped(shape); };
  const Array x = shaped("1 2 3 4 5 6", {2, 3});
  checkRows(
      {{"sub", {shaped("10 20", {2, 1}), numbers(F32, "1 2 3")}, shaped("9 8 7 19 18 17", {2, 3})},
       {"where %a, %b, %c", {numbers(Bool, "true false true"), x, shaped("0", {})}, shaped("1 0 3 4 0 6", {2, 3})},
       {"concat %a, %b, %a {axis = -1}", {shaped("7 8", {2, 1}), x}, shaped("7 1 2 3 7 8 4 5 6 8", {2, 5})},
       {"concat %a, %b {axis = 0}", {shaped("", {0, 3}), x}, x},
       {"transpose %a {perm = [1, 0]}", {x}, shaped("1 4 2 5 3 6", {3, 2})},
       {"reshape", {x}, x.reshaped({3, 2})},
       {"matmul", {numbers(F32, "1 2"), x}, numbers(F32, "9 12 15")},
       {"matmul", {numbers(F32, "1 2"), numbers(F32, "3 4")}, shaped("11", {})},
       {"matmul", {x.reshaped({2, 1, 3}), x.reshaped({3, 2})}, shaped("22 28 49 64", {2, 1, 2})},
       {"matmul", {shaped("", {2, 0}), shaped("", {0, 1})}, shaped("0 0", {2, 1})},
       {"reduce_sum %a {axes = [0]}", {x}, numbers(F32, "5 7 9")},
       {"reduce_prod %a {axes = [1], keepdims = true}", {x}, shaped("6 120", {2, 1})},
       {"reduce_mean %a {axes = [0, 1]}", {x}, shaped("3.5", {})},
       {"reduce_min %a {axes = [-1]}", {shaped("1 nan 3 2", {2, 2})}, numbers(F32, "nan 2")},
       {"argmax %a {axis = 1}", {shaped("5 1 5 1 nan 9", {2, 3})}, numbers(I64, "0 1")},
       {"argmin %a {axis = 0}", {shaped("2 1 1 1", {2, 2})}, numbers(I64, "1 0")}});
}

TEST_CASE("a long sum stays accurate, and is the same on any number of threads") {
  const std::string text =
      "func.func @f(%x: tensor<?xf32>) -> tensor<f32> { %s = array.reduce_sum %x {axes = [0]}\n return %s : "
      "tensor<f32> }";
  const std::vector<float> tenths(5'000'001, 0.1F);
  const Array total = compile(text, {.threads = 1})(tenths);
  CHECK(matches(total, numbers(F32, "500000.1").reshaped({}), {2e-6}));
  CHECK(matches(compile(text, {.threads = 3})(tenths), total));
}

TEST_CASE("a long sum across rows stays accurate too") {
  const Kernel sum = compile(R"(func.func @f(%x: tensor<?x8xf32>) -> tensor<8xf32> {
    %s = array.reduce_sum %x {axes = [0]}
    return %s : tensor<8xf32>
  })");
  const std::vector<float> tenths(8'000'000, 0.1F);
  const std::vector<float> expected(8, 100'000);
  CHECK(matches(sum(tenths), Array::view(expected.data(), {8}), {2e-6}));
}

TEST_CASE("a small constant power is multiplied out") {
  const std::string text = R"(func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
    %three = arith.constant 3.0 : f32
    %y = array.pow %x, %three
    return %y : tensor<4xf32>
  })";
  CHECK(gives(text, {numbers(F32, "-2 0.5 -inf nan")}, {numbers(F32, "-8 0.125 -inf nan")}));
  CHECK(!mentions(emit(text).cpp, "powf"));
}

TEST_CASE("extents that must agree are checked at run time") {
  for (const bool interprets : {true, false}) {
    const Kernel add = compile(
        "func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> { %c = array.add %a, %b\n return %c : "
        "tensor<?xf32> }",
        {.interpret = interprets});
    CHECK(
        failsWith([&] { add(Array(F32, {3}), Array(F32, {1})); },
                  interprets ? "extents 3 and 1" : "axis 0 of %a has the extent 3, but axis 0 of %b has 1 (<text>:1)"));
  }
}

TEST_CASE("a view with unknown strides can be reversed") {
  const std::string text = R"(func.func @f(%a: tensor<3x?xf32>, %i: index) -> tensor<3xf32> {
    %column = array.slice %a[:, %i]
    %reversed = array.slice %column[::-1]
    return %reversed : tensor<3xf32>
  })";
  const Arrays arguments = {numbers(F32, "1 2 3 4 5 6").reshaped({3, 2}), numbers(I64, "1").reshaped({})};
  for (const char* pipeline : {"default", "plain"})
    CHECK(gives(text, arguments, {numbers(F32, "6 4 2")}, {}, {.pipeline = pipeline}));
  CHECK(keepsResults(R"(func.func @f(%a: tensor<3x?xf32>) -> tensor<3xf32> {
    %column = tensor.extract_slice %a[0, 0] [3, 1] [1, 1] : tensor<3x?xf32> to tensor<3xf32>
    %reversed = tensor.extract_slice %column[2] [3] [-1] : tensor<3xf32> to tensor<3xf32>
    return %reversed : tensor<3xf32>
  })",
                     {"--bufferize"}, {.extents = {2}}));
}

TEST_CASE("a subscript may be cast from any integer") {
  for (const DType type : {I32, I64}) {
    const std::string text = str(R"(func.func @f(%a: tensor<3x2xf32>, %n: {0}) -> tensor<2xf32> {{
      %i = arith.index_cast %n : {0} to index
      %row = array.slice %a[%i]
      return %row : tensor<2xf32>
    }})",
                                 nameOf(type));
    CHECK(gives(text, {numbers(F32, "1 2 3 4 5 6").reshaped({3, 2}), numbers(type, "-2").reshaped({})},
                {numbers(F32, "3 4")}));
  }
}

TEST_CASE("a branch's result takes no extent from an op behind the branch") {
  CHECK(changesAndKeepsResults(R"(func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>, %c: i1) -> (tensor<?xf32>, index) {
    %either = scf.if %c -> tensor<?xf32> {
      %cast = tensor.cast %a : tensor<?xf32> to tensor<?xf32>
      scf.yield %cast : tensor<?xf32>
    } else {
      scf.yield %a : tensor<?xf32>
    }
    %negated = array.neg %either
    %c0 = arith.constant 0 : index
    %extent = tensor.dim %a, %c0 : tensor<?xf32>
    return %negated, %extent : tensor<?xf32>, index
  })",
                               {"--lower-array"}));
}

TEST_CASE("the new extents of a memref are checked") {
  const Kernel clear = compile(R"(func.func @f(%m: memref<?xf32>, %rows: index) {
    %zero = arith.constant 0.0 : f32
    %grid = memref.expand_shape %m [[0, 1]] output_shape [%rows, 4] : memref<?xf32> into memref<?x4xf32>
    linalg.fill ins(%zero : f32) outs(%grid : memref<?x4xf32>)
    return
  })");
  std::vector<float> memory(12, 1);
  CHECK(failsWith([&] { clear.call({std::span(memory).first(8), 3}); }, "has 8 elements where the new shape has 12"));
  clear.call({std::span(memory).first(8), 2});
  CHECK(matches(Array::view(memory.data(), {12}), numbers(F32, "0 0 0 0 0 0 0 0 1 1 1 1")));
}

TEST_CASE("a long chain of branches causes no recursion") {
  std::string text = "func.func @f(%v0: tensor<?xf32>, %c: i1) -> tensor<?xf32> {\n";
  for (int at = 0; at < 20'000; ++at) {
    text += str("%v{0} = scf.if %c -> {2} {{ scf.yield %v{1} : {2} }} else {{ scf.yield %v{1} : {2} }}\n", at + 1, at,
                "tensor<?xf32>");
  }
  CHECK(
      mentions(transformed(text + "%r = array.neg %v20000\n return %r : tensor<?xf32> }", {"--lower-array"}), "negf"));
}

TEST_CASE("a copy of an array's first elements is not taken for the array") {
  const std::string text = R"(func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
    %n = arith.constant 2 : index
    %first = array.reindex %x, %n {map = affine_map<(i) -> (i)>} : tensor<?xf32>
    return %first : tensor<?xf32> })";
  CHECK(gives(text, {numbers(F32, "1 2 3 4")}, {numbers(F32, "1 2")}));
}

TEST_CASE("a state grows along the first axis where its concat names none") {
  const std::string text = R"(func.func @f(%past: tensor<?x2xf32>, %new: tensor<1x2xf32>) -> tensor<?x2xf32> {
    %all = array.concat %past, %new AXIS
    return %all : tensor<?x2xf32> })";
  const auto source = [&](const std::string& axis) {
    return emit(replaceAll(text, "AXIS", axis), {.extents = {{"past_dim0", {0, 4}}}, .state = {{"all", "past"}}}).cpp;
  };
  CHECK(sameText(source(""), source("{axis = 0}")));
}

TEST_CASE("a product of unsigned bytes keeps its signs under linalg-finer-grain") {
  CHECK(keepsResults(R"(func.func @f(%a: memref<3x4xi8>, %b: memref<4x5xi8>, %c: memref<3x5xi32>) {
    linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : memref<3x4xi8>, memref<4x5xi8>) outs(%c : memref<3x5xi32>)
    return })",
                     {"--linalg-finer-grain"}));
}

TEST_CASE("an empty branch has no code, even without a pipeline") {
  CHECK(!mentions(emit("func.func @f(%c: i1) {\nscf.if %c {\n}\nreturn }", {.pipeline = "none"}).cpp, "if ("));
}

}  // namespace
}  // namespace weft::testing
