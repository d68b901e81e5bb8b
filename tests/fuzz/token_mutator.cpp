// Random bytes mostly die in the parser. Swapping a token for another of its kind gets past it, to the verifier and
// the passes.
#include <cctype>

#include "ir/context.h"
#include "tests/generators/generators.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* bytes, size_t size, size_t most);

namespace weft::testing {
namespace {

enum class Kind : uint8_t { Value, Number, Op, Word, Other };

Kind kindOf(const std::string& token) {
  if (token[0] == '%') return Kind::Value;
  if (token[0] == '?' || std::isdigit(static_cast<unsigned char>(token[0])) != 0) return Kind::Number;
  if (std::isalpha(static_cast<unsigned char>(token[0])) == 0 || token == "x") return Kind::Other;
  return contains(token, '.') ? Kind::Op : Kind::Word;
}

Strings tokensOf(std::string_view text) {
  Strings tokens;
  for (const char byte : text) {
    const Kind last = tokens.empty() ? Kind::Other : kindOf(tokens.back());
    const bool isDigit = std::isdigit(static_cast<unsigned char>(byte)) != 0;
    const bool continuesWord =
        isDigit || std::isalpha(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte == '.';
    if (last == Kind::Other || !(last == Kind::Number ? isDigit : continuesWord)) tokens.emplace_back();
    tokens.back() += byte;
  }
  return tokens;
}

std::string replacementFor(const std::string& token, const Strings& tokens, Random& random) {
  static const Strings kOps = [] {
    const Context context;
    return mapped(context.registeredOps(), [](const OpDef* def) { return def->name; });
  }();
  const Kind kind = kindOf(token);
  if (kind == Kind::Op) return random.among(kOps);
  if (kind == Kind::Number && random.oneIn(2))
    return random.among<std::string>({"0", "1", "2", "3", "-1", "?", "1000000", "9223372036854775807"});
  if (kind == Kind::Word && random.oneIn(2))
    return random.among<std::string>({"f32", "f64", "i1", "i8", "ui8", "si32", "i64", "index", "tensor", "memref",
                                      "vector", "parallel", "reduction"});
  Strings alike = tokens;
  std::erase_if(alike, [&](const std::string& other) { return kindOf(other) != kind; });
  return random.among(alike);
}

std::string mutated(std::string_view text, Random& random) {
  Strings tokens = tokensOf(text);
  Strings lines = split(text, '\n');
  if (lines.empty()) return "";
  if (random.oneIn(5)) {
    const auto line = lines.begin() + random.between(0, count(lines) - 1);
    random.oneIn(2) ? lines.erase(line) : lines.insert(line, random.among(lines));
    return join(lines, "\n");
  }
  int64_t at = random.between(0, count(tokens) - 1);
  while (at > 0 && kindOf(tokens[at]) == Kind::Other) --at;
  const std::string before = tokens[at];
  const std::string after = replacementFor(before, tokens, random);
  // Changing a type or an extent everywhere keeps the program valid.
  if (random.oneIn(2)) std::ranges::replace(tokens, before, after);
  tokens[at] = after;
  return join(tokens, "");
}

}  // namespace
}  // namespace weft::testing

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t size, size_t most, unsigned seed) {
  weft::testing::Random random(seed);
  if (random.oneIn(5)) return LLVMFuzzerMutate(bytes, size, most);
  const std::string text = weft::testing::mutated({reinterpret_cast<char*>(bytes), size}, random);
  return text.copy(reinterpret_cast<char*>(bytes), most);
}
