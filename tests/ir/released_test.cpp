// tests/cases/released holds IR text as earlier releases printed it.
#include "tests/support.h"

namespace weft::testing {
namespace {

TEST_CASE("released IR text opens at every stage, and gives the results of its source") {
  for (const std::string& file : sourceFiles("tests/cases/released", ".mlir")) {
    INFO(file);
    const Strings stages = split(replaceAll(readSource(file), "// -----", "\f"), '\f');
    const Kernel source = compile(stages[0], {.interpret = true});
    const Arrays arguments = randomArguments(source.parameters(), 29, 1, true);
    const Arrays expected = source.call({arguments.begin(), arguments.end()});
    for (const std::string& stage : stages) CHECK(gives(stage, arguments, expected));
  }
}

TEST_CASE("former spellings of attributes become today's") {
  const std::string text = transformed(readSource("tests/cases/released/schedules.mlir")
                                           .substr(readSource("tests/cases/released/schedules.mlir").rfind("// -----")),
                                       {});
  for (const char* name : {"weft.unroll_and_jam", "multiples", "inner_tile"}) CHECK(mentions(text, name));
}

}  // namespace
}  // namespace weft::testing
