#include "ir/support.h"

#include <charconv>

namespace weft {
namespace {

int editDistance(std::string_view from, std::string_view to) {
  std::vector<int> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : from) {
    int diagonal = row[0]++;
    for (size_t at = 0; at < to.size(); ++at) {
      const int replaced = diagonal + (letter == to[at] ? 0 : 1);
      diagonal = row[at + 1];
      row[at + 1] = std::min({replaced, row[at] + 1, diagonal + 1});
    }
  }
  return row.back();
}

}  // namespace

void throwErrorAbout(const Op* op, fmt::string_view format, fmt::format_args arguments) {
  fail(op->location(), "'{}' {}", op->name(), fmt::vformat(format, arguments));
}

void throwError(Location location, fmt::string_view format, fmt::format_args arguments) {
  constexpr size_t kLongest = 8000;
  std::string message = fmt::vformat(format, arguments);
  if (message.size() > kLongest) message = message.substr(0, kLongest) + "...";
  throw Error(std::move(message), location);
}

void checkValues(FunctionRef<void()> checks) {
  try {
    checks();
  } catch (const Error& error) {
    throw ValueFault(error);
  }
}

void withLocation(Location location, FunctionRef<void()> work) {
  try {
    work();
  } catch (const Error& error) {
    if (!error.file().empty()) throw;
    throw Error(error.message(), location);
  }
}

std::string suggest(std::string_view word, const Strings& candidates) {
  constexpr int kLongestWord = 80;
  if (count(word) > kLongestWord) return "";
  const std::string* best = nullptr;
  int bestDistance = std::max(1, count(word) / 3) + 1;
  for (const std::string& candidate : candidates) {
    if (std::abs(count(candidate) - count(word)) >= bestDistance) continue;
    // Swapped letters count as one slip.
    const int distance = editDistance(word, candidate) - (std::ranges::is_permutation(word, candidate) ? 1 : 0);
    if (distance >= bestDistance) continue;
    best = &candidate;
    bestDistance = distance;
  }
  return best ? str("; did you mean '{}'?", *best) : "";
}

std::string counted(int64_t count, std::string_view noun) { return str("{} {}{}", count, noun, count == 1 ? "" : "s"); }

Strings abridged(Strings items) {
  if (items.size() <= kMostListed) return items;
  items[kMostListed] = str("{} more", items.size() - kMostListed);
  items.resize(kMostListed + 1);
  return items;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string join(const Ints& numbers, std::string_view separator) {
  return join(mapped(numbers, [](int64_t n) { return n == dynamic ? "?" : std::to_string(n); }), separator);
}

std::string join(const Types& types, std::string_view separator) {
  return join(mapped(types, [](Type type) { return type.str(); }), separator);
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find(separator, begin), text.size());
    if (end > begin) parts.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

std::string replaceAll(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::optional<int64_t> parseInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<int64_t> checkedAdd(int64_t left, int64_t right) {
  int64_t sum = 0;
  return __builtin_add_overflow(left, right, &sum) ? std::nullopt : std::optional(sum);
}

std::optional<int64_t> checkedMultiply(int64_t left, int64_t right) {
  int64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? std::nullopt : std::optional(product);
}

int64_t floorDiv(int64_t left, int64_t right) {
  if (right == 0 || right == -1) return wrappingMultiply(left, right);
  return left / right - (left % right != 0 && (left < 0) != (right < 0) ? 1 : 0);
}

int64_t ceilDiv(int64_t left, int64_t right) { return floorDiv(left, right) + (floorMod(left, right) != 0 ? 1 : 0); }

int64_t floorMod(int64_t left, int64_t right) {
  if (right == 0 || right == -1) return 0;
  const int64_t rest = left % right;
  return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
}

Ints positionsIn(const Ints& numbers, int64_t count) {
  return mapped(iota(count), [&](int64_t number) -> int64_t { return indexOf(numbers, number); });
}

Ints iota(int64_t count) {
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace weft
