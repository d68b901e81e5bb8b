// Models that draw random numbers, hold narrow weights, or are forests.
#include <cmath>

#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

using enum DType;
using proto::field;
using proto::Graph;

constexpr int64_t kDraws = 100'000;

double meanOf(const Array& x, FunctionRef<double(double)> function) {
  double sum = 0;
  for (int64_t at = 0; at < x.size(); ++at) sum += function(x.at(at).toDouble(x.dtype()));
  return sum / static_cast<double>(x.size());
}

double shareBelow(const Array& x, double bound) {
  return meanOf(x, [&](double number) { return number < bound ? 1 : 0; });
}

TEST_CASE("the random ops have their distributions, and a stream each") {
  const std::string shape = str("shape=[{}]", kDraws);
  Graph graph;
  graph.input("logs", F32, {"1", "4"});
  graph.node("RandomUniform", {}, {"uniform"}, {shape, "low=2.0", "high=4.0"}).output("uniform");
  graph.node("RandomUniformLike", {"uniform"}, {"unit"}).output("unit");
  graph.node("RandomNormal", {}, {"normal"}, {shape, "mean=1.0", "scale=2.0", "dtype=11"}).output("normal", F64);
  graph.node("RandomNormalLike", {"uniform"}, {"standard"}).output("standard");
  graph.node("Mul", {"unit", "unit"}, {"chances"})
      .node("Bernoulli", {"chances"}, {"coins"}, {"dtype=9"})
      .output("coins", Bool);
  graph.node("Multinomial", {"logs"}, {"classes"}, {str("sample_size={}", kDraws)}).output("classes", I32);
  const Kernel kernel = compile(graph.model());
  CHECK(kernel.parameters().back().name == "seed");
  const Array logs = numbers(F32, "0 -inf 1.0986123 -inf").reshaped({1, 4});
  const Arrays drawn = kernel.call({logs, 7});
  struct Row {
    int result;
    double bound;
    double share;
  };
  const Row rows[] = {{0, 2, 0},       {0, 2.5, 0.25},  {0, 4, 1},       {1, 0.9, 0.9}, {2, 1, 0.5},  {2, 3, 0.8413},
                      {2, -3, 0.0228}, {3, -1, 0.1587}, {4, 1, 2.0 / 3}, {5, 1, 0.25},  {5, 2, 0.25}, {5, 3, 1}};
  for (const Row& row : rows) {
    INFO("result ", row.result, " below ", row.bound);
    CHECK(std::abs(shareBelow(drawn[row.result], row.bound) - row.share) <=
          0.015 * std::sqrt(row.share * (1 - row.share)));
  }
  CHECK(drawn[0].at(0).asFloat() != 2 + 2 * drawn[1].at(0).asFloat());
  CHECK(matches(kernel.call({logs, 7})[2], drawn[2]));
  CHECK(!matches(kernel.call({logs, 8})[2], drawn[2]));
  CHECK(compile(graph.node("Neg", {"logs"}, {"minus"}).model(), {.interpret = true, .outputs = {"minus"}})
            .parameters()
            .size() == 1);
}

TEST_CASE("a random op draws anew in each trip of a loop") {
  Graph step;
  step.input("trip", I64, {})
      .input("go", Bool, {})
      .node("RandomUniform", {}, {"x"}, {"shape=[1]"})
      .output("go", Bool)
      .output("x");
  Graph graph;
  graph.input("trips", I64, {})
      .node("Loop", {"trips", ""}, {"y"}, {}, field(5, field(1, "body") + field(6, step.bytes)));
  CHECK(shareBelow(compile(graph.output("y").model())(1000, 1), 0.5) == doctest::Approx(0.5).epsilon(0.05));
}

TEST_CASE("values of an f16 model stay f32 from node to node, unless a pair of Casts rounds them") {
  Graph graph;
  graph.input("x", F16, {"1"}).node("Mul", {"x", "x"}, {"square"}).node("Identity", {"square"}, {"same"});
  graph.node("Div", {"same", "x"}, {"y"}).output("y", F16);
  graph.node("Cast", {"square"}, {"half"}, {"to=10"}).node("Div", {"half", "x"}, {"z"}).output("z", F16);
  graph.node("Cast", {"square"}, {"wide"}, {"to=1"}).node("Cast", {"wide"}, {"narrow"}, {"to=10"});
  graph.node("Identity", {"narrow"}, {"moved"}).node("Cast", {"moved"}, {"rounded"}, {"to=1"}).output("rounded");
  CHECK(
      gives(graph.model(), {numbers(F16, "1000")}, {numbers(F16, "1000"), numbers(F16, "1000"), numbers(F32, "inf")}));
}

// The bytes hold two each, the lower first, through all rows.
std::string nibbles(std::string_view name, int64_t code, const Shape& shape, std::string_view bytes) {
  std::string tensor = field(8, name) + field(2, code) + field(9, bytes);
  for (const int64_t extent : shape) tensor += field(1, extent);
  return tensor;
}

TEST_CASE("weights of 4 bits are read behind DequantizeLinear and GatherBlockQuantized, and nowhere else") {
  const auto weights = [](int64_t code) {
    Graph graph;
    graph.initializer(nibbles("w", code, {2, 3}, "\x21\xF3\x78"))
        .initializer(nibbles("zero", code, {2, 2}, "\x10\x02"));
    graph.initializer(proto::tensor("scale", numbers(F32, "1 2 3 4").reshaped({2, 2})));
    return graph;
  };
  const auto decoded = [&](int64_t code) {
    return weights(code).node("DequantizeLinear", {"w", "scale", "zero"}, {"y"}, {"block_size=2"}).output("y").model();
  };
  CHECK(gives(decoded(21), {}, {numbers(F32, "1 2 4 39 18 28").reshaped({2, 3})}));
  CHECK(gives(decoded(22), {}, {numbers(F32, "1 2 4 -9 -30 28").reshaped({2, 3})}));
  Graph rows = weights(22).input("at", I64, {"n"});
  rows.node("com.microsoft.GatherBlockQuantized", {"w", "at", "scale", "zero"}, {"y"}, {"block_size=2"}).output("y");
  CHECK(gives(rows.model(), {numbers(I64, "1")}, {numbers(F32, "-9 -30 28").reshaped({1, 3})}));
  CHECK(failsWith([&] { emit(weights(22).node("Neg", {"w"}, {"y"}).output("y").model()); }, "the type int4"));
  CHECK(failsWith(
      [&] {
        emit(weights(22).node("DequantizeLinear", {"w", "scale"}, {"y"}, {"block_size=4"}).output("y").model());
      },
      "a block size of 4 needs 1"));
}

// One branch and two leaves. `changed` stands for the attribute of its name.
std::string stump(const std::string& changed) {
  Strings attributes = split(
      "classlabels_strings=[cat,dog,eel] nodes_treeids=[0,0,0] nodes_nodeids=[0,1,2] nodes_featureids=[1,0,0] "
      "nodes_modes=[BRANCH_LEQ,LEAF,LEAF] nodes_values=[0.5,0.0,0.0] nodes_truenodeids=[1,0,0] "
      "nodes_falsenodeids=[2,0,0] "
      "class_treeids=[0,0] class_nodeids=[1,2] class_ids=[2,1] class_weights=[1.0,1.0]",
      ' ');
  for (std::string& attribute : attributes)
    attribute = changed.starts_with(split(attribute, '=')[0] + "=") ? changed : attribute;
  Graph graph;
  graph.input("x", F32, {"n", "2"}).node("ai.onnx.ml.TreeEnsembleClassifier", {"x"}, {"label", "scores"}, attributes);
  return graph.output("label", I64).model();
}

TEST_CASE("a string label is its position, which the header explains") {
  CHECK(gives(stump(""), {numbers(F32, "9 0 0 9").reshaped({2, 2})}, {numbers(I64, "2 1")}));
  CHECK(mentions(emit(stump("")).header, "cat, dog, eel"));
}

TEST_CASE("a forest that does not hold together is refused") {
  const std::pair<const char*, const char*> rows[] = {
      {"nodes_falsenodeids=[0,0,0]", "form a cycle"},
      {"nodes_falsenodeids=[7,0,0]", "'ai.onnx.ml.TreeEnsembleClassifier' refers to the node 7"},
      {"nodes_nodeids=[0,1,1]", "the node 1 twice"},
      {"nodes_featureids=[2,0,0]", "the feature 2, but a row has only 2"},
      {"nodes_featureids=[-1,0,0]", "the feature -1"},
      {"class_ids=[3,1]", "the target 3"},
      {"nodes_values=[0.5]", "to list 3, not 1"}};
  for (const auto& row : rows) CHECK(failsWith([&] { emit(stump(row.first)); }, row.second));
}

TEST_CASE("a k beyond its axis is an error, at compile time or in the call") {
  Graph graph;
  graph.input("x", F32, {"n"})
      .initializer(proto::tensor("k", numbers(I64, "3")))
      .node("TopK", {"x", "k"}, {"y", "at"})
      .output("y");
  CHECK(failsWith([&] { emit(graph.model(), {.shapes = {{"x", {2}}}}); }, "k is 3, but"));
  CHECK(failsWith([&] { compile(graph.model())(numbers(F32, "1 2")); }, "has only 2 elements"));
}

}  // namespace
}  // namespace weft::testing
