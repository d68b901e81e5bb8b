#include "codegen/prelude.h"

#include "codegen/expression.h"
#include "codegen/names.h"
#include "codegen/prelude_files.h"
#include "ir/support.h"

namespace weft {

struct Helper {
  /// The stem of its file, which for an overload is the name of an instruction set.
  std::string_view file;
  std::string name;
  /// What must be among the needs for it to apply, or behind a `!` must not be.
  Strings conditions;
  std::string_view code;
};

namespace {

constexpr std::string_view kMarker = "\n//: ";
// The files that every target has, in the order of printing. The first stands outside any namespace.
constexpr std::string_view kPortableFiles[] = {"compilers", "state", "scalars", "threads", "vectors", "polynomials"};
constexpr int kNumCommonFiles = 2;
// Names that helpers define beside their own, and the locals that the emitter declares by itself.
constexpr std::string_view kOtherNames[] = {"after_fork", "had_threads", "fork_guard", "heap", "status"};

const std::vector<Helper>& allHelpers() {
  static const std::vector<Helper> kHelpers = [] {
    std::vector<Helper> helpers;
    for (const auto& [path, text] : kPreludeFiles) {
      for (size_t at = text.find(kMarker); at != std::string_view::npos; at = text.find(kMarker, at)) {
        at += kMarker.size();
        const size_t start = text.find('\n', at) + 1;
        const Strings words = split(text.substr(at, start - 1 - at), ' ');
        const size_t end = std::min(text.find("\n\n", start), text.size() - 1) + 1;
        helpers.push_back(
            {path.substr(0, path.find('.')), words[0], subrange(words, 1), text.substr(start, end - start)});
      }
    }
    std::ranges::stable_sort(
        helpers, {}, [](const Helper& helper) { return static_cast<unsigned>(indexOf(kPortableFiles, helper.file)); });
    return helpers;
  }();
  return kHelpers;
}

bool isCommon(const Helper& helper) { return contains(std::span(kPortableFiles, kNumCommonFiles), helper.file); }

/// The helpers behind some names, each after those that it uses.
class Closure {
 public:
  Closure(const Target& target, const Identifiers& names) : target_(target), names_(names) {
    for (const Helper& helper : allHelpers()) {
      if (names.contains(helper.name)) add(helper.name);
    }
  }

  void addUsesOf(std::string_view code) {
    forEachIdentifier(code, [this](std::string_view name) { add(name); });
  }

  std::vector<const Helper*> helpers;
  /// All identifiers in them.
  Identifiers seen;

 private:
  bool applies(const Helper& helper) const {
    return (contains(kPortableFiles, helper.file) || findNamed(target_.instructionSets, helper.file)) &&
           allOf(helper.conditions, [this](std::string_view word) {
             return word.starts_with('!') ? !names_.contains(word.substr(1)) : names_.contains(word);
           });
  }

  void add(std::string_view name) {
    if (!seen.emplace(name).second) return;
    for (const Helper& helper : allHelpers()) {
      if (helper.name != name || !applies(helper)) continue;
      addUsesOf(helper.code);
      helpers.push_back(&helper);
    }
  }

  const Target& target_;
  const Identifiers& names_;
};

// Helpers of one line follow each other closely, and longer ones stand apart.
std::string paragraph(std::string_view code) {
  return std::ranges::count(code, '\n') > 1 ? str("\n{}\n", code) : std::string(code);
}

std::string tidied(const std::string& code) { return replaceAll(code, "\n\n\n", "\n\n"); }

}  // namespace

bool isHelperName(std::string_view name) { return findNamed(allHelpers(), name) || contains(kOtherNames, name); }

std::string Prelude::require(const Target& target, bool isInList, Needs needs) {
  if (target.has(kIsoCpp)) needs.names.insert({"@iso", "c_library"});
  if (hasWorkspace_) needs.names.insert("@workspace");
  Closure closure(target, needs.names);
  std::string math;
  for (const MathCall& call : needs.mathCalls) {
    if (needs.names.contains(call.helperName())) math += paragraph(call.definition(target, isInList));
  }
  closure.addUsesOf(math);

  std::string code = "\n";
  std::string_view openTest;
  const auto standUnder = [&](std::string_view test) {
    if (test == openTest) return;
    if (!openTest.empty()) code.insert(code.find_last_not_of('\n') + 2, "#endif\n\n");
    if (!test.empty()) code += str("\n#if {}", test);
    openTest = test;
  };
  for (const Helper* helper : closure.helpers) {
    const InstructionSet* set = findNamed(target.instructionSets, helper->file);
    if (isCommon(*helper)) {
      if (!contains(common_, helper)) common_.push_back(helper);
      continue;
    }
    standUnder(set && !isInList ? set->test : "");
    code += openTest.empty() ? paragraph(helper->code) : str("\n{}", helper->code);
  }
  standUnder("");
  needs.names.insert(closure.seen.begin(), closure.seen.end());
  std::ranges::copy_if(needs.names, std::inserter(vectorTypes_, vectorTypes_.end()), isVectorTypeName);
  importsMinusZero_ =
      importsMinusZero_ || (hasWorkspace_ && !target.has(kIsoCpp) && closure.seen.contains("minus_zero"));
  return tidied(code + math);
}

std::string Prelude::head(const std::string& declarations, const std::string& more) const {
  std::string settings;
  std::string helpers;
  for (const Helper& helper : allHelpers()) {
    const bool isNeeded = contains(common_, &helper) || (helper.name == "vector_types" && !vectorTypes_.empty());
    if (isNeeded) helper.file == kPortableFiles[0] ? settings += helper.code : helpers += paragraph(helper.code);
  }
  std::string code = "#include <stdint.h>\n" + settings + declarations + "\n";
  for (const std::string& name : vectorTypes_) code += vectorTypedef(name);
  helpers += more.substr(1);
  return tidied(tidied(helpers.empty() ? code : str("{}\nnamespace {{\n\n{}\n}}  // namespace\n\n", code, helpers)));
}

}  // namespace weft
