// weft in a C++ program: compile text or C++ expressions, and call the result. Included as <weft/weft.h>.
#pragma once

#include <tuple>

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

inline constexpr ElementType f32{DType::F32}, f64{DType::F64}, i1{DType::Bool};
inline constexpr ElementType i8{DType::I8}, i16{DType::I16}, i32{DType::I32}, i64{DType::I64};
inline constexpr ElementType ui8{DType::U8}, ui16{DType::U16}, ui32{DType::U32}, ui64{DType::U64};

class Operand;

/// A value of the function that `jit` is building. It is valid only until `jit` returns.
class Tensor {
 public:
  struct Trace;
  Tensor(Trace* trace, int id) : trace_(trace), id_(id) {}

  DType dtype() const;
  Shape shape() const;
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

 private:
  friend struct Tensor::Trace;
  std::optional<Tensor> tensor_;
  Array constant_;
  CallSite site_;
  bool isNumber_ = false;
};

/// `array.NAME`, for any elementwise op, an embedder's own included.
Tensor elementwise(std::string_view name, const std::vector<Operand>& operands);

// clang-format off
#define WEFT_UNARY(function, op) inline Tensor function(const Operand& a) { return elementwise(op, {a}); }
#define WEFT_BINARY(function, op) \
  inline Tensor function(const Operand& a, const Operand& b) { return elementwise(op, {a, b}); }
#define WEFT_1(name) WEFT_UNARY(name, #name)
#define WEFT_2(name) WEFT_BINARY(name, #name)
WEFT_1(abs) WEFT_1(sign) WEFT_1(floor) WEFT_1(ceil) WEFT_1(trunc) WEFT_1(round) WEFT_1(roundeven) WEFT_1(sqrt)
WEFT_1(rsqrt) WEFT_1(exp) WEFT_1(exp2) WEFT_1(expm1) WEFT_1(log) WEFT_1(log1p) WEFT_1(log2) WEFT_1(log10) WEFT_1(sin)
WEFT_1(cos) WEFT_1(tan) WEFT_1(asin) WEFT_1(acos) WEFT_1(atan) WEFT_1(sinh) WEFT_1(cosh) WEFT_1(tanh) WEFT_1(asinh)
WEFT_1(acosh) WEFT_1(atanh) WEFT_1(erf) WEFT_1(isnan) WEFT_1(isinf)
WEFT_2(mod) WEFT_2(rem) WEFT_2(pow) WEFT_2(min) WEFT_2(max) WEFT_2(atan2) WEFT_2(copysign)
WEFT_UNARY(operator-, "neg") WEFT_UNARY(operator~, "not")
WEFT_BINARY(operator+, "add") WEFT_BINARY(operator-, "sub") WEFT_BINARY(operator*, "mul") WEFT_BINARY(operator/, "div")
WEFT_BINARY(operator&, "and") WEFT_BINARY(operator|, "or") WEFT_BINARY(operator^, "xor")
WEFT_BINARY(operator==, "eq") WEFT_BINARY(operator!=, "ne") WEFT_BINARY(operator<, "lt") WEFT_BINARY(operator<=, "le")
WEFT_BINARY(operator>, "gt") WEFT_BINARY(operator>=, "ge")
#undef WEFT_1
#undef WEFT_2
#undef WEFT_UNARY
#undef WEFT_BINARY

inline Tensor where(const Operand& condition, const Operand& a, const Operand& b) {
  return elementwise("where", {condition, a, b});
}
// clang-format on
inline Tensor fma(const Operand& a, const Operand& b, const Operand& c) { return elementwise("fma", {a, b, c}); }
Tensor cast(const Operand& a, ElementType type);
/// The extent of an axis as a scalar of i64, even where it is `dynamic`.
Tensor dim(Tensor a, int64_t axis, CallSite site = {});
Tensor matmul(const Operand& a, const Operand& b);
Tensor concat(const std::vector<Operand>& parts, int64_t axis = 0);
/// Without a permutation the axes are reversed.
Tensor transpose(const Operand& a, const Ints& permutation = {});
/// One extent may be `dynamic`.
Tensor reshape(const Operand& a, const Shape& shape);
/// Without axes they reduce over all.
Tensor reduceSum(const Operand& a, const Ints& axes = {}, bool keepDims = false);
Tensor reduceProd(const Operand& a, const Ints& axes = {}, bool keepDims = false);
Tensor reduceMean(const Operand& a, const Ints& axes = {}, bool keepDims = false);
Tensor reduceMin(const Operand& a, const Ints& axes = {}, bool keepDims = false);
Tensor reduceMax(const Operand& a, const Ints& axes = {}, bool keepDims = false);
Tensor argmin(const Operand& a, int64_t axis, bool keepDims = false);
Tensor argmax(const Operand& a, int64_t axis, bool keepDims = false);

using Tensors = std::vector<Tensor>;

/// Compiles what `build` computes from a Tensor for each of the specs. `options.entry` names the function.
Kernel jitList(const std::vector<Spec>& specs, const std::function<Tensors(const Tensors&)>& build,
               const Options& options = {}, CallSite site = {});

/// The same for a function with a parameter for each spec, which returns a Tensor, or a tuple or vector of them.
template <size_t kCount, class Build>
Kernel jit(const Spec (&specs)[kCount], const Build& build, const Options& options = {}, CallSite site = {}) {
  const auto spread = [&]<size_t... kAt>(const Tensors& inputs, std::index_sequence<kAt...>)->Tensors {
    auto results = build(inputs[kAt]...);
    if constexpr (requires { Tensors{results}; }) {
      return Tensors{results};
    } else {
      return std::apply([](auto... result) { return Tensors{result...}; }, results);
    }
  };
  return jitList(
      {specs, specs + kCount},
      [&](const Tensors& inputs) { return spread(inputs, std::make_index_sequence<kCount>()); }, options, site);
}

}  // namespace weft
