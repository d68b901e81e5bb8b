// What the source of a whole model with open extents reads like, and what its checks say.
#include <regex>

#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

using proto::Graph;

// Three strided levels, of which the last is scaled up and added to the one before, as in a feature pyramid. Values
// are numbered, as some exporters do.
std::string pyramid() {
  Graph graph;
  graph.input("image", DType::F32, {"batch", "3", "height", "width"});
  int number = 100;
  const auto node = [&](std::string_view op, const Strings& inputs, const Strings& attributes = {}) {
    std::string output = std::to_string(++number);
    graph.node(op, inputs, {output}, attributes, proto::field(3, str("node{}", number)));
    return output;
  };
  const auto weights = [&](const Shape& shape, float step) {
    const Array values(DType::F32, shape);
    for (int at = 0; float& value : values.elements<float>()) value = step * static_cast<float>(at++ % 7 - 3);
    graph.initializer(proto::tensor(std::to_string(++number), values));
    return std::to_string(number);
  };
  Strings levels = {"image"};
  for (const int64_t channels : {3, 16, 16}) {
    const std::string wide = node("Conv", {levels.back(), weights({16, channels, 3, 3}, 0.05F), weights({16}, 0)},
                                  {"strides=[2,2]", "pads=[1,1,1,1]"});
    const std::string mixed = node("Conv", {node("Relu", {wide}), weights({16, 16, 1, 1}, 0.1F)});
    levels.push_back(node("Conv", {mixed, weights({16, 1, 3, 3}, 0.1F)}, {"group=16", "pads=[1,1,1,1]"}));
  }
  graph.initializer(proto::tensor("scales", numbers(DType::F32, "1 1 2 2")));
  graph.node("Add", {node("Resize", {levels[3], "", "scales"}), levels[2]}, {"map"}, {}, proto::field(3, "join {}%s"));
  return graph.output("map").model();
}

const Options kOptions = {.fileName = "pyramid.onnx"};

Array resultOf(const Kernel& kernel, const Arrays& inputs) { return kernel.call({inputs[0]})[0]; }

std::string exportedFunction(const std::string& source) {
  const size_t start = source.find("extern \"C\" int weft_pyramid(");
  return source.substr(start, source.find("\n}\n", start) - start);
}

TEST_CASE("the exported function of a model lists its layers, with their nodes and shapes") {
  const std::string source = emit(pyramid(), kOptions).cpp;
  const std::string body = exportedFunction(source);
  CHECK(mentions(body, "// Conv 'node103' + Relu"));
  CHECK(mentions(body, "-> [image_dim0, image_dim2_by4, image_dim3_by4, 16]"));
  CHECK(mentions(body, "\n  conv3x3_relu"));
  CHECK(mentions(body, "\n  depthwise_conv3x3"));
  CHECK(mentions(body, "= lay_out_arena("));
  CHECK(occurrences(body, "\n") < 100);
  for (const char* detail : {"num_threads", "mul_sizes", "for ("}) CHECK(!mentions(body, detail));
  // The function takes no parameter that it does not use, names nothing by a bare number, and adds no zero bias.
  for (const char* blemish :
       {R"(/\*\w+\*/)", R"(\b(v|limit|number|arg)\d\d+\b)", R"(\{\s*\} else)", R"(\+ 0\.0f)", "onnx:"})
    CHECK_MESSAGE(!std::regex_search(
                      source.substr(source.find("struct Layout"), source.rfind("\n}\n") - source.find("struct Layout")),
                      std::regex(blemish)),
                  blemish);
}

TEST_CASE("no layer adds a bias of zeros, unless that stretches its input") {
  const auto model = [](std::string_view op, const Strings& inputs, const Shape& zeros) {
    Graph graph;
    graph.input("x", DType::F32, {"n", "1", "4"}).initializer(proto::tensor("zeros", Array(DType::F32, zeros)));
    graph.initializer(proto::tensor("scale", numbers(DType::F32, "1 2 3 4")));
    return graph.node(op, inputs, {"biased"}).node("Neg", {"biased"}, {"y"}).output("y").model();
  };
  const auto addsZero = [](const std::string& text) { return mentions(emit(text, kOptions).cpp, "+ 0.0"); };
  CHECK(!addsZero(model("Add", {"zeros", "x"}, {4})));
  CHECK(!addsZero(model("LayerNormalization", {"x", "scale", "zeros"}, {4})));
  const Kernel stretches = compile(model("Add", {"x", "zeros"}, {3, 4}), kOptions);
  CHECK(resultOf(stretches, {Array(DType::F32, {2, 1, 4})}).shape() == Shape{2, 3, 4});
}

TEST_CASE("one check of an input's extent proves those of the layers behind it") {
  const Source source = emit(pyramid(), kOptions);
  CHECK(occurrences(exportedFunction(source.cpp), "a window of") == 2);
  CHECK(mentions(source.header, "1 <= height"));
}

TEST_CASE("a check that asks for more than the earlier ones stays") {
  const std::string text = R"(func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
    %windows = array.windows %x {axes = [0], sizes = [5], strides = [2]}
    %sums = array.reduce_sum %windows {axes = [1]}
    %triples = array.windows %sums {axes = [0], sizes = [3]}
    %pairs = array.windows %sums {axes = [0], sizes = [2]}
    %r = array.reduce_max %triples {axes = [1]}
    return %r : tensor<?xf32>
  })";
  CHECK(mentions(emit(text).header, "9 <= x_dim0"));
  CHECK(occurrences(lowered(text), "a window of") == 4);  // two in the function, and two in that for its extents
  const Kernel kernel = compile(text);
  CHECK(matches(resultOf(kernel, {numbers(DType::F32, "1 1 1 1 1 1 1 1 3")}), numbers(DType::F32, "7")));
  CHECK(failsWith([&] { resultOf(kernel, {numbers(DType::F32, "1 1 1 1 1 1 1 1")}); }, "a window of 3"));
  CHECK(failsWith([&] { resultOf(kernel, {numbers(DType::F32, "1 1 1 1")}); }, "a window of 5"));
}

TEST_CASE("a model gives the interpreter's results for any extents, and a failed check names its node and input") {
  const Kernel kernel = compile(pyramid(), kOptions);
  const Kernel reference = compile(pyramid(), {.interpret = true, .fileName = "pyramid.onnx"});
  const auto image = [](const Shape& shape) {
    const Array pixels(DType::F32, shape);
    for (int at = 0; float& pixel : pixels.elements<float>()) pixel = static_cast<float>(at++ % 11) / 8;
    return Arrays{pixels};
  };
  for (const Shape& shape : {Shape{1, 3, 1, 1}, Shape{2, 3, 29, 40}, Shape{0, 3, 8, 8}})
    CHECK(matches(resultOf(kernel, image(shape)), resultOf(reference, image(shape)), {1e-4, 1e-4}));
  CHECK(failsWith(
      [&] {
        resultOf(kernel, image({1, 3, 8, 0}));
      },
      "in the Conv 'node103'; axis 3 of the input 'image' is 0"));
  CHECK(failsWith(
      [&] {
        resultOf(kernel, image({1, 3, 12, 8}));
      },
      "the extents 4 and 3 differ, in the Add 'join ()%s'; axis 2 of the input 'image' is 12"));
}

TEST_CASE("a text is as long as the positions that are sliced from a table for it, or is refused") {
  Graph graph;
  graph.input("x", DType::F32, {"length"}).initializer(proto::tensor("table", numbers(DType::F32, "1 2 3")));
  graph.initializer(proto::tensor("zero", numbers(DType::I64, "0"))).node("Shape", {"x"}, {"length"});
  graph.node("Slice", {"table", "zero", "length"}, {"positions"}).node("Add", {"x", "positions"}, {"y"}).output("y");
  CHECK(mentions(emit(graph.model(), kOptions).header, "y (out): float, length\n"));
  const Kernel kernel = compile(graph.model(), kOptions);
  CHECK(matches(resultOf(kernel, {numbers(DType::F32, "5")}), numbers(DType::F32, "6")));
  CHECK(matches(resultOf(kernel, {numbers(DType::F32, "5 5 5")}), numbers(DType::F32, "6 7 8")));
  CHECK(failsWith([&] { resultOf(kernel, {numbers(DType::F32, "5 5 5 5")}); }, "the extents 4 and 3 differ"));
}

TEST_CASE("the extent of an input is right in a message that shows only some of its check's numbers") {
  Graph graph;
  graph.input("x", DType::F32, {"n", "1"}).initializer(proto::tensor("first", numbers(DType::I64, "0")));
  const Kernel kernel = compile(graph.node("Squeeze", {"x", "first"}, {"y"}).output("y").model(), kOptions);
  CHECK(failsWith([&] { resultOf(kernel, {Array(DType::F32, {5, 1})}); }, "axis 0 of the input 'x' is 5"));
}

TEST_CASE("an index that is out of range names the input that holds it") {
  Graph graph;
  graph.input("ids", DType::I64, {"n"}).initializer(proto::tensor("table", numbers(DType::F32, "1 2 3")));
  graph.node("Gather", {"table", "ids"}, {"rows"}, {}, proto::field(3, "lookup")).output("rows");
  const Kernel kernel = compile(graph.model(), kOptions);
  CHECK(failsWith([&] { resultOf(kernel, {numbers(DType::I64, "0 7")}); },
                  "in the Gather 'lookup'; that follows from the elements of 'ids'"));
}

}  // namespace
}  // namespace weft::testing
