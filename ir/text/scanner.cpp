#include "ir/text/scanner.h"

#include "ir/limits.h"
#include "ir/support.h"

namespace weft {

int hexDigit(char c) {
  const int lower = c | 0x20;
  return isDigit(c) ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

void Scanner::skipSpace() {
  while (true) {
    const char c = charAt(at_);
    if (c == ' ' || c == '\n' || c == '\t' || c == '\r') {
      ++at_;
    } else if (c == '/' && charAt(at_ + 1) == '/') {
      while (at_ < text_.size() && text_[at_] != '\n' && text_[at_] != '\r') ++at_;
    } else {
      return;
    }
  }
}

Location Scanner::location() {
  skipSpace();
  return {&file_, static_cast<uint32_t>(at_)};
}

bool Scanner::atEnd() { return location().offset == text_.size(); }
char Scanner::peek() { return charAt(location().offset); }

bool Scanner::isNext(std::string_view expected) {
  if (peek() != expected[0] || !text_.substr(at_).starts_with(expected)) return false;
  return !isLetter(expected[0]) || !continuesWord(charAt(at_ + expected.size()));
}

bool Scanner::accept(std::string_view expected) {
  if (!isNext(expected)) return false;
  at_ += expected.size();
  return true;
}

bool Scanner::acceptCharacter(char expected) {
  if (peek() != expected) return false;
  ++at_;
  return true;
}

void Scanner::expect(std::string_view expected) {
  if (!accept(expected)) failExpecting(str("'{}'", expected));
}

void Scanner::failExpecting(std::string_view what) {
  if (atEnd()) {
    const size_t last = text_.find_last_not_of(" \t\r\n") + 1;
    fail({&file_, static_cast<uint32_t>(last)}, "expected {}, but found the end of the file", what);
  }
  const Location start = location();
  const auto byte = static_cast<unsigned char>(text_[at_++]);
  if (byte < ' ' || byte > '~') fail(start, "expected {}, but found the byte 0x{:02X}", what, byte);
  if (continuesWord(static_cast<char>(byte)) || byte == '%') takeWhile(continuesWord);
  fail(start, "expected {}, but found '{:.40}'", what, textSince(start));
}

std::string_view Scanner::takeWhile(bool (*belongs)(char)) {
  const size_t start = at_;
  while (belongs(charAt(at_))) ++at_;
  return text_.substr(start, at_ - start);
}

std::string_view Scanner::word() { return isLetter(peek()) ? takeWhile(continuesWord) : std::string_view(); }

std::string_view Scanner::nameAfter(char sigil) {
  if (peek() != sigil || !continuesName(charAt(at_ + 1))) {
    failExpecting(sigil == '%' ? "a value such as %x" : str("a name that starts with '{}'", sigil));
  }
  ++at_;
  return isDigit(charAt(at_)) ? takeWhile(isDigit) : takeWhile(continuesName);
}

std::string Scanner::string() {
  const Location start = location();
  if (!acceptCharacter('"')) failExpecting("a string");
  std::string value;
  for (; charAt(at_) != '"'; ++at_) {
    if (at_ == text_.size() || text_[at_] == '\n') fail(start, "expected this string to end on its line");
    if (text_[at_] != '\\') {
      value += text_[at_];
      continue;
    }
    const char escape = charAt(++at_);
    if (hexDigit(escape) >= 0 && hexDigit(charAt(at_ + 1)) >= 0) {
      value += static_cast<char>(hexDigit(escape) * 16 + hexDigit(text_[++at_]));
    } else if (const int known = indexOf(std::string_view("\\\"nt"), escape); known >= 0) {
      value += "\\\"\n\t"[known];
    } else {
      fail({&file_, static_cast<uint32_t>(at_ - 1)}, "unknown escape in a string");
    }
  }
  ++at_;
  return value;
}

std::string Scanner::wordOrString() {
  if (peek() == '"') return string();
  if (!isLetter(peek())) failExpecting("a name");
  return std::string(word());
}

std::string Scanner::symbol() {
  if (!acceptCharacter('@')) failExpecting("a symbol such as @name");
  return wordOrString();
}

std::string_view Scanner::number() {
  const Location start = location();
  if (!isDigit(charAt(at_ + (touches('-') ? 1 : 0)))) failExpecting("a number");
  if (touches('-')) ++at_;
  if (touches('0') && charAt(at_ + 1) == 'x') {
    at_ += 2;
    takeWhile([](char c) { return hexDigit(c) >= 0; });
    return textSince(start);
  }
  takeWhile([](char c) { return isDigit(c) || c == '.'; });
  if (touches('e') || touches('E')) {
    at_ += charAt(at_ + 1) == '-' || charAt(at_ + 1) == '+' ? 2 : 1;
    takeWhile(isDigit);
  }
  return textSince(start);
}

int64_t Scanner::integer() {
  const Location start = location();
  if (!isDigit(charAt(at_ + (touches('-') ? 1 : 0)))) failExpecting("an integer");
  ++at_;
  takeWhile(isDigit);
  const auto value = parseInteger(textSince(start));
  if (!value) fail(start, "{:.40} is too large for 64 bits", textSince(start));
  return *value;
}

std::string_view Scanner::bracketed() {
  constexpr std::string_view kOpeners = "<([{";
  const Location start = location();
  std::string closers;
  do {
    const char c = charAt(at_);
    if (at_ == text_.size()) fail(start, "expected this bracket to be closed before the end of the file");
    if (c == '"') {
      string();
      continue;
    }
    const bool isOperator = (c == '-' && charAt(at_ + 1) == '>') || ((c == '>' || c == '<') && charAt(at_ + 1) == '=' &&
                                                                     !closers.empty() && !closers.ends_with('>'));
    at_ += isOperator ? 2 : 1;
    if (const int opener = indexOf(kOpeners, c); opener >= 0 && !isOperator) closers += ">)]}"[opener];
    if (closers.ends_with(c)) closers.pop_back();
  } while (!closers.empty());
  return textSince(start);
}

void Scanner::list(std::string_view open, std::string_view close, FunctionRef<void()> item) {
  expect(open);
  if (accept(close)) return;
  do {
    item();
  } while (accept(","));
  if (!accept(close)) failExpecting(str("',' or '{}'", close));
}

void Scanner::nested(FunctionRef<void()> read) {
  if (++depth_ > limits::kNesting) fail(location(), "the nesting is too deep: the limit is {}", limits::kNesting);
  read();
  --depth_;
}

}  // namespace weft
