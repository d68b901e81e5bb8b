#include <cmath>

#include "tests/support.h"

namespace weft::testing {
namespace {

const std::string kPaths = R"(func.func @f(%a: tensor<?x?x1xT>, %b: tensor<?x?xT>) -> tensor<?x?xT> {
  %through = array.add %a, %b
  %best = array.reduce_min %through {axes = [1]}
  return %best : tensor<?x?xT>
})";

std::string paths(const char* combine, const char* type) {
  return replaceAll(replaceAll(kPaths, "min", combine), "T", type);
}

TEST_CASE("the least of sums passes on NaN and -0, whichever version runs") {
  struct Row {
    const char *combine, *a, *b, *best;
  };
  const Row rows[] = {
      {"min", "1 5", "7 2", "7"},          {"min", "inf 0", "1 inf", "inf"},  {"min", "1 nan", "2 3", "nan"},
      {"min", "1 2", "3 nan", "nan"},      {"min", "1 inf", "2 -inf", "nan"}, {"min", "1 -inf", "2 3", "-inf"},
      {"min", "0 -0.0", "0 -0.0", "-0.0"}, {"min", "-0.0 -0.0", "0 0", "0"},  {"max", "1 5", "7 2", "8"},
      {"max", "-inf 1", "0 -inf", "-inf"}, {"max", "1 -inf", "2 inf", "nan"}, {"max", "-0.0 0", "-0.0 0", "0"}};
  for (const DType type : {DType::F32, DType::F64}) {
    const char* name = type == DType::F32 ? "f32" : "f64";
    const Kernel least = compile(paths("min", name));
    const Kernel greatest = compile(paths("max", name));
    for (const Row& row : rows) {
      INFO(str("{} of {} plus {}", row.combine, row.a, row.b));
      const Kernel& kernel = std::string_view(row.combine) == "min" ? least : greatest;
      const Array best = kernel(numbers(type, row.a).reshaped({1, 2, 1}), numbers(type, row.b).reshaped({2, 1}));
      const Array expected = numbers(type, row.best).reshaped({1, 1});
      CHECK(matches(best, expected));
      if (expected.at(0).asFloat() == 0)
        CHECK(std::signbit(best.at(0).asFloat()) == std::signbit(expected.at(0).asFloat()));
    }
  }
}

TEST_CASE("only a large extreme of sums gets a second version") {
  const Pipeline lower = {"--insert-checks", "--lower-array", "--canonicalize", "--fuse-elementwise"};
  const std::string text = paths("min", "f32");
  CHECK(changesAndKeepsResults(transformed(text, lower), {"--guard-extremes"},
                               {.extents = {1, 3, 37}, .compiles = true}));
  CHECK(mentions(lowered(text), "weft.smaller"));
  CHECK(mentions(lowered(paths("max", "f32")), "weft.larger"));
  CHECK(mentions(emit(text, {.spmd = true}).cpp, "over callers"));
  CHECK(!mentions(emit(text, {.spmd = true}).cpp, "is_plain"));
  CHECK(!mentions(lowered(replaceAll(text, "?", "20")), "is_plain"));
  CHECK(!mentions(lowered(replaceAll(text, "add", "mul")), "is_plain"));
  CHECK(!mentions(lowered(paths("min", "i32")), "is_plain"));
}

TEST_CASE("shortest paths by repeated squaring") {
  const std::string text = R"(func.func @f(%edges: tensor<70x70xf32>) -> tensor<70x70xf32> {
    %first = arith.constant 0 : index
    %step = arith.constant 1 : index
    %steps = arith.constant 7 : index
    %paths = scf.for %t = %first to %steps step %step iter_args(%known = %edges) -> (tensor<70x70xf32>) {
      %from = array.reshape %known : tensor<70x70x1xf32>
      %through = array.add %from, %known
      %next = array.reduce_min %through {axes = [1]}
      scf.yield %next : tensor<70x70xf32>
    }
    return %paths : tensor<70x70xf32>
  })";
  const Array edges(DType::F32, {70, 70});
  const Array expected(DType::F32, {70, 70});
  for (int64_t at = 0; at < edges.size(); ++at) {
    const int64_t steps = at % 70 - at / 70;
    const auto distance = static_cast<double>(steps);
    edges.set(at, Scalar::ofFloat(distance == 0 || distance == 1 ? distance : HUGE_VAL));
    expected.set(at, Scalar::ofFloat(distance >= 0 ? distance : HUGE_VAL));
  }
  CHECK(mentions(lowered(text), "weft.smaller"));
  CHECK(matches(compile(text)(edges), expected));
}

}  // namespace
}  // namespace weft::testing
