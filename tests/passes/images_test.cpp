// What lies around the layers of an image: pads, changes of layout, and rows of bytes.
#include "tests/support.h"

namespace weft::testing {
namespace {

Arrays inputsFor(const std::string& text, int64_t extent = 0) {
  return randomArguments(compile(text, {.interpret = true}).parameters(), extent, 1, true);
}

Array resultOf(const Kernel& kernel, const Arrays& inputs) { return kernel.call({inputs.begin(), inputs.end()})[0]; }
Array interpreted(const std::string& text, const Arrays& inputs) {
  return resultOf(compile(text, {.interpret = true}), inputs);
}

std::string sized(const std::string& text, const std::string& height, const std::string& width) {
  return replaceAll(replaceAll(text, "H", height), "W", width);
}

const std::string kPaddedLayer =
    R"(func.func @f(%x: tensor<2xHxWx40xf32>, %w: tensor<40x8xf32>) -> tensor<2x?x?x8xf32> {
  %sums = array.matmul %x, %w
  %y = array.relu %sums
  %padded = array.pad %y {low = [0, 1, 0, 0], high = [0, 2, 3, 0]}
  return %padded : tensor<2x?x?x8xf32>
})";

TEST_CASE("a short product is computed within the array that pads it") {
  const std::string open = sized(kPaddedLayer, "?", "?");
  const Kernel kernel = compile(open);
  for (const auto& extents : std::vector<Strings>{{"7", "9"}, {"1", "1"}, {"0", "4"}, {"70", "45"}}) {
    const std::string fixed = sized(kPaddedLayer, extents[0], extents[1]);
    INFO(fixed);
    const Arrays inputs = inputsFor(fixed);
    CHECK(matches(resultOf(kernel, inputs), interpreted(fixed, inputs)));
  }
  for (const std::string& text : {open, sized(kPaddedLayer, "70", "45")}) {
    CHECK(occurrences(lowered(text), "a border of padded") == 3);
    CHECK(!mentions(lowered(text), "weft.arena"));
  }
  check(sized(kPaddedLayer, "7", "9"), inputsFor(sized(kPaddedLayer, "7", "9")));
}

TEST_CASE("a pad stays a copy where it repeats its source, or another op reads that") {
  const std::string text = sized(kPaddedLayer, "7", "9");
  CHECK(!mentions(lowered(replaceAll(text, "0]}", "0], mode = \"edge\"}")), "a border of"));
  const std::string shared =
      replaceAll(replaceAll(text, "-> tensor<2x?x?x8xf32>", "-> (tensor<2x?x?x8xf32>, tensor<2x7x9x8xf32>)"),
                 "%padded : tensor<2x?x?x8xf32>", "%padded, %y : tensor<2x?x?x8xf32>, tensor<2x7x9x8xf32>");
  CHECK(!mentions(lowered(shared), "a border of"));
}

}  // namespace
}  // namespace weft::testing
