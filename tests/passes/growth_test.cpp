// Loops that end early, and arrays that grow in them.
#include "runtime/weft.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

using enum DType;

template <size_t kCount, class Build>
Verdict traces(const Spec (&specs)[kCount], const Build& build, const Arguments& arguments, const Array& expected) {
  const Verdict interpreted = matches(jit(specs, build, {.interpret = true}).call(arguments)[0], expected);
  return interpreted ? matches(jit(specs, build).call(arguments)[0], expected) : interpreted;
}

TEST_CASE("a while loop tests before each trip") {
  const auto halve = [](Tensor start) {
    const auto [x, steps] = whileLoop(
        {start, 0.0F}, [](auto now, auto /*taken*/) { return reduceMax(now) > 1; },
        [](auto now, auto taken) { return std::tuple(now / 2, taken + 1); });
    return x + steps;
  };
  CHECK(traces({f32({dynamic})}, halve, {numbers(F32, "8 2")}, numbers(F32, "4 3.25")));
  CHECK(traces({f32({dynamic})}, halve, {numbers(F32, "1 0")}, numbers(F32, "1 0")));
}

TEST_CASE("an array that grows until a test fails is appended to in place") {
  const auto collatz = [](Tensor start) {
    return whileLoop(
        start, [](auto all) { return all[-1] != 1; },
        [](auto all) {
          const Tensor last = all[range(-1, none)];
          return concat({all, reshape(where(last % 2 == 0, last / 2, last * 3 + 1), {1})});
        });
  };
  CHECK(traces({ui32({1})}, collatz, {numbers(U32, "3")}, numbers(U32, "3 10 5 16 8 4 2 1")));
  CHECK(traces({ui32({1})}, collatz, {numbers(U32, "1")}, numbers(U32, "1")));
  const Kernel kernel = jit({ui32({1})}, collatz);
  CHECK(matches(kernel(numbers(U32, "27")), jit({ui32({1})}, collatz, {.interpret = true})(numbers(U32, "27"))));
  const auto count = [](Tensor start, Tensor last) {
    return whileLoop(
        start, [&](auto all) { return all[-1] < last; },
        [](auto all) {
          return concat({all, reshape(all[-1] + 1, {1})});
        });
  };
  const Kernel counter = jit({i64({1}), i64()}, count);
  REQUIRE(mentions(counter.source(), "is_full"));
  CHECK(counter(numbers(I64, "1"), 1'000'000).at(999'999).asInt() == 1'000'000);
}

TEST_CASE("a part that is never appended may have a negative length") {
  const std::string text = R"(func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = tensor.dim %x, %c0 : tensor<?xi32>
    %rest = affine.apply affine_map<(n) -> (n - 1)>(%n)
    %most = affine.apply affine_map<(n) -> (n + 100)>(%n)
    %all = scf.for %k = %c0 to %most step %c1 iter_args(%a = %x) -> (tensor<?xi32>) {
      %goes_on = arith.cmpi slt, %k, %n : index
      weft.exit_unless %goes_on
      %part = tensor.extract_slice %x[0] [%rest] [1] : tensor<?xi32> to tensor<?xi32>
      %longer = tensor.concat dim(0) %a, %part : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
      scf.yield %longer : tensor<?xi32>
    }
    return %all : tensor<?xi32>
  })";
  CHECK(gives(text, {Array(DType::I32, {0})}, {Array(DType::I32, {0})}));
  CHECK(gives(text, {numbers(DType::I32, "7 8")}, {numbers(DType::I32, "7 8 7 7")}));
}

TEST_CASE("an array may grow by another amount in each trip, or shrink") {
  const auto twice = [](Tensor x) {
    return whileLoop(
        x, [](auto all) { return dim(all, 0) < 5; },
        [](auto all) {
          return concat({all, all + 1});
        });
  };
  CHECK(traces({f32({1})}, twice, {numbers(F32, "0")}, numbers(F32, "0 1 1 2 1 2 2 3")));
  const auto aboveMean = [](Tensor x) {
    return whileLoop(
        x, [](auto left) { return dim(left, 0) > 1; },
        [](auto left) { return compress(left, left > reduceMean(left)); });
  };
  CHECK(traces({f32({5})}, aboveMean, {numbers(F32, "1 9 2 7 8")}, numbers(F32, "9")));
}

TEST_CASE("a map stacks a result for each index, on threads") {
  const auto shifted = [](Tensor x, Tensor number) {
    return mapIndices(number, [&](auto at) { return cumsum(x + cast(at, f32)); });
  };
  CHECK(
      traces({f32({dynamic}), i64()}, shifted, {numbers(F32, "1 2"), 3}, numbers(F32, "1 3 2 5 3 7").reshaped({3, 2})));
  CHECK(traces({f32({dynamic}), i64()}, shifted, {numbers(F32, "1 2"), 0}, Array(F32, {0, 2})));
  const Kernel kernel = jit({f32({dynamic}), i64()}, shifted);
  CHECK(mentions(kernel.source(), "omp parallel"));
  CHECK(kernel.results()[0].axesFromData.empty());
}

TEST_CASE("the results of a map may have extents that only its trips tell, if they agree") {
  const auto positive = [](Tensor x) { return mapIndices(2, [&](auto at) { return compress(x[at], x[at] > 0); }); };
  CHECK(traces({f32({2, 3})}, positive, {numbers(F32, "1 0 2 0 3 4").reshaped({2, 3})},
               numbers(F32, "1 2 3 4").reshaped({2, 2})));
  CHECK(failsWith(
      [&] {
        jit({f32({2, 3})}, positive)(numbers(F32, "1 0 2 0 3 0").reshaped({2, 3}));
      },
      "cannot reshape"));
}

}  // namespace
}  // namespace weft::testing
