// Dense row-major arrays, which either own their memory or are views of the caller's, and `.npy` files.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "../ir/error.h"
#include "../ir/scalar.h"

namespace weft {

template <class T>
constexpr DType dtypeOf() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "an element is a bool, an integer, a float or a double");
  if (std::is_same_v<std::remove_cv_t<T>, bool>) return DType::Bool;
  using enum NumberKind;
  return dtypeWith(std::is_floating_point_v<T> ? Float : std::is_signed_v<T> ? Signed : Unsigned, 8 * sizeof(T));
}

/// Copies of an Array share its elements; `copy` makes new ones. A scalar is an array of rank 0.
class Array {
 public:
  Array() = default;
  /// Filled with zeros. Throws an Error where there is no memory for it.
  Array(DType type, Shape shape);

  /// A view of memory that must outlive it. A view of const elements cannot be written.
  template <class T>
  static Array view(T* data, Shape shape) {
    return {dtypeOf<T>(), std::move(shape), const_cast<std::remove_const_t<T>*>(data), std::is_const_v<T>};
  }

  /// A copy of the values, in this shape.
  template <class T>
  static Array of(Shape shape, std::initializer_list<T> values) {
    return view(values.begin(), {static_cast<int64_t>(values.size())}).reshaped(std::move(shape)).copy();
  }

  static Array scalar(DType type, Scalar value);

  DType dtype() const { return type_; }
  const Shape& shape() const { return shape_; }
  int64_t size() const { return size_; }
  int64_t numBytes() const { return size_ * byteSize(type_); }
  bool isReadOnly() const { return isReadOnly_; }
  void* data() const { return data_; }

  /// The elements. Throws an Error if they are of another type. Those of f16 and bf16 are `uint16_t`.
  template <class T>
  std::span<T> elements() const {
    requireAccess(dtypeOf<T>(), !std::is_const_v<T>);
    return {static_cast<T*>(data_), static_cast<size_t>(size_)};
  }

  /// The element at this row-major position.
  Scalar at(int64_t position) const;
  void set(int64_t position, Scalar value) const;

  Array copy() const;
  /// The same elements in another shape.
  Array reshaped(Shape shape) const;
  /// The same bytes as another type of that size, such as a view of `uint16_t` as f16.
  Array reinterpreted(DType type) const;
  /// `f32[2, 3]`
  std::string typeName() const;
  /// The elements as NumPy prints them, with the middle of a large array left out.
  std::string str() const;

 private:
  Array(DType type, Shape shape, void* data, bool isReadOnly);
  void requireAccess(DType type, bool writes) const;

  DType type_ = DType::F32;
  Shape shape_ = {0};
  int64_t size_ = 0;
  void* data_ = nullptr;
  std::shared_ptr<void> owner_;
  bool isReadOnly_ = false;
};

using Arrays = std::vector<Array>;

/// Reads versions 1 to 3, in either order of axes and of bytes. `name` is for messages.
Array parseNpy(std::string_view bytes, std::string_view name);
std::string toNpy(const Array& array);
Array loadNpy(const std::string& path);
/// The arrays of an archive that `numpy.savez` wrote, by name.
std::map<std::string, Array> loadNpz(const std::string& path);
void saveNpy(const std::string& path, const Array& array);

/// Floats may differ by `absolute + relative * |expected|`. NaN equals NaN.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

/// The first difference, with its index and both values; empty if there is none.
std::string firstDifference(const Array& actual, const Array& expected, Tolerance tolerance = {});

}  // namespace weft
