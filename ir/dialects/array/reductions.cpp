// The reductions, argmin and argmax, the scans, and softmax.
#include "ir/dialects/arith.h"
#include "ir/dialects/array/composite.h"

namespace weft::nd {
namespace {

void checkNotEmpty(Expr x, const Ints& axes, std::string_view opName) {
  for (int64_t axis : axes)
    x.scope().checkAtMost(1, x.extent(axis),
                          str("'{}' needs an element to pick, but axis {} of {} is empty", opName, axis, x.name()), {});
}

Ints axesOf(const Call& call) { return reducedAxes(call.attrs(), call.tensor(0).rank()); }

int64_t onlyAxis(const Call& call) {
  if (axesOf(call).size() != 1) fail("'{}' needs one axis, as in {{axis = 0}}", call.name());
  return axesOf(call)[0];
}

Expr total(const Call& call, std::string_view combine) {
  return reduce(call.tensor(0, Accepts::Numbers), combine, axesOf(call), keepsDims(call.attrs()));
}

Expr extreme(const Call& call, std::string_view combine) {
  checkNotEmpty(call.tensor(0), axesOf(call), call.name());
  return reduce(call[0], combine, axesOf(call), keepsDims(call.attrs()));
}

Expr truth(const Call& call, std::string_view combine) {
  return reduce(cast(call.tensor(0), call.scope().builder().type(DType::Bool)), combine, axesOf(call),
                keepsDims(call.attrs()));
}

Expr position(const Call& call, std::string_view combine) {
  return argExtreme(call.tensor(0), combine, onlyAxis(call), keepsDims(call.attrs()));
}
Expr running(const Call& call, std::string_view combine) {
  return scan(call.tensor(0, Accepts::Numbers), combine, onlyAxis(call));
}

constexpr Composite kReductionOps[] = {
    {"array.reduce_sum", 1, "axes keepdims", [](const Call& call) { return total(call, "add"); }},
    {"array.reduce_prod", 1, "axes keepdims", [](const Call& call) { return total(call, "mul"); }},
    {"array.reduce_min", 1, "axes keepdims", [](const Call& call) { return extreme(call, "min"); }},
    {"array.reduce_max", 1, "axes keepdims", [](const Call& call) { return extreme(call, "max"); }},
    {"array.reduce_any", 1, "axes keepdims", [](const Call& call) { return truth(call, "or"); }},
    {"array.reduce_all", 1, "axes keepdims", [](const Call& call) { return truth(call, "and"); }},
    {"array.reduce_mean", 1, "axes keepdims",
     [](const Call& call) { return mean(call.tensor(0, Accepts::Floats), axesOf(call), keepsDims(call.attrs())); }},
    {"array.argmin", 1, "axis keepdims", [](const Call& call) { return position(call, "min"); }},
    {"array.argmax", 1, "axis keepdims", [](const Call& call) { return position(call, "max"); }},
    {"array.cumsum", 1, "axis", [](const Call& call) { return running(call, "add"); }},
    {"array.cumprod", 1, "axis", [](const Call& call) { return running(call, "mul"); }},
    {"array.softmax", 1, "axis",
     [](const Call& call) { return softmax(call.tensor(0, Accepts::Floats), {call.integer("axis", -1)}); }}};

}  // namespace

std::span<const Composite> reductionOps() { return kReductionOps; }

Expr mean(Expr x, const Ints& axes, bool keepDims) {
  Index terms = 1;
  for (int64_t axis : axes) terms = terms * x.extent(axis);
  return reduce(x, "add", axes, keepDims) / cast(x.scope().index(terms), x.element());
}

// The extreme first, and then the least position that holds it: two plain reductions, which both vectorize.
Expr argExtreme(Expr x, std::string_view combine, int64_t axis, bool keepDims, bool mayBeEmpty) {
  if (!mayBeEmpty) checkNotEmpty(x, {x.axis(axis)}, str("array.arg{}", combine));
  const Expr best = reduce(x, combine, {axis}, true).named(combine == "min" ? "least" : "greatest");
  const Expr matches = x.element().isFloat() ? equal(x, best) | apply("isnan", {x}) : equal(x, best);
  const bool isShort = x.extent(axis).constant().value_or(INT64_MAX) <= INT32_MAX;
  const Type type = x.builder().type(isShort ? DType::I32 : DType::I64);
  const Expr nowhere = x.scope().number(Scalar::ofInt(isShort ? INT32_MAX : INT64_MAX), type);
  const Expr first =
      reduce(where(matches, iota(x.scope(), x.extents(), x.axis(axis), type), nowhere), "min", {axis}, keepDims);
  return isShort ? cast(first.named("position"), x.builder().type(DType::I64)) : first;
}

Expr softmax(Expr x, const Ints& axes) {
  const Expr powers = exp(x - reduce(x, "max", axes, true).named("largest")).named("powers");
  return powers / reduce(powers, "add", axes, true).named("total");
}

}  // namespace weft::nd
