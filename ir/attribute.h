#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "affine.h"
#include "type.h"

namespace weft {

enum class AttrKind : uint8_t { Unit, Number, String, Symbol, Type, Array, IntArray, Dictionary, Map, Dense, Foreign };

class Attr;
struct NamedAttr;
using Attrs = std::vector<Attr>;
using NamedAttrs = std::vector<NamedAttr>;

/// A handle to a compile-time value that its context has interned. An accessor of another kind gives an empty value.
class Attr {
 public:
  Attr() = default;

  static Attr unit(Context& context);
  static Attr number(Type type, Scalar value);
  static Attr integer(Context& context, int64_t value);
  static Attr boolean(Context& context, bool value);
  static Attr string(Context& context, std::string_view text);
  static Attr symbol(Context& context, std::string_view name);
  static Attr of(Type type);
  static Attr of(Context& context, const AffineMap& map);
  static Attr array(Context& context, const Attrs& items);
  /// `[1, 2]`
  static Attr integers(Context& context, const Ints& values);
  /// `["a", "b"]`
  static Attr strings(Context& context, const std::vector<std::string>& texts);
  /// `array<i64: 1, 2>`
  static Attr intArray(Type element, const Ints& values);
  static Attr dictionary(Context& context, NamedAttrs entries);
  /// The elements of a static tensor or a vector in row-major order, or one element that they all equal.
  static Attr dense(Type type, std::string bytes);
  /// A number, or for a shaped type that number in every element.
  static Attr splat(Type type, Scalar value);
  /// An attribute that weft keeps as text.
  static Attr foreign(Context& context, std::string_view spelling);

  explicit operator bool() const { return storage_ != nullptr; }
  bool operator==(const Attr&) const = default;
  const void* identity() const { return storage_; }
  bool is(AttrKind kind) const noexcept;

  /// The type of a number or of dense elements, or the type that the attribute holds.
  Type type() const noexcept;
  /// A number, or the first dense element.
  Scalar scalar() const noexcept;
  bool isInteger() const { return is(AttrKind::Number) && !type().isFloat(); }
  /// Whether this is a number, or dense elements that are all equal.
  bool isSplat() const noexcept;
  /// A string, a symbol's name, a foreign spelling, or the bytes of dense elements.
  const std::string& text() const noexcept;
  const Attrs& items() const noexcept;
  /// The integers of either kind of array.
  const Ints& ints() const noexcept;
  bool holdsInts() const noexcept;
  std::vector<std::string> texts() const;
  const NamedAttrs& entries() const noexcept;
  Attr get(std::string_view name) const noexcept;
  const AffineMap& map() const noexcept;
  Scalar element(int64_t position) const;

  std::string str() const;

  struct Storage;

 private:
  static Attr intern(Context& context, Storage storage);
  const Storage& storage() const;

  const Storage* storage_ = nullptr;
};

struct NamedAttr {
  std::string name;
  Attr value;
};

}  // namespace weft
