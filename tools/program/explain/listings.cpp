#include "tools/program/explain/listings.h"

#include "ir/text/text.h"
#include "tools/program/explain/json.h"

namespace weft {
namespace {

constexpr int64_t kMostShownElements = 64;
constexpr size_t kLongestShownConstant = 2000;

// With the empty ones, which `split` drops.
std::vector<std::string_view> linesOf(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find('\n'), text.size());
    lines.push_back(text.substr(0, end - (end > 0 && text[end - 1] == '\r' ? 1 : 0)));
  }
  return lines;
}

bool isWeights(Attr value, bool isModel) {
  return !value.isSplat() &&
         (value.type().numElements() > kMostShownElements || (isModel && isFloat(value.type().dtype())));
}

bool listsNumbers(std::string_view line) {
  return line.ends_with(',') && line.find_first_not_of("0123456789.ef+-, ") == std::string_view::npos;
}

}  // namespace

Listing Listing::of(Op* module, bool isModel) {
  Listing listing;
  listing.text =
      print(module, {.sourceLines = &listing.from, .elides = [&](Attr value) { return isWeights(value, isModel); }});
  return listing;
}

Listing Listing::of(const GeneratedCode& code, bool isModel) {
  Listing listing;
  const std::vector<std::string_view> lines = linesOf(code.source);
  for (size_t at = 0; at < lines.size(); ++at) {
    const bool isHidden = isModel && listsNumbers(lines[at]);
    if (isHidden && listsNumbers(lines[at - 1])) continue;
    listing.text += str("{}\n", isHidden ? "  // weights" : lines[at]);
    const std::vector<int> origins = at < code.sourceLines.size() ? code.sourceLines[at] : std::vector<int>();
    for (size_t next = 1; next < origins.size(); ++next) append(listing.merged, {count(listing.from), origins[next]});
    listing.from.push_back(origins.empty() ? 0 : origins[0]);
  }
  if (isModel || !code.weights.empty())
    listing.text += "\n// This page leaves the weights out. `weft emit` gives the whole file.\n";
  return listing;
}

Listing Listing::of(const SourceFile& input) {
  Listing listing;
  for (std::string_view line : linesOf(input.text())) {
    const size_t first = line.find("dense<");
    const size_t last = line.find('>', first);
    const bool isLong = last != std::string_view::npos && last - first > kLongestShownConstant;
    listing.text += isLong ? str("{}{}{}\n", line.substr(0, first), kElided, line.substr(last + 1)) : str("{}\n", line);
    listing.from.push_back(count(listing.from) + 1);
  }
  return listing;
}

std::string LinePool::add(const Listing& listing) { return addWithin(listing, SIZE_MAX); }

// Each is a list of runs: a first value and how many follow it, which count up for lines and stay for their origins.
std::string LinePool::addWithin(const Listing& listing, size_t budget) {
  const size_t bytesBefore = lines_.size();
  const size_t linesBefore = positions_.size();
  const auto addToRuns = [](Ints& runs, int64_t value, int64_t step) {
    if (runs.empty() || runs.end()[-2] + runs.back() * step != value) append(runs, Ints{value, 0});
    ++runs.back();
  };
  Ints positions;
  for (std::string_view line : linesOf(listing.text)) {
    const auto [known, isNew] = positions_.emplace(line, positions_.size());
    if (isNew) lines_ += str("{}{}", lines_.empty() ? "" : ",\n", jsonString(line));
    addToRuns(positions, static_cast<int64_t>(known->second), 1);
  }
  Ints origins;
  for (int line : listing.from) addToRuns(origins, line, 0);
  std::string json = str(R"({{"lines":[{}],"from":[{}],"merged":[{}]}})", join(positions, ","), join(origins, ","),
                         join(listing.merged, ","));
  if (lines_.size() + listed_ + json.size() > budget) {
    lines_.resize(bytesBefore);
    std::erase_if(positions_, [&](const auto& entry) { return entry.second >= linesBefore; });
    return "null";
  }
  listed_ += json.size();
  return json;
}

}  // namespace weft
