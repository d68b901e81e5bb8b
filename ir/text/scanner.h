#pragma once

#include "../op.h"

namespace weft {

/// Reads words, numbers and punctuation. It has no tokens, since `4x?xf32` splits by where it stands.
/// Every method first skips spaces and comments.
class Scanner {
 public:
  explicit Scanner(const SourceFile& file) : file_(file), text_(file.text()) {}

  Location location();
  void rewind(Location location) { at_ = location.offset; }
  bool atEnd();
  /// The next character, or 0 at the end.
  char peek();

  /// Takes the punctuation, or the whole word, if it comes next.
  bool accept(std::string_view expected);
  bool isNext(std::string_view expected);
  void expect(std::string_view expected);
  /// Takes one character even where it starts a longer word.
  bool acceptCharacter(char expected);
  [[noreturn]] void failExpecting(std::string_view what);

  /// A bare identifier, or nothing.
  std::string_view word();
  /// The name after a `%`, `^`, `#` or `!`.
  std::string_view nameAfter(char sigil);
  std::string string();
  std::string wordOrString();
  std::string symbol();
  /// The text of a decimal or hexadecimal number, with its sign.
  std::string_view number();
  /// A decimal integer that may be directly followed by letters.
  int64_t integer();
  /// Skips the bracket that comes next and all up to its partner, and returns that text.
  std::string_view bracketed();
  std::string_view textSince(Location start) const { return text_.substr(start.offset, at_ - start.offset); }
  /// Whether this character comes next, with no space before it.
  bool touches(char expected) const { return charAt(at_) == expected; }

  /// Reads `open item, item, ... close`.
  void list(std::string_view open, std::string_view close, FunctionRef<void()> item);
  /// Runs `read` one level deeper, and fails past the limit on nesting.
  void nested(FunctionRef<void()> read);

 private:
  void skipSpace();
  char charAt(size_t position) const { return position < text_.size() ? text_[position] : '\0'; }
  std::string_view takeWhile(bool (*belongs)(char));

  const SourceFile& file_;
  std::string_view text_;
  size_t at_ = 0;
  int depth_ = 0;
};

inline bool isDigit(char c) { return c >= '0' && c <= '9'; }
inline bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
inline bool continuesWord(char c) { return isLetter(c) || isDigit(c) || c == '.' || c == '$'; }
inline bool continuesName(char c) { return continuesWord(c) || c == '-'; }
/// The value of a hexadecimal digit, or -1.
int hexDigit(char c);

}  // namespace weft
