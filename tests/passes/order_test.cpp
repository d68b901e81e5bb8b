// Sorts, selections and sorting networks.
#include <cmath>

#include "runtime/weft.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

using enum DType;

// Few distinct values, so that there are ties, and for floats NaN, infinities and both zeros.
Array withTies(DType type, const Shape& shape) {
  Array array(type, shape);
  const double specials[] = {NAN, -NAN, HUGE_VAL, -HUGE_VAL, -0.0, 0.0};
  for (int64_t at = 0; at < array.size(); ++at) {
    const int64_t draw = at * at * 7919 % 1009 % 41;
    const bool isSpecial = isFloat(type) && draw < count(specials);
    array.set(at, isSpecial ? Scalar::ofFloat(specials[draw]) : Scalar::of((draw - 20) * 13, type));
  }
  return array;
}

Verdict agreesWithInterpreter(const Array& x, const std::function<Tensors(const Tensors&)>& build,
                              bool isOpen = false) {
  const std::vector<Spec> specs = {{x.dtype(), isOpen ? Shape(x.shape().size(), dynamic) : x.shape()}};
  const Arrays expected = jitList(specs, build, {.interpret = true}).call({x});
  const Arrays actual = jitList(specs, build).call({x});
  for (size_t at = 0; at < actual.size(); ++at) {
    if (const Verdict verdict = matches(actual[at], expected[at]); !verdict)
      return {str("result {}: {}", at, verdict.problem)};
  }
  return {};
}

TEST_CASE("both directions are stable, and NaN is the greatest") {
  const std::string text = R"(func.func @f(%a: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xi64>, tensor<?xi64>) {
    %sorted = array.sort %a
    %up = array.argsort %a
    %down = array.argsort %a {descending = true}
    return %sorted, %up, %down : tensor<?xf32>, tensor<?xi64>, tensor<?xi64> })";
  const Arrays expected = {numbers(F32, "-inf 0 0 1 1 nan nan"), numbers(I64, "2 0 4 3 6 1 5"),
                           numbers(I64, "1 5 3 6 0 4 2")};
  CHECK(gives(text, {numbers(F32, "0 nan -inf 1 -0.0 nan 1")}, expected));
  CHECK(gives(replaceAll(text, "?", "7"), {numbers(F32, "0 nan -inf 1 -0.0 nan 1")}, expected));
}

TEST_CASE("every element type sorts along a short and a long axis") {
  for (const ElementInfo& row : kElementTypes) {
    INFO(row.name);
    CHECK(agreesWithInterpreter(withTies(row.dtype, {5, 70}), [](const Tensors& x) {
      return Tensors{sort(x[0], 0), sort(x[0], 1, Direction::Descending), argsort(x[0], 0, Direction::Descending),
                     argsort(x[0], 1)};
    }));
  }
}

TEST_CASE("the network of each length sorts") {
  for (int64_t length = 1; length <= 25; ++length) {
    // A network that sorts all rows of zeros and ones sorts anything. Longer ones get a sample of those.
    const Array bits(I8, {length, std::min<int64_t>(int64_t{1} << length, 2048)});
    for (int64_t at = 0; at < bits.size(); ++at)
      bits.set(at, Scalar::ofInt(at % bits.shape()[1] * 20'011'181 >> at / bits.shape()[1] & 1));
    const std::string text =
        str("func.func @f(%a: {0}) -> {0} {{\n%r = array.sort %a {{axis = 0}}\nreturn %r : {0} }}", tensorType(bits));
    CHECK(matches(compile(text, {.passes = {"--lower-array"}, .interpret = true})(bits),
                  compile(text, {.interpret = true})(bits)));
  }
}

TEST_CASE("many long rows sort in blocks, whatever their type, number and length") {
  const auto orders = [](const Tensors& x) { return Tensors{sort(x[0], 1), argsort(x[0], 1, Direction::Descending)}; };
  for (const DType type : {DType::Bool, U8, F16, U32, F32, I64, F64})
    CHECK(agreesWithInterpreter(withTies(type, {21, 45}), orders));
  const std::vector<Spec> open = {{F32, Shape{dynamic, dynamic}}};
  const Kernel kernel = jitList(open, orders);
  for (const Shape& shape :
       std::vector<Shape>{{7, 30}, {8, 0}, {8, 1}, {9, 2}, {16, 64}, {17, 65}, {35, 127}, {8, 1000}}) {
    INFO(join(shape));
    const Arrays expected = jitList(open, orders, {.interpret = true}).call({withTies(F32, shape)});
    for (const int at : {0, 1}) CHECK(matches(kernel.call({withTies(F32, shape)})[at], expected[at]));
  }
}

TEST_CASE("short rows that the host compiler could not deinterleave sort in blocks too") {
  const auto orders = [](const Tensors& x) { return Tensors{sort(x[0], 1), argsort(x[0], 1)}; };
  CHECK(agreesWithInterpreter(withTies(F32, {37, 10}), orders));
  CHECK(!mentions(jitList({{F32, Shape{37, 10}}}, orders).source(), "a sorting network for 10"));
  CHECK(mentions(jitList({{F32, Shape{2, 10}}}, orders).source(), "a sorting network for 10"));
}

TEST_CASE("the places in a row of bytes may be larger than a byte, and the rows may be open") {
  CHECK(agreesWithInterpreter(
      withTies(U8, {8, 300}),
      [](const Tensors& x) {
        return Tensors{argsort(x[0], 1), sort(x[0], 1)};
      },
      true));
}

TEST_CASE("a selection from open rows fits a workspace, and a sort of them has ISO C++") {
  const std::string text = R"(func.func @f(%a: tensor<?x1000xf32>) -> tensor<?x?xf32> {
    %sorted = array.sort %a {axis = 1}
    %first = array.slice %sorted[:, :END]
    return %first : tensor<?x?xf32> })";
  CHECK(!mentions(emit(replaceAll(text, "END", "5"), {.workspace = true}).cpp, "network"));
  const Array x = withTies(F32, {20, 1000});
  CHECK(gives(replaceAll(text, "END", ""), {x}, {compile(replaceAll(text, "END", ""))(x)}, {}, {.target = "generic"}));
}

TEST_CASE("the first few of many short rows come from the network, with ties in their order") {
  const std::string text = R"(func.func @f(%a: tensor<?x60xf32>) -> tensor<?x5xi64> {
    %places = array.argsort %a {axis = 1}
    %first = array.slice %places[:, :5]
    return %first : tensor<?x5xi64> })";
  CHECK(mentions(emit(text).cpp, "sorting network"));
  CHECK(keepsResults(text, {"--cse"}, {.extents = {3, 21}, .compiles = true}));
}

TEST_CASE("the median of each window is computed without storing the windows") {
  const std::string text = R"(func.func @f(%a: tensor<42x52xf32>) -> tensor<40x50xf32> {
    %windows = array.windows %a {axes = [0, 1], sizes = [3, 3]}
    %nine = array.reshape %windows : tensor<?x50x9xf32>
    %sorted = array.sort %nine {axis = 2}
    %median = array.slice %sorted[:, :, 4]
    return %median : tensor<40x50xf32> })";
  CHECK(!mentions(lowered(text), "weft.arena"));
  CHECK(keepsResults(text, {"--cse"}, {.compiles = true}));
}

TEST_CASE("slices of a sort are a selection") {
  const auto slices = [](const Tensors& x) {
    const Tensor places = argsort(x[0], 1, Direction::Descending);
    return Tensors{places(all(), range(none, 3)), places(0, range(2, 9, 3)), sort(x[0], 1)(all(), 1),
                   sort(x[0], 1)(all(), range(-2, none)), sort(x[0], 1)(all(), range(0, 0))};
  };
  for (const int64_t length : {2, 9, 500}) {
    INFO(length);
    CHECK(agreesWithInterpreter(withTies(F32, {3, length}), slices, true));
    CHECK(agreesWithInterpreter(withTies(F32, {3, length}), slices));
  }
  const Kernel best = jit({f32({100'000})}, [](Tensor x) { return argsort(x)[range(0, 5)]; });
  CHECK(mentions(best.source(), "a selection"));
  const Kernel median = jit({f32({9, dynamic})}, [](Tensor x) { return sort(x, 0)[4]; });
  CHECK(mentions(median.source(), "a sorting network for 9"));
}

}  // namespace
}  // namespace weft::testing
