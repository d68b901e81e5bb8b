#include "tools/program/invocation.h"

#include <array>
#include <cstdio>
#include <set>

#include "ir/limits.h"
#include "os/os.h"
#include "runtime/files.h"
#include "runtime/onnx/model.h"
#include "tools/program/progress.h"

namespace weft {
namespace {

struct Flag {
  std::string_view name;
  std::string_view value;  // what the help calls it; empty for a switch, and ending in "..." if it may be repeated
  std::string_view verbs;
  std::string_view help;
};

constexpr std::string_view kCompiling = "emit build run bench explain";
constexpr std::string_view kAllVerbs = "opt emit build run bench explain";

constexpr auto kFlags = std::to_array<Flag>({
    {"-o", "FILE", "opt emit build explain", "Where the output goes"},
    {"-i", "INPUT...", "run bench", "The next argument: a .npy file or a number; or NAME=INPUT, or a .npz file"},
    {"-o", "FILE.npy...", "run", "Saves the next result"},
    {"--save-arg", "N=FILE.npy...", "run", "Saves memref argument N, counted from 0, after the call"},
    {"--dim", "N", "run bench explain", "The extent of each ? where no input gives one (64)"},
    {"--threads", "N", kCompiling, "The number of OpenMP threads; with 1, emitted code starts none"},
    {"--interpret", "", "run", "Uses the reference interpreter, which needs no compiler"},
    {"--check", "", "run", "Names the pass that changes a result, and finds races and bad accesses"},
    {"--profile", "", "bench", "Also prints each loop nest's share of the time, and its rate"},
    {"--generic", "", "opt", "Prints every op in generic form"},
    {"--print-locations", "", "opt", "Prints each op with its loc(...)"},
    {"--split-input-file", "", "opt", "Treats the parts between '// -----' lines as files of their own"},
    {"--print-ir-after-all", "", "opt", "Prints the IR after each pass on stderr"},
    {"--trace-patterns", "", "opt", "Prints on stderr which patterns fired, and why others did not"},
    {"--header", "FILE.h", "emit build", "Also writes a C header"},
    {"--symbol", "NAME", "emit build explain", "The C name, in place of weft_ and the function's name"},
    {"--spmd", "", "emit build explain", "The function takes proc_id and num_procs, and writes only its share"},
    {"--line-directives", "", "emit build run bench", "Adds #line, so that debuggers and profilers show the input"},
    {"--weights", "FILE", "emit", "Writes the large constants there, and the source takes them in from it"},
    {"--shape", "NAME=1x?x8...", kAllVerbs, "Fixes the extents of an input; ? leaves one open"},
    {"--extent", "NAME=N|LOW..HIGH...", kAllVerbs, "Fixes or bounds a ?, by a model's symbol or as x_dim0"},
    {"--typical", "NAME=N...", kAllVerbs, "The extent to tune a ? for"},
    {"--constant", "NAME=FILE.npy...", kAllVerbs, "Fixes the value of an input, and removes the argument"},
    {"--output", "NAME...", kAllVerbs, "Makes this value of a model a result, in place of its outputs"},
    {"--state", "RESULT=ARGUMENT...", kAllVerbs, "Feeds a result back in the next call; a * on both sides pairs many"},
    {"--workspace", "", kCompiling, "The function takes its memory from its caller, and uses no other"},
    {"--entry", "NAME", kCompiling, "The function, where the file has several"},
    {"--target", "NAME", kCompiling,
     "native (the default), aarch64, wasm32, generic, or some of x86-64,x86-64-v3,x86-64-v4,x86-64-v4-vnni"},
    {"--pipeline", "NAME", kCompiling, "What runs after PASSES: default, plain or none"},
    {"--decisions", "", kAllVerbs, "Prints on stderr each choice of the cost model, with its reason"},
    {"--print-pipeline", "", kCompiling, "Prints the passes that would run, as flags, and stops"},
    {"--list-passes", "", kAllVerbs, "Lists the passes and their options"},
    {"--help", "", kAllVerbs, "Prints this"},
});

std::vector<Flag> flagsOf(std::string_view verb) {
  std::vector<Flag> flags(kFlags.begin(), kFlags.end());
  std::erase_if(flags, [&](const Flag& flag) { return !contains(split(flag.verbs, ' '), verb); });
  return flags;
}

bool isSameFile(const std::string& left, const std::string& right) {
  std::error_code missing;
  const auto resolved = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(os::pathOf(path), missing), missing);
  };
  return std::filesystem::equivalent(os::pathOf(left), os::pathOf(right), missing) ||
         (!resolved(left).empty() && resolved(left) == resolved(right));
}

Shape parseShape(const std::string& text) {
  return mapped(split(replaceAll(text, ",", "x"), 'x'), [&](const std::string& word) {
    const int64_t extent = parseInteger(word).value_or(-1);
    if (word != "?" && extent < 0) fail("a shape is written as 1x3x?x?, not as '{}'", text);
    return word == "?" ? dynamic : extent;
  });
}

int64_t parseExtent(const std::string& text) {
  const int64_t extent = parseInteger(text).value_or(-1);
  if (extent < 0) fail("an extent is a whole number, not '{}'", text);
  return extent;
}

Bounds parseBounds(const std::string& text) {
  const size_t dots = text.find("..");
  if (dots == std::string::npos) return parseExtent(text);
  return {parseExtent(text.substr(0, dots)), parseExtent(text.substr(dots + 2))};
}

// What `NAME=VALUE` gives for each input.
template <class Item>
std::map<std::string, Item> byInput(const Strings& requests, std::string_view flag, Item (*read)(const std::string&)) {
  std::map<std::string, Item> items;
  for (const std::string& request : requests) {
    const size_t equals = request.find('=');
    if (equals == std::string::npos) fail("{} needs NAME=VALUE, not '{}'", flag, request);
    if (!items.emplace(request.substr(0, equals), read(request.substr(equals + 1))).second)
      fail("{} is given twice for '{}'", flag, request.substr(0, equals));
  }
  return items;
}

class RemarkPrinter : public Observer {
 public:
  void remark(Location location, std::string_view message) override {
    if (isAboutModel && location) return;
    const auto [lines, isNew] = remarks_.insert(location.render("remark", message));
    if (isNew) printDiagnostic(*lines);
  }
  void passStarting(std::string_view pass, Op* /*module*/) override { showProgress(str("running {}", pass)); }
  void passFinished(std::string_view /*pass*/, Op* /*module*/, bool /*changed*/) override { clearProgress(); }
  bool needsIr() const override { return false; }

  /// Remarks are for lines that the user wrote, and can change.
  bool isAboutModel = false;

 private:
  std::set<std::string> remarks_;
};

RemarkPrinter& remarkPrinter() {
  static RemarkPrinter printer;
  return printer;
}

class DecisionPrinter final : public RemarkPrinter {
 public:
  void decided(Location location, std::string_view choice, std::string_view reason) override {
    const std::string lines = location.render("note", str("{}: {}", choice, reason));
    const auto [line, isNew] = said_.insert(lines.substr(0, lines.find('\n')));
    if (isNew) printDiagnostic(*line);
  }
  bool needsIr() const override { return true; }

 private:
  std::set<std::string> said_;
};

[[noreturn]] void refuseFlag(const std::string& name, const std::string& verb, const PassRegistry& registry) {
  if (const Flag* other = findNamed(kFlags, name)) {
    throw UsageError(str("'{}' is a flag of {}, not of {}", name, join(split(other->verbs, ' ')), verb));
  }
  const Strings known =
      namesOf(flagsOf(verb)) + mapped(registry.all(), [](const PassDef& pass) { return "--" + pass.name; });
  throw UsageError(str("there is no flag or pass '{}'{}", name, suggest(name, known)));
}

}  // namespace

Invocation::Invocation(std::string verb, const Strings& words, Extension extend)
    : verb_(std::move(verb)), extend_(std::move(extend)) {
  if (extend_) {
    Context unused;
    extend_(unused, registry_);
  }
  const std::vector<Flag> flags = flagsOf(verb_);
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string name = word == "-h" ? "--help" : word.substr(0, word.find('='));
    const Flag* flag = findNamed(flags, name);
    if (word == "-" || !word.starts_with('-')) {
      const std::string_view hint = findNamed(flags, "-i") ? "; each input needs a -i" : "";
      if (file_)
        throw UsageError(str("'weft {}' takes one file, but is given '{}' and '{}'{}", verb_, *file_, word, hint));
      file_ = word;
    } else if (flag) {
      const bool isJoined = name.size() < word.size();
      if (flag->value.empty() && isJoined) throw UsageError(str("'{}' takes no value", name));
      if (!flag->value.empty() && !isJoined && at + 1 == words.size()) {
        throw UsageError(str("'{}' needs a value: {} {}", name, name, flag->value));
      }
      if (has(name) && !flag->value.empty() && !flag->value.ends_with("...")) {
        throw UsageError(str("'{}' is given twice", name));
      }
      values_[name].push_back(flag->value.empty() ? "" : isJoined ? word.substr(name.size() + 1) : words[++at]);
    } else if (registry_.find(word)) {
      passes_.push_back(word);
    } else {
      refuseFlag(name, verb_, registry_);
    }
  }
}

void Invocation::requireSeparateFiles() const {
  const Strings saved =
      mapped(all("--save-arg"), [](const std::string& request) { return request.substr(request.find('=') + 1); });
  Strings written;
  for (const std::string& path : all("-o") + all("--header") + all("--weights") + saved) {
    std::error_code missing;
    if (path == "-" || std::filesystem::is_character_file(os::pathOf(path), missing)) continue;
    if (verb_ != "opt" && file_ && isSameFile(path, *file_))
      fail("'weft {}' would write over its input '{}'", verb_, *file_);
    if (anyOf(written, [&](const std::string& other) { return isSameFile(path, other); }))
      fail("two outputs would go to '{}'", path);
    written.push_back(path);
  }
}

Strings Invocation::all(const std::string& flag) const { return has(flag) ? values_.at(flag) : Strings(); }

std::string Invocation::text(const std::string& flag, const std::string& otherwise) const {
  return has(flag) ? values_.at(flag).back() : otherwise;
}

std::string Invocation::required(const std::string& flag) const {
  if (!has(flag)) throw UsageError(str("'weft {}' needs {} FILE", verb_, flag));
  return text(flag);
}

int64_t Invocation::number(const std::string& flag, int64_t otherwise, int64_t least, int64_t most) const {
  if (!has(flag)) return otherwise;
  const auto value = parseInteger(text(flag));
  if (!value || *value < least || *value > most) {
    fail("{} needs a whole number from {} to {}, not '{}'", flag, least, most, text(flag));
  }
  return *value;
}

Options Invocation::options() const {
  static DecisionPrinter decisions;
  return {.entry = text("--entry"),
          .passes = passes_,
          .pipeline = text("--pipeline", "default"),
          .target = text("--target", "native"),
          .symbol = text("--symbol"),
          .spmd = has("--spmd"),
          .lineDirectives = has("--line-directives"),
          .interpret = has("--interpret"),
          .threads = static_cast<int>(number("--threads", 0, 1, limits::kThreads)),
          .fileName = file_.value_or("-") == "-" ? "<stdin>" : *file_,
          .extend = extend_,
          .observer = has("--decisions") ? &decisions : &remarkPrinter(),
          .shapes = byInput(all("--shape"), "--shape", parseShape),
          .constants = byInput(all("--constant"), "--constant", loadNpy),
          .weightsFile = text("--weights"),
          .progress = showProgress,
          .extents = byInput(all("--extent"), "--extent", parseBounds),
          .typical = byInput(all("--typical"), "--typical", parseExtent),
          .workspace = has("--workspace"),
          .state = byInput(
              all("--state"), "--state", +[](const std::string& name) { return name; }),
          .sourceFile = text("-o", "-") == "-" ? "" : text("-o"),
          .outputs = all("--output")};
}

std::string Invocation::readInput() const {
  if (!file_) throw UsageError(str("'weft {}' needs a file, or - for the standard input", verb_));
  requireSeparateFiles();
  std::string bytes = readFile(*file_, limits::kFileBytes);
  remarkPrinter().isAboutModel = onnx::isModel(bytes, *file_);
  return bytes;
}

std::string describeFlags(std::string_view verb) {
  std::string lines;
  for (const Flag& flag : flagsOf(verb)) lines += str("  {:<29}{}\n", str("{} {}", flag.name, flag.value), flag.help);
  return lines;
}

void printOut(std::string_view text) {
  clearProgress();
  OutputFiles().add("-", text);
}

void printDiagnostic(std::string_view line) {
  clearProgress();
  std::fputs(str("{}\n", line).c_str(), stderr);
}

}  // namespace weft
