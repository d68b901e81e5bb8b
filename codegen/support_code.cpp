#include "codegen/support_code.h"

#include "codegen/names.h"
#include "codegen/snippets.h"
#include "ir/support.h"

namespace weft {
namespace {

// Locals of the snippets, or of the code that the emitter writes by itself, would hide a function of that name.
constexpr std::string_view kOtherNames[] = {"heap",          "status",        "max_threads", "at_fork",
                                            "stop_threads",  kUsesSimdPragma, kUsesThreads,  kMayCompareNeedlessly,
                                            kComputesFloats, kHasFixedArray};

// g++'s OpenMP would wait in the child for threads that only the parent has. Stopped ones start again on demand.
constexpr std::string_view kForkGuard =
    R"(int at_fork(void (*)(), void (*)(), void (*)()) asm("pthread_atfork");  // a fork copies no threads: stop them first
[[gnu::constructor]] static void stop_threads() { at_fork([] { omp_pause_resource_all(omp_pause_soft); }, 0, 0); }
)";

constexpr std::string_view kThreadCount = R"(static int64_t max_threads() { return omp_get_max_threads(); }
#else
static int64_t max_threads() { return 1; }
)";

std::string threadSupport(const Identifiers& used) {
  const std::string code =
      str("{}{}", used.contains(kUsesThreads) ? kForkGuard : "", used.contains("max_threads") ? kThreadCount : "");
  return code.empty() ? code : "#ifdef _OPENMP\n#include <omp.h>\n" + code + "#endif\n";
}

std::string compilerSettings(const Identifiers& used) {
  std::string code;
  if (used.contains(kUsesSimdPragma))
    code += "#pragma clang diagnostic ignored \"-Wpass-failed\"  // `omp simd` is a wish\n";
  if (used.contains("noipa"))
    code += "#pragma clang diagnostic ignored \"-Wunknown-attributes\"  // noipa is for g++\n";
  if (used.contains(kComputesFloats)) {
    code += R"(#pragma float_control(precise, on)  // like the next pragma, this undoes -ffast-math
#elif __GCC_IEC_559 == 0
#pragma GCC optimize("no-fast-math", "no-math-errno", "no-trapping-math")
)";
  }
  if (!code.empty()) code = "#ifdef __clang__\n" + code + "#endif\n";
  if (used.contains(kMayCompareNeedlessly))
    code +=
        "#pragma GCC diagnostic ignored \"-Wtype-limits\"\n#pragma GCC diagnostic ignored \"-Wtautological-compare\"\n";
  if (used.contains(kHasFixedArray))
    code += "#pragma GCC diagnostic ignored \"-Warray-bounds\"  // g++ cannot follow masks and tile bounds\n";
  return code;
}

struct VectorType {
  char kind;
  int64_t bits;
  int64_t lanes;

  static std::optional<VectorType> parse(std::string_view name) {
    const size_t cross = name.find('x');
    if (cross == std::string_view::npos || cross < 2 || !contains(std::string_view("fiu"), name[0]))
      return std::nullopt;
    const auto [bits, lanes] = std::pair(parseInteger(name.substr(1, cross - 1)), parseInteger(name.substr(cross + 1)));
    return bits && lanes ? std::optional(VectorType{name[0], *bits, *lanes}) : std::nullopt;
  }

  int64_t bytes() const { return bits / 8 * lanes; }
  std::string element() const {
    return kind == 'f' ? (bits == 32 ? "float" : "double") : str("{}int{}_t", kind == 'u' ? "u" : "", bits);
  }
};

struct LibraryVariant {
  int64_t bytes;
  char letter;
  std::string_view macro;
};

// glibc's libmvec has a function for each width, named as the x86-64 vector ABI says.
constexpr LibraryVariant kLibraryVariants[] = {{16, 'b', "__SSE2__"}, {32, 'd', "__AVX2__"}, {64, 'e', "__AVX512F__"}};

std::string mathFunction(const std::string& call) {
  const Strings words = split(call, ' ');
  const auto& [name, typeName] = std::tie(words[0], words[1]);
  const VectorType type = VectorType::parse(typeName).value();
  const bool isBinary = words[2] == "2";
  const std::string scalar = name + (type.bits == 32 ? "f" : "");
  const std::string head = str("{0} vector_{1}({0} x{2})", typeName, name, isBinary ? str(", {} y", typeName) : "");
  if (type.bits == 32 && isSupportName("polynomial_" + name)) {
    return str("[[gnu::always_inline]] static inline {} {{ return polynomial_{}(x); }}\n", head, name);
  }
  std::string portable =
      str("static {} {{\n  for (int lane = 0; lane < {}; ++lane) x[lane] = __builtin_{}(x[lane]{});\n  return x;\n}}\n",
          head, type.lanes, scalar, isBinary ? ", y[lane]" : "");
  const auto* variant = std::ranges::find(kLibraryVariants, type.bytes(), &LibraryVariant::bytes);
  if (variant == std::end(kLibraryVariants)) return portable;
  return str(
      "#if defined({}) && defined(__x86_64__) && __GLIBC_MINOR__ >= 35\n[[gnu::const]] {} noexcept "
      "asm(\"_ZGV{}N{}{}_{}\");  // libmvec\n#else\n{}#endif\n",
      variant->macro, head, variant->letter, type.lanes, isBinary ? "vv" : "v", scalar, portable);
}

// The parts of a file for several targets have these in common, for the state that they hold.
constexpr std::string_view kSharedSnippets[] = {"kBadExtents", "kNoMemory", "kBadIndex",  "kNoTarget",
                                                "last_error",  "fail",      "minus_zero", "Arena"};

void noteUses(std::string_view code, Identifiers& used) {
  forEachIdentifier(code, [&](std::string_view name) { used.emplace(name); });
}

std::string mathFunctions(const Identifiers& mathCalls, Identifiers& used) {
  std::string math;
  for (const std::string& call : mathCalls) {
    if (used.contains("vector_" + call.substr(0, call.find(' ')))) math += "\n" + mathFunction(call);
  }
  noteUses(math, used);
  return math;
}

std::string helpers(Identifiers& used, std::span<const std::string_view> leftOut = {}) {
  std::string functions;
  for (auto snippet = snippets().rbegin(); snippet != snippets().rend(); ++snippet) {
    if (!used.contains(snippet->name) || contains(leftOut, snippet->name)) continue;
    noteUses(snippet->code, used);
    const std::string_view gap = snippet->code.find('\n') == std::string_view::npos ? "" : "\n";
    functions.insert(0, str("{0}{1}\n{0}", gap, snippet->code));
  }
  return functions;
}

// For `#ifdef __AVX2__`. What has AVX here has AVX2.
bool hasFeature(std::string_view features, const std::string& test) {
  std::string name = split(test, '_')[1];
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  return contains(split(features, ','), name == "avx" ? "avx2" : name);
}

// A pragma that turns instructions on defines no macro, so the tests for them are settled here.
std::string settled(const std::string& code, std::string_view features) {
  std::string kept;
  enum class Branch : uint8_t { Open, Taken, Dropped };
  std::vector<Branch> branches;
  for (const std::string& padded : split(replaceAll(code, "\n", " \n"), '\n')) {
    const std::string line = padded.substr(0, padded.size() - 1);
    if (line.starts_with("#if")) {
      branches.push_back(!line.starts_with("#ifdef __AVX") ? Branch::Open
                         : hasFeature(features, line)      ? Branch::Taken
                                                           : Branch::Dropped);
    }
    const bool isSettled = line.starts_with('#') && !branches.empty() && branches.back() != Branch::Open;
    if (isSettled && line.starts_with("#else"))
      branches.back() = branches.back() == Branch::Taken ? Branch::Dropped : Branch::Taken;
    if (line.starts_with("#endif")) branches.pop_back();
    if (!isSettled && !contains(branches, Branch::Dropped)) {
      kept += replaceAll(replaceAll(line, "defined(__AVX512F__) && ", ""), "defined(__AVX2__) && ", "") + "\n";
    }
  }
  return kept;
}

}  // namespace

bool isSupportName(std::string_view name) { return findNamed(snippets(), name) || contains(kOtherNames, name); }

std::string supportCodeWith(std::string_view features, Identifiers used, const Identifiers& mathCalls,
                            Identifiers& shared) {
  const std::string math = mathFunctions(mathCalls, used);
  const std::string functions = helpers(used, kSharedSnippets);
  for (const std::string& name : used) {
    if (!findNamed(snippets(), name) || contains(kSharedSnippets, name)) shared.insert(name);
  }
  return replaceAll(settled(functions + math, features), "\n\n\n", "\n\n");
}

std::string supportCode(Identifiers used, const Identifiers& mathCalls) {
  const std::string math = mathFunctions(mathCalls, used);
  const std::string functions = helpers(used);
  std::string types;
  for (const std::string& name : used) {
    if (const auto type = VectorType::parse(name))
      types += str("typedef {} {} __attribute__((vector_size({})));\n", type->element(), name, type->bytes());
  }

  std::string code = "#include <stdint.h>\n" + compilerSettings(used) + threadSupport(used);
  if (!types.empty())
    code += "#pragma GCC diagnostic ignored \"-Wpsabi\"  // no vector crosses this file's interface\n\n" + types;
  if (!functions.empty()) code += "\nnamespace {\n\n" + functions + "\n}  // namespace\n";
  return replaceAll(code + math, "\n\n\n", "\n\n");
}

}  // namespace weft
