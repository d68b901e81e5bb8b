// A few seeds of each generator. tools/slow-checks runs many more.
#include "ir/text/text.h"
#include "tests/generators/generators.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

TEST_CASE("random programs compile to what the interpreter gives") {
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    CAPTURE(seed);
    CHECK(compilesFaithfully(arrayProgram(seed)));
    CHECK(compilesFaithfully(loopProgram(seed)));
    CHECK(compilesFaithfully(nestProgram(seed)));
    CHECK(compilesFaithfully(stepProgram(seed)));
    CHECK(compilesFaithfully(scalarProgram(seed)));
  }
}

TEST_CASE("random programs give the same through a list of targets and as ISO C++, with either compiler") {
  uint64_t seed = 200;
  for (const Options& host : hostConfigurations()) {
    for (const uint64_t end = seed + 3; seed < end; ++seed) {
      CAPTURE(seed);
      for (const auto generate : {arrayProgram, loopProgram, nestProgram, scalarProgram})
        CHECK(compilesFaithfully(builtWith(generate(seed), host)));
    }
  }
}

// The lowered IR, with every value and constant named by its position, and without the comments.
std::string loweredAnonymously(const Program& program, FunctionRef<std::string(int64_t)> nameFor) {
  Context context;
  Op* module = parse(context, program.text);
  const auto rename = [module](FunctionRef<std::string(int64_t)> name) {
    int64_t next = 0;
    module->walk([&](const Op* op) {
      Values values = op->results();
      for (const Region* region : op->regions()) append(values, region->arguments());
      for (Value value : values) value.named(name(next++));
    });
  };
  rename(nameFor);
  PassRegistry().run(module, program.options.passes + namedPipeline(program.options.pipeline, "x86-64-v3"));
  rename([](int64_t) { return ""; });
  module->walk([](Op* op) {
    for (const char* text : {"weft.note", "weft.dependence", "message", "sym_name", "callee", "name"}) {
      if (op->attr(text))
        op->setAttr(text, op->attr(text).is(AttrKind::Symbol) ? Attr::symbol(op->context(), "s")
                                                              : Attr::string(op->context(), "s"));
    }
  });
  return print(module);
}

TEST_CASE("the names of values steer no choice") {
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    for (const auto generate : {arrayProgram, loopProgram, nestProgram}) {
      const Program program = generate(seed);
      CHECK(sameText(loweredAnonymously(program, [](int64_t at) { return str("{}", at); }),
                     loweredAnonymously(program, [](int64_t at) { return str("value{}", 1000 - at); })));
    }
  }
}

TEST_CASE("every pass keeps the results of random loop programs, and none makes a race") {
  for (uint64_t seed = 101; seed <= 110; ++seed) {
    CAPTURE(seed);
    CHECK(lowersFaithfully(loopProgram(seed)));
    CHECK(lowersFaithfully(nestProgram(seed)));
    if (isSmall(stepProgram(seed))) CHECK(lowersFaithfully(stepProgram(seed)));
  }
}

}  // namespace
}  // namespace weft::testing
