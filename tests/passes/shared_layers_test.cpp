// Layers of one form as one function.
#include "tests/support.h"

namespace weft::testing {
namespace {

// Each layer has more nests than the shortest that is shared. `last` may read any value, as %sum1.
std::string tower(int numLayers, const std::string& last = "", const std::string& rows = "?") {
  std::string parameters;
  std::string body;
  for (int at = 0; at < numLayers; ++at) {
    parameters += str(", %up{0}: tensor<16x24xf32>, %down{0}: tensor<24x16xf32>", at);
    body += str(R"(%wide{0} = array.matmul %x{0}, %up{0}
      %running{0} = array.cumsum %wide{0} {{axis = 0}}
      %sum{0} = array.reduce_max %running{0}
      %less{0} = array.sub %running{0}, %sum{0}
      %least{0} = array.reduce_min %less{0} {{axes = [0]}}
      %more{0} = array.div %less{0}, %least{0}
      %narrow{0} = array.matmul %more{0}, %down{0}
      %along{0} = array.cumsum %narrow{0} {{axis = 1}}
      %bent{0} = array.tanh %along{0}
      %x{1} = array.add %x{0}, %bent{0}
    )",
                at, at + 1);
  }
  return str(
      "func.func @f(%x0: tensor<{0}x16xf32>{1}) -> tensor<{0}x16xf32> {{\n{2}%y = array.add %x{3}, %{4}\n"
      "return %y : tensor<{0}x16xf32>\n}}",
      rows, parameters, body, numLayers, last.empty() ? "x0" : last);
}

void checkResults(const Network& network, Options options, const Ints& numRows) {
  options.constants = network.options.constants;
  const Kernel kernel = compile(network.text, options);
  for (const int64_t rows : numRows) {
    const Array x = randomArguments({{"x", Parameter::Kind::Tensor, DType::F32, {rows, 16}}}, 0)[0];
    CHECK(matches(kernel(x), network.expectedFor(x), {1e-2, 1e-2}));
  }
}

TEST_CASE("further layers of one form add a call each, and no loop") {
  const std::string few = Network(tower(4)).source();
  const std::string many = Network(tower(12)).source();
  CHECK(occurrences(many, "\n  layer(") == occurrences(few, "\n  layer(") + 8);
  CHECK(occurrences(many, "for (") == occurrences(few, "for ("));
}

TEST_CASE("layers that share a function give their results, also in a caller's workspace") {
  const Network network(tower(4));
  REQUIRE(mentions(network.source(), "\n  layer("));
  checkResults(network, {}, {2, 40});
  checkResults(network, {.workspace = true}, {40});
  checkResults(network, {.target = "generic"}, {5});
  CHECK_NOTHROW(check(tower(3, "", "5"),
                      randomArguments(compile(tower(3, "", "5"), {.interpret = true}).parameters(), 0),
                      {.interpret = true}));
}

TEST_CASE("a layer whose temporary is read afterwards keeps it") {
  const Network network(tower(5, "sum2"));
  CHECK(mentions(network.source(), "\n  layer("));
  checkResults(network, {}, {7});
}

}  // namespace
}  // namespace weft::testing
