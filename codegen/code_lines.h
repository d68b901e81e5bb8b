// The lines of generated code, before they are indented and wrapped.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "ir/error.h"
#include "ir/function_ref.h"

namespace weft {

using Identifiers = std::set<std::string, std::less<>>;

class CodeLines {
 public:
  /// Later lines come from this place in the input, and hold expressions from the `merged` lines of its text.
  void setOrigin(Location place, std::vector<int> merged = {}) { origin_ = {place, std::move(merged)}; }
  size_t size() const { return lines_.size(); }
  void add(std::string text) { lines_.push_back({std::move(text), depth_, origin_}); }
  /// Whole lines that are neither indented nor wrapped.
  void addVerbatim(std::string text) { lines_.push_back({.text = std::move(text), .isVerbatim = true}); }
  /// A declaration, which is dropped again if `isPure` and nothing mentions the name.
  void declare(std::string name, std::string text, bool isPure = true);
  /// Puts the last declarations on one line, if each is `Type name{};` with the same type.
  void joinDeclarations(int number);
  void dropLast() { lines_.pop_back(); }
  void comment(std::string_view text);
  /// An empty line, unless a block has just begun.
  void separate();
  void indented(FunctionRef<void()> body);
  void append(const CodeLines& more);

  /// Drops unused declarations. Returns the identifiers that the lines mention and do not declare.
  Identifiers prune();
  /// Adds the text, 120 columns wide, to `out`, and for each of its lines those of the input to `origins`.
  void render(bool lineDirectives, std::string& out, std::vector<std::vector<int>>& origins) const;
  std::string str() const;

 private:
  struct Origin {
    Location place;
    std::vector<int> merged;
  };

  struct Line {
    std::string text;
    int depth = 0;
    Origin origin = {};
    std::string declares = {};
    bool isPure = false;
    bool isVerbatim = false;
  };

  std::vector<Line> lines_;
  int depth_ = 0;
  Origin origin_;
};

}  // namespace weft
