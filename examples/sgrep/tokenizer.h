// BERT's uncased WordPiece tokenizer. It needs a UTF-8 locale. Unlike BERT's own, it takes accents off Latin letters
// only, and also splits words at symbols beyond ASCII, such as the euro sign.
#pragma once

#include <cstdint>
#include <cwchar>
#include <cwctype>
#include <fstream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

class Tokenizer {
 public:
  /// The file lists a token on each line.
  explicit Tokenizer(const std::string& path) {
    std::ifstream file(path);
    int64_t id = 0;
    for (std::string line; std::getline(file, line);) ids_[decode(line.substr(0, line.find('\r')))] = id++;
    if (!ids_.contains(L"[CLS]")) throw std::runtime_error(path + " is missing, or is not a vocabulary of BERT's");
  }

  /// At most `limit` tokens, the marks at both ends included.
  std::vector<int64_t> operator()(const std::string& text, size_t limit) const {
    std::vector<int64_t> tokens = {ids_.at(L"[CLS]")};
    std::wstring word;
    for (const wchar_t letter : decode(text + ' ')) {
      if (isInvisible(letter)) continue;
      if (!isSpace(letter) && !standsAlone(letter)) {
        word += folded(letter);
        continue;
      }
      addPieces(word, tokens);
      word.clear();
      if (!isSpace(letter)) addPieces({letter}, tokens);
    }
    if (tokens.size() >= limit) tokens.resize(limit - 1);
    tokens.push_back(ids_.at(L"[SEP]"));
    return tokens;
  }

 private:
  // Bytes that are not UTF-8 are dropped.
  static std::wstring decode(const std::string& bytes) {
    std::wstring text;
    for (size_t at = 0; at < bytes.size();) {
      wchar_t letter = 0;
      std::mbstate_t state{};
      const size_t length = std::mbrtowc(&letter, &bytes[at], bytes.size() - at, &state);
      const bool isValid = length >= 1 && length <= 4;
      if (isValid) text += letter;
      at += isValid ? length : 1;
    }
    return text;
  }

  static bool isSpace(wchar_t letter) { return std::iswspace(letter) != 0 || letter == 0xA0; }

  // Combining accents, the byte order mark and control characters.
  static bool isInvisible(wchar_t letter) {
    return (letter >= 0x300 && letter < 0x370) || letter == 0xFEFF || (std::iswcntrl(letter) != 0 && !isSpace(letter));
  }

  // Punctuation and Chinese characters are words of their own.
  static bool standsAlone(wchar_t letter) {
    return std::iswpunct(letter) != 0 || (letter >= 0x4E00 && letter < 0xA000);
  }

  static wchar_t folded(wchar_t letter) {
    // From U+00C0 on, each letter without its accent, or a dot.
    constexpr std::wstring_view kBases =
        L"aaaaaa.ceeeeiiii.nooooo..uuuuy..aaaaaa.ceeeeiiii.nooooo..uuuuy.yaaaaaaccccccccdd..eeeeeeeeeegggg"
        L"gggghh..iiiiiiiii...jjkk.llllll....nnnnnn...oooooo..rrrrrrsssssssstttt..uuuuuuuuuuuuwwyyyzzzzzz.";
    const size_t place = static_cast<size_t>(letter) - 0xC0;
    return place < kBases.size() && kBases[place] != '.' ? kBases[place] : static_cast<wchar_t>(std::towlower(letter));
  }

  // The longest known piece first. A word that cannot be covered, or has over 100 letters, is one unknown token.
  void addPieces(const std::wstring& word, std::vector<int64_t>& tokens) const {
    const size_t before = tokens.size();
    for (size_t start = 0, end = 0; start < word.size(); start = end) {
      const auto piece = [&] { return (start > 0 ? L"##" : L"") + word.substr(start, end - start); };
      for (end = word.size() > 100 ? start : word.size(); end > start && !ids_.contains(piece());) --end;
      if (end == start) {
        tokens.resize(before);
        tokens.push_back(ids_.at(L"[UNK]"));
        return;
      }
      tokens.push_back(ids_.at(piece()));
    }
  }

  std::unordered_map<std::wstring, int64_t> ids_;
};
