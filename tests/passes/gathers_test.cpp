// Reductions over what a table of indices picks from an array.
#include "tests/support.h"

namespace weft::testing {
namespace {

struct Pick {
  Shape array;
  Shape table;
  int axis;
  /// An axis of what is picked.
  int reduced;

  std::string text(std::string_view reduction = "sum", bool isOpen = false) const {
    Shape result = subrange(array, 0, axis) + table + subrange(array, axis + 1);
    result.erase(result.begin() + reduced);
    const auto extents = [&](const Shape& shape) {
      return isOpen ? join(Strings(shape.size(), "?"), "x") : join(shape, "x");
    };
    return str(R"(func.func @f(%x: tensor<{0}xf32>, %at: tensor<{1}xi32>) -> tensor<{2}xf32> {{
      %picked = array.take %x, %at {{axis = {3}}}
      %y = array.reduce_{4} %picked {{axes = [{5}]}}
      return %y : tensor<{2}xf32>
    }})",
               extents(array), extents(table), extents(result), axis, reduction, reduced);
  }

  // Whole numbers, so that a sum is exact in any order.
  Arrays arguments() const {
    Arrays arrays = {Array(DType::F32, array), Array(DType::I32, table)};
    int64_t number = 0;
    for (float& element : arrays[0].elements<float>()) element = static_cast<float>(++number * 37 % 101 - 50);
    for (int32_t& index : arrays[1].elements<int32_t>()) index = static_cast<int32_t>(++number * 13 % array[axis]);
    return arrays;
  }
};

TEST_CASE("reductions over gathered rows and columns are exact for any number of steps") {
  const Pick picks[] = {{{50, 70}, {9, 6}, 0, 1},   {{50, 70}, {9, 23}, 0, 1}, {{50, 70}, {12, 9}, 0, 0},
                        {{50, 70}, {9, 1}, 0, 1},   {{67, 50}, {6, 19}, 1, 1}, {{67, 50}, {9, 14}, 1, 2},
                        {{3, 50, 35}, {7, 9}, 2, 2}};
  for (const Pick& pick : picks) {
    const Arrays arguments = pick.arguments();
    for (const auto& [reduction, isOpen] : {std::pair("sum", false), {"sum", true}, {"max", false}}) {
      const std::string text = pick.text(reduction, isOpen);
      CAPTURE(text);
      CHECK(gives(text, arguments, {compile(text, {.interpret = true})(arguments[0], arguments[1])}));
    }
  }
}

TEST_CASE("an op with several results and no reduction has no steps to jam") {
  const std::string text = R"(func.func @f(%x: tensor<40xf32>, %y: TYPE) -> (TYPE, TYPE) {
    %c3 = arith.constant 3 : index
    %r:2 = linalg.generic {iterator_types = [LOOPS], indexing_maps = [MAP, MAP]} outs(%y, %y : TYPE, TYPE) {
    ^bb0(%a: f32, %b: f32):
      %picked = tensor.extract %x[%c3] : tensor<40xf32>
      %sum = arith.addf %a, %picked : f32
      %product = arith.mulf %b, %picked : f32
      linalg.yield %sum, %product : f32, f32
    } -> (TYPE, TYPE)
    return %r#0, %r#1 : TYPE, TYPE
  })";
  for (const auto& [type, loops, map] : {std::tuple("tensor<f32>", "", "affine_map<() -> ()>"),
                                         {"tensor<50xf32>", R"("parallel")", "affine_map<(i) -> (i)>"}}) {
    const std::string program = replaceAll(replaceAll(replaceAll(text, "TYPE", type), "LOOPS", loops), "MAP", map);
    CHECK(keepsResults(program, {"--cse"}, {.compiles = true}));
  }
}

TEST_CASE("a sum of gathered rows takes several of them between a load and a store of its total") {
  const auto loadsOfArray = [](int64_t steps) {
    return occurrences(lowered(Pick{{500, 64}, {30, steps}, 0, 1}.text()), "memref.load %x[");
  };
  CHECK(loadsOfArray(6) == 6);
  CHECK(loadsOfArray(40) == 4);
  CHECK(loadsOfArray(41) == 4 + 1);
}

TEST_CASE("an array is transposed for a sum of gathered columns only if that reads all of it") {
  const auto isTransposed = [](const std::string& text) { return mentions(lowered(text), "turned over"); };
  CHECK(isTransposed(Pick{{256, 1000}, {8, 500}, 1, 1}.text()));
  const std::string few = Pick{{256, 1000}, {5, 60}, 1, 1}.text();
  CHECK_FALSE(isTransposed(few));
  CHECK_FALSE(isTransposed(replaceAll(few, "x1000x", "x?x")));
}

}  // namespace
}  // namespace weft::testing
