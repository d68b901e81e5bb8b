// Arrays in a function that `jit` builds, and what can be computed from them. The rules are those of `array` ops.
#pragma once

#include "kernel.h"

namespace weft {

/// The type of an argument for `jit`.
struct Spec {
  DType dtype;
  /// Nothing for a scalar.
  std::optional<Shape> shape;
  std::string name = {};

  /// The name that it has in the generated source.
  Spec named(std::string chosen) const { return {dtype, shape, std::move(chosen)}; }
};

/// `f32({dynamic, 64})` is a tensor, `f32()` a scalar, and `f32` itself an element type.
struct ElementType {
  DType dtype;

  Spec operator()() const { return {dtype, std::nullopt}; }
  Spec operator()(Shape shape) const { return {dtype, std::move(shape)}; }
};

inline constexpr ElementType f32{DType::F32}, f64{DType::F64}, f16{DType::F16}, bf16{DType::BF16}, i1{DType::Bool};
inline constexpr ElementType i8{DType::I8}, i16{DType::I16}, i32{DType::I32}, i64{DType::I64};
inline constexpr ElementType ui8{DType::U8}, ui16{DType::U16}, ui32{DType::U32}, ui64{DType::U64};

class Operand;

/// A value of the function that `jit` is building. It is valid only until `jit` returns.
class Tensor {
 public:
  struct Trace;
  class Subscript;
  class Part;
  class Bound;
  class Extents;
  Tensor(Trace* trace, int id) : trace_(trace), id_(id) {}

  Tensor(const Tensor&) = default;
  /// Not for temporaries, where it would change nothing.
  Tensor& operator=(const Tensor&) & = default;

  DType dtype() const;
  Shape shape() const;
  /// The shape with run-time values in place of `dynamic`.
  Extents extents(CallSite site = {}) const;
  /// NumPy's `x[a, b]`. On a variable, the result can be assigned to, which gives the variable a new value.
  template <class... Rest>
  Tensor operator()(const Subscript& first, const Rest&... rest) const&;
  template <class... Rest>
  Part operator()(const Subscript& first, const Rest&... rest) &;
  Tensor operator[](const Subscript& only) const&;
  Part operator[](const Subscript& only) &;
  /// Names the value in the generated source.
  Tensor named(std::string_view name) const;

 private:
  friend struct Trace;
  Trace* trace_;
  int id_;
};

/// A Tensor, a constant Array, or a number, which takes the element type of the tensor beside it.
class Operand {
 public:
  Operand(Tensor tensor, CallSite site = {}) : tensor_(tensor), site_(site) {}
  Operand(Array constant, CallSite site = {}) : constant_(std::move(constant)), site_(site) {}

  template <class Number>
  Operand(Number number, CallSite site = {}) requires std::is_arithmetic_v<Number>
      : constant_(Array::view(&number, {}).copy()), site_(site), isNumber_(true) {}

  CallSite site() const { return site_; }

 private:
  friend struct Tensor::Trace;
  std::optional<Tensor> tensor_;
  Array constant_;
  CallSite site_;
  bool isNumber_ = false;
};

using Tensors = std::vector<Tensor>;

/// Numbers and scalar tensors, such as `{dim(x, 0), 3}`.
class Tensor::Extents {
 public:
  Extents(std::initializer_list<Operand> extents, CallSite site = {}) : extents_(extents), site_(site) {}
  Extents(const Shape& shape = {}, CallSite site = {}) : extents_(shape.begin(), shape.end()), site_(site) {}

 private:
  friend struct Trace;
  friend class Tensor;
  std::vector<Operand> extents_;
  CallSite site_;
};

/// A bound of a range: a number, a scalar tensor, or `none` to leave it out.
class Tensor::Bound : public std::optional<Operand> {
 public:
  using std::optional<Operand>::optional;
};

inline constexpr std::nullopt_t none = std::nullopt;

/// An index, which drops its axis, a tensor of indices, or what `range`, `all` and `newaxis` give.
class Tensor::Subscript {
 public:
  enum class Kind : uint8_t { Index, Range, NewAxis };

  Subscript(int64_t index, CallSite site = {}) : Subscript(Kind::Index, index, none, 1, site) {}
  Subscript(Tensor index, CallSite site = {}) : Subscript(Kind::Index, index, none, 1, site) {}
  Subscript(Kind kind, Bound start, Bound stop, int64_t step, CallSite site)
      : kind_(kind), start_(std::move(start)), stop_(std::move(stop)), step_(step), site_(site) {}

 private:
  friend struct Trace;
  Kind kind_;
  Bound start_;
  Bound stop_;
  int64_t step_;
  CallSite site_;
};

/// `start:stop:step`
inline Tensor::Subscript range(const Tensor::Bound& start, const Tensor::Bound& stop, int64_t step = 1,
                               CallSite site = {}) {
  return {Tensor::Subscript::Kind::Range, start, stop, step, site};
}
inline Tensor::Subscript all(CallSite site = {}) { return range(none, none, 1, site); }
inline Tensor::Subscript newaxis(CallSite site = {}) { return {Tensor::Subscript::Kind::NewAxis, none, none, 1, site}; }

Tensor slice(const Operand& a, const std::vector<Tensor::Subscript>& subscripts);
/// `a` with that part replaced by the values, broadcast.
Tensor update(const Operand& a, const std::vector<Tensor::Subscript>& subscripts, const Operand& values);

/// What subscripts give on a variable. `x(0, all()) = 1` is `x = update(x, {0, all()}, 1)`.
class Tensor::Part : public Tensor {
 public:
  Part(Tensor& whole, std::vector<Subscript> subscripts)
      : Tensor(slice(whole, subscripts)), whole_(&whole), subscripts_(std::move(subscripts)) {}
  Part(const Part&) = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator,bugprone-unhandled-self-assignment): the temporary stands for the
  // whole
  void operator=(const Operand& values) && { *whole_ = update(*whole_, subscripts_, values); }
  /// One that was kept in a variable is a Tensor like any other.
  Tensor& operator=(const Tensor& other) & { return Tensor::operator=(other); }
  Tensor& operator=(const Part& other) & { return Tensor::operator=(other); }
  // NOLINTEND(misc-unconventional-assign-operator,bugprone-unhandled-self-assignment)

 private:
  Tensor* whole_;
  std::vector<Subscript> subscripts_;
};

template <class... Rest>
Tensor Tensor::operator()(const Subscript& first, const Rest&... rest) const& {
  return slice(*this, {first, rest...});
}
template <class... Rest>
Tensor::Part Tensor::operator()(const Subscript& first, const Rest&... rest) & {
  return {*this, {first, rest...}};
}
inline Tensor Tensor::operator[](const Subscript& only) const& { return (*this)(only); }
inline Tensor::Part Tensor::operator[](const Subscript& only) & { return (*this)(only); }

/// `array.NAME`, for any elementwise op, an embedder's own included.
Tensor elementwise(std::string_view name, const std::vector<Operand>& operands);

// clang-format off
#define WEFT_UNARY(function, op) inline Tensor function(const Operand& a) { return elementwise(op, {a}); }
#define WEFT_BINARY(function, op) \
  inline Tensor function(const Operand& a, const Operand& b) { return elementwise(op, {a, b}); }
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator's sign
#define WEFT_OPERATOR(sign, op) \
  WEFT_BINARY(operator sign, op) \
  inline Tensor& operator sign##=(Tensor& a, const Operand& b) { return a = elementwise(op, {Operand(a, b.site()), b}); } \
  inline void operator sign##=(Tensor::Part&& a, const Operand& b) { \
    const Tensor values = elementwise(op, {Operand(a, b.site()), b}); \
    std::move(a) = Operand(values, b.site()); \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define WEFT_1(name) WEFT_UNARY(name, #name)
#define WEFT_2(name) WEFT_BINARY(name, #name)
WEFT_1(abs) WEFT_1(sign) WEFT_1(floor) WEFT_1(ceil) WEFT_1(trunc) WEFT_1(round) WEFT_1(roundeven) WEFT_1(sqrt)
WEFT_1(rsqrt) WEFT_1(exp) WEFT_1(exp2) WEFT_1(expm1) WEFT_1(log) WEFT_1(log1p) WEFT_1(log2) WEFT_1(log10) WEFT_1(sin)
WEFT_1(cos) WEFT_1(tan) WEFT_1(asin) WEFT_1(acos) WEFT_1(atan) WEFT_1(sinh) WEFT_1(cosh) WEFT_1(tanh) WEFT_1(asinh)
WEFT_1(acosh) WEFT_1(atanh) WEFT_1(erf) WEFT_1(isnan) WEFT_1(isinf) WEFT_1(relu) WEFT_1(sigmoid)
WEFT_2(mod) WEFT_2(rem) WEFT_2(pow) WEFT_2(min) WEFT_2(max) WEFT_2(atan2) WEFT_2(copysign)
WEFT_UNARY(operator-, "neg") WEFT_UNARY(operator~, "not")
WEFT_OPERATOR(+, "add") WEFT_OPERATOR(-, "sub") WEFT_OPERATOR(*, "mul") WEFT_OPERATOR(/, "div") WEFT_OPERATOR(%, "rem")
WEFT_OPERATOR(&, "and") WEFT_OPERATOR(|, "or") WEFT_OPERATOR(^, "xor") WEFT_OPERATOR(<<, "shl") WEFT_OPERATOR(>>, "shr")
WEFT_BINARY(operator==, "eq") WEFT_BINARY(operator!=, "ne") WEFT_BINARY(operator<, "lt") WEFT_BINARY(operator<=, "le")
WEFT_BINARY(operator>, "gt") WEFT_BINARY(operator>=, "ge")
#undef WEFT_1
#undef WEFT_2
#undef WEFT_UNARY
#undef WEFT_BINARY
#undef WEFT_OPERATOR

inline Tensor where(const Operand& condition, const Operand& a, const Operand& b) {
  return elementwise("where", {condition, a, b});
}
// clang-format on
inline Tensor fma(const Operand& a, const Operand& b, const Operand& c) { return elementwise("fma", {a, b, c}); }
inline Tensor clip(const Operand& a, const Operand& low, const Operand& high) {
  return elementwise("clip", {a, low, high});
}
/// These three take any number that is not zero as true, and give `i1`.
Tensor operator!(const Operand& a);
Tensor operator&&(const Operand& a, const Operand& b);
Tensor operator||(const Operand& a, const Operand& b);
Tensor cast(const Operand& a, ElementType type);

/// One extent may be `dynamic`, and is what the others leave.
Tensor reshape(const Operand& a, const Tensor::Extents& extents);
/// The elements are copied into the kernel.
Tensor constant(const Operand& values);
/// Contiguous elements, such as a `std::vector` or `std::span`: one axis, unless a shape is given.
template <class Range>
Tensor constant(const Range& values, const std::optional<Shape>& shape = {},
                CallSite site = {}) requires std::is_arithmetic_v<std::remove_pointer_t<decltype(std::data(values))>> {
  const Array flat = Array::view(std::data(values), {static_cast<int64_t>(std::size(values))});
  return shape ? reshape(Operand(flat, site), {*shape, site}) : constant(Operand(flat, site));
}
Tensor broadcast(const Operand& a, const Tensor::Extents& extents);
Tensor zeros(const Tensor::Extents& extents, ElementType type);
/// Each element is its index along the axis.
Tensor iota(const Tensor::Extents& extents, int64_t axis, ElementType type = i64);
inline Tensor arange(const Operand& count, ElementType type = i64) { return iota({{count}, count.site()}, 0, type); }
/// The extent of an axis as a scalar of i64, even where it is `dynamic`.
Tensor dim(Tensor a, int64_t axis, CallSite site = {});
Tensor matmul(const Operand& a, const Operand& b);
Tensor einsum(std::string_view spec, const std::vector<Operand>& operands);
template <class... Rest>
Tensor einsum(std::string_view spec, const Operand& first, const Rest&... rest) {
  return einsum(spec, std::vector<Operand>{first, rest...});
}

/// A list that is empty has its default.
struct Convolution {
  Ints strides = {};
  Ints dilations = {};
  Ints low = {};
  Ints high = {};
  int64_t groups = 1;
  /// Allows Winograd's method, which rounds otherwise than a sum of products.
  bool reassoc = false;
};

Tensor conv(const Operand& x, const Operand& filters, const Convolution& how = {});

Tensor concat(const std::vector<Operand>& parts, int64_t axis = 0);
/// Without a permutation the axes are reversed.
Tensor transpose(const Operand& a, const Ints& permutation = {});
enum class Pad : uint8_t { Constant, Edge, Reflect, Wrap };
Tensor pad(const Operand& a, const Ints& low, const Ints& high, Pad mode = Pad::Constant);
Tensor pad(const Operand& a, const Ints& low, const Ints& high, const Operand& value);
/// The axes within a window come last. Without `axes` there is a size for each axis of `a`.
Tensor windows(const Operand& a, const Ints& sizes, const Ints& axes = {}, const Ints& strides = {},
               const Ints& dilations = {});

Tensor take(const Operand& a, const Operand& indices, int64_t axis = 0);
Tensor takeAlong(const Operand& a, const Operand& indices, int64_t axis);
enum class Combine : uint8_t { Set, Add, Mul, Min, Max };
Tensor scatter(const Operand& a, const Operand& indices, const Operand& values, Combine combine = Combine::Set,
               int64_t axis = 0);
/// Without axes they reduce over all.
Tensor reduceSum(const Operand& a, const Ints& axes = {}, bool keepDims = false);
Tensor reduceProd(const Operand& a, const Ints& axes = {}, bool keepDims = false);
Tensor reduceMean(const Operand& a, const Ints& axes = {}, bool keepDims = false);
Tensor reduceMin(const Operand& a, const Ints& axes = {}, bool keepDims = false);
Tensor reduceMax(const Operand& a, const Ints& axes = {}, bool keepDims = false);
Tensor reduceAny(const Operand& a, const Ints& axes = {}, bool keepDims = false);
Tensor reduceAll(const Operand& a, const Ints& axes = {}, bool keepDims = false);
Tensor argmin(const Operand& a, int64_t axis, bool keepDims = false);
Tensor argmax(const Operand& a, int64_t axis, bool keepDims = false);
Tensor cumsum(const Operand& a, int64_t axis = 0);
Tensor cumprod(const Operand& a, int64_t axis = 0);
Tensor softmax(const Operand& a, int64_t axis = -1);

/// Both are stable, and take NaN for the greatest. Where only a slice of the result is used, only that is computed.
enum class Direction : uint8_t { Ascending, Descending };
Tensor sort(const Operand& a, int64_t axis = -1, Direction direction = Direction::Ascending);
Tensor argsort(const Operand& a, int64_t axis = -1, Direction direction = Direction::Ascending);
/// The extents of these two depend on data. `nonzero` has a row for each axis of `a`.
Tensor compress(const Operand& a, const Operand& mask, int64_t axis = 0);
Tensor nonzero(const Operand& a);
/// A complex array has a last axis of 2.
Tensor fft(const Operand& z);
Tensor ifft(const Operand& z);
Tensor rfft(const Operand& a);
/// Floats in [0, 1), or integers of their whole range, from the seed and each element's position alone.
Tensor random(const Operand& seed, const Tensor::Extents& extents, ElementType type = f32);

}  // namespace weft
