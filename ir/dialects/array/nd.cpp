// Scopes, expressions, and the builders of the primitives.
#include "ir/dialects/array/nd.h"

#include "ir/dialects/arith.h"
#include "ir/dialects/array.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/weft.h"
#include "ir/ranges.h"

namespace weft::nd {
namespace {

Values valuesOf(const Exprs& exprs) {
  return mapped(exprs, [](Expr expr) { return expr.value(); });
}

// A constant extent wins over a `?`, which the lowering checks against it.
void agree(std::optional<Index>& joint, const Index& extent) {
  if (!joint || (extent.constant() && !joint->constant())) joint = extent;
}

Indices settled(const std::vector<std::optional<Index>>& extents) {
  return mapped(extents, [](const std::optional<Index>& extent) { return extent.value_or(1); });
}

Scalar scalarOf(double number, Type element) {
  return element.isFloat() ? Scalar::ofFloat(number) : Scalar::ofInt(static_cast<int64_t>(number));
}

Expr ordered(std::string_view name, Expr x, int64_t axis, bool descending) {
  Builder& builder = x.builder();
  const NamedAttrs attrs = {{"axis", builder.integerAttr(x.axis(axis))},
                            {"descending", Attr::boolean(builder.context(), descending)}};
  const Indices extents = x.extents();
  return x.scope().wrap(builder.make(name, {x.value()}, {}, attrs), extents);
}

// For the ops whose last operands give the `?`s of their type.
Expr withExtents(Scope& scope, std::string_view name, Values operands, const Indices& extents, Type element,
                 const NamedAttrs& attrs) {
  const Type type = Type::tensor(mixedAttr(scope.builder(), extents, operands).ints(), element);
  return scope.wrap(scope.builder().make(name, operands, type, attrs), extents);
}

}  // namespace

Expr Scope::wrap(Value value) { return {*this, value}; }

Expr Scope::wrap(Value value, Indices extents) {
  // A long formula becomes a variable, or each layer's would hold all of the last one's.
  for (Index& extent : extents) extent = extent.isShort() ? extent : extent.materialize(*builder_);
  if (!value.type().isStatic()) extents_[value] = std::move(extents);
  return wrap(value);
}

Index Scope::extentOf(Value value, int axis) {
  while (value.type().shape()[axis] == dynamic && !extents_.contains(value) && value.definedBy("tensor.cast") &&
         value.definingOp()->operand(0).type().isTensor())
    value = value.definingOp()->operand(0);
  const auto known = value.type().shape()[axis] == dynamic ? extents_.find(value) : extents_.end();
  return known == extents_.end() ? weft::extentOf(*builder_, value, axis) : known->second[axis];
}

Expr Scope::number(double value, Type element) { return number(scalarOf(value, element), element); }
Expr Scope::number(Scalar value, Type element) { return wrap(builder_->constant(Attr::number(element, value))); }
Expr Scope::index(const Index& value) { return wrap(value.materialize(*builder_)); }

Expr Scope::table(const Shape& shape, Type element, const std::vector<double>& numbers) {
  const size_t size = byteSize(element.dtype());
  std::string bytes(numbers.size() * size, '\0');
  for (size_t at = 0; at < numbers.size(); ++at)
    scalarOf(numbers[at], element).store(&bytes[at * size], element.dtype());
  return wrap(builder_->constant(Attr::dense(Type::tensor(shape, element), std::move(bytes))));
}

Index Scope::extreme(const Index& left, const Index& right, int sign) {
  if (left.constant() && right.constant()) return (left.extent() < right.extent()) == (sign > 0) ? left : right;
  if (isNeverNegative((right - left) * sign)) return left;
  if (isNeverNegative((left - right) * sign)) return right;
  for (const Extreme& known : extremes_) {
    if (known.sign == sign && known.left == left && known.right == right) return known.result;
  }
  const Index result = (sign > 0 ? minOf : maxOf)(*builder_, {left, right}, {});
  return extremes_.emplace_back(Extreme{left, right, sign, result}).result;
}

Value Scope::compare(std::string_view predicate, const Index& left, const Index& right) {
  if (left == right) return weft::compare(*builder_, predicate, builder_->index(0), builder_->index(0));
  const Values pair = materialize(*builder_, {left, right});
  return weft::compare(*builder_, predicate, pair[0], pair[1]);
}

void Scope::checkAtMost(const Index& left, const Index& right, std::string_view message, const Indices& numbers) {
  if (!isNeverNegative(right - left)) buildCheck(*builder_, compare("sle", left, right), message, numbers);
}

void Scope::nested(FunctionRef<void()> build) {
  const size_t outside = extremes_.size();
  build();
  extremes_.erase(extremes_.begin() + static_cast<int64_t>(outside), extremes_.end());
}

int Expr::axis(int64_t given) const { return normalizeAxis(given, rank()); }

Indices Expr::extents() const {
  return mapped(weft::iota(rank()), [this](int64_t axis) { return extent(axis); });
}

std::string Expr::name() const { return value_.name().empty() ? type().str() : describe(value_); }

Expr Expr::named(std::string_view name) const {
  if (!value_.isNamed() && value_.definingOp()) value_.named(name);
  return *this;
}

Indices jointExtents(const Exprs& operands) {
  std::vector<std::optional<Index>> joint;
  for (Expr operand : operands) {
    if (operand.rank() > count(joint)) joint.insert(joint.begin(), operand.rank() - joint.size(), std::nullopt);
    for (int axis = -operand.rank(); axis < 0; ++axis) {
      if (operand.type().shape().end()[axis] != 1) agree(joint.end()[axis], operand.extent(axis));
    }
  }
  return settled(joint);
}

bool isZero(Expr x) {
  Value value = underlying(x.value());
  while (value.definedBy("array.reindex")) value = underlying(value.definingOp()->operand(0));
  const Attr constant = value.constant();
  return x.type().isStatic() && constant.isSplat() && constant.scalar().toDouble(constant.type().dtype()) == 0;
}

Expr apply(std::string_view name, const std::vector<Operand>& operands) {
  const Expr model =
      std::find_if(operands.rbegin(), operands.rend(), [](const Operand& operand) { return !!operand.expr; })->expr;
  const Exprs exprs = mapped(operands, [&](const Operand& operand) {
    return operand.expr ? operand.expr : model.scope().number(operand.number, model.element());
  });
  const Value result = model.builder().make(str("array.{}", name), valuesOf(exprs));
  for (int kept = 0; name == "add" && kept < 2; ++kept) {
    if (!isZero(exprs[1 - kept]) || exprs[kept].type() != result.type()) continue;
    result.definingOp()->erase();
    return exprs[kept];
  }
  return result.type().isStatic() ? model.scope().wrap(result) : model.scope().wrap(result, jointExtents(exprs));
}

Expr cast(Expr x, Type element) {
  if (x.element() == element) return x;
  const Indices extents = x.extents();
  return x.scope().wrap(x.builder().make("array.cast", {x.value()}, x.type().withElement(element)), extents);
}

Expr iota(Scope& scope, const Indices& extents, int64_t axis, Type element) {
  return withExtents(scope, "array.iota", {}, extents, element, {{"axis", scope.builder().integerAttr(axis)}});
}

Expr reindex(Expr x, const AffineMap& map, const Indices& extents) {
  if (x.type().isTensor() && map == AffineMap::identity(x.rank()) && extents == x.extents()) return x;
  return withExtents(x.scope(), "array.reindex", {x.value()}, extents, x.element(),
                     {{"map", Attr::of(x.builder().context(), map)}});
}

Expr gather(Expr x, const Exprs& at, bool mayBeEmpty) {
  const NamedAttrs attrs = mayBeEmpty ? NamedAttrs{{"or_zero", Attr::unit(x.builder().context())}} : NamedAttrs();
  const Indices extents = jointExtents(at);
  return x.scope().wrap(x.builder().make("array.gather", Values{x.value()} + valuesOf(at), {}, attrs), extents);
}

Expr scatterAt(Expr x, Expr at, Expr values, int axis, std::string_view combine) {
  Builder& builder = x.builder();
  const NamedAttrs attrs = {{"axis", builder.integerAttr(axis)}, {"combine", builder.stringAttr(combine)}};
  const Indices extents = x.extents();
  return x.scope().wrap(builder.make("array.scatter_at", valuesOf({x, at, values}), {}, attrs), extents);
}

Expr concat(const Exprs& parts, int64_t axis) {
  if (parts.size() == 1 && parts[0].axis(axis) >= 0) return parts[0];
  Builder& builder = parts.at(0).builder();
  const Value result = builder.make("array.concat", valuesOf(parts), {}, {{"axis", builder.integerAttr(axis)}});
  const int along = parts[0].axis(axis);
  std::vector<std::optional<Index>> joint(parts[0].rank());
  joint[along] = 0;
  for (Expr part : parts) {
    for (int at = 0; at < part.rank(); ++at)
      at == along ? void(joint[at] = *joint[at] + part.extent(at)) : agree(joint[at], part.extent(at));
  }
  return parts[0].scope().wrap(result, settled(joint));
}

Expr contract(Expr a, const Ints& aLoops, Expr b, const Ints& bLoops, int rank) {
  Context& context = a.builder().context();
  std::vector<std::optional<Index>> joint(rank);
  for (const auto& [factor, loops] : {std::pair(a, aLoops), {b, bLoops}}) {
    for (int axis = 0; axis < count(loops); ++axis) {
      if (loops[axis] >= 0 && loops[axis] < rank) agree(joint[loops[axis]], factor.extent(axis));
    }
  }
  const NamedAttrs attrs = {{"left", Attr::integers(context, aLoops)},
                            {"right", Attr::integers(context, bLoops)},
                            {"rank", Attr::integer(context, rank)}};
  return a.scope().wrap(a.builder().make("array.contract", valuesOf({a, b}), {}, attrs), settled(joint));
}

Expr reduce(Expr x, std::string_view combine, const Ints& axes, bool keepDims) {
  Context& context = x.builder().context();
  const NamedAttrs attrs = {{"axes", Attr::integers(context, axes)},
                            {"combine", Attr::string(context, combine)},
                            {"keepdims", Attr::boolean(context, keepDims)}};
  const Ints reduced = reducedAxes(Attr::dictionary(context, attrs), x.rank());
  Indices extents;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (keepDims || !contains(reduced, axis)) extents.push_back(contains(reduced, axis) ? 1 : x.extent(axis));
  }
  return x.scope().wrap(x.builder().make("array.reduce", {x.value()}, {}, attrs), extents);
}

Expr scan(Expr x, std::string_view combine, int64_t axis) {
  Builder& builder = x.builder();
  const NamedAttrs attrs = {{"axis", builder.integerAttr(x.axis(axis))}, {"combine", builder.stringAttr(combine)}};
  const Indices extents = x.extents();
  return x.scope().wrap(builder.make("array.scan", {x.value()}, {}, attrs), extents);
}

Expr sort(Expr x, int64_t axis, bool descending) { return ordered("array.sort", x, axis, descending); }
Expr argsort(Expr x, int64_t axis, bool descending) { return ordered("array.argsort", x, axis, descending); }

Expr fft(Expr x, bool inverse, bool oneSided) {
  Context& context = x.builder().context();
  const Value result =
      x.builder().make("array.fft", {x.value()}, {},
                       {{"inverse", Attr::boolean(context, inverse)}, {"onesided", Attr::boolean(context, oneSided)}});
  return x.scope().wrap(result, subrange(x.extents(), 0, x.rank() - 2) + Indices{result.type().shape().end()[-2], 2});
}

Expr bitcast(Expr x, Type element) {
  if (byteSize(x.element().dtype()) != byteSize(element.dtype()))
    fail("{} and {} differ in width", x.element(), element);
  if (!x.element().isFloat() && !element.isFloat()) return cast(x, element);
  const Expr bits = cast(x, signless(x.element()));
  const Indices extents = x.extents();
  const Value result = x.builder().make("arith.bitcast", {bits.value()}, x.type().withElement(signless(element)));
  return cast(x.scope().wrap(result, extents), element);
}

Expr widened(Expr x) { return isHalf(x.element().dtype()) ? cast(x, x.builder().type(DType::F32)) : x; }

Expr item(Expr x) {
  if (x.type().isScalar()) return x;
  if (x.type().numElements() != 1) fail("{} must be a single number", x.name());
  return x.scope().wrap(
      x.builder().make("tensor.extract", Values{x.value()} + materialize(x.builder(), Indices(x.rank(), 0))));
}

Index toIndex(Expr x) {
  if (x.element().isFloat() || x.element().isBool())
    fail("an index must be an integer, but {} is {}", x.name(), x.element());
  Builder& builder = x.builder();
  const Type type = x.element();
  Value number = toSignless(builder, item(x).value());
  if (const Attr constant = item(x).value().constant())
    return isUnsigned(type.dtype()) && constant.scalar().asInt() < 0 ? INT64_MAX : constant.scalar().asInt();
  if (const Op* cast = number.definedBy("arith.index_cast"); cast && type.dtype() == DType::I64 && !type.isIndex())
    return cast->operand(0);
  if (type.dtype() == DType::U64)
    number = builder.make("arith.minui", {number, builder.constant(number.type(), INT64_MAX)});
  return convertNumber(builder, number, type, builder.indexType());
}

Expr positions(Scope& scope, const Index& extent, int axis, int rank) {
  Indices extents(rank, 1);
  extents[axis] = extent;
  return iota(scope, extents, axis, scope.builder().indexType());
}

}  // namespace weft::nd
