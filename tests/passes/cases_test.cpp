// Runs the .mlir cases, and the examples in the docs. WEFT_REFRESH=1 rewrites what they expect.
#include "ir/text/text.h"
#include "passes/pipeline.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

constexpr std::string_view kMarker = "// ----- --";

// `a --b="c d"` gives `--a` and `--b="c d"`.
Pipeline flagsIn(const std::string& line) {
  return mapped(split(replaceAll(line, " --", "\n"), '\n'), [](const std::string& flag) { return "--" + flag; });
}

// A case is its input, and then for each step a marker with flags and the IR that those passes make of the last.
std::string rerun(const std::string& text) {
  size_t marker = text.find(kMarker);
  std::string refreshed = text.substr(0, marker);
  for (std::string before = refreshed; marker != std::string::npos; marker = text.find(kMarker, marker + 1)) {
    const std::string line = text.substr(marker, text.find('\n', marker) - marker);
    const Pipeline passes = flagsIn(line.substr(kMarker.size()));
    const std::string after = transformed(before, passes);
    CHECK(sameText(transformed(after, {}), after));
    // These change what the function takes, cannot be interpreted, or take long to. Each has a suite of its own.
    const Strings exempt = {"--import-", "--spmd", "--carry-state", "--pack-state", "--use-workspace", "--winograd"};
    if (!anyOf(exempt, [&](const std::string& start) { return passes[0].starts_with(start); }))
      CHECK(keepsResults(before, passes));
    refreshed += line + "\n" + after;
    before = after;
  }
  return refreshed;
}

void compareOrRefresh(const std::string& file, const std::string& actual) {
  if (!environment("WEFT_REFRESH").empty()) writeFile(sourcePath(file), actual);
  CHECK(sameText(actual, readSource(file)));
}

TEST_CASE("each case gives what it expects, reads back, and keeps its results") {
  for (const std::string& file : sourceFiles("tests/cases/passes", ".mlir")) {
    INFO(file);
    REQUIRE(mentions(readSource(file), kMarker));
    compareOrRefresh(file, rerun(readSource(file)));
  }
}

TEST_CASE("each pass has a case whose input it changes") {
  for (const PassRegistry registry; const PassDef& pass : registry.all()) {
    if (pass.name == "refuse-unknown-ops") continue;  // it only fails, as tests/cases/errors shows
    INFO(pass.name);
    const std::string text = readSource(str("tests/cases/passes/{}.mlir", pass.name));
    const size_t marker = text.find(str("{}{}", kMarker, pass.name));
    REQUIRE(marker != std::string::npos);
    const Pipeline first = {flagsIn(split(text.substr(marker + kMarker.size()), '\n')[0])[0]};
    CHECK(transformed(text.substr(0, marker), first) != transformed(text.substr(0, marker), {}));
  }
}

TEST_CASE("no op is left behind the stage that removes it") {
  const PassRegistry registry;
  for (const std::string& file : sourceFiles("examples/generated", ".mlir")) {
    Context context;
    Op* module = parse(context, readSource(file));
    Strings removed;
    for (const Stage& stage : stagesOf({.targets = "x86-64-v3"}, "x86-64-v3")) {
      registry.run(module, stage.passes);
      append(removed, split(stage.removes, ' '));
      for (const Op* op : module->collect()) {
        INFO(file, ", after ", stage.name, ": ", op->name());
        REQUIRE(!anyOf(removed, [&](const std::string& start) { return op->name().starts_with(start); }));
      }
    }
  }
}

TEST_CASE("the IR in the docs is valid, and passes do to it what is shown") {
  constexpr std::string_view kFence = "```mlir\n";
  for (const std::string& file : sourceFiles("docs", ".md") + Strings{"README.md"}) {
    INFO(file);
    std::string page = readSource(file);
    for (size_t at = page.find(kFence); at != std::string::npos; at = page.find(kFence, at)) {
      at += kFence.size();
      const std::string block = page.substr(at, page.find("```", at) - at);
      CHECK_NOTHROW(transformed(block.substr(0, block.find(kMarker)), {}));
      page.replace(at, block.size(), rerun(block));
    }
    compareOrRefresh(file, page);
  }
}

TEST_CASE("each mistake is reported on the line that says so") {
  constexpr std::string_view kExpectation = "// error: ";
  for (const std::string& file : sourceFiles("tests/cases/errors", ".mlir")) {
    for (const std::string& part : split(replaceAll("\n" + readSource(file), "\n// -----", "\f"), '\f')) {
      INFO(file, part);
      const size_t at = part.find(kExpectation);
      REQUIRE(at != std::string::npos);
      const std::string words = part.substr(at + kExpectation.size(), part.find('\n', at) - at - kExpectation.size());
      const Pipeline passes = part.starts_with(" --") ? flagsIn(part.substr(0, part.find('\n'))) : Pipeline();
      CHECK(failsWith([&] { emit("//" + part, {.passes = passes}); }, words,
                      static_cast<int>(std::ranges::count(part.substr(0, at), '\n')) + 1));
    }
  }
}

TEST_CASE("the checked-in outputs are current") {
  for (const std::string& file : sourceFiles("examples/generated", ".mlir")) {
    INFO(file);
    const std::string output = std::filesystem::path(file).replace_extension(".cpp");
    compareOrRefresh(output, emit(readSource(file), {.target = "x86-64-v3", .fileName = file}).cpp);
  }
}

}  // namespace
}  // namespace weft::testing
