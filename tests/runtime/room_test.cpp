// Results whose extents depend on data.
#include "runtime/weft.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

using enum DType;

constexpr const char* kKeep = R"(func.func @keep(%x: tensor<?xf32>, %least: f32) -> (tensor<?xf32>, tensor<1x?xi64>) {
  %mask = array.gt %x, %least
  %kept = array.compress %x, %mask
  %places = array.nonzero %mask
  return %kept, %places : tensor<?xf32>, tensor<1x?xi64>
})";

TEST_CASE("a mask keeps some elements, none or all") {
  const Array x = numbers(F32, "5 1 7");
  for (const auto& [least, kept, places] : {std::array{"3", "5 7", "0 2"}, {"9", "", ""}, {"0", "5 1 7", "0 1 2"}}) {
    const Array row = numbers(I64, places);
    CHECK(gives(kKeep, {x, numbers(F32, least).reshaped({})}, {numbers(F32, kept), row.reshaped({1, row.size()})}));
  }
  const Kernel longer = jit({f32({dynamic}), f32({dynamic})}, [](Tensor a, Tensor b) { return compress(a, b > 0); });
  CHECK(failsWith([&] { longer(x, numbers(F32, "1 1 1 1")); }, "a mask of 4 is longer"));
}

TEST_CASE("the C function takes the room, gives the true extents, and writes nothing where the room is too small") {
  const Workspace workspace;
  workspace.write("main.cpp", R"(#include "kernel.h"
    int main() {
      const float x[5] = {5, 1, 7, 2, 9};
      float kept[5] = {};
      int64_t places[5] = {}, one = 0, other = 0;
      if (weft_keep_extents(5, 3, &one, &other) != WEFT_OK || one != 5 || other != 5) return 1;
      other = 2;
      if (weft_keep(x, 5, 3, kept, &one, places, &other) != WEFT_NO_ROOM || one != 3 || other != 3) return 2;
      if (kept[0] != 0 || places[2] != 0) return 3;
      return weft_keep(x, 5, 3, kept, &one, places, &other) != WEFT_OK || kept[2] != 9 || places[2] != 4;
    })");
  const Source source = emit(kKeep);
  workspace.write("kernel.cpp", source.cpp);
  workspace.write("kernel.h", source.header);
  CHECK(workspace.expect("$CXX -std=c++17 -O1 -Wall -Wextra -Werror -fopenmp main.cpp kernel.cpp && ./a.out"));
  CHECK(mentions(source.header, "These extents depend on data: kept_dim0, places_dim1."));
  CHECK(failsWith([] { emit(kKeep, {.spmd = true}); }, "depends on data"));
}

TEST_CASE("temporaries with one bounded extent stay in the arena, and those with two do not") {
  CHECK(mentions(emit(kKeep, {.extents = {{"x_dim0", {0, 100'000}}}, .workspace = true}).header, "WORKSPACE_BYTES"));
  const Kernel pairs = jit({f32({dynamic})}, [](Tensor x) {
    const Tensor few = compress(x, x > 0);
    return few(all(), newaxis()) * few;
  });
  std::vector<float> many(3'000'000);
  many[7] = 2;
  CHECK(matches(pairs(many), Array::of<float>({1, 1}, {4})));
}

TEST_CASE("a kernel finds the room for a result without a bound, and changes its arguments once") {
  const Kernel kernel = compile(R"(func.func @f(%counter: memref<index>) -> tensor<?xi8> {
    %length = memref.load %counter[] : memref<index>
    %twice = arith.addi %length, %length : index
    memref.store %twice, %counter[] : memref<index>
    %r = array.iota %length {axis = 0} : tensor<?xi8>
    return %r : tensor<?xi8> })");
  for (const int64_t length : {3, 5'000'000}) {
    const Array counter = Array::of<int64_t>({}, {length});
    CHECK(kernel(counter).shape() == Shape{length});
    CHECK(counter.at(0).asInt() == 2 * length);
  }
  std::vector<int8_t> three(3);
  kernel.callInto({three}, {Array::of<int64_t>({}, {3})});
  CHECK(three[2] == 2);
  CHECK(failsWith([&] { kernel.callInto({three}, {Array::of<int64_t>({}, {4})}); }, "tensor<4xi8>"));
}

}  // namespace
}  // namespace weft::testing
