#include "codegen/weights.h"

#include "codegen/names.h"
#include "ir/support.h"
#include "os/os.h"
#include "target/target.h"

namespace weft {
namespace {

constexpr size_t kBytesPerWord = 16;
constexpr size_t kWordsPerLine = 3;

/// How an assembler is told that read-only data starts and ends, and that no other library sees a symbol.
struct ObjectFormat {
  std::string_view test;
  std::string_view start;
  std::string_view end;
  std::string_view hide;
};

constexpr ObjectFormat kObjectFormats[] = {
    {"#if defined(__APPLE__)", R"(".const")", R"(".text")", R"(".private_extern " #name)"},
    {"#elif defined(_WIN32) || defined(__CYGWIN__)", R"(".section .rdata,\"dr\"")", R"(".text")", R"("")"},
    {"#elif defined(__wasm__)", R"(".section .rodata.weights,\"\",@")", R"("")",
     R"(".hidden " #name "\n.size " #name "," #size)"},
    {"#else", R"(".pushsection .rodata")", R"(".popsection")", R"(".hidden " #name)"}};

constexpr std::string_view kPartMacro = R"(#endif
#define WEFT_PART(name, offset, size) ".globl " #name "\n" WEFT_HIDE(name, size) "\n.set " #name "," #offset "\n"
)";

// A string of the assembler, in which any byte may stand as an octal escape, within one of C++.
std::string forAssembler(std::string_view path) {
  std::string text;
  for (const char c : path)
    text += c >= ' ' && c <= '~' && c != '"' && c != '\\' ? std::string(1, c)
                                                          : str("\\{:03o}", static_cast<unsigned char>(c));
  return stringLiteral(text);
}

// The assembler never looks beside the source, so it is told how the source was named to the compiler.
constexpr std::string_view kFromEitherFolder = R"(    ".ifc \"" __FILE__ "\",\"" {} "\"\n"
    ".incbin \"" {} "\"\n"
    ".else\n.incbin \"" {} "\"\n.endif\n"
)";

}  // namespace

std::string Weights::add(const std::string& variable, const std::string& label, std::string_view bytes) {
  parts_.push_back({label, bytes_.size(), bytes.size()});
  bytes_ += bytes;
  bytes_.resize(roundUp(static_cast<int64_t>(bytes_.size()), kCacheLine));
  return str("extern const {} asm(\"{}\");", variable, label);
}

std::string Weights::takenFrom(const std::string& path, const std::string& sourcePath) const {
  if (empty()) return "";
  const os::Path folder = os::pathOf(sourcePath).lexically_normal().parent_path();
  const std::string beside = os::pathOf(path).lexically_normal().lexically_relative(folder).generic_string();
  const std::string checksum = str("// The checksum of that file is {:016x}, so that this text changes when it does.\n",
                                   std::hash<std::string>()(bytes_));
  if (parts_.empty()) {
    const std::string name = beside.empty() ? path : beside;
    if (name.find_first_of("\"\r\n") != std::string::npos) fail("the file for the weights cannot be named '{}'", name);
    return str("\n// The large constants stand in a file of their own.\n{}#include \"{}\"\n", checksum, name);
  }
  const std::string taken =
      folder.empty() || beside.empty()
          ? str("    \".incbin \\\"\" {} \"\\\"\\n\"\n", forAssembler(path))
          : str(kFromEitherFolder, stringLiteral(replaceAll(replaceAll(sourcePath, "\"", "_"), "\n", "_")),
                forAssembler(path), forAssembler(beside));
  return "\n// The assembler takes in the large constants. It looks for their file where it runs, and then in each -I "
         "folder.\n" +
         checksum +
         assembly(str("#ifdef WEFT_WEIGHTS\n    \".incbin \\\"\" WEFT_WEIGHTS \"\\\"\\n\"\n#else\n{}#endif\n", taken));
}

std::string Weights::inlined() const {
  if (parts_.empty()) return bytes_;
  std::string words = "    R\"(";
  for (size_t word = 0; word * kBytesPerWord < bytes_.size(); ++word) {
    words += word % kWordsPerLine == 0 ? "\n.octa 0x" : ",0x";
    for (size_t at = kBytesPerWord; at-- > 0;) {
      const auto byte = static_cast<unsigned char>(bytes_[word * kBytesPerWord + at]);
      words += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    }
  }
  return "\n// The large constants, as little-endian words of 16 bytes.\n" + assembly(words + "\n)\"\n");
}

// All is one block, since clang holds a copy of the whole file for each `.incbin`.
std::string Weights::assembly(const std::string& data) const {
  std::string code;
  for (const auto& [test, start, end, hide] : kObjectFormats)
    code += str("{}\n#define WEFT_START {}\n#define WEFT_END {}\n#define WEFT_HIDE(name, size) {}\n", test, start, end,
                hide);
  const std::string& first = parts_[0].label;
  code += str("{0}asm(WEFT_START \"\\n.balign 64\\n.globl {1}\\n\"\n    WEFT_HIDE({1}, {2}) \"\\n{1}:\\n\"\n",
              kPartMacro, first, bytes_.size());
  code += data;
  for (const Part& part : subrange(parts_, 1))
    code += str("    WEFT_PART({}, {}+{}, {})\n", part.label, first, part.offset, part.size);
  return code + "    WEFT_END);\n";
}

}  // namespace weft
