// Each function on tensors is the array op of its name.
#include <variant>

#include "ir/dialects/shapes.h"
#include "runtime/jit/trace.h"

namespace weft {
namespace {

using Setting = std::pair<std::string, std::variant<bool, int64_t, Ints, std::string_view>>;

// An empty list is left out, which gives it its default.
Trace::Attributes with(std::vector<Setting> settings) {
  return [settings = std::move(settings)](Context& context) {
    NamedAttrs attrs;
    for (const auto& [name, value] : settings) {
      if (const auto* truth = std::get_if<bool>(&value)) attrs.push_back({name, Attr::boolean(context, *truth)});
      if (const auto* number = std::get_if<int64_t>(&value)) attrs.push_back({name, Attr::integer(context, *number)});
      if (const auto* word = std::get_if<std::string_view>(&value))
        attrs.push_back({name, Attr::string(context, std::string(*word))});
      if (const auto* list = std::get_if<Ints>(&value); list && !list->empty())
        attrs.push_back({name, Attr::integers(context, *list)});
    }
    return attrs;
  };
}

Tensor reduce(std::string_view name, const Operand& a, const Ints& axes, bool keepDims) {
  return Trace::apply(name, {a}, with({{"axes", axes}, {"keepdims", keepDims}}));
}

// Indices have a type of their own; numbers among the other operands take that of the first.
Tensor applyIndexed(std::string_view name, const std::vector<Operand>& operands, const Trace::Attributes& attrs) {
  Trace& trace = Trace::of(operands);
  const Values values = mapped(iota(count(operands)), [&](int64_t at) {
    return trace.valueOf(operands[at], at == 1 ? DType::I64 : Trace::typeOf(operands[0]));
  });
  return trace.create(name, values, attrs);
}

Operand truthOf(const Operand& a) { return Trace::typeOf(a) == DType::Bool ? a : Operand(cast(a, i1), a.site()); }

}  // namespace

Tensor elementwise(std::string_view name, const std::vector<Operand>& operands) { return Trace::apply(name, operands); }
Tensor operator!(const Operand& a) { return ~truthOf(a); }
Tensor operator&&(const Operand& a, const Operand& b) { return truthOf(a) & truthOf(b); }
Tensor operator||(const Operand& a, const Operand& b) { return truthOf(a) | truthOf(b); }

Tensor cast(const Operand& a, ElementType type) {
  Trace& trace = Trace::of({a});
  const Value value = trace.valueOf(a);
  return trace.create("cast", {value}, {}, value.type().withElement(trace.builder.type(type.dtype)));
}

Tensor dim(Tensor a, int64_t axis, CallSite site) {
  Trace& trace = Trace::of({Operand(a, site)});
  Builder& builder = trace.builder;
  const Value array = Trace::valueOf(a);
  int along = 0;
  trace.atLine([&] { along = normalizeAxis(axis, array.type().rank()); });
  const Value extent = builder.make("tensor.dim", {array, builder.index(along)});
  return trace.add(builder.make("arith.index_cast", {extent}, builder.type(DType::I64)));
}

Tensor constant(const Operand& values) {
  Trace& trace = Trace::of({values});
  return trace.add(trace.valueOf(values));
}

Tensor reshape(const Operand& a, const Tensor::Extents& extents) {
  return Trace::applyShaped("reshape", {a}, extents, Trace::typeOf(a));
}
Tensor broadcast(const Operand& a, const Tensor::Extents& extents) {
  return Trace::applyShaped("broadcast", {a}, extents, Trace::typeOf(a));
}
Tensor zeros(const Tensor::Extents& extents, ElementType type) { return broadcast(Array(type.dtype, {}), extents); }
Tensor iota(const Tensor::Extents& extents, int64_t axis, ElementType type) {
  return Trace::applyShaped("iota", {}, extents, type.dtype, with({{"axis", axis}}));
}

Tensor matmul(const Operand& a, const Operand& b) { return Trace::apply("matmul", {a, b}); }
Tensor einsum(std::string_view spec, const std::vector<Operand>& operands) {
  return Trace::apply("einsum", operands, with({{"spec", spec}}));
}
Tensor conv(const Operand& x, const Operand& filters, const Convolution& how) {
  return Trace::apply("conv", {x, filters},
                      with({{"strides", how.strides},
                            {"dilations", how.dilations},
                            {"low", how.low},
                            {"high", how.high},
                            {"groups", how.groups},
                            {"reassoc", how.reassoc}}));
}

Tensor concat(const std::vector<Operand>& parts, int64_t axis) {
  return Trace::apply("concat", parts, with({{"axis", axis}}));
}
Tensor transpose(const Operand& a, const Ints& permutation) {
  return Trace::apply("transpose", {a}, with({{"perm", permutation}}));
}

Tensor pad(const Operand& a, const Ints& low, const Ints& high, Pad mode) {
  constexpr std::string_view kModes[] = {"constant", "edge", "reflect", "wrap"};
  return Trace::apply("pad", {a}, with({{"low", low}, {"high", high}, {"mode", kModes[static_cast<int>(mode)]}}));
}

Tensor pad(const Operand& a, const Ints& low, const Ints& high, const Operand& value) {
  return Trace::apply("pad", {a, value}, with({{"low", low}, {"high", high}}));
}

Tensor windows(const Operand& a, const Ints& sizes, const Ints& axes, const Ints& strides, const Ints& dilations) {
  return Trace::apply("windows", {a},
                      with({{"axes", axes}, {"sizes", sizes}, {"strides", strides}, {"dilations", dilations}}));
}

Tensor take(const Operand& a, const Operand& indices, int64_t axis) {
  return applyIndexed("take", {a, indices}, with({{"axis", axis}}));
}
Tensor takeAlong(const Operand& a, const Operand& indices, int64_t axis) {
  return applyIndexed("take_along", {a, indices}, with({{"axis", axis}}));
}
Tensor scatter(const Operand& a, const Operand& indices, const Operand& values, Combine combine, int64_t axis) {
  constexpr std::string_view kWays[] = {"set", "add", "mul", "min", "max"};
  return applyIndexed("scatter", {a, indices, values},
                      with({{"axis", axis}, {"combine", kWays[static_cast<int>(combine)]}}));
}

Tensor reduceSum(const Operand& a, const Ints& axes, bool keepDims) { return reduce("reduce_sum", a, axes, keepDims); }
Tensor reduceProd(const Operand& a, const Ints& axes, bool keepDims) {
  return reduce("reduce_prod", a, axes, keepDims);
}
Tensor reduceMean(const Operand& a, const Ints& axes, bool keepDims) {
  return reduce("reduce_mean", a, axes, keepDims);
}
Tensor reduceMin(const Operand& a, const Ints& axes, bool keepDims) { return reduce("reduce_min", a, axes, keepDims); }
Tensor reduceMax(const Operand& a, const Ints& axes, bool keepDims) { return reduce("reduce_max", a, axes, keepDims); }
Tensor reduceAny(const Operand& a, const Ints& axes, bool keepDims) { return reduce("reduce_any", a, axes, keepDims); }
Tensor reduceAll(const Operand& a, const Ints& axes, bool keepDims) { return reduce("reduce_all", a, axes, keepDims); }

Tensor argmin(const Operand& a, int64_t axis, bool keepDims) {
  return Trace::apply("argmin", {a}, with({{"axis", axis}, {"keepdims", keepDims}}));
}
Tensor argmax(const Operand& a, int64_t axis, bool keepDims) {
  return Trace::apply("argmax", {a}, with({{"axis", axis}, {"keepdims", keepDims}}));
}
Tensor cumsum(const Operand& a, int64_t axis) { return Trace::apply("cumsum", {a}, with({{"axis", axis}})); }
Tensor cumprod(const Operand& a, int64_t axis) { return Trace::apply("cumprod", {a}, with({{"axis", axis}})); }
Tensor sort(const Operand& a, int64_t axis, Direction direction) {
  return Trace::apply("sort", {a}, with({{"axis", axis}, {"descending", direction == Direction::Descending}}));
}
Tensor argsort(const Operand& a, int64_t axis, Direction direction) {
  return Trace::apply("argsort", {a}, with({{"axis", axis}, {"descending", direction == Direction::Descending}}));
}
Tensor compress(const Operand& a, const Operand& mask, int64_t axis) {
  return Trace::apply("compress", {a, mask}, with({{"axis", axis}}));
}
Tensor nonzero(const Operand& a) { return Trace::apply("nonzero", {a}); }
Tensor fft(const Operand& z) { return Trace::apply("fft", {z}); }
Tensor ifft(const Operand& z) { return Trace::apply("fft", {z}, with({{"inverse", true}})); }
Tensor rfft(const Operand& a) { return Trace::apply("rfft", {a}); }
Tensor random(const Operand& seed, const Tensor::Extents& extents, ElementType type) {
  return Trace::applyShaped("random", {seed}, extents, type.dtype);
}
Tensor softmax(const Operand& a, int64_t axis) { return Trace::apply("softmax", {a}, with({{"axis", axis}})); }

}  // namespace weft
