#include "tests/support.h"

#include "ir/text/text.h"

#include <sys/wait.h>

namespace weft::testing {

std::string sourcePath(const std::string& relative) { return WEFT_SOURCE_DIR "/" + relative; }
std::string readSource(const std::string& relative) { return readFile(sourcePath(relative)); }
bool mentions(std::string_view text, std::string_view words) { return text.find(words) != std::string_view::npos; }

Strings sourceFiles(const std::string& folder, const std::string& extension) {
  Strings files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(sourcePath(folder))) {
    if (entry.path().extension() == extension) files.push_back(entry.path().lexically_relative(WEFT_SOURCE_DIR));
  }
  std::ranges::sort(files);
  REQUIRE(!files.empty());
  return files;
}

int occurrences(const std::string& text, const std::string& word) {
  return static_cast<int>((text.size() - replaceAll(text, word, "").size()) / word.size());
}

std::string lowered(const std::string& text) { return transformed(text, namedPipeline("default", "x86-64-v3")); }

int64_t scratchBytes(const std::string& text, int threads) {
  Context context;
  const std::string fixed = replaceAll(lowered(text), "weft.num_threads", str("arith.constant {} : index", threads));
  const std::vector<Op*> arenas = parse(context, transformed(fixed, {"--canonicalize"}))->collect("weft.arena");
  return arenas.empty() ? 0 : arenas[0]->operand(0).constantInt().value();
}

int64_t workspaceBytes(const Source& source) {
  const std::string line = split(source.header.substr(source.header.find("_WORKSPACE_BYTES ")), '\n')[0];
  return parseInteger(split(line, ' ')[1]).value();
}

Array numbers(DType type, std::string_view text) {
  const Strings words = split(text, ' ');
  Array array(type, {count(words)});
  for (int at = 0; at < count(words); ++at) array.set(at, Scalar::parse(words[at], type).value());
  return array;
}

std::string tensorType(const Array& array) {
  return str("tensor<{}{}{}>", join(array.shape(), "x"), array.shape().empty() ? "" : "x", nameOf(array.dtype()));
}

Verdict gives(const std::string& text, const Arrays& arguments, const Arrays& expected, Tolerance tolerance,
              Options options) {
  for (const bool interprets : {true, false}) {
    options.interpret = interprets;
    const Arrays results = compile(text, options).call({arguments.begin(), arguments.end()});
    if (results.size() != expected.size()) return {str("there are {} results", results.size())};
    for (size_t at = 0; at < results.size(); ++at) {
      const Verdict verdict = matches(results[at], expected[at], tolerance);
      if (!verdict)
        return {str("{} result {}: {}\n{}", interprets ? "interpreted" : "compiled", at, verdict.problem, text)};
    }
  }
  return {};
}

Network::Network(std::string given) : text(std::move(given)) {
  const Kernel reference = compile(text, {.interpret = true});
  inputs = randomArguments(reference.parameters(), 0, 1, true);
  for (int at = 1; at < count(inputs); ++at) options.constants[reference.parameters()[at].name] = inputs[at];
}

std::string Network::source() const {
  Options fixed = options;
  fixed.target = "x86-64-v3";
  return emit(text, fixed).cpp;
}

Array Network::expectedFor(const Array& first) const {
  const Arrays arguments = Arrays{first} + subrange(inputs, 1);
  return compile(text, {.interpret = true}).call({arguments.begin(), arguments.end()})[0];
}

Verdict Network::isRight() const { return matches(compile(text, options)(inputs[0]), expectedFor(inputs[0])); }

Finished Workspace::run(const std::string& command) const {
  const std::string programs = std::filesystem::path(WEFT_PROGRAM).parent_path();
  write(".script",
        str("cd \"$(dirname \"$0\")\"\nexport PATH=\"{}:$PATH\" CXX=\"$WEFT_CXX\"\n{}\n", programs, command));
  const int status = std::system(str("bash '{}' >'{}' 2>&1", path(".script"), path(".output")).c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".output")};
}

Verdict Workspace::expect(const std::string& command, int status, std::string_view words) const {
  const Finished finished = run(command);
  if (finished.status == status && mentions(finished.output, words)) return {};
  return {str("$ {}\nexpected the status {} and \"{}\", but got {} and\n{}", command, status, words, finished.status,
              finished.output)};
}

}  // namespace weft::testing
