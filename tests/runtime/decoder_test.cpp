// The example that generates tokens, on a decoder of one layer with grouped queries and a tied embedding.
#include <set>

#include "examples/generate/generate.h"
#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

using enum DType;

constexpr int64_t kWords = 50;
constexpr int64_t kContext = 16;

std::string tinyDecoder() {
  proto::Graph graph;
  graph.input("input_ids", I64, {"batch", "new"})
      .input("position_ids", I64, {"batch", "new"})
      .input("past_key_values.0.key", F32, {"batch", "2", "past", "4"})
      .input("past_key_values.0.value", F32, {"batch", "2", "past", "4"});
  const std::pair<const char*, Shape> weights[] = {
      {"words", {kWords, 16}}, {"places", {kContext, 16}}, {"wq", {16, 16}}, {"wk", {16, 8}}, {"wv", {16, 8}}};
  uint64_t seed = 0;
  for (const auto& [name, shape] : weights)
    graph.initializer(proto::tensor(name, randomArguments({{"", Parameter::Kind::Tensor, F32, shape}}, 0, ++seed)[0]));
  return graph.node("Gather", {"words", "input_ids"}, {"word"})
      .node("Gather", {"places", "position_ids"}, {"place"})
      .node("Add", {"word", "place"}, {"x"})
      .node("MatMul", {"x", "wq"}, {"q"})
      .node("MatMul", {"x", "wk"}, {"k"})
      .node("MatMul", {"x", "wv"}, {"v"})
      .node("Attention", {"q", "k", "v", "", "past_key_values.0.key", "past_key_values.0.value"},
            {"attended", "present.0.key", "present.0.value"}, {"q_num_heads=4", "kv_num_heads=2", "is_causal=1"})
      .node("Transpose", {"words"}, {"head"})
      .node("MatMul", {"attended", "head"}, {"logits"})
      .output("logits")
      .output("present.0.key")
      .output("present.0.value")
      .model(23);
}

TEST_CASE("tokens that come one at a time from a state are those of reading the whole text anew") {
  const Workspace workspace;
  workspace.write("decoder.onnx", tinyDecoder());
  const Kernel decoder = loadDecoder(workspace.path("decoder.onnx"), kContext);
  Ints tokens = generate(decoder, {7, 30, 11}, kContext - 3);
  CHECK(std::set(tokens.begin() + 3, tokens.end()).size() > 3);

  Ints positions = iota(kContext);
  const Array noPast(F32, {1, 2, 0, 4});
  const Arguments whole = {Array::view(tokens.data(), {1, kContext}), Array::view(positions.data(), {1, kContext}),
                           noPast, noPast};
  const Array logits = compile(tinyDecoder(), {.interpret = true}).call(whole)[0];
  for (int64_t at = 3; at < kContext; ++at) {
    const auto logit = [&](int64_t word) { return logits.at((at - 1) * kWords + word).asFloat(); };
    CHECK(tokens[at] == std::ranges::max(iota(kWords), {}, logit));
  }
  CHECK(generate(decoder, {7, 30, 11}, 2) == subrange(tokens, 0, 5));
  CHECK(failsWith([&] { generate(decoder, tokens, 2); }, "16"));
}

TEST_CASE("a step of a decoder copies nothing of the past, and keeps one length for all of it") {
  const auto sourceFor = [](int64_t context) {
    return emit(tinyDecoder(), {.threads = 1,
                                .extents = {{"batch", {1, 1}}, {"new", {1, 1}}, {"past", {0, context}}},
                                .workspace = true,
                                .state = {{"present.*", "past_key_values.*"}}});
  };
  CHECK(workspaceBytes(sourceFor(20'000)) < 20'000 * 8);
  CHECK(mentions(sourceFor(2000).cpp, str("_state_bytes() {{ return {}; }}", 2 * 2 * 2000 * 4 * 4 + 8)));
}

}  // namespace
}  // namespace weft::testing
