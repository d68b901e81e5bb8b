// What a user says about open extents, and the checks that follow.
#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

using enum DType;

constexpr const char* kSubtract = R"(func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %r = array.sub %a, %b
  return %r : tensor<?xf32>
})";

TEST_CASE("a bound on an extent is checked in each call") {
  for (const bool interprets : {true, false}) {
    const Kernel kernel = compile(kSubtract, {.interpret = interprets, .extents = {{"a_dim0", {2, 3}}}});
    CHECK(matches(kernel(numbers(F32, "5 7"), numbers(F32, "1 2")), numbers(F32, "4 5")));
    for (const int64_t extent : {1, 4})
      CHECK(failsWith([&] { kernel(Array(F32, {extent}), Array(F32, {extent})); }, "must be from 2 to 3"));
  }
}

TEST_CASE("a model's symbol is fixed wherever it stands") {
  const std::string model = proto::Graph()
                                .input("a", F32, {"batch", "3"})
                                .input("b", F32, {"batch", "width"})
                                .node("Add", {"a", "b"}, {"y"})
                                .output("y")
                                .model();
  for (const char* name : {"batch", "b_dim0"}) {
    const Kernel kernel = compile(model, {.interpret = true, .extents = {{name, 5}}});
    CHECK(kernel.parameters()[0].shape == Shape{5, 3});
    CHECK(kernel.parameters()[1].shape == Shape{5, dynamic});
  }
}

TEST_CASE("a wrong name or range is refused") {
  CHECK(failsWith([] { emit(kSubtract, {.extents = {{"a_dim", 3}}}); }, "did you mean 'a_dim0'"));
  CHECK(failsWith([] { emit(kSubtract, {.extents = {{"a_dim0", {3, 2}}}}); }, "cannot be from 3 to 2"));
  CHECK(failsWith([] { emit(kSubtract, {.extents = {{"a_dim0", {1, 8}}}, .typical = {{"a_dim0", 9}}}); }, "not 9"));
}

TEST_CASE("a typical extent steers the schedule, and other extents stay right") {
  const std::string text = R"(func.func @f(%x: tensor<?x64xf32>, %w: tensor<64x64xf32>) -> tensor<?x64xf32> {
    %y = array.matmul %x, %w
    return %y : tensor<?x64xf32>
  })";
  const auto scheduleFor = [&](int64_t rows) {
    return transformed(replaceAll(text, "%x: tensor<?x64xf32>",
                                  str("%x: tensor<?x64xf32> {{weft.axes = {{typical = [{}, 0]}}}}", rows)),
                       {"--lower-array", "--choose-schedule=target=x86-64-v3"});
  };
  CHECK(!mentions(scheduleFor(1), "rows = "));
  CHECK(mentions(scheduleFor(600), "rows = 6"));
  const Kernel reference = compile(text, {.interpret = true});
  const Kernel tuned = compile(text, {.typical = {{"x_dim0", 1}}});
  for (const int64_t rows : {0, 1, 50}) {
    const Arrays inputs = randomArguments(reference.parameters(), rows, 1, true);
    CHECK(matches(tuned(inputs[0], inputs[1]), reference(inputs[0], inputs[1])));
  }
}

TEST_CASE("a check that the bounds prove is not emitted") {
  const std::string text = R"(func.func @f(%x: tensor<?xf32>) -> f32 {
    %r = array.slice %x[4]
    %s = tensor.extract %r[] : tensor<f32>
    return %s : f32
  })";
  CHECK(mentions(emit(text).cpp, "kBadIndex"));
  CHECK(!mentions(emit(text, {.extents = {{"x_dim0", {5, 9}}}}).cpp, "kBadIndex"));
  CHECK(mentions(emit(text, {.extents = {{"x_dim0", {4, 9}}}}).cpp, "kBadIndex"));
}

TEST_CASE("the command line takes extents") {
  const Workspace workspace;
  workspace.write("f.mlir", kSubtract);
  CHECK(workspace.expect("weft opt f.mlir --extent a_dim0=7", 0, "%a: tensor<7xf32>"));
  CHECK(workspace.expect("weft run f.mlir --interpret --typical a_dim0=3 --typical b_dim0=3", 0, "f32[3]"));
  CHECK(workspace.expect("weft opt f.mlir --extent a_dim0=1..x", 1, "a whole number"));
}

}  // namespace
}  // namespace weft::testing
