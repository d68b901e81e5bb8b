// Attention in blocks, against the interpreter's plain computation.
#include <cmath>
#include <random>

#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

using enum DType;

constexpr Tolerance kRounding = {1e-5, 1e-5};

/// Two heads of 8 elements. `steps` leads from %products to %scores, and may use the positions %query and %key.
struct Heads {
  std::string queries = "?";
  std::string keys = "?";
  std::string steps = "%scores = array.mul %products, %half";
  std::string type = "f32";
  /// What else it returns.
  std::string also = "y";

  std::string text() const {
    return str(R"(func.func @f(%q: tensor<2x{0}x8x{2}>, %k: tensor<2x{1}x8x{2}>, %v: tensor<2x{1}x5x{2}>,
        %bias: tensor<{0}x{1}x{2}>) -> (tensor<2x{0}x5x{2}>, tensor<2x{0}x?x{2}>) {{
      %half = arith.constant 0.5 : {2}
      %zero = arith.constant 0.0 : {2}
      %none = array.log %zero
      %ones = array.eq %bias, %bias
      %counts = array.cast %ones : tensor<{0}x{1}xi32>
      %query = array.cumsum %counts {{axis = 0}}
      %key = array.cumsum %counts {{axis = 1}}
      %products = array.einsum %q, %k {{spec = "hqd,hkd->hqk"}}
      {3}
      %weights = array.softmax %scores {{axis = -1}}
      %y = array.matmul %weights, %v
      return %y, %{4} : tensor<2x{0}x5x{2}>, tensor<2x{0}x?x{2}>
    }})",
               queries, keys, type, steps, also);
  }
};

bool isInBlocks(const std::string& text, const Options& options = {}) {
  return mentions(emit(text, options).cpp, " = attention, ");
}

Arrays randomArrays(const std::vector<Shape>& shapes, DType type = F32) {
  return randomArguments(mapped(shapes,
                                [&](const Shape& shape) {
                                  return Parameter{"", Parameter::Kind::Tensor, type, shape};
                                }),
                         0);
}

Arrays inputsFor(int64_t queries, int64_t keys, DType type = F32) {
  return randomArrays({{2, queries, 8}, {2, keys, 8}, {2, keys, 5}, {queries, keys}}, type);
}

Verdict agrees(const std::string& text, const Arrays& inputs) {
  return gives(text, inputs, compile(text, {.interpret = true}).call({inputs.begin(), inputs.end()}), kRounding);
}

void setBias(const Arrays& inputs, FunctionRef<double(int64_t query, int64_t key)> bias) {
  const Array& array = inputs[3];
  for (int64_t at = 0; at < array.size(); ++at)
    array.set(at, Scalar::ofFloat(bias(at / array.shape()[1], at % array.shape()[1])).fitted(array.dtype()));
}

TEST_CASE("attention takes any number of queries and keys") {
  const std::string open = Heads{.steps = "%scores = array.add %products, %bias"}.text();
  REQUIRE(isInBlocks(open));
  for (const auto& [queries, keys] : {std::pair(0, 3), {3, 0}, {33, 0}, {1, 1}, {1, 800}, {31, 7}, {32, 96}, {70, 201}})
    CHECK(agrees(open, inputsFor(queries, keys)));
  for (const auto& [queries, keys] : {std::pair(1, 9), {13, 200}, {133, 20}}) {
    const std::string fixed = Heads{str("{}", queries), str("{}", keys)}.text();
    CHECK(isInBlocks(fixed));
    CHECK(agrees(fixed, inputsFor(queries, keys)));
  }
  CHECK(agrees(Heads{.type = "f64"}.text(), inputsFor(40, 100, F64)));
}

TEST_CASE("a masked row gives what the plain computation gives, whichever blocks the mask hides") {
  const std::string text = Heads{.steps = "%scores = array.add %products, %bias"}.text();
  for (const double mask : {-HUGE_VAL, double{std::numeric_limits<float>::lowest()}, -10000.0}) {
    for (const auto& [queries, keys] : {std::pair(36, 300), {3, 1200}}) {
      const Arrays inputs = inputsFor(queries, keys);
      // The second query sees no key, and the others the middle third or less.
      setBias(inputs, [&, keys = keys](int64_t query, int64_t key) {
        return query == 1 || 3 * key < keys + 3 * query || 3 * key > 2 * keys ? mask : 0;
      });
      INFO(mask, " ", tensorType(inputs[3]));
      // Beside 10,000, a score has few digits left.
      const Arrays expected = compile(text, {.interpret = true}).call({inputs.begin(), inputs.end()});
      CHECK(gives(text, inputs, expected, mask == -10000 ? Tolerance{1e-3, 1e-3} : kRounding));
    }
  }
}

TEST_CASE("NaN and infinite scores spoil their own rows, and no others") {
  const std::string text = Heads{.steps = "%scores = array.add %products, %bias"}.text();
  const Arrays inputs = inputsFor(34, 300);
  setBias(inputs, [](int64_t query, int64_t key) {
    return query == 2 && key == 250 ? NAN : query == 33 && key == 5 ? HUGE_VAL : key > 90 ? -HUGE_VAL : 0;
  });
  CHECK(agrees(text, inputs));
}

TEST_CASE("blocks that a causal mask hides are not read") {
  for (const char* steps : {"%is_seen = array.le %key, %query\n%scores = array.where %is_seen, %products, %none",
                            "%is_future = array.gt %key, %query\n%mask = array.where %is_future, %none, %zero\n"
                            "%halved = array.mul %half, %products\n%scores = array.add %mask, %halved"}) {
    const std::string text = Heads{.steps = steps}.text();
    const Arrays inputs = inputsFor(40, 300);
    const Arrays expected = compile(text, {.interpret = true}).call({inputs.begin(), inputs.end()});
    inputs[2].set(299 * 5, Scalar::ofFloat(NAN));
    CHECK(matches(compile(text).call({inputs.begin(), inputs.end()})[0], expected[0], kRounding));
  }
}

TEST_CASE("a step that only gives a score of 0 the look of a mask hides nothing") {
  for (const char* steps : {"%sizes = array.abs %products\n%scores = array.log %sizes",
                            "%is_low = array.le %products, %zero\n%scores = array.where %is_low, %none, %products",
                            "%sum = array.add %products, %bias\n%scores = array.tanh %sum"}) {
    const Arrays inputs = inputsFor(33, 300);
    setBias(inputs, [](int64_t /*query*/, int64_t key) { return key > 90 ? -HUGE_VAL : 0; });
    CHECK(agrees(Heads{.steps = steps}.text(), inputs));
  }
}

TEST_CASE("what only resembles attention stays as it is") {
  const std::string plain = Heads{"6", "6"}.text();
  REQUIRE(isInBlocks(plain));
  CHECK_FALSE(isInBlocks(Heads{.also = "weights"}.text()));
  CHECK_FALSE(isInBlocks(Heads{.also = "scores"}.text()));
  CHECK_FALSE(isInBlocks(replaceAll(plain, "axis = -1", "axis = 1")));
  CHECK_FALSE(isInBlocks(
      replaceAll(plain, "array.matmul %weights, %v", R"(array.einsum %weights, %v {spec = "hkq,hkf->hqf"})")));
  CHECK_FALSE(isInBlocks(replaceAll(plain, "%y = array.matmul %weights, %v", R"(%most = array.slice %weights[:, :, :5]
      %fewer = array.slice %v[:, :5]
      %y = array.matmul %most, %fewer)")));
}

TEST_CASE("attention is found in any order of its axes") {
  std::mt19937 random(1);
  const std::map<char, int64_t> extents = {{'b', 2}, {'h', 3}, {'q', 9}, {'k', 11}, {'d', 4}, {'f', 6}};
  for (int trial = 0; trial < 12; ++trial) {
    Strings axes = {"bhqd", trial % 3 == 0 ? "bkd" : "bhkd", "bhqk", trial % 4 == 0 ? "hkf" : "bhkf", "bhqf"};
    for (std::string& each : axes) {
      for (size_t at = 1; at < each.size(); ++at) std::swap(each[at], each[random() % (at + 1)]);
    }
    const auto typeOf = [&](int at) {
      return str("tensor<{}xf32>", join(mapped(axes[at], [&](char axis) { return extents.at(axis); }), "x"));
    };
    const std::string text =
        str(R"(func.func @f(%q: {5}, %k: {6}, %v: {7}) -> {8} {{
      %scores = array.einsum %k, %q {{spec = "{1},{0}->{2}"}}
      %weights = array.softmax %scores {{axis = {9}}}
      %y = array.einsum %weights, %v {{spec = "{2},{3}->{4}"}}
      return %y : {8}
    }})",
            axes[0], axes[1], axes[2], axes[3], axes[4], typeOf(0), typeOf(1), typeOf(3), typeOf(4), axes[2].find('k'));
    const Arrays inputs = randomArguments(compile(text, {.interpret = true}).parameters(), 0);
    INFO(text);
    const std::string blocked = transformed(text, {"--lower-array", "--canonicalize", "--block-attention"});
    CHECK(mentions(blocked, " = attention, "));
    CHECK(matches(compile(blocked, {.interpret = true})(inputs[0], inputs[1], inputs[2]),
                  compile(text, {.interpret = true})(inputs[0], inputs[1], inputs[2]), kRounding));
  }
}

proto::Graph withHeadsSideBySide() {
  proto::Graph graph;
  graph.input("q", F32, {"batch", "length", "32"}).input("k", F32, {"batch", "length", "16"});
  return graph.input("v", F32, {"batch", "length", "16"});
}

TEST_CASE("heads that share keys read them in place, and the scratch memory grows in step with the length") {
  const std::string model =
      withHeadsSideBySide()
          .node("Attention", {"q", "k", "v"}, {"y"}, {"q_num_heads=4", "kv_num_heads=2", "is_causal=1"})
          .output("y")
          .model(23);
  REQUIRE(isInBlocks(model));
  for (const int64_t length : {3, 150})
    CHECK(agrees(model, randomArrays({{2, length, 32}, {2, length, 16}, {2, length, 16}})));
  const auto bytesFor = [&](int64_t length) {
    const Options options = {
        .threads = 1, .extents = {{"batch", {1, 1}}, {"length", {length, length}}}, .workspace = true};
    return workspaceBytes(emit(model, options));
  };
  CHECK(bytesFor(10'000) <= 10 * bytesFor(1000));
  CHECK(bytesFor(10'000) <= 10'000 * 48 * 4);
}

TEST_CASE("weights that an exporter guards against NaN give zeros for a row that is fully masked") {
  proto::Graph graph;
  graph.input("q", F32, {"2", "n", "8"}).input("k", F32, {"2", "m", "8"}).input("v", F32, {"2", "m", "5"});
  graph.input("bias", F32, {"n", "m"}).initializer(proto::tensor("zero", numbers(F32, "0")));
  graph.initializer(proto::tensor("scale", numbers(F32, "0.25")))
      .node("Transpose", {"k"}, {"turned"}, {"perm=[0,2,1]"});
  graph.node("Mul", {"turned", "scale"}, {"keys"}).node("MatMul", {"q", "keys"}, {"products"});
  graph.node("Add", {"products", "bias"}, {"scores"}).node("Softmax", {"scores"}, {"weights"});
  graph.node("IsNaN", {"weights"}, {"is_nan"}).node("Where", {"is_nan", "zero", "weights"}, {"guarded"});
  const std::string model = graph.node("MatMul", {"guarded", "v"}, {"y"}).output("y").model();
  REQUIRE(isInBlocks(model));
  for (const int64_t queries : {3, 35}) {
    const Arrays inputs = inputsFor(queries, 100);
    setBias(inputs, [](int64_t query, int64_t key) {
      return query == 0 ? -HUGE_VAL : query == 1 && key == 99 ? NAN : 0;
    });
    CHECK(agrees(model, inputs));
  }
}

}  // namespace
}  // namespace weft::testing
