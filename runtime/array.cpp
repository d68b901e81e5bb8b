#include "runtime/array.h"

#include <cmath>
#include <cstring>

#include "ir/support.h"

namespace weft {
namespace {

constexpr int64_t kAlignment = 64;
constexpr int64_t kLargestPrintedWhole = 1000;
constexpr int64_t kEdgeItems = 3;

int64_t checkedSize(const Shape& shape) {
  if (anyOf(shape, [](int64_t extent) { return extent < 0; }))
    fail("an array cannot have the extents [{}]", join(shape));
  return product(shape);
}

class Printer {
 public:
  explicit Printer(const Array& array) : array_(array) {}

  std::string run() {
    print(0, 0);  // once to find the widest element
    return print(0, 0);
  }

 private:
  std::string print(int axis, int64_t start) {
    const Shape& shape = array_.shape();
    if (axis == count(shape)) {
      const std::string text = array_.at(start).str(array_.dtype());
      width_ = std::max(width_, text.size());
      return std::string(width_ - text.size(), ' ') + text;
    }
    const bool abridges = array_.size() > kLargestPrintedWhole && shape[axis] > 2 * kEdgeItems;
    Strings parts;
    for (int64_t at = 0; at < shape[axis]; ++at) {
      if (abridges && at == kEdgeItems) {
        parts.emplace_back("...");
        at = shape[axis] - kEdgeItems;
      }
      parts.push_back(print(axis + 1, start * shape[axis] + at));
    }
    const size_t below = shape.size() - axis - 1;
    return "[" + join(parts, below == 0 ? " " : std::string(below, '\n') + std::string(axis + 1, ' ')) + "]";
  }

  const Array& array_;
  size_t width_ = 0;
};

bool areClose(double actual, double expected, Tolerance tolerance) {
  if (!std::isfinite(actual) || !std::isfinite(expected))
    return actual == expected || (std::isnan(actual) && std::isnan(expected));
  return std::fabs(actual - expected) <= tolerance.absolute + tolerance.relative * std::fabs(expected);
}

}  // namespace

Array::Array(DType type, Shape shape, void* data, bool isReadOnly)
    : type_(type), shape_(std::move(shape)), size_(checkedSize(shape_)), data_(data), isReadOnly_(isReadOnly) {}

Array::Array(DType type, Shape shape) : Array(type, std::move(shape), nullptr, false) {
  size_t room = numBytes() + kAlignment;
  data_ = std::calloc(room, 1);
  if (!data_) fail("there is no memory for an array of type {}, which takes {} bytes", typeName(), numBytes());
  owner_.reset(data_, std::free);
  std::align(kAlignment, numBytes(), data_, room);
}

Array Array::scalar(DType type, Scalar value) {
  Array array(type, {});
  array.set(0, value);
  return array;
}

Array Array::reinterpreted(DType type) const {
  if (bitWidth(type) != bitWidth(type_)) fail("an array of type {} cannot be viewed as {}", typeName(), nameOf(type));
  Array view = *this;
  view.type_ = type;
  return view;
}

void Array::requireAccess(DType type, bool writes) const {
  if (type == DType::U16 && isHalf(type_)) type = type_;
  if (type != type_) fail("the array holds {}, not {}", nameOf(type_), nameOf(type));
  if (writes && isReadOnly_) fail("the array is a view of constant elements");
}

Scalar Array::at(int64_t position) const {
  if (position < 0 || position >= size_) fail("there is no element {} in an array of type {}", position, typeName());
  return Scalar::load(static_cast<const char*>(data_) + position * byteSize(type_), type_);
}

void Array::set(int64_t position, Scalar value) const {
  requireAccess(type_, true);
  at(position);
  value.store(static_cast<char*>(data_) + position * byteSize(type_), type_);
}

Array Array::copy() const {
  Array fresh(type_, shape_);
  if (size_ > 0) std::memcpy(fresh.data_, data_, numBytes());
  return fresh;
}

Array Array::reshaped(Shape shape) const {
  if (checkedSize(shape) != size_) fail("cannot reshape {} to [{}]", counted(size_, "element"), join(shape));
  Array same = *this;
  same.shape_ = std::move(shape);
  return same;
}

std::string Array::typeName() const { return weft::str("{}[{}]", nameOf(type_), join(shape_)); }
std::string Array::str() const { return size_ == 0 ? "[]" : Printer(*this).run(); }

std::string firstDifference(const Array& actual, const Array& expected, Tolerance tolerance) {
  const DType type = expected.dtype();
  if (actual.dtype() != type || actual.shape() != expected.shape())
    return str("the type is {}, not {}", actual.typeName(), expected.typeName());
  for (int64_t at = 0; at < expected.size(); ++at) {
    const auto [got, wanted] = std::pair(actual.at(at), expected.at(at));
    if (isFloat(type) ? areClose(got.asFloat(), wanted.asFloat(), tolerance) : got == wanted) continue;
    Ints index = expected.shape();
    for (int64_t rest = at, axis = count(index) - 1; axis >= 0; --axis)
      rest /= std::exchange(index[axis], rest % index[axis]);
    return str("element [{}] is {}, not {}", join(index), got.str(type), wanted.str(type));
  }
  return "";
}

}  // namespace weft
