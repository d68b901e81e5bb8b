#include "codegen/weights.h"

#include "codegen/names.h"
#include "ir/support.h"
#include "target/target.h"

namespace weft {
namespace {

constexpr size_t kBytesPerWord = 16;
constexpr size_t kWordsPerLine = 3;

constexpr std::string_view kLabelMacro =
    "#define WEFT_LABEL(name) \".balign 64\\n.globl \" #name \"\\n.hidden \" #name \"\\n\" #name \":\\n\"\n";

// For the assembler, in which any byte may stand as an octal escape.
std::string escaped(std::string_view path) {
  std::string text;
  for (const char c : path)
    text += c >= ' ' && c <= '~' && c != '"' && c != '\\' ? std::string(1, c)
                                                          : str("\\{:03o}", static_cast<unsigned char>(c));
  return text;
}

}  // namespace

void Weights::add(std::string label, std::string_view bytes) {
  parts_.push_back({std::move(label), bytes_.size(), bytes.size()});
  bytes_ += bytes;
  bytes_.resize(roundUp(static_cast<int64_t>(bytes_.size()), kCacheLine));
}

std::string Weights::takenFrom(std::string_view path) const {
  if (empty()) return "";
  std::string code =
      str("\n// The assembler takes in the large constants. It looks for their file where it runs, and then in each -I "
          "folder.\n"
          "// Its checksum is {:016x}, so that this text changes when it does.\n"
          "#ifndef WEFT_WEIGHTS\n#define WEFT_WEIGHTS {}\n#endif\n{}"
          "#define WEFT_BYTES(offset, size) \".incbin \\\"\" WEFT_WEIGHTS \"\\\", \" #offset \", \" #size \"\\n\"\n"
          "asm(\".pushsection .rodata\\n\"\n",
          std::hash<std::string>()(bytes_), stringLiteral(escaped(path)), kLabelMacro);
  for (const Part& part : parts_)
    code += str("    WEFT_LABEL({}) WEFT_BYTES({}, {})\n", part.label, part.offset, part.size);
  return code + "    \".popsection\");\n";
}

std::string Weights::inlined() const {
  if (empty()) return "";
  std::string code = str("\n// The large constants, as little-endian words of 16 bytes.\n{}", kLabelMacro);
  for (const Part& part : parts_) {
    code += str("asm(\".pushsection .rodata\\n\" WEFT_LABEL({}) R\"(", part.label);
    for (size_t word = 0; word * kBytesPerWord < part.size; ++word) {
      code += word % kWordsPerLine == 0 ? "\n.octa 0x" : ",0x";
      for (size_t at = kBytesPerWord; at-- > 0;) {
        const auto byte = static_cast<unsigned char>(bytes_[part.offset + word * kBytesPerWord + at]);
        code += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
      }
    }
    code += "\n.popsection)\");\n";
  }
  return code;
}

}  // namespace weft
