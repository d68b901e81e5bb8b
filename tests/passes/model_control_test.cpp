// Models with loops, sequences and functions of their own.
#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

using enum DType;
using proto::field;
using proto::Graph;

std::string body(const Graph& graph) { return field(5, field(1, "body") + field(6, graph.bytes)); }
Array single(DType type, std::string_view number) { return numbers(type, number).reshaped({}); }

Graph loopBody() {
  Graph graph;
  graph.input("trip", I64, {}).input("go", Bool, {}).input("held", F32, {"m"});
  return graph;
}

TEST_CASE("a Loop ends at its limit or when its condition fails, and stacks its scan outputs") {
  Graph step = loopBody();
  step.node("Add", {"held", "held"}, {"twice"}).node("ReduceMax", {"twice"}, {"top"}, {"keepdims=0"});
  step.node("Less", {"top", "bound"}, {"on"}).output("on", Bool).output("twice").output("held");
  Graph graph;
  graph.input("x", F32, {"n"})
      .input("limit", I64, {})
      .input("start", Bool, {})
      .initializer(proto::tensor("bound", single(F32, "7")));
  const std::string model =
      graph.node("Loop", {"limit", "start", "x"}, {"last", "all"}, {}, body(step)).output("last").output("all").model();
  const Array x = numbers(F32, "1 2");
  const auto stacked = [](std::string_view text) {
    return numbers(F32, text).reshaped({numbers(F32, text).size() / 2, 2});
  };
  CHECK(gives(model, {x, single(I64, "9223372036854775807"), single(Bool, "1")},
              {numbers(F32, "4 8"), stacked("1 2 2 4")}));
  CHECK(gives(model, {x, single(I64, "1"), single(Bool, "1")}, {numbers(F32, "2 4"), stacked("1 2")}));
  CHECK(gives(model, {x, single(I64, "5"), single(Bool, "0")}, {x, stacked("")}));
}

TEST_CASE("a counted Loop whose array grows has extents that are known beforehand") {
  Graph step = loopBody();
  step.node("ReduceSum", {"held"}, {"total"}).node("Concat", {"held", "total"}, {"longer"}, {"axis=0"});
  step.node("Identity", {"go"}, {"on"}).output("on", Bool).output("longer");
  Graph graph;
  graph.input("x", F32, {"2"}).initializer(proto::tensor("limit", single(I64, "3")));
  const std::string model = graph.node("Loop", {"limit", "", "x"}, {"y"}, {}, body(step)).output("y").model();
  CHECK(gives(model, {numbers(F32, "1 2")}, {numbers(F32, "1 2 3 6 12")}));
  CHECK(compile(model).results()[0].axesFromData.empty());
  CHECK(!mentions(emit(model).cpp, "Heap"));

  graph = {};
  graph.initializer(proto::tensor("x", numbers(F32, "1 2"))).initializer(proto::tensor("limit", single(I64, "3")));
  CHECK(compile(graph.node("Loop", {"limit", "", "x"}, {"y"}, {}, body(step)).output("y").model()).results()[0].shape ==
        Shape{5});
}

TEST_CASE("a Scan takes and gives its arrays along any axis and in either direction") {
  Graph step;
  step.input("sum", F32, {"1"})
      .input("item", F32, {"1"})
      .node("Add", {"sum", "item"}, {"next"})
      .output("next")
      .output("next");
  Graph graph;
  graph.input("start", F32, {"1"}).input("x", F32, {"1", "n"});
  graph.node("Scan", {"start", "x"}, {"total", "sums"},
             {"num_scan_inputs=1", "scan_input_axes=[1]", "scan_input_directions=[1]", "scan_output_axes=[-1]",
              "scan_output_directions=[1]"},
             body(step));
  CHECK(gives(graph.output("total").output("sums").model(),
              {numbers(F32, "10"), numbers(F32, "1 2 3").reshaped({1, 3})},
              {numbers(F32, "16"), numbers(F32, "16 15 13").reshaped({1, 3})}));
}

TEST_CASE("sequences of known length vanish") {
  Graph negate;
  negate.input("item", F32, {}).node("Neg", {"item"}, {"minus"}).output("minus");
  Graph step;
  step.input("trip", I64, {}).input("go", Bool, {}).input("list", F32, {});
  step.node("SequenceAt", {"columns", "trip"}, {"column"})
      .node("SequenceInsert", {"list", "column", "zero"}, {"longer"});
  step.output("go", Bool).output("longer");
  Graph graph;
  graph.input("x", F32, {"n", "3"}).initializer(proto::tensor("zero", single(I64, "0")));
  graph.node("SplitToSequence", {"x"}, {"columns"}, {"axis=1", "keepdims=0"})
      .node("SequenceLength", {"columns"}, {"length"});
  graph.node("SequenceEmpty", {}, {"none"}).node("Loop", {"length", "", "none"}, {"backwards"}, {}, body(step));
  graph.node("SequenceErase", {"backwards"}, {"two"}).node("SequenceMap", {"two"}, {"negated"}, {}, body(negate));
  graph.node("ConcatFromSequence", {"negated"}, {"y"}, {"axis=1", "new_axis=1"}).output("y");
  CHECK(gives(graph.model(), {numbers(F32, "1 2 3").reshaped({1, 3})}, {numbers(F32, "-3 -2").reshaped({1, 2})}));

  const auto refuses = [](std::string_view op, const Strings& inputs, std::string_view words) {
    Graph wrong;
    wrong.input("x", F32, {"2"}).input("at", I64, {}).initializer(proto::tensor("five", single(I64, "5")));
    wrong.node("SequenceConstruct", {"x", "x"}, {"pair"}).node(op, inputs, {"y"}).bytes += field(12, field(1, "y"));
    return failsWith([&] { emit(wrong.model()); }, words);
  };
  CHECK(refuses("SequenceAt", {"pair", "at"}, "known at compile time"));
  CHECK(refuses("SequenceAt", {"pair", "five"}, "the position 5 in a sequence of 2"));
  CHECK(refuses("Relu", {"pair"}, "cannot take a sequence"));
  CHECK(refuses("Identity", {"pair"}, "a sequence as a result"));
}

// `b = f(a)` in the domain `local`, with a default for its attribute `slope`.
std::string function(std::string_view name, std::string_view op) {
  const std::string reference = field(5, field(1, "alpha") + field(21, "slope"));
  return field(25, field(1, name) + field(10, "local") + field(4, "a") + field(5, "b") +
                       field(11, proto::attribute("slope=0.5")) +
                       field(7, proto::node(op, {"a"}, {"b"}, {}, reference)));
}

TEST_CASE("a model's own functions are inlined, with the caller's attributes or their defaults") {
  Graph graph;
  graph.input("a", F32, {"2"})
      .node("local.Leak", {"a"}, {"b"}, {"slope=0.25"})
      .node("local.Leak", {"b"}, {"y"})
      .output("y");
  CHECK(gives(graph.model() + function("Leak", "LeakyRelu"), {numbers(F32, "-8 3")}, {numbers(F32, "-1 3")}));
  CHECK(failsWith([&] { emit(graph.model() + function("Leak", "local.Leak")); }, "calls itself"));
}

}  // namespace
}  // namespace weft::testing
