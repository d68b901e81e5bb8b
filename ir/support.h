// Formatting, errors and small algorithms for weft's own sources. Not public: it brings in fmt.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "ir/op.h"

template <>
struct fmt::formatter<weft::Type> : fmt::formatter<fmt::string_view> {
  auto format(weft::Type type, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(type.str(), context);
  }
};

namespace weft {

template <class... Arguments>
std::string str(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  return fmt::vformat(format, fmt::make_format_args(arguments...));
}

[[noreturn]] void throwError(Location location, fmt::string_view format, fmt::format_args arguments);
[[noreturn]] void throwErrorAbout(const Op* op, fmt::string_view format, fmt::format_args arguments);

template <class... Arguments>
[[noreturn]] void fail(Location location, fmt::format_string<const Arguments&...> format,
                       const Arguments&... arguments) {
  throwError(location, format, fmt::make_format_args(arguments...));
}

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  throwError({}, format, fmt::make_format_args(arguments...));
}

/// Fails at the op unless the condition holds. The message continues a sentence that starts with the op's name.
template <class... Arguments>
void require(bool condition, const Op* op, fmt::format_string<const Arguments&...> format,
             const Arguments&... arguments) {
  if (!condition) throwErrorAbout(op, format, fmt::make_format_args(arguments...));
}

/// A fault that depends on values, such as an index out of bounds. A pass that finds the values brings it to light,
/// but is not to blame.
class ValueFault : public Error {
 public:
  explicit ValueFault(const Error& error) : Error(error) {}
};
/// Runs the checks, and makes an Error of theirs a ValueFault.
void checkValues(FunctionRef<void()> checks);

/// Runs `work`, and gives an error that has no place of its own this one.
void withLocation(Location location, FunctionRef<void()> work);

using Strings = std::vector<std::string>;

/// "; did you mean 'x'?" for the candidate nearest to the word, or nothing where none is near.
std::string suggest(std::string_view word, const Strings& candidates);
/// "1 row", "2 rows".
std::string counted(int64_t count, std::string_view noun);
/// Names in generated source are cut to this length, so that a call with a few of them fits a line.
inline constexpr size_t kLongestName = 32;
/// A message or a comment lists no more items than this.
inline constexpr size_t kMostListed = 6;
/// The first few items, and "3 more" for any others.
Strings abridged(Strings items);
std::string join(const Strings& parts, std::string_view separator = ", ");
std::string join(const Ints& numbers, std::string_view separator = ", ");
std::string join(const Types& types, std::string_view separator = ", ");
/// The parts between separators, without the empty ones.
Strings split(std::string_view text, char separator);
std::string replaceAll(std::string text, std::string_view from, std::string_view to);
std::optional<int64_t> parseInteger(std::string_view text);

std::optional<int64_t> checkedAdd(int64_t left, int64_t right);
std::optional<int64_t> checkedMultiply(int64_t left, int64_t right);
/// Division that is total, as in generated code: a divisor of 0 gives 0, and the one overflow wraps.
int64_t floorDiv(int64_t left, int64_t right);
int64_t ceilDiv(int64_t left, int64_t right);
int64_t floorMod(int64_t left, int64_t right);
inline int64_t roundUp(int64_t value, int64_t multiple) { return ceilDiv(value, multiple) * multiple; }

inline int64_t floorPowerOfTwo(int64_t positive) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(positive)));
}

/// 0, 1, ..., count - 1.
Ints iota(int64_t count);
/// Where each of 0, 1, ..., count - 1 stands among the numbers, or -1.
Ints positionsIn(const Ints& numbers, int64_t count);

template <class Range>
int count(const Range& range) {
  return static_cast<int>(std::size(range));
}

// The searches are plain loops, since the standard library unrolls its own at each of their many uses.
template <class Range, class Item>
int indexOf(const Range& range, const Item& item) {
  int position = 0;
  for (const auto& each : range) {
    if (each == item) return position;
    ++position;
  }
  return -1;
}

template <class Range, class Item>
bool contains(const Range& range, const Item& item) {
  return indexOf(range, item) >= 0;
}

template <class Range, class Predicate>
bool anyOf(const Range& range, Predicate predicate) {
  for (const auto& item : range) {
    if (predicate(item)) return true;
  }
  return false;
}

template <class Range, class Predicate>
bool allOf(const Range& range, Predicate predicate) {
  return !anyOf(range, [&](const auto& item) { return !predicate(item); });
}

template <class Range, class Function>
auto mapped(const Range& range, Function function) {
  std::vector<std::decay_t<decltype(function(*std::begin(range)))>> results;
  results.reserve(std::size(range));
  for (const auto& item : range) results.push_back(function(item));
  return results;
}

/// The row of a table that has this `name`, or null.
template <class Table>
auto findNamed(const Table& table, std::string_view name) -> decltype(&*std::begin(table)) {
  for (const auto& row : table) {
    if (row.name == name) return &row;
  }
  return nullptr;
}

template <class Table>
Strings namesOf(const Table& table) {
  return mapped(table, [](const auto& row) { return std::string(row.name); });
}

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

template <class Item>
std::vector<Item> operator+(std::vector<Item> items, const std::vector<Item>& more) {
  append(items, more);
  return items;
}

template <class Item>
std::vector<Item> subrange(const std::vector<Item>& items, int first, int length = -1) {
  return {items.begin() + first, length < 0 ? items.end() : items.begin() + first + length};
}

}  // namespace weft
