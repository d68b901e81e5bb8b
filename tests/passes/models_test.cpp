// What the importer makes of ONNX models.
#include "passes/import/onnx/import.h"
#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

using enum DType;
using proto::Graph;

Array arrayFrom(const std::string& text) {
  const size_t open = text.find('[');
  const size_t close = text.find(']');
  const std::string name = replaceAll(replaceAll(text.substr(0, open), "=", ""), " ", "");
  const DType type = findNamed(kElementTypes, name)->dtype;
  const Shape shape = mapped(split(text.substr(open + 1, close - open - 1), 'x'),
                             [](const std::string& extent) { return parseInteger(extent).value(); });
  const Strings given = split(text.substr(close + 1), ' ');
  const Strings pattern = mapped(iota(product(shape)),
                                 [](int64_t at) { return str("{}", static_cast<double>((7 * at + 3) % 11 - 5) / 4); });
  return numbers(type, join(given.empty() ? pattern : given, " ")).reshaped(shape);
}

/// Nodes that share a model, so that the host compiler runs once for them.
struct Batch {
  Graph graph;
  Arrays arguments;
  Arrays expected;
  Strings lines;

  Batch& add(const std::string& line) {
    const Strings given = split(line.substr(0, line.find(" -> ")), '|');
    Strings inputs;
    for (const std::string& text : subrange(given, 1)) {
      inputs.push_back(contains(text, '[') ? str("in{}_{}", lines.size(), inputs.size()) : "");
      if (inputs.back().empty()) continue;
      const Array array = arrayFrom(text);
      if (contains(text, '=')) {
        graph.initializer(proto::tensor(inputs.back(), array));
        continue;
      }
      graph.input(inputs.back(), array.dtype(),
                  mapped(array.shape(), [](int64_t extent) { return std::to_string(extent); }));
      arguments.push_back(array);
    }
    const Strings outputs = mapped(split(line.substr(line.find(" -> ") + 4), '|'), [&](const std::string& text) {
      expected.push_back(arrayFrom(text));
      lines.push_back(line);
      graph.output(str("out{}", lines.size()), expected.back().dtype());
      return str("out{}", lines.size());
    });
    const Strings words = split(given[0], ' ');
    graph.node(split(words[0], '@')[0], inputs, outputs, subrange(words, 1));
    return *this;
  }
};

TEST_CASE("each ONNX op gives what ONNX Runtime gives") {
  std::map<int64_t, Batch> batches;
  // These have cases of their own.
  Strings covered = split(
      "If Loop Scan CumProd Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike "
      "ConcatFromSequence SequenceAt SequenceConstruct SequenceEmpty SequenceErase SequenceInsert SequenceLength "
      "SequenceMap SplitToSequence",
      ' ');
  for (const std::string& line : split(readSource("tests/cases/onnx/nodes.txt"), '\n')) {
    if (line.starts_with('#')) continue;
    const Strings op = split(split(line, ' ')[0], '@');
    covered.push_back(op[0]);
    const int64_t opset = op.size() > 1 ? parseInteger(op[1]).value() : 21;
    batches[opset].add(line);
    // The fuzzer starts from a model of each node.
    if (const std::string corpus = environment("WEFT_CORPUS"); !corpus.empty())
      writeFile(str("{}/node{}", corpus, covered.size()), Batch().add(line).graph.model(opset));
  }
  for (const auto& [opset, batch] : batches) {
    for (const bool interprets : {true, false}) {
      const Arrays results = compile(batch.graph.model(opset), {.interpret = interprets})
                                 .call({batch.arguments.begin(), batch.arguments.end()});
      for (int at = 0; at < count(results); ++at) {
        const std::string& line = batch.lines[at];
        INFO(line);
        CHECK(matches(results[at], batch.expected[at], {2e-6, 2e-6}));
      }
    }
  }
  for (const std::string& op : onnx::supportedOps()) CHECK_MESSAGE(contains(covered, op), op);
}

TEST_CASE("a model may end at any of its values, before an op that weft lacks") {
  Graph graph;
  graph.input("x", F32, {"2", "2"}).node("Abs", {"x"}, {"inner"}).node("Neg", {"inner"}, {"minus"});
  const std::string model = graph.node("Det", {"inner"}, {"y"}).output("y").model();
  CHECK(failsWith([&] { compile(model); }, "--output NAME"));
  const auto square = [](std::string_view text) { return numbers(F32, text).reshaped({2, 2}); };
  for (const auto& [name, expected] : {std::pair("inner", "1 2 3 4"), std::pair("minus", "-1 -2 -3 -4")})
    CHECK(matches(compile(model, {.outputs = {name}})(square("1 -2 3 -4")), square(expected)));
  CHECK(compile(model, {.interpret = true, .outputs = {"minus", "inner"}}).results()[1].name == "inner");
  CHECK(failsWith([&] { compile(model, {.outputs = {"iner"}}); }, "no node gives the value 'iner'"));
}

TEST_CASE("a zero point with an open extent may be one for all rows") {
  Graph graph;
  graph.input("a", U8, {"2", "1"}).input("b", U8, {"1", "1"}).input("zero", U8, {"n"});
  const std::string model = graph.node("MatMulInteger", {"a", "b", "zero"}, {"y"}).output("y", I32).model();
  const Arrays factors = {numbers(U8, "5 7").reshaped({2, 1}), numbers(U8, "3").reshaped({1, 1})};
  CHECK(gives(model, factors + Arrays{numbers(U8, "1")}, {numbers(I32, "12 18").reshaped({2, 1})}));
  CHECK(gives(model, factors + Arrays{numbers(U8, "1 2")}, {numbers(I32, "12 15").reshaped({2, 1})}));
}

TEST_CASE("a recurrent layer gives the same with an open batch, whose inputs it projects as one matrix") {
  for (const std::string layout : {"0", "1"}) {
    Graph graph;
    graph.input("x", F32, {"outer", "inner", "3"});
    for (const auto& [name, type] : {std::pair("w", "f32[1x8x3]"), {"r", "f32[1x8x2]"}, {"b", "f32[1x16]"}})
      graph.initializer(proto::tensor(name, arrayFrom(type)));
    const std::string model =
        graph.node("LSTM", {"x", "w", "r", "b"}, {"y"}, {"hidden_size=2", "layout=" + layout}).output("y").model();
    const Kernel open = compile(model);
    for (const char* type : {"f32[9x1x3]", "f32[1x9x3]", "f32[4x5x3]"}) {
      const Array x = arrayFrom(type);
      CHECK(matches(open(x), compile(model, {.interpret = true, .shapes = {{"x", x.shape()}}})(x), {2e-6, 2e-6}));
    }
  }
}

TEST_CASE("a fused or quantized op with inputs that do not fit is refused") {
  const auto refuses = [](const std::string& line, std::string_view reason) {
    return failsWith([&] { compile(Batch().add(line + " -> f32[1]").graph.model(23), {.interpret = true}); }, reason);
  };
  const std::string weights = " | f32[1x32] | =ui8[1x1x8] 1 2 3 4 5 6 7 8 | =f32[1]";
  CHECK(refuses("com.microsoft.MatMulNBits K=32 N=1 block_size=16" + weights, "to have the shape [1, 2, 8]"));
  CHECK(refuses("com.microsoft.MatMulNBits K=32 N=1 block_size=24" + weights, "a power of two"));
  CHECK(refuses("com.microsoft.MatMulNBits K=32 N=1 bits=3 block_size=16" + weights, "with bits = 3"));
  CHECK(refuses("Attention q_num_heads=0 | f32[1x1x2] | f32[1x1x2] | f32[1x1x2]", "'q_num_heads' to be positive"));
  CHECK(refuses("RotaryEmbedding | f32[1x1x1x4] | f32[1x1x3] | f32[1x1x3]", "are to be rotated"));
  CHECK(refuses("com.microsoft.FusedConv activation=Clip | f32[1x1x2] | f32[1x1x1]", "'activation_params'"));
  CHECK(refuses("com.microsoft.Unheard | f32[1]", "'Unheard' of the domain 'com.microsoft'"));
}

TEST_CASE("a running product may leave out its own element") {
  Graph graph;
  graph.input("x", F32, {"3"}).initializer(proto::tensor("axis", Array::of<int64_t>({}, {0})));
  graph.node("CumProd", {"x", "axis"}, {"y"}, {"exclusive=1"}).output("y");
  CHECK(gives(graph.model(26), {numbers(F32, "2 3 4")}, {numbers(F32, "1 2 6")}));
}

TEST_CASE("a batch norm becomes part of the convolution that only it reads") {
  const auto network = [](const Strings& inputs, bool exposesSums) {
    Graph graph;
    graph.input("x", F32, {"1", "1", "2"}).initializer(proto::tensor("w", numbers(F32, "1 -2").reshaped({2, 1, 1})));
    for (const char* text : {"b:1 2", "scale:6 1", "offset:10 20", "mean:3 0", "variance:3 15"})
      graph.initializer(proto::tensor(split(text, ':')[0], numbers(F32, split(text, ':')[1])));
    graph.node("Conv", inputs, {"sums"});
    graph.node("BatchNormalization", {"sums", "scale", "offset", "mean", "variance"}, {"y"}, {"epsilon=1.0"})
        .output("y");
    return (exposesSums ? graph.output("sums") : graph).model();
  };
  const auto image = [](std::string_view text) { return numbers(F32, text).reshaped({1, 2, 2}); };
  const Array x = numbers(F32, "2 4").reshaped({1, 1, 2});
  CHECK(gives(network({"x", "w", "b"}, false), {x}, {image("10 16 19.5 18.5")}));
  CHECK(gives(network({"x", "w"}, false), {x}, {image("7 13 19 18")}));
  CHECK(gives(network({"x", "w"}, true), {x}, {image("7 13 19 18"), image("2 4 -4 -8")}));
  CHECK(!mentions(emit(network({"x", "w"}, false)).cpp, "gain"));
  CHECK(mentions(emit(network({"x", "w"}, true)).cpp, "gain"));
}

TEST_CASE("a float layer between DequantizeLinear nodes sums the integers") {
  struct Row {
    const char* op;
    Shape x;
    Shape w;
    const char* axis;
    Strings attributes;
    bool isOnIntegers;
  };
  const Row rows[] = {{"Conv", {1, 4, 5, 5}, {3, 4, 3, 3}, "0", {"pads=[1,1,1,1]"}, true},
                      {"Conv", {1, 3, 5, 5}, {3, 1, 3, 3}, "0", {"group=3"}, false},
                      {"Conv", {1, 4, 5, 5}, {3, 4, 1, 1}, "1", {}, false},
                      {"MatMul", {2, 5, 6}, {6, 6}, "1", {}, true},
                      {"MatMul", {2, 5, 6}, {6, 6}, "0", {}, false},
                      {"Gemm", {6, 1}, {6, 6}, "0", {"transA=1", "transB=1"}, true},
                      {"Gemm", {6, 1}, {16, 6}, "0", {"transA=1", "transB=1"}, true}};
  for (const Row& row : rows) {
    const auto model = [&](bool hidesData) {
      const Shape scales = {row.w[parseInteger(row.axis).value()]};
      Graph graph;
      graph.input("x", U8, mapped(row.x, [](int64_t extent) { return std::to_string(extent); }));
      const auto store = [&](const char* name, DType type, const Shape& shape, int64_t least) {
        const Array values(type, shape);
        for (int64_t at = 0; at < values.size(); ++at) values.set(at, Scalar::of(least + at * 37 % 100, type));
        graph.initializer(proto::tensor(name, values));
      };
      store("x_scale", F32, {}, 2);
      store("x_zero", U8, {}, 120);
      store("w", I8, row.w, -50);
      store("w_scale", F32, scales, 1);
      store("w_zero", I8, scales, -40);
      graph.node("DequantizeLinear", {"x", "x_scale", "x_zero"}, {"data"});
      graph.node("DequantizeLinear", {"w", "w_scale", "w_zero"}, {"weights"}, {str("axis={}", row.axis)});
      graph.node("Max", {"data", "data"}, {"hidden"});
      return graph.node(row.op, {hidesData ? "hidden" : "data", "weights"}, {"y"}, row.attributes).output("y").model();
    };
    INFO(str("{} along axis {}", row.op, row.axis));
    const Kernel floats = compile(model(true), {.interpret = true});
    const Arrays inputs = randomArguments(floats.parameters(), 0);
    CHECK(mentions(emit(model(false)).cpp, "dot_") == row.isOnIntegers);
    CHECK(!mentions(emit(model(true)).cpp, "dot_"));
    CHECK(gives(model(false), inputs, {floats(inputs[0])}, {1e-5, 1}));
  }
}

TEST_CASE("a sum stays in floats where its zero points could make it overflow") {
  constexpr int64_t kTerms = 16384;
  const auto filled = [](DType type, const Shape& shape, int64_t value) {
    Array values(type, shape);
    for (int64_t at = 0; at < values.size(); ++at) values.set(at, Scalar::of(value, type));
    return values;
  };
  Graph graph;
  graph.input("x", U8, {"1", std::to_string(kTerms)}).initializer(proto::tensor("w", filled(U8, {kTerms, 2}, 255)));
  graph.initializer(proto::tensor("zero", filled(I8, {}, -128))).initializer(proto::tensor("one", filled(F32, {}, 1)));
  graph.node("Cast", {"zero"}, {"wide"}, {"to=6"});
  for (const std::string name : {"x", "w"}) {
    graph.node("Cast", {name}, {name + "1"}, {"to=6"}).node("Sub", {name + "1", "wide"}, {name + "2"});
    graph.node("Cast", {name + "2"}, {name + "3"}, {"to=1"}).node("Mul", {name + "3", "one"}, {name + "4"});
  }
  graph.node("MatMul", {"x4", "w4"}, {"y"}).output("y");
  CHECK(gives(graph.model(), {filled(U8, {1, kTerms}, 255)}, {filled(F32, {1, 2}, kTerms * 383 * 383)}, {1e-3}));
}

TEST_CASE("an If runs one branch, which sees the values around it") {
  const auto branch = [](std::string_view name, std::string_view op) {
    return proto::field(5, proto::field(1, name) + proto::field(6, Graph().node(op, {"x"}, {"y"}).output("y").bytes));
  };
  Graph graph;
  graph.input("x", F32, {"n"}).input("flag", Bool, {});
  graph.node("If", {"flag"}, {"z"}, {}, branch("else_branch", "Abs") + branch("then_branch", "Neg")).output("z");
  const Array x = numbers(F32, "-1 2");
  CHECK(gives(graph.model(), {x, numbers(Bool, "1").reshaped({})}, {numbers(F32, "1 -2")}));
  CHECK(gives(graph.model(), {x, numbers(Bool, "0").reshaped({})}, {numbers(F32, "1 2")}));
}

// What an exporter makes of `x.view(x.size(0), -1) + y`.
Graph flattening() {
  Graph graph;
  graph.input("x", F32, {"batch", "2", "width"}).input("y", F32, {"batch", "1"});
  graph.initializer(proto::tensor("first", numbers(I64, "0"))).initializer(proto::tensor("rest", numbers(I64, "-1")));
  graph.node("Shape", {"x"}, {"shape"}).node("Gather", {"shape", "first"}, {"rows"});
  graph.node("Concat", {"rows", "rest"}, {"wanted"}, {"axis=0"}).node("Reshape", {"x", "wanted"}, {"flat"});
  return graph.node("Add", {"flat", "y"}, {"model/sum:0"}).output("model/sum:0");
}

TEST_CASE("arithmetic on shapes becomes index arithmetic, and a symbol agrees in every input") {
  const std::string model = flattening().model();
  const Array x = numbers(F32, "1 2 3 4").reshaped({2, 2, 1});
  CHECK(gives(model, {x, numbers(F32, "10 20").reshaped({2, 1})}, {numbers(F32, "11 12 23 24").reshaped({2, 2})}));
  CHECK(failsWith([&] { compile(model)(x, Array(F32, {3, 1})); }, "batch"));
  const Source source = emit(model);
  CHECK(!mentions(source.cpp, "Arena"));
  CHECK(mentions(source.header, "model_sum_0 (out): float"));
}

TEST_CASE("the options fix the extents or the values of inputs") {
  const std::string model = flattening().model();
  const Kernel fixed =
      compile(model, {.shapes = {{"x", {1, 2, dynamic}}}, .constants = {{"y", Array::of<float>({1, 1}, {5})}}});
  REQUIRE(fixed.parameters().size() == 1);
  CHECK(fixed.results()[0].shape == Shape{1, dynamic});
  CHECK(matches(fixed(std::vector<float>{1, 2}), Array::of<float>({1, 2}, {6, 7})));
  CHECK(failsWith([&] { emit(model, {.shapes = {{"x", {1, 3, 1}}}}); }, "cannot have the shape 1x3x1"));
  CHECK(failsWith([&] { emit(model, {.shapes = {{"xx", {1}}}}); }, "did you mean 'x'"));

  Graph graph;
  graph.input("x", F32, {"4"}).input("target", I64, {"2"}).node("Reshape", {"x", "target"}, {"y"}).output("y");
  CHECK(failsWith([&] { emit(graph.model()); }, "--constant target"));
}

TEST_CASE("all that a model needs and weft lacks is listed at once") {
  Graph graph;
  graph.input("x", F32, {"1", "1", "4"}).node("Det", {"x"}, {"a"}).node("Det", {"a"}, {"b"});
  graph.node("Relu", {"b"}, {"c"}, {"slope=1"}).node("Resize", {"c"}, {"d"}, {"mode=area"});
  graph.node("Fused", {"d"}, {"e"}, {}, proto::field(7, "com.example")).output("e");
  for (const char* words : {"Det", "2 uses", "the attribute 'slope'", "mode = area", "'com.example'"})
    CHECK(failsWith([&] { emit(graph.model()); }, words));
  CHECK(failsWith([] { emit(flattening().model(6)); }, "opset 6"));
}

TEST_CASE("layers of one form share a function, and weights are held once") {
  Graph graph;
  graph.input("v0", F32, {"1", "16", "20", "20"});
  const Shape shape = {16, 16, 3, 3};
  for (int layer = 0; layer < 8; ++layer) {
    const Array weights = randomArguments({{"", Parameter::Kind::Tensor, F32, shape}}, 0, layer)[0];
    graph.initializer(proto::tensor(str("w{}", layer), weights));
    graph.node("Conv", {str("v{}", layer), str("w{}", layer)}, {str("c{}", layer)}, {"pads=[1,1,1,1]"});
    graph.node("Relu", {str("c{}", layer)}, {str("v{}", layer + 1)});
  }
  const Source source = emit(graph.output("v8").model(), {.target = "x86-64,x86-64-v3", .weightsFile = "w.bin"});
  CHECK(count(source.weights) == 8 * product(shape) * 4);
  CHECK(occurrences(source.cpp, "static void compute_") <= 2 * 6);
  CHECK(mentions(source.header, "Temporaries share one arena of"));
}

TEST_CASE("the manual lists exactly the ops that are imported") {
  Strings documented;
  std::string domain;
  const std::string page = readSource("docs/models.md");
  for (const std::string& line : split(page.substr(page.find("## Ops")), '\n')) {
    if (line.starts_with("## Limits")) break;
    if (mentions(line, "in the domain `")) domain = split(line, '`')[1] + ".";
    if (!line.starts_with("| ") || line.starts_with("| Kind")) continue;
    for (const std::string& op : split(split(line, '|')[1], ' ')) documented.push_back(domain + op);
  }
  std::ranges::sort(documented);
  CHECK(sameText(join(documented, "\n"), join(onnx::supportedOps(), "\n")));
}

}  // namespace
}  // namespace weft::testing
