#include "ir/attribute.h"

#include "ir/context_tables.h"
#include "ir/support.h"

namespace weft {
namespace {

// Smaller constants are not worth a search for their users.
constexpr size_t kLargeConstantBytes = size_t{64} << 10;

template <class Plain>
void appendBytes(std::string& key, const Plain& value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Parts are interned already, so their addresses stand for their contents.
std::string keyOf(const Attr::Storage& storage) {
  std::string key(1, static_cast<char>(storage.kind));
  if (storage.type) appendBytes(key, storage.type);
  if (storage.kind == AttrKind::Number) appendBytes(key, storage.scalar);
  if (storage.kind == AttrKind::Map) key += storage.map.str();
  for (int64_t number : storage.ints) appendBytes(key, number);
  for (Attr item : storage.items) appendBytes(key, item);
  for (const NamedAttr& entry : storage.entries) {
    appendBytes(key, entry.value);
    appendBytes(key, entry.name.size());
    key += entry.name;
  }
  if (storage.kind != AttrKind::Dense) return key + storage.text;
  // The elements may be large, so they are hashed here once and never copied.
  appendBytes(key, std::hash<std::string>()(storage.text));
  return key;
}

}  // namespace

Attr Attr::intern(Context& context, Storage storage) {
  auto& attributes = context.tables().attributes;
  std::string key = keyOf(storage);
  for (auto known = attributes.end(); storage.kind == AttrKind::Dense &&
                                      (known = attributes.find(key)) != attributes.end() &&
                                      known->second.text != storage.text;)
    key += '+';
  const auto [entry, isNew] = attributes.try_emplace(std::move(key), std::move(storage));
  if (isNew && entry->second.kind == AttrKind::Dense && entry->second.text.size() >= kLargeConstantBytes)
    context.tables().largeConstants.push_back(&entry->second);
  Attr attr;
  attr.storage_ = &entry->second;
  return attr;
}

Attr Attr::unit(Context& context) { return intern(context, {AttrKind::Unit}); }

Attr Attr::number(Type type, Scalar value) {
  return intern(type.context(), {AttrKind::Number, type, value.fitted(type.dtype())});
}

Attr Attr::integer(Context& context, int64_t value) {
  return number(Type::of(context, DType::I64), Scalar::ofInt(value));
}

Attr Attr::boolean(Context& context, bool value) {
  return number(Type::of(context, DType::Bool), Scalar::ofInt(value ? 1 : 0));
}

Attr Attr::string(Context& context, std::string_view text) {
  return intern(context, {.kind = AttrKind::String, .text = std::string(text)});
}

Attr Attr::symbol(Context& context, std::string_view name) {
  return intern(context, {.kind = AttrKind::Symbol, .text = std::string(name)});
}

Attr Attr::foreign(Context& context, std::string_view spelling) {
  return intern(context, {.kind = AttrKind::Foreign, .text = std::string(spelling)});
}

Attr Attr::of(Type type) { return intern(type.context(), {AttrKind::Type, type}); }
Attr Attr::of(Context& context, const AffineMap& map) { return intern(context, {.kind = AttrKind::Map, .map = map}); }

Attr Attr::array(Context& context, const Attrs& items) {
  Storage storage{.kind = AttrKind::Array, .items = items};
  if (allOf(items, [](Attr item) { return item.isInteger(); })) {
    storage.ints = mapped(items, [](Attr item) { return item.scalar().asInt(); });
  }
  return intern(context, std::move(storage));
}

Attr Attr::integers(Context& context, const Ints& values) {
  return array(context, mapped(values, [&](int64_t value) { return integer(context, value); }));
}

Attr Attr::strings(Context& context, const Strings& texts) {
  return array(context, mapped(texts, [&](const std::string& text) { return string(context, text); }));
}

Attr Attr::intArray(Type element, const Ints& values) {
  return intern(element.context(), {.kind = AttrKind::IntArray, .type = element, .ints = values});
}

Attr Attr::dictionary(Context& context, NamedAttrs entries) {
  std::sort(entries.begin(), entries.end(), [](const NamedAttr& a, const NamedAttr& b) { return a.name < b.name; });
  return intern(context, {.kind = AttrKind::Dictionary, .entries = std::move(entries)});
}

Attr Attr::dense(Type type, std::string bytes) {
  const size_t size = byteSize(type.dtype());
  const bool allEqual =
      bytes.size() >= size && bytes.compare(size, std::string::npos, bytes, 0, bytes.size() - size) == 0;
  if (allEqual || bytes.empty()) bytes.resize(size);
  const Scalar first = Scalar::load(bytes.data(), type.dtype());
  return intern(type.context(), {AttrKind::Dense, type, first, std::move(bytes)});
}

Attr Attr::splat(Type type, Scalar value) {
  if (type.isScalar()) return number(type, value);
  std::string bytes(byteSize(type.dtype()), '\0');
  value.store(bytes.data(), type.dtype());
  return dense(type, std::move(bytes));
}

const Attr::Storage& Attr::storage() const {
  static const Storage kAbsent{AttrKind::Unit};
  return storage_ ? *storage_ : kAbsent;
}

bool Attr::is(AttrKind kind) const noexcept { return storage_ && storage_->kind == kind; }
Type Attr::type() const noexcept { return storage().type; }
Scalar Attr::scalar() const noexcept { return storage().scalar; }
const std::string& Attr::text() const noexcept { return storage().text; }
const Attrs& Attr::items() const noexcept { return storage().items; }
const Ints& Attr::ints() const noexcept { return storage().ints; }
const NamedAttrs& Attr::entries() const noexcept { return storage().entries; }
const AffineMap& Attr::map() const noexcept { return storage().map; }

bool Attr::isSplat() const noexcept {
  return is(AttrKind::Number) || (is(AttrKind::Dense) && count(text()) == byteSize(type().dtype()));
}

bool Attr::holdsInts() const noexcept {
  return is(AttrKind::IntArray) || (is(AttrKind::Array) && ints().size() == items().size());
}

Strings Attr::texts() const {
  return mapped(items(), [](Attr item) { return item.text(); });
}

Attr Attr::get(std::string_view name) const noexcept {
  const NamedAttr* entry = findNamed(entries(), name);
  return entry ? entry->value : Attr();
}

Scalar Attr::element(int64_t position) const {
  return isSplat() ? scalar() : Scalar::load(text().data() + position * byteSize(type().dtype()), type().dtype());
}

}  // namespace weft
