// The array language from C++. The ops themselves are tested on text; here it is how C++ spells them.
#include "runtime/compilation.h"
#include "runtime/weft.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

const std::vector<int32_t> kGrid = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

// The shape and the elements of what `build` gives for 0..11 in three rows, whose number is open.
template <class Build>
std::string onGrid(const Build& build) {
  const Array result = jit({i32({dynamic, 4})}, build, {.interpret = true})(kGrid);
  const Strings elements = mapped(iota(result.size()), [&](int64_t at) { return result.at(at).str(result.dtype()); });
  return str("{}: {}", join(result.shape(), "x"), join(elements, " "));
}

TEST_CASE("subscripts in C++ are NumPy's") {
  CHECK(onGrid([](auto x) { return x[-1]; }) == "4: 8 9 10 11");
  CHECK(onGrid([](auto x) { return x(range(1, none), range(none, none, -2)); }) == "2x2: 7 5 11 9");
  CHECK(onGrid([](auto x) { return x(all(), x(0, 2)); }) == "3: 2 6 10");
  CHECK(onGrid([](auto x) { return x(range(x(0, 1), dim(x, 0) - 1), 3); }) == "1: 7");
  CHECK(onGrid([](auto x) { return x(all(), newaxis(), 0) * x(newaxis(), 0, range(1, 3)); }) == "3x2: 0 0 4 8 8 16");
  CHECK(onGrid([](auto x) { return x(range(0, 2), 3 - x[0], newaxis()); }) == "2x4x1: 3 2 1 0 7 6 5 4");
}

TEST_CASE("assigning to a part changes the variable, and nothing else") {
  CHECK(onGrid([](auto x) {
          const Tensor before = x;
          x(range(1, none), 0) = -1;
          x[0] += x[2];
          x[1] = x[2];
          return concat({x, before[range(0, 1)]});
        }) == "4x4: -1 10 12 14 -1 9 10 11 -1 9 10 11 0 1 2 3");
  CHECK(onGrid([](auto x) {
          auto row = x[0];
          row = row + 1;
          row *= 2;
          row = x[1] + row;
          return row + x[0];
        }) == "4: 6 10 14 18");
}

TEST_CASE("operators take numbers on either side") {
  CHECK(onGrid([](auto x) { return (x[1] - 6) % 2 + (1 << x[0]) + (x[2] >> 1); }) == "4: 5 5 9 14");
  CHECK(onGrid([](auto x) { return cast(!x[0] || (x[0] > 1 && x[0] - 3), i32); }) == "4: 1 0 1 0");
  CHECK(onGrid([](auto x) { return clip(x[1], 5, 6) + relu(2 - x[0]); }) == "4: 7 6 6 6");
}

TEST_CASE("arrays are made from extents that are known only at run time") {
  CHECK(onGrid([](auto x) { return arange(dim(x, 0), i32) + zeros({2, dim(x, 0)}, i32); }) == "2x3: 0 1 2 0 1 2");
  CHECK(onGrid([](auto x) { return (iota(x.extents(), 0, i32) + broadcast(5, x.extents()))(all(), 1); }) == "3: 5 6 7");
  CHECK(onGrid([](auto x) { return reshape(x, {2, dim(x, 0), dynamic})(1, all(), 0); }) == "3: 6 8 10");
  const std::array<int32_t, 4> taps = {1, 2, 3, 4};
  CHECK(onGrid([&](auto x) { return matmul(x, constant(std::span(taps))); }) == "3: 20 60 100");
  CHECK(onGrid([&](auto x) { return constant(taps, {{2, 2}}) + x(0, 1); }) == "2x2: 2 3 4 5");
}

TEST_CASE("each function in C++ is the op of its name") {
  CHECK(onGrid([](auto x) { return pad(x[0], {1}, {2}, Pad::Reflect); }) == "7: 1 0 1 2 3 2 1");
  CHECK(onGrid([](auto x) { return pad(x[1], {1}, {0}, 9) + pad(x[1], {0}, {1}); }) == "5: 13 9 11 13 7");
  CHECK(onGrid([](auto x) { return windows(x[0], {2}, {0}, {1}, {2}); }) == "2x2: 0 2 1 3");
  CHECK(onGrid([](auto x) { return take(x, x(0, range(1, 3)), 1)[1] + take(x, -1)[0]; }) == "2: 13 14");
  CHECK(onGrid([](auto x) { return takeAlong(x, x(0, range(0, 3), newaxis()), 1); }) == "3x1: 0 5 10");
  CHECK(onGrid([](auto x) { return scatter(zeros({3}, i32), x / 5, 1, Combine::Add); }) == "3: 5 5 2");
  CHECK(onGrid([](auto x) { return einsum("ij,kj->ik", x, x)[0]; }) == "3: 14 38 62");
  CHECK(onGrid([](auto x) {
          return conv(reshape(x, {1, 1, 12}), reshape(x[0], {1, 1, 4}), {.strides = {4}});
        }) == "1x1x3: 14 38 62");
  CHECK(onGrid([](auto x) { return cumsum(x, 1)[1] + cumprod(x[0] + 1); }) == "4: 5 11 21 46");
  CHECK(onGrid([](auto x) { return cast(reduceAny(x > 6, {1}) ^ reduceAll(x > 6, {1}), i32); }) == "3: 0 1 0");
  CHECK(onGrid([](auto x) { return cast(8 * softmax(cast(x[0] * 0, f32)) * sigmoid(0.0F), i32); }) == "4: 1 1 1 1");
}

TEST_CASE("each row of the manual's table says the same in text and in C++") {
  std::map<std::string, std::string> texts;
  for (const std::string& line : split(readSource("docs/arrays.md"), '\n')) {
    const Strings cells = split(line, '`');
    if (line.starts_with("| `")) texts[cells[5]] = cells[3];
  }
  const Arguments arguments = {Array::of<float>({3, 4}, {3, -1, 4, 1, -5, 9, 2, 6, 5, -3, 5, 8}),
                               numbers(DType::F32, "2 7 1 8"), numbers(DType::I64, "2 0 2"), 2.0F};
  const auto compare = [&](const std::string& spelling, Tensor (*build)(Tensor, Tensor, Tensor, Tensor)) {
    INFO(spelling);
    const Kernel traced = jit({f32({dynamic, 4}), f32({4}), i64({3}), f32()}, build, {.interpret = true});
    const std::string text =
        str(R"(func.func @f(%x: tensor<?x4xf32>, %v: tensor<4xf32>, %at: tensor<3xi64>, %s: f32) -> {0} {{
      %mask = array.gt %v, %s
      %r = array.{1}
      return %r : {0} }})",
            typeName(traced.results()[0]), texts[spelling]);
    CHECK(matches(compile(text, {.interpret = true}).call(arguments)[0], traced.call(arguments)[0]));
    texts.erase(spelling);
  };
  // clang-format off
#define ROW(...) compare(#__VA_ARGS__, []([[maybe_unused]] Tensor x, [[maybe_unused]] Tensor v, \
    [[maybe_unused]] Tensor at, [[maybe_unused]] Tensor s) -> Tensor { return __VA_ARGS__; });
  ROW(x * v) ROW(max(x, s)) ROW(mod(x, s)) ROW(x % s) ROW(clip(x, s, v)) ROW(cast(x, ui8)) ROW(x(all(), -1))
  ROW(x(range(1, -1), range(none, none, 2))) ROW(update(x, {0}, v)) ROW(v(all(), newaxis())) ROW(transpose(x))
  ROW(reshape(x, {dynamic, 2})) ROW(broadcast(v, {2, 4})) ROW(arange(5)) ROW(concat({x, x}, 1)) ROW(x[at])
  ROW(pad(v, {1}, {2}, Pad::Edge)) ROW(windows(x, {2, 2})) ROW(takeAlong(v, at, 0)) ROW(matmul(x, v))
  ROW(scatter(v, at, s, Combine::Add)) ROW(einsum("ij,kj->ik", x, x)) ROW(reduceSum(x, {1}, true))
  ROW(argmin(x, 1)) ROW(cumsum(x, 1)) ROW(sort(x, 0)) ROW(argsort(v, -1, Direction::Descending))
  ROW(compress(x, v > s, 1)) ROW(nonzero(x)) ROW(rfft(x))
#undef ROW
      // clang-format on
      CHECK(texts.empty());
}

TEST_CASE("a loop carries arrays, and a conditional runs one branch") {
  const Kernel kernel = jit({f32({dynamic}), i64()}, [](auto start, auto steps) {
    const auto [x, total] = loop(steps, {start, 0.0F}, [](auto step, auto now, auto sum) {
      const Tensor next = cond(
          step % 2 == 0, [&] { return now + 1; }, [&] { return now * 2; });
      return std::tuple(next, sum + now[step]);
    });
    const auto [first, second] = cond(
        total > 0, [&, last = x] { return std::tuple(last, start); }, [&] { return std::tuple(start, start); });
    return loop(2, first - second, [&, sum = total](auto /*step*/, auto now) { return now + sum; });
  });
  CHECK(matches(kernel(std::vector<float>{1, 2, 3}, 3), numbers(DType::F32, "28 29 30")));
  CHECK(failsWith([&] { kernel(std::vector<float>{1, 2, 3}, 4); }, "the index 3 is out of range"));
}

TEST_CASE("mistakes in subscripts and loops name the line and the cure") {
  const auto refuses = [](const auto& build, std::string_view words, int line) {
    return failsWith([&] { jit({f32({3, 4}).named("grid")}, build); }, words, line);
  };
  CHECK(refuses([](auto x) { return x(0, 4); }, "axis 1 of %grid, whose extent is 4", __LINE__));
  CHECK(refuses([](auto x) { return update(x, {arange(2)}, 1); }, "use weft::scatter", __LINE__));
  CHECK(refuses([](auto x) { return x(arange(2), arange(2)); }, "only one subscript", __LINE__));
  CHECK(refuses([](auto x) { return loop(2, x, [](auto, auto y) { return y[0]; }); }, "a loop carries", __LINE__));
  const auto leaks = [](auto x) {
    Tensor inner = x;
    loop(2, x, [&](auto, auto y) { return inner = y + 1; });
    return inner * 2;
  };
  CHECK(refuses(leaks, "return it from that body", __LINE__ - 2));
}

TEST_CASE("options fix the inputs of a traced function") {
  const Kernel scale = jit({f32({dynamic}).named("x"), f32({2}).named("w")}, [](auto x, auto w) { return x * w; },
                           {.shapes = {{"x", {2}}}, .constants = {{"w", numbers(DType::F32, "2 3")}}});
  REQUIRE(scale.parameters().size() == 1);
  CHECK(scale.parameters()[0].shape == Shape{2});
  CHECK(matches(scale(std::vector<float>{1, 2}), numbers(DType::F32, "2 6")));
}

}  // namespace
}  // namespace weft::testing
