#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scalar.h"

namespace weft {

class Context;
class Type;
using Types = std::vector<Type>;

enum class TypeKind : uint8_t { Integer, Index, Float, Tensor, MemRef, Vector, UnrankedTensor, Function, Foreign };

/// Element (i, j, ...) of a memref lies at `offset + i * strides[0] + j * strides[1] + ...`.
struct Layout {
  Ints strides;
  int64_t offset = 0;

  static Layout rowMajor(const Shape& shape);
  bool operator==(const Layout&) const = default;
};

/// A handle to a type that its context has interned, so that equal types are equal pointers.
class Type {
 public:
  Type() = default;

  static Type of(Context& context, DType type);
  static Type index(Context& context);
  /// `siN`, which differs from `iN` only in its spelling.
  static Type explicitlySigned(Context& context, DType type);
  static Type tensor(const Shape& shape, Type element);
  static Type unrankedTensor(Type element);
  static Type memref(const Shape& shape, Type element, const std::optional<Layout>& layout = std::nullopt);
  static Type vector(int64_t lanes, Type element);
  static Type function(Context& context, const Types& inputs, const Types& results);
  /// A type that weft keeps as text.
  static Type foreign(Context& context, std::string spelling);

  explicit operator bool() const { return storage_ != nullptr; }
  bool operator==(const Type&) const = default;
  const void* identity() const { return storage_; }

  TypeKind kind() const { return storage_->kind; }
  Context& context() const { return *storage_->context; }
  const std::string& str() const { return storage_->spelling; }

  bool isIndex() const { return kind() == TypeKind::Index; }
  bool isFloat() const { return kind() == TypeKind::Float; }
  bool isInteger() const { return kind() == TypeKind::Integer; }
  bool isBool() const { return isInteger() && dtype() == DType::Bool; }
  bool isSignless() const { return isIndex() || (isInteger() && str()[0] == 'i'); }
  bool isScalar() const { return kind() <= TypeKind::Float; }
  bool isTensor() const { return kind() == TypeKind::Tensor; }
  bool isMemRef() const { return kind() == TypeKind::MemRef; }
  bool isVector() const { return kind() == TypeKind::Vector; }
  /// A ranked tensor or a memref.
  bool isArray() const { return isTensor() || isMemRef(); }

  /// The type of the elements. A scalar is its own element, and has rank 0.
  Type element() const { return storage_->element ? Type(storage_->element) : *this; }
  DType dtype() const { return storage_->dtype; }
  const Shape& shape() const { return storage_->shape; }
  int rank() const { return static_cast<int>(shape().size()); }
  int numDynamic() const noexcept;
  bool isStatic() const { return numDynamic() == 0; }
  /// The product of the extents, or `dynamic`.
  int64_t numElements() const;
  int64_t numBytes() const { return numElements() * byteSize(dtype()); }
  bool hasLayout() const { return storage_->layout.has_value(); }
  Layout layout() const { return storage_->layout.value_or(Layout::rowMajor(shape())); }

  Type withElement(Type element) const;
  const Types& inputs() const { return storage_->inputs; }
  const Types& results() const { return storage_->results; }

  struct Storage {
    TypeKind kind;
    std::string spelling;
    DType dtype = DType::I64;
    const Storage* element = nullptr;
    Shape shape = {};
    std::optional<Layout> layout = {};
    Types inputs = {};
    Types results = {};
    Context* context = nullptr;
  };

 private:
  explicit Type(const Storage* storage) : storage_(storage) {}
  static Type shaped(TypeKind kind, const Shape& shape, Type element, const std::optional<Layout>& layout);
  static Type intern(Context& context, Storage storage);

  const Storage* storage_ = nullptr;
};

/// Whether two extents, or two shapes, can be equal at run time.
inline bool compatible(int64_t left, int64_t right) { return left == right || left == dynamic || right == dynamic; }
bool compatible(const Shape& left, const Shape& right);
/// Whether the types are of one kind and element type, and differ at most in where they say `?`.
bool compatible(Type left, Type right);
/// The product of extents that may be `dynamic`. Throws an Error where it passes weft's limit on elements.
int64_t product(const Shape& extents);

}  // namespace weft
