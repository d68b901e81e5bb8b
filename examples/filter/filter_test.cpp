#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "filter.h"

#include <doctest/doctest.h>
#include <weft/testing.h>

using namespace weft;
using namespace weft::testing;

TEST_CASE("a chain becomes one delay and one gain") {
  Context context;
  filter::addOps(context);
  const std::string chain = print(filter::parse(context, "y = 2 * delay(3 * delay(input, 1), 4)", "chain.filter"));
  const auto addOps = [](Context& other, PassRegistry& /*passes*/) { filter::addOps(other); };
  CHECK(transformsTo(chain, Transformation(filter::simplifications()).with(addOps), R"(
    func.func @filter(%x: tensor<?xf32>) -> tensor<?xf32> {
      %late = filter.delay %x by 5 : tensor<?xf32>
      %six = arith.constant 6.0 : f32
      %y = filter.gain %late, %six : tensor<?xf32>
      return %y : tensor<?xf32>
    })"));
}

TEST_CASE("a click gets its echo, also where the signal ends first") {
  const Kernel echo = filter::compile("echo = 0.5 * delay(input, 2)\noutput = input + echo", "echo.filter");
  CHECK(matches(echo(Array::of<float>({4}, {1, 0, 0, 0})), Array::of<float>({4}, {1, 0, 0.5, 0})));
  CHECK(matches(echo(Array::of<float>({1}, {1})), Array::of<float>({1}, {1})));
  CHECK(echo.source().find("echo.filter:1-2") != std::string::npos);
}

TEST_CASE("a mistake is reported in the filter's own lines") {
  CHECK(failsWith([] { filter::compile("a = input\nb = a + c", "wrong.filter"); }, "no such signal", 2));
  CHECK(failsWith([] { filter::compile("\n\na = delay(input, -1)", "wrong.filter"); }, "cannot look ahead", 3));
}
