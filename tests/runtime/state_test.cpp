// Results that feed the next call.
#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

using enum DType;

constexpr const char* kHistory = R"(func.func @f(%x: tensor<2x?xf32>, %past: tensor<2x?xf32>)
    -> (tensor<2xf32>, tensor<2x?xf32>, tensor<2x?xf32>) {
  %present = array.concat %past, %x {axis = 1}
  %sums = array.reduce_sum %present {axes = [1]}
  %older = array.neg %past
  return %sums, %present, %older : tensor<2xf32>, tensor<2x?xf32>, tensor<2x?xf32>
})";

// Calls with the state, and without it by passing the results back, and compares the other results.
void compareWithPassingBack(const std::string& text, Options options, const std::vector<Arrays>& calls, Arrays states,
                            const Ints& feeding) {
  const Kernel plain = compile(text, {.interpret = true});
  for (const int way : {0, 1, 2}) {
    options.interpret = way == 0;
    options.workspace = way == 2;
    const Kernel kernel = compile(text, options);
    const Array state = kernel.newState();
    Arrays carried = states;
    for (const Arrays& given : calls) {
      const auto [all, own] = std::pair(given + carried, Arrays{state} + given);
      Arrays expected = plain.call({all.begin(), all.end()});
      carried = mapped(feeding, [&](int64_t at) { return expected[at]; });
      for (int at = count(expected) - 1; at >= 0; --at) {
        if (contains(feeding, at)) expected.erase(expected.begin() + at);
      }
      const Arrays actual = kernel.call({own.begin(), own.end()});
      REQUIRE(actual.size() == expected.size());
      for (size_t at = 0; at < actual.size(); ++at) CHECK(matches(actual[at], expected[at]));
    }
  }
}

Array rows(std::string_view text) { return numbers(F32, text).reshaped({2, count(split(text, ' ')) / 2}); }

TEST_CASE("a state that grows is appended in place") {
  const Options options = {.extents = {{"past_dim1", {0, 6}}}, .state = {{"present", "past"}}};
  compareWithPassingBack(kHistory, options, {{rows("1 2 3 4")}, {rows("")}, {rows("5 6")}, {rows("1 2 3 4 5 6")}},
                         {Array(F32, {2, 0})}, {1});
  CHECK(!mentions(emit(kHistory, options).cpp, "Arena"));
}

TEST_CASE("a workspace holds temporaries that shrink as the state grows") {
  const std::string text = R"(func.func @f(%x: tensor<?xf32>, %all: tensor<?xf32>, %past: tensor<?xf32>)
      -> (tensor<f32>, tensor<?xf32>) {
    %present = array.concat %past, %x {axis = 0}
    %c0 = arith.constant 0 : index
    %seen = tensor.dim %past, %c0 : tensor<?xf32>
    %rest = array.slice %all[%seen:]
    %sums = array.cumsum %rest {axis = 0}
    %most = array.reduce_max %sums
    return %most, %present : tensor<f32>, tensor<?xf32>
  })";
  const auto first = subrange(compile(text, {.interpret = true}).parameters(), 0, 1);
  const Arrays given = randomArguments(first, 400, 1, true) + randomArguments(first, 900, 2, true);
  compareWithPassingBack(text, {.extents = {{"past_dim0", {0, 900}}}, .state = {{"present", "past"}}}, {given, given},
                         {Array(F32, {0})}, {1});
}

TEST_CASE("a state that is too large for 32-bit addresses says so") {
  const auto source = [](int64_t most) {
    return emit(kHistory, {.extents = {{"past_dim1", {0, most}}}, .state = {{"present", "past"}}}).cpp;
  };
  CHECK(mentions(source(1'000'000'000), "static_assert(sizeof(void*) > 4"));
  CHECK(!mentions(source(1000), "static_assert(sizeof(void*) > 4"));
}

TEST_CASE("a call that would pass a state's bound fails, and leaves it as it was") {
  const Kernel kernel = compile(kHistory, {.extents = {{"past_dim1", {0, 3}}}, .state = {{"present", "past"}}});
  const Array state = kernel.newState();
  kernel.call({state, rows("1 2 3 4")});
  const Array before = state.copy();
  CHECK(failsWith([&] { kernel.call({state, rows("5 6 7 8")}); }, "would have the extent 4"));
  CHECK(matches(state, before));
  CHECK(matches(kernel.call({before, rows("5 6")})[0], numbers(F32, "8 13")));
}

TEST_CASE("states may change places, be returned as they were, and be numbers") {
  const std::string text = R"(func.func @f(%x: tensor<3xf32>, %a: tensor<3xf32>, %b: tensor<3xf32>, %calls: i32)
      -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, i32, i32) {
    %next_a = array.slice %b[::-1]
    %next_b = array.add %a, %x
    %one = arith.constant 1 : i32
    %next_calls = arith.addi %calls, %one : i32
    return %b, %next_a, %next_b, %next_calls, %calls : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, i32, i32
  })";
  const std::vector<Arrays> calls(5, {numbers(F32, "1 2 4")});
  compareWithPassingBack(text, {.state = {{"next_*", "*"}}}, calls, {Array(F32, {3}), Array(F32, {3}), Array(I32, {})},
                         {1, 2, 3});
}

TEST_CASE("a state may shrink, starts at its lower bound, and may be unsigned") {
  const std::string text = R"(func.func @f(%x: tensor<?xui8>, %kept: tensor<?xui8>) -> (tensor<?xui8>, tensor<?xui8>) {
    %all = array.concat %kept, %x {axis = 0}
    %rest = array.slice %all[2:]
    return %all, %rest : tensor<?xui8>, tensor<?xui8>
  })";
  compareWithPassingBack(text, {.extents = {{"kept_dim0", {2, 9}}}, .state = {{"rest", "kept"}}},
                         {{numbers(U8, "200 201 202 203 204")}, {numbers(U8, "")}, {numbers(U8, "7 8")}},
                         {Array(U8, {2})}, {1});
}

TEST_CASE("a model's states are paired by a wildcard, and leave the header") {
  proto::Graph graph;
  graph.input("x", F32, {"new"});
  for (const std::string layer : {"0", "1"}) {
    graph.input("past." + layer, F32, {"past"})
        .node("Concat", {"past." + layer, "x"}, {"present." + layer}, {"axis=0"});
    graph.output("present." + layer);
  }
  const std::string model = graph.node("Add", {"present.0", "present.1"}, {"y"}).output("y").model();
  const Options options = {.symbol = "step", .extents = {{"past", {0, 4}}}, .state = {{"present.*", "past.*"}}};
  compareWithPassingBack(model, options, {{numbers(F32, "1 2")}, {numbers(F32, "3")}},
                         {Array(F32, {0}), Array(F32, {0})}, {0, 1});
  CHECK(mentions(emit(model, options).header, "int step(void* state, const float* x, int64_t x_dim0, float* y);"));
  const Workspace workspace;
  workspace.write("m.onnx", model);
  CHECK(workspace.expect("weft bench m.onnx --dim 3 --extent past=0..4 --state 'present.*=past.*'", 0, "median"));
}

TEST_CASE("a state that cannot be is refused with the reason") {
  const auto refuses = [](const std::string& result, const std::string& argument, std::string_view words) {
    return failsWith([&] { emit(kHistory, {.state = {{result, argument}}}); }, words);
  };
  CHECK(refuses("present", "past", "--extent past_dim1=0..N"));
  CHECK(refuses("presence", "past", "did you mean 'present'"));
  CHECK(refuses("present", "last", "there is no input 'last'"));
  CHECK(refuses("sums", "past", "the result that feeds it is tensor<2xf32>"));
  CHECK(refuses("p*", "past", "on both sides"));
  CHECK(failsWith([] { compile(kHistory, {.interpret = true}).newState(); }, "has no state"));
}

}  // namespace
}  // namespace weft::testing
