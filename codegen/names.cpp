#include "codegen/names.h"

#include "codegen/expression.h"
#include "codegen/prelude.h"
#include "ir/support.h"
#include "os/os.h"

namespace weft {
namespace {

// The keywords of C and C++, and macros that compilers or the usual C headers define.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const consteval"
    " constexpr constinit const_cast continue co_await co_return co_yield decltype default delete do double"
    " dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace"
    " new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template this thread_local"
    " throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile while xor"
    " xor_eq assert complex errno i386 imaginary linux main noreturn offsetof std stderr stdin stdout unix EOF I"
    " INFINITY NAN NULL BUFSIZ MAXFLOAT SNAN SNANF SNANL L_tmpnam P_tmpdir math_errhandling ";

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isLower(char c) { return c >= 'a' && c <= 'z'; }
bool isWordCharacter(char c) { return isDigit(c) || isLower(c) || (c >= 'A' && c <= 'Z') || c == '_'; }

bool isReserved(const std::string& name) {
  const bool looksLikeMacro = !anyOf(name, isLower) && name.find('_') < name.size() - 1;
  return kReserved.find(" " + name + " ") != std::string_view::npos || name.ends_with("_t") || isHelperName(name) ||
         (!name.ends_with('_') &&
          (looksLikeMacro || isVectorTypeName(name) || name.starts_with("omp_") || name.starts_with("vector_")));
}

std::string stemOf(std::string_view wanted) {
  std::string stem;
  for (char c : identifierCharacters(wanted.substr(0, kLongestName))) {
    if (c != '_' || (!stem.empty() && stem.back() != '_')) stem += c;
  }
  if (stem.empty() || isDigit(stem[0])) stem.insert(0, "v");
  return isReserved(stem) ? stem + (stem.ends_with('_') ? "v" : "_") : stem;
}

}  // namespace

std::string baseName(std::string_view path) {
  const std::u8string name = os::pathOf(path).filename().u8string();
  return {name.begin(), name.end()};
}

std::string Names::claim(std::string_view wanted) {
  const std::string stem = stemOf(wanted);
  std::string name = stem;
  for (int number = std::max(2, ++numClaims_[stem]); live_.contains(name) || isReserved(name); ++number) {
    name = str("{}{}{}{}", stem, isDigit(stem.back()) ? "_" : "", number,
               isReserved(stem + "_2") || isReserved(stem + "2") ? "_" : "");
  }
  live_.insert(name);
  claims_.emplace_back(stem, name);
  return name;
}

void Names::scope(FunctionRef<void()> work) {
  const size_t outer = claims_.size();
  work();
  for (; claims_.size() > outer; claims_.pop_back()) {
    --numClaims_[claims_.back().first];
    live_.erase(claims_.back().second);
  }
}

std::string identifierCharacters(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(
      name, [](char c) { return !isWordCharacter(c); }, '_');
  return name;
}

bool isUsableSymbol(const std::string& name) {
  return !name.empty() && !isDigit(name[0]) && allOf(name, isWordCharacter) &&
         kReserved.find(" " + name + " ") == std::string_view::npos && !isHelperName(name);
}

// A backslash, or the trigraph for one, would join the next line to the comment.
std::string commentText(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](char c) { return c < ' ' || c > '~' || c == '\\'; }, '_');
  return replaceAll(safe, "??", "? ");
}

std::string stringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (char c : text) {
    const bool isPlain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && (c != '?' || literal.back() != '?');
    literal += isPlain ? std::string(1, c) : str("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

void forEachIdentifier(std::string_view code, FunctionRef<void(std::string_view)> visit) {
  for (size_t at = 0; at < code.size();) {
    size_t end = at + 1;
    if (code[at] == '"') {
      end = std::min(code.find('"', end), code.size()) + 1;
    } else if (code.substr(at, 2) == "//") {
      end = code.find('\n', at);
    } else if (isWordCharacter(code[at])) {
      while (end < code.size() && (isWordCharacter(code[end]) || (isDigit(code[at]) && code[end] == '.'))) ++end;
      if (!isDigit(code[at])) visit(code.substr(at, end - at));
    }
    at = end;
  }
}

}  // namespace weft
