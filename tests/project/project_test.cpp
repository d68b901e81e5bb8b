// The layout of the tree, and docs that say what is so.
#include "ir/limits.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

TEST_CASE("each folder includes only those below it") {
  const std::map<std::string, Strings> below = {{"ir", {}},
                                                {"rewrite", {"ir"}},
                                                {"os", {"ir"}},
                                                {"target", {"os", "ir"}},
                                                {"passes", {"target", "rewrite", "ir"}},
                                                {"codegen", {"target", "os", "ir"}},
                                                {"runtime", {"passes", "codegen", "target", "os", "ir"}}};
  for (const auto& [folder, allowed] : below) {
    for (const std::string& file : sourceFiles(folder, ".h") + sourceFiles(folder, ".cpp")) {
      for (const std::string& line : split(readSource(file), '\n')) {
        if (!line.starts_with("#include \"")) continue;
        const std::string path = split(line, '"')[1];
        const auto beside = (std::filesystem::path(file).parent_path() / path).lexically_normal();
        const std::string target = split(std::filesystem::exists(sourcePath(beside)) ? beside.string() : path, '/')[0];
        INFO(file, ": ", line);
        CHECK((target == folder || contains(allowed, target)));
      }
    }
  }
}

TEST_CASE("the folders of passes include each other one way") {
  const Strings order = {"analysis", "transform",    "schedule", "cleanup", "import", "lower", "nests",  "algebra",
                         "layout",   "destinations", "tile",     "buffer",  "vector", "loops", "memory", "legalize"};
  for (const std::string& file : sourceFiles("passes", ".h") + sourceFiles("passes", ".cpp")) {
    for (const std::string& line : split(readSource(file), '\n')) {
      if (split(file, '/').size() < 3 || !line.starts_with("#include \"passes/") || split(line, '/').size() < 3)
        continue;
      INFO(file, ": ", line);
      CHECK(contains(order, split(line, '/')[1]));
      CHECK(indexOf(order, split(line, '/')[1]) <= indexOf(order, split(file, '/')[1]));
    }
  }
}

TEST_CASE("the IR, the passes and the emitter neither print nor read the environment") {
  for (const char* folder : {"ir", "rewrite", "target", "passes", "codegen"}) {
    for (const std::string& file : sourceFiles(folder, ".h") + sourceFiles(folder, ".cpp")) {
      INFO(file);
      for (const char* call : {"getenv(", "fmt::print(", "std::cout", "std::cerr"})
        CHECK(!mentions(readSource(file), call));
    }
  }
}

TEST_CASE("only os/ includes a header of an operating system") {
  for (const char* folder : {"ir", "rewrite", "target", "passes", "runtime", "tools"}) {
    for (const std::string& file : sourceFiles(folder, ".h") + sourceFiles(folder, ".cpp")) {
      for (const std::string& line : split(readSource(file), '\n')) {
        INFO(file, ": ", line);
        if (line.starts_with("#include <") && line.ends_with(".h>"))
          CHECK(contains(Strings{"#include <fmt/format.h>", "#include <cpuid.h>"}, line));
      }
    }
  }
}

// The ops in table rows of the form "| `dialect` | `op` `op` ... | ...".
Strings documentedOps() {
  Strings ops;
  for (const std::string& line : split(readSource("docs/language.md"), '\n')) {
    const Strings cells = split(replaceAll(line, "`", ""), '|');
    if (!line.starts_with("| `") || !mentions(cells[0], ". ")) continue;
    for (const std::string& name : split(cells[1], ' ')) ops.push_back(split(cells[0], ' ')[0] + name);
  }
  return ops;
}

TEST_CASE("the language reference lists exactly the registered ops") {
  const Context context;
  Strings registered = mapped(context.registeredOps(), [](const OpDef* def) { return def->name; });
  Strings documented = documentedOps();
  std::erase_if(registered, [](const std::string& name) { return name.starts_with("onnx."); });
  std::ranges::sort(registered);
  std::ranges::sort(documented);
  CHECK(sameText(join(documented, "\n"), join(registered, "\n")));
}

TEST_CASE("the docs name every pass with its options") {
  const std::string page = readSource("docs/passes.md");
  const PassRegistry registry;
  for (const PassDef& pass : registry.all()) {
    INFO(pass.name);
    CHECK(mentions(page, str("| `{}` | {}", pass.name, pass.options.empty() ? "|" : "`" + pass.options + "`")));
  }
}

TEST_CASE("the docs give the limits") {
  const std::string page = readSource("docs/limits.md");
  for (const int64_t limit :
       Ints{limits::kNesting, limits::kRank, limits::kLanes, limits::kAffineSize, limits::kInterpretedDepth,
            limits::kInlinedOps, limits::kEvaluatedSteps, limits::kUnrolledAtImport})
    CHECK(mentions(replaceAll(page, ",", ""), str("| {} |", limit)));
}

std::string withoutSpaces(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

TEST_CASE("C++ and CMake in the docs is taken from files that the tests build") {
  std::string built;
  for (const std::string& file : sourceFiles("examples", ".cpp") + sourceFiles("examples", ".txt") +
                                     sourceFiles("tests/consumer", ".txt") + sourceFiles("ir/dialects/array", ".cpp"))
    built += withoutSpaces(readSource(file));
  for (const std::string& file : sourceFiles("docs", ".md") + Strings{"README.md"}) {
    for (const std::string& block : split(replaceAll(readSource(file), "```", "\f"), '\f')) {
      if (!block.starts_with("cpp\n") && !block.starts_with("cmake\n")) continue;
      INFO(file, "\n", block);
      CHECK(mentions(built, withoutSpaces(block.substr(block.find('\n')))));
    }
  }
}

}  // namespace
}  // namespace weft::testing
