#include "codegen/code_lines.h"

#include "codegen/names.h"
#include "ir/support.h"

namespace weft {
namespace {

constexpr size_t kWidth = 120;
// Deeper blocks are not indented further, so that there is always room for the code.
constexpr int kDeepestIndent = 20;

// Where to cut a line that is too long: at the last space of the outermost bracket level that leaves it half full.
size_t findBreak(std::string_view text, size_t room) {
  size_t best = 0;
  int bestRank = INT32_MAX;
  int depth = 0;
  bool isQuoted = false;
  for (size_t at = 1; at <= room; ++at) {
    isQuoted = isQuoted != (text[at - 1] == '"');
    if (!isQuoted)
      depth += contains(std::string_view("([{"), text[at - 1])   ? 1
               : contains(std::string_view(")]}"), text[at - 1]) ? -1
                                                                 : 0;
    if (isQuoted || (text[at] != ' ' && text[at - 1] != '(')) continue;
    const bool isBehindOperator = contains(std::string_view("=+-*/?:&|<>)"), text[at - 1]);
    const int rank = (at < room / 2 ? 1000 : 0) + 4 * depth +
                     (text[at - 1] == ',' || text[at - 1] == ';' ? 0
                      : isBehindOperator                         ? 1
                                                                 : 100);
    if (rank <= bestRank) std::tie(best, bestRank) = std::pair(at, rank);
  }
  return best;
}

// A string that fills the line becomes two adjacent ones.
size_t splitString(std::string& text, size_t room) {
  size_t at = text.rfind(' ', room - 2) + 1;
  if (at < room / 2)
    at = std::min(room - 1, text.rfind('\\', room - 1) > room - 5 ? text.rfind('\\', room - 1) : room - 1);
  text.insert(at, "\" \"");
  return at + 1;
}

Strings wrap(std::string text, size_t indent) {
  const bool isComment = text.starts_with("//");
  const bool isDirective = text.starts_with('#');
  const size_t further = indent + (isComment ? 0 : 4);
  Strings lines;
  while (indent + text.size() > kWidth) {
    const size_t room = kWidth - indent - (isDirective ? 2 : 0);
    size_t cut = isComment ? text.rfind(' ', room) : findBreak(text, room);
    if (isComment && cut < 3) cut = room;
    if (cut == 0 && text[0] != '"') break;
    if (cut == 0) cut = splitString(text, room);
    lines.push_back(std::string(indent, ' ') + text.substr(0, cut) + (isDirective ? " \\" : ""));
    text = (isComment ? "// " : "") + text.substr(cut + (text[cut] == ' ' ? 1 : 0));
    indent = further;
  }
  lines.push_back(text.empty() ? text : std::string(indent, ' ') + text);
  return lines;
}

}  // namespace

void CodeLines::declare(std::string name, std::string text, bool isPure) {
  lines_.push_back({std::move(text), depth_, origin_, std::move(name), isPure});
}

void CodeLines::joinDeclarations(int number) {
  if (number < 2) return;
  const std::vector<Line> last = subrange(lines_, count(lines_) - number);
  const std::string type = last[0].text.substr(0, last[0].text.find(' '));
  if (!allOf(last, [&](const Line& line) { return line.text == weft::str("{} {}{{}};", type, line.declares); })) return;
  lines_.resize(lines_.size() - number);
  add(weft::str("{} {};", type, join(mapped(last, [](const Line& line) { return line.declares + "{}"; }))));
}

void CodeLines::comment(std::string_view text) { add(text.empty() ? "//" : "// " + commentText(text)); }

void CodeLines::separate() {
  if (!lines_.empty()) add("");
}

void CodeLines::indented(FunctionRef<void()> body) {
  ++depth_;
  body();
  --depth_;
}

void CodeLines::append(const CodeLines& more) {
  for (Line line : more.lines_) {
    line.depth += depth_;
    lines_.push_back(std::move(line));
  }
}

Identifiers CodeLines::prune() {
  Identifiers used;
  std::vector<Line> kept;
  for (auto line = lines_.rbegin(); line != lines_.rend(); ++line) {
    if (line->isPure && !used.contains(line->declares)) continue;
    forEachIdentifier(line->text, [&](std::string_view name) { used.emplace(name); });
    used.erase(line->declares);
    kept.push_back(std::move(*line));
  }
  lines_.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
  return used;
}

void CodeLines::render(bool lineDirectives, std::string& out, std::vector<std::vector<int>>& origins) const {
  for (const Line& line : lines_) {
    if (line.isVerbatim) {
      out += line.text;
      origins.resize(origins.size() + std::ranges::count(line.text, '\n'));
      continue;
    }
    if (line.text.empty() && (out.ends_with("{\n") || out.ends_with("\n\n"))) continue;
    const Location place = line.text.empty() ? Location() : line.origin.place;
    const auto put = [&](const std::string& text) {
      out += text + '\n';
      origins.push_back(place ? std::vector{place.lineOfText()} + line.origin.merged : std::vector<int>());
    };
    if (lineDirectives && place && !line.text.starts_with("//") && line.text != "}")
      put(weft::str("#line {} {}", place.line(), stringLiteral(place.file->name())));
    for (const std::string& text : wrap(line.text, 2 * static_cast<size_t>(std::min(line.depth, kDeepestIndent))))
      put(text);
  }
}

std::string CodeLines::str() const {
  std::string text;
  std::vector<std::vector<int>> origins;
  render(false, text, origins);
  return text;
}

}  // namespace weft
