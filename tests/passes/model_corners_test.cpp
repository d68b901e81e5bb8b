// Models that are easy to refuse or to get wrong: open extents in shapes, dead nodes, and numbers near overflow.
#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

using enum DType;
using proto::Graph;

/// A graph with the input `x` and the output `y`.
struct Model : Graph {
  explicit Model(const Strings& extents, DType type = F32) { input("x", type, extents).output("y"); }

  Model& list(std::string_view name, DType type, std::string_view values) {
    initializer(proto::tensor(name, numbers(type, values)));
    return *this;
  }
  Model& scalar(std::string_view name, DType type, std::string_view value) {
    initializer(proto::tensor(name, numbers(type, value).reshaped({})));
    return *this;
  }
  /// The extents of `x`, as `shape`.
  Model& withShape() {
    node("Shape", {"x"}, {"shape"});
    return *this;
  }
};

Array floats(std::string_view values, const Shape& shape) { return numbers(F32, values).reshaped(shape); }

std::string branch(std::string_view name, Graph graph) {
  return proto::field(5, proto::field(1, name) + proto::field(6, graph.output("inner").bytes));
}

TEST_CASE("a float range may end at an open extent, and keeps that extent") {
  const auto range = [](std::string_view start, std::string_view delta) {
    Model model({"n"});
    model.withShape().scalar("first", I64, "0").scalar("start", F32, start).scalar("delta", F32, delta);
    model.node("Gather", {"shape", "first"}, {"n"}).node("Cast", {"n"}, {"limit"}, {"to=1"});
    return model.node("Range", {"start", "limit", "delta"}, {"grid"});
  };
  const Array x = numbers(F32, "10 20 30");
  const std::string added = range("0.5", "1").node("Add", {"grid", "x"}, {"y"}).model();
  CHECK(gives(added, {x}, {numbers(F32, "10.5 21.5 32.5")}));
  CHECK(!mentions(emit(added).cpp, "cannot broadcast"));
  CHECK(gives(range("1", "0.75").node("Identity", {"grid"}, {"y"}).model(), {x}, {numbers(F32, "1 1.75 2.5")}));
  CHECK(gives(range("5", "-1").node("Identity", {"grid"}, {"y"}).model(), {x}, {numbers(F32, "5 4")}));
}

TEST_CASE("a slice or a range of fixed length may start where an input says") {
  Model model({"5"});
  model.list("two", I64, "2").input("start", I64, {"1"}).node("Add", {"start", "two"}, {"end"});
  const std::string sliced = Graph(model).node("Slice", {"x", "start", "end"}, {"y"}).model();
  const Array x = numbers(F32, "1 2 3 4 5");
  CHECK(gives(sliced, {x, numbers(I64, "3")}, {numbers(F32, "4 5")}));
  CHECK(gives(sliced, {x, numbers(I64, "-4")}, {numbers(F32, "2 3")}));
  for (const char* start : {"4", "-2", "-6"})
    CHECK(failsWith([&] { compile(sliced)(x, numbers(I64, start)); }, "would change its length"));
  CHECK(gives(Graph(model).node("Slice", {"x", "start", "two"}, {"y"}).model(), {x, numbers(I64, "1")},
              {numbers(F32, "2")}));

  model.list("one", I64, "1").node("Range", {"start", "end", "one"}, {"at"}).node("Gather", {"x", "at"}, {"y"});
  CHECK(gives(model.model(), {x, numbers(I64, "1")}, {numbers(F32, "2 3")}));
}

TEST_CASE("the scales of a Resize, and its aspect ratio, may follow from open extents") {
  Model scaled({"h", "w"});
  scaled.withShape().list("wanted", F32, "2 4").node("Cast", {"shape"}, {"own"}, {"to=1"});
  scaled.node("Div", {"wanted", "own"}, {"scales"}).node("Resize", {"x", "", "scales"}, {"y"});
  CHECK(gives(scaled.model(), {floats("1 2", {1, 2})}, {floats("1 1 2 2 1 1 2 2", {2, 4})}));
  Model bounded({"h", "w"});
  bounded.list("sizes", I64, "9 4")
      .node("Resize", {"x", "", "", "sizes"}, {"y"}, {"keep_aspect_ratio_policy=not_larger"});
  CHECK(gives(bounded.model(), {floats("1 2", {1, 2})}, {floats("1 1 2 2 1 1 2 2", {2, 4})}));
}

TEST_CASE("a rank that depends on an open extent is assumed, and checked") {
  Model squeezed({"n", "1", "2"});
  const std::string whole = squeezed.node("Squeeze", {"x"}, {"y"}).model();
  CHECK(gives(whole, {floats("1 2 3 4", {2, 1, 2})}, {floats("1 2 3 4", {2, 2})}));
  CHECK(failsWith([&] { compile(whole)(floats("1 2", {1, 1, 2})); }, "--shape"));

  Model model({"n", "2"});
  model.withShape().list("axis", I64, "0").list("one", I64, "1");
  model.node("Gather", {"shape", "axis"}, {"n"}).node("Equal", {"n", "one"}, {"is_flat"});
  model.node("If", {"is_flat"}, {"y"}, {},
             branch("then_branch", Graph().node("Squeeze", {"x", "axis"}, {"inner"})) +
                 branch("else_branch", Graph().node("Identity", {"x"}, {"inner"})));
  CHECK(gives(model.model(), {floats("1 2", {1, 2})}, {numbers(F32, "1 2")}));
  CHECK(failsWith([&] { compile(model.model())(floats("1 2 3 4", {2, 2})); }, "another rank"));
}

TEST_CASE("branches whose results have one symbol give that extent") {
  Model model({"n"});
  model.input("z", F32, {"n"}).input("flag", Bool, {});
  model.node("If", {"flag"}, {"y"}, {},
             branch("then_branch", Graph().node("Neg", {"x"}, {"inner"})) +
                 branch("else_branch", Graph().node("Abs", {"z"}, {"inner"})));
  CHECK(gives(model.model(), {numbers(F32, "1 2"), numbers(F32, "-3 4"), numbers(Bool, "0").reshaped({})},
              {numbers(F32, "3 4")}));
}

TEST_CASE("a 0 or a -1 of a Reshape may be known only at run time") {
  const auto reshape = [](std::string_view shift) {
    Model model({"2", "3"});
    model.list("shift", I64, shift).input("z", F32, {"a", "b"}).node("Shape", {"z"}, {"shape"});
    return model.node("Add", {"shape", "shift"}, {"wanted"}).node("Reshape", {"x", "wanted"}, {"y"}).model();
  };
  const Array x = floats("1 2 3 4 5 6", {2, 3});
  CHECK(gives(reshape("0 0"), {x, Array(F32, {0, 3})}, {x}));
  CHECK(gives(reshape("0 0"), {x, Array(F32, {3, 2})}, {x.reshaped({3, 2})}));
  CHECK(gives(reshape("0 -2"), {x, Array(F32, {6, 1})}, {x.reshaped({6, 1})}));
  CHECK(gives(reshape("-1 -2"), {x, Array(F32, {1, 1})}, {x}));
  CHECK(failsWith([&] { compile(reshape("-2 -2"))(x, Array(F32, {1, 1})); }, "cannot reshape"));
}

TEST_CASE("an open extent of 1 broadcasts in an Einsum") {
  Model model({"p", "2"});
  model.input("z", F32, {"q", "2"}).node("Einsum", {"x", "z"}, {"y"}, {"equation=pi,pi->p"});
  CHECK(gives(model.model(), {floats("1 2", {1, 2}), floats("1 1 2 3", {2, 2})}, {numbers(F32, "3 8")}));
}

TEST_CASE("a symbol that names nothing agrees with nothing") {
  for (const char* symbol : {"-1.", "*", "?", "unk", "None"}) {
    const std::string model = Model({symbol, symbol}).node("Neg", {"x"}, {"y"}).model(28);
    CHECK(matches(compile(model, {.interpret = true})(floats("1 2", {1, 2})), floats("-1 -2", {1, 2})));
  }
}

TEST_CASE("what is dead or never taken is not read, and what stays is named for itself") {
  Model model({"2"});
  model.scalar("yes", Bool, "1").node("Det", {"x"}, {"unused"}).node("Det", {"x"}, {"outer"});
  const auto choice = [](std::string_view taken) {
    return branch("then_branch", Graph().node(taken, {"x"}, {"inner"})) +
           branch("else_branch", Graph().node("StringSplit", {"outer"}, {"inner"}));
  };
  CHECK(gives(Graph(model).node("If", {"yes"}, {"y"}, {}, choice("Neg")).model(), {numbers(F32, "1 2")},
              {numbers(F32, "-1 -2")}));
  CHECK(failsWith([&] { emit(Graph(model).node("If", {"yes"}, {"y"}, {}, choice("Det")).model()); },
                  "'onnx.Det': 1 use"));
}

TEST_CASE("a header gives the types of results that the model leaves out") {
  Graph graph;
  graph.input("x", F32, {"2"}).node("Neg", {"x"}, {"y"}).bytes += proto::field(12, proto::field(1, "y"));
  CHECK(mentions(emit(graph.model()).header, "-> tensor<2xf32>"));
}

TEST_CASE("what a shape depends on is evaluated only up to a limit") {
  Model model({"4"});
  model.list("extents", I64, "10000000 10000000").list("one", I64, "1").node("Expand", {"one", "extents"}, {"many"});
  model.node("ReduceMax", {"many"}, {"most"}).node("Reshape", {"most", "one"}, {"wanted"});
  CHECK(failsWith([&] { emit(model.node("Expand", {"x", "wanted"}, {"y"}).model()); }, "limit of 100000000 steps"));
}

TEST_CASE("parameters of another shape than ONNX asks for are refused, not broadcast") {
  const auto refuses = [](std::string_view op, const Strings& extents, const std::vector<Shape>& parameters,
                          const Strings& attributes = {}) {
    Model model(extents);
    Strings inputs = {"x"};
    for (const Shape& shape : parameters) {
      inputs.push_back(str("p{}", inputs.size()));
      model.initializer(
          proto::tensor(inputs.back(), randomArguments({{"", Parameter::Kind::Tensor, F32, shape}}, 0)[0]));
    }
    return failsWith([&] { emit(model.node(op, inputs, {"y"}, attributes).model()); },
                     op == "Gemm" || op == "PRelu" ? "does not broadcast" : "to have the shape");
  };
  CHECK(refuses("GRU", {"3", "1", "1"}, {{1, 6, 2}, {1, 6, 2}}, {"hidden_size=2"}));
  CHECK(refuses("RNN", {"3", "1", "2"}, {{1, 1, 2}, {1, 2, 2}}));
  CHECK(refuses("RNN", {"3", "1", "2"}, {{1, 2, 2}, {1, 2, 2}, {1, 6}}));
  CHECK(refuses("Conv", {"1", "1", "3"}, {{2, 1, 1}, {1}}));
  CHECK(refuses("BatchNormalization", {"1", "2"}, {{2}, {2}, {1}, {2}}));
  CHECK(refuses("InstanceNormalization", {"1", "2", "3"}, {{1}, {2}}));
  CHECK(refuses("Gemm", {"1", "2"}, {{2, 2}, {3, 2}}));
  CHECK(refuses("PRelu", {"1", "2"}, {{3, 2}}));
}

TEST_CASE("a batch norm that trains is refused in any opset") {
  const auto norm = [](const Strings& outputs) {
    return Model({"1", "1"})
        .list("p", F32, "1")
        .node("BatchNormalization", {"x", "p", "p", "p", "p"}, outputs)
        .model(9);
  };
  CHECK(failsWith([&] { emit(norm({"y", "a", "b", "c", "d"})); }, "training"));
  CHECK_NOTHROW(emit(norm({"y", "", "", "", ""})));
}

TEST_CASE("a batch norm is folded only where its weights stay normal numbers") {
  struct Row {
    const char *pixel, *weight, *gain, *mean, *expected;
  };
  for (const Row& row : {Row{"1e-25", "1e20", "1e20", "0", "1e15"},
                         {"1e30", "1e-25", "1e-25", "0", "1e-20"},
                         {"1e30", "1", "1e10", "1e30", "0"}}) {
    Model model({"1", "1", "1"});
    model.list("gain", F32, row.gain).list("mean", F32, row.mean).list("zero", F32, "0").list("one", F32, "1");
    model.initializer(proto::tensor("w", floats(row.weight, {1, 1, 1}))).node("Conv", {"x", "w"}, {"sums"});
    model.node("BatchNormalization", {"sums", "gain", "zero", "mean", "one"}, {"y"}, {"epsilon=0.0"});
    CHECK(gives(model.model(), {floats(row.pixel, {1, 1, 1})}, {floats(row.expected, {1, 1, 1})}, {.relative = 1e-6}));
  }
}

TEST_CASE("the scales of a quantized layer neither overflow nor underflow as a product") {
  const auto layer = [](std::string_view scale) {
    Model model({"1", "2"}, U8);
    model.scalar("scale", F32, scale).scalar("zero", U8, "7").scalar("none", I8, "0");
    model.initializer(proto::tensor("w", numbers(I8, "100 100").reshaped({2, 1})));
    return model;
  };
  const auto dequantized = [&](std::string_view scale) {
    Model model = layer(scale);
    model.node("DequantizeLinear", {"x", "scale", "zero"}, {"a"}).node("DequantizeLinear", {"w", "scale"}, {"b"});
    return model.node("MatMul", {"a", "b"}, {"y"}).model();
  };
  const auto pixels = [](std::string_view text) { return numbers(U8, text).reshaped({1, 2}); };
  CHECK(gives(dequantized("1e20"), {pixels("7 7")}, {floats("0", {1, 1})}));
  CHECK(gives(dequantized("1e-21"), {pixels("107 107")}, {floats("2e-38", {1, 1})}, {.relative = 1e-6}));

  Model requantized = layer("2e19");
  requantized.scalar("out", F32, "2e38")
      .node("QLinearMatMul", {"x", "scale", "zero", "w", "scale", "none", "out", "zero"}, {"q"});
  CHECK(gives(requantized.node("Cast", {"q"}, {"y"}, {"to=1"}).model(), {pixels("8 7")}, {floats("207", {1, 1})}));
}

}  // namespace
}  // namespace weft::testing
