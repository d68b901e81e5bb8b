#include <thread>

#include "runtime/weft.h"
#include "target/target.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

Kernel dense(const Options& options = {}) {
  return jit(
      {f32({dynamic, 2}), f32({2, 2}), f32({2})}, [](auto x, auto w, auto b) { return max(matmul(x, w) + b, 0); },
      options);
}

TEST_CASE("C++ expressions compile, and take vectors and spans without a copy") {
  const std::vector<float> x = {1, 2, 3, 4, -5, -6};
  const std::array<float, 4> w = {1, 0, 0, 2};
  const std::vector<float> b = {10, 1};
  for (const bool interprets : {false, true}) {
    const Kernel kernel = dense({.interpret = interprets});
    CHECK(matches(kernel(x, std::span(w), b), Array::of<float>({3, 2}, {11, 5, 13, 9, 5, 0})));
    std::vector<float> y(6);
    kernel.callInto({y}, {x, w, b});
    CHECK(y == std::vector<float>{11, 5, 13, 9, 5, 0});
  }
}

TEST_CASE("shaping ops, reductions, constants and several results are available in C++") {
  const Kernel kernel = jit({i32({2, 2}), i32()}, [](auto x, auto k) {
    const Tensor wide = concat({transpose(x), x * k + Array::of<int32_t>({2}, {1, 0})}, 1);
    return std::tuple(reshape(wide, {dynamic}), reduceSum(wide, {1}), argmax(wide, 0), cast(where(x > 2, x, -x), f64));
  });
  const Arrays results = kernel.call({Array::of<int32_t>({2, 2}, {1, 2, 3, 4}), 10});
  CHECK(matches(results[0], numbers(DType::I32, "1 3 11 20 2 4 31 40")));
  CHECK(matches(results[1], numbers(DType::I32, "35 77")));
  CHECK(matches(results[2], numbers(DType::I64, "1 1 1 1")));
  CHECK(matches(results[3], Array::of<double>({2, 2}, {-1, -2, 3, 4})));
}

TEST_CASE("each reduction in C++ is the op of its name") {
  const Kernel kernel = jit({f32({2, 2})}, [](auto x) {
    return concat(
        {reduceProd(x, {1}), reduceMean(x, {0}), reduceMin(x, {1}), reduceMax(x, {0}), cast(argmin(x, 1), f32)});
  });
  CHECK(matches(kernel(std::vector<float>{2, 1, 3, 4}), numbers(DType::F32, "2 12 2.5 2.5 1 3 3 4 1 0")));
}

TEST_CASE("a dynamic extent is a value, and never a number") {
  const Kernel mean = jit({f32({dynamic})}, [](auto x) {
    return reduceSum(where(x > 0, x, 0) * where(x > 0, 1.0F, 0)) / cast(dim(x, -1), f32);
  });
  CHECK(mean(std::vector<float>{1, 2, 3, -6}).at(0).asFloat() == 1.5);
  CHECK(failsWith([] { jit({f32({dynamic})}, [](auto x) { return x / x.shape()[0]; }); }, "use weft::dim"));
}

TEST_CASE("code for another processor is not run") {
  const char* other = Target::named("aarch64").runsHere() ? "x86-64" : "aarch64";
  CHECK(failsWith([&] { dense({.target = other}); }, "this machine cannot run"));
}

TEST_CASE("a file compiles, and its mistakes name it") {
  const std::vector<float> x = {1, 2};
  CHECK(matches(compileFile(sourcePath("examples/ahead_of_time/twice.mlir"))(x), numbers(DType::F32, "2 4")));
  CHECK(failsWith([] { compileFile("no such file.mlir"); }, "cannot read 'no such file.mlir'"));
}

TEST_CASE("mistakes carry the caller's line") {
  CHECK(failsWith([] { jit({f32({3}), f32({4})}, [](auto a, auto b) { return a + b; }); }, "tensor<4xf32>", __LINE__));
  const Kernel kernel = dense();
  const Array square(DType::F32, {2, 2});
  const Array row(DType::F32, {2});
  CHECK(failsWith([&] { kernel(square, square, square); }, "<2xf32>, but the array for it is f32[2, 2]", __LINE__));
  CHECK(failsWith([&] { kernel(Array(DType::F64, {2, 2}), square, row); }, "f64[2, 2]"));
  CHECK(failsWith([&] { kernel(square); }, "3 arguments"));
  const Arrays few = {square};
  CHECK(failsWith([&] { kernel.call({few.begin(), few.end()}); }, "3 arguments", __LINE__));
  CHECK(failsWith([&] { kernel.callInto({square}, {square, square, row}); }, "must not overlap"));
  CHECK(failsWith([&] { kernel.callInto({Array(DType::F32, {3, 2})}, {square, square, row}); }, "f32[3, 2]"));
}

TEST_CASE("threads compile and call at once, and kernels end while OpenMP's workers live") {
  const std::string text = readSource("examples/generated/classifier.mlir");
  const Kernel shared = compile(text);
  const Arrays inputs = randomArguments(shared.parameters(), 500);
  const Arguments arguments(inputs.begin(), inputs.end());
  const Array expected = shared.call(arguments)[0];
  Strings problems(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(problems.size());
    for (std::string& problem : problems) {
      threads.emplace_back([&] {
        for (int round = 0; round < 10; ++round) problem += firstDifference(shared.call(arguments)[0], expected);
        problem += firstDifference(compile(text, {.symbol = "own"}).call(arguments)[0], expected);
      });
    }
  }
  CHECK(join(problems, "").empty());
}

TEST_CASE("a missing or failing host compiler is reported with a way out") {
  CHECK(
      failsWith([] { dense({.compiler = "no-such-compiler"}); }, "cannot start the host compiler 'no-such-compiler'"));
  CHECK(failsWith([] { dense({.compilerFlags = "--no-such-flag"}); }, "--no-such-flag"));
  CHECK(failsWith([] { dense({.compiler = "false"}); }, "--interpret"));
  CHECK_NOTHROW(dense({.interpret = true, .compiler = "no-such-compiler"}));
}

}  // namespace
}  // namespace weft::testing
