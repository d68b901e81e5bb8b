// slice, update, pad and windows.
#include "ir/dialects/array/composite.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "ir/ranges.h"

namespace weft::nd {
namespace {

// A bound counted from the start. Only a constant is known to be too small or too large, so any other is clamped.
Index fromStart(Scope& scope, const Index& bound, const Index& extent, int64_t least) {
  if (const auto constant = bound.constant())
    return *constant >= 0 ? Index(std::min(*constant, limits::kElements))
                          : extent + std::max(*constant, -limits::kElements - 1);
  if (isNeverNegative(bound)) return bound;
  const Values choices =
      materialize(scope.builder(), {extent + scope.max(bound, least - extent), scope.min(bound, extent)});
  return scope.builder().make("arith.select", {scope.compare("slt", bound, 0), choices[0], choices[1]});
}

// The first index and the number of indices. Where there are none, the first need not lie within the axis.
std::pair<Index, Index> rangeOf(Scope& scope, const Subscript& subscript, const Index& extent) {
  const bool runsForward = subscript.step > 0;
  const int64_t least = runsForward ? 0 : -1;
  const auto bound = [&](const std::optional<Index>& given, bool isLow) -> Index {
    if (!given) return isLow ? Index(least) : extent + least;
    if (subscript.isInRange) return *given;
    if (given->constant().value_or(0) >= limits::kElements && !isLow) return extent + least;
    const Index position = fromStart(scope, *given, extent, least);
    return isLow ? scope.max(position, least) : scope.min(position, extent + least);
  };
  const Index start = bound(subscript.start, runsForward);
  const Index stop = bound(subscript.stop, !runsForward);
  const int64_t stride = std::abs(std::clamp(subscript.step, -limits::kElements, limits::kElements));
  return {start, scope.max(0, (runsForward ? stop - start : start - stop).ceilDiv(stride))};
}

Index checkedIndex(Expr x, int axis, const Index& index) {
  Scope& scope = x.scope();
  const Index extent = x.extent(axis);
  const Value isInRange = x.builder().make(
      "arith.andi",
      {scope.compare("slt", index, extent),
       index.constant().value_or(-1) >= 0 ? scope.compare("eq", 0, 0) : scope.compare("sge", index, 0 - extent)});
  buildCheck(x.builder(), isInRange,
             str("the index {{}} is out of range for axis {} of {}, whose extent is {{}}", axis, x.name()),
             {index, extent}, kChecksIndex);
  if (index.constant() || isNeverNegative(index)) return index.constant().value_or(0) < 0 ? extent + index : index;
  return index.mod(extent);
}

struct Part {
  Slice slice;
  Ints kept;
  Indices extents;
};

Part partOf(Expr x, const Subscripts& subscripts) {
  if (count(subscripts) > x.rank())
    fail("{} has {} axes, but is given {}", x.name(), x.rank(), counted(count(subscripts), "subscript"));
  Part part{Slice::whole(x.extents()), {}, {}};
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Subscript subscript = axis < count(subscripts) ? subscripts[axis] : Subscript();
    if (subscript.step == 0) fail("the step of a slice cannot be 0");
    if (subscript.isIndex) {
      part.slice.offsets[axis] =
          subscript.isInRange ? subscript.start.value_or(0) : checkedIndex(x, axis, subscript.start.value_or(0));
      part.slice.sizes[axis] = 1;
      continue;
    }
    const auto [start, size] = rangeOf(x.scope(), subscript, x.extent(axis));
    const bool takesSteps = size.constant().value_or(2) > 1;
    part.slice.offsets[axis] = size == 0 ? 0 : start;
    part.slice.sizes[axis] = size;
    part.slice.strides[axis] = takesSteps ? std::clamp(subscript.step, -limits::kElements, limits::kElements) : 1;
    part.kept.push_back(axis);
    part.extents.push_back(size);
  }
  return part;
}

Subscripts subscriptsOf(const Call& call, int next) {
  const auto readBound = [&](const std::string& text) -> std::optional<Index> {
    if (text == "?" && next < call.numOperands() && call[next].rank() == 0) return toIndex(call[next++]);
    if (!text.empty() && !parseInteger(text))
      fail("a subscript is made of integers and scalars, not of '{:.40}'", text);
    return text.empty() ? std::nullopt : std::optional<Index>(*parseInteger(text));
  };
  Subscripts subscripts = mapped(split(replaceAll(call.text(kSubscripts), " ", ""), ','), [&](const std::string& text) {
    const Strings parts =
        mapped(split(" " + replaceAll(text, ":", ": "), ':'), [](const std::string& part) { return part.substr(1); });
    const auto step = parts.size() < 3 || parts[2].empty() ? 1 : parseInteger(parts[2]);
    if (parts.size() > 3 || !step) fail("a subscript is start:stop:step, where the step is a literal");
    return Subscript{readBound(parts[0]), parts.size() > 1 ? readBound(parts[1]) : std::nullopt, *step,
                     parts.size() == 1};
  });
  if (next != call.numOperands()) fail("'{}' has an operand too many", call.name());
  return subscripts;
}

// Where an element beyond either end of an axis comes from, for the modes that repeat the array.
Expr repeatedIndex(Expr index, const Index& extent, std::string_view mode) {
  const Expr period = index.scope().index(mode == "wrap" ? extent : extent * 2 - 2);
  const Expr phase = apply("mod", {index, period});
  return mode == "wrap" ? phase : min(phase, period - phase);
}

Indices indicesOf(const Ints& numbers) { return {numbers.begin(), numbers.end()}; }

Expr buildPad(const Call& call) {
  const Ints none(call.tensor(0).rank(), 0);
  const std::string mode = call.text("mode", "constant");
  if (call.numOperands() > 1 && mode != "constant") fail("only the mode 'constant' takes a value");
  return pad(call[0], indicesOf(call.integers("low", none)), indicesOf(call.integers("high", none)), mode,
             call.numOperands() > 1 ? call[1] : Expr());
}

Expr buildWindows(const Call& call) {
  const Ints sizes = call.integers("sizes");
  const Ints ones(sizes.size(), 1);
  return windows(call[0], call.integers("axes", weft::iota(call.tensor(0).rank())), indicesOf(sizes),
                 call.integers("strides", ones), call.integers("dilations", ones));
}

constexpr Composite kPartOps[] = {
    {"array.slice", atLeast(1), kSubscripts,
     [](const Call& call) { return slice(call.tensor(0), subscriptsOf(call, 1)); }},
    {"array.update", atLeast(2), kSubscripts,
     [](const Call& call) { return update(call.tensor(0), subscriptsOf(call, 2), call[1]); }},
    {"array.pad", {1, 2}, "low high mode", buildPad},
    {"array.windows", 1, "axes sizes strides dilations", buildWindows}};

}  // namespace

std::span<const Composite> partOps() { return kPartOps; }

Expr slice(Expr x, const Subscripts& subscripts) {
  const Part part = partOf(x, subscripts);
  if (count(part.kept) == x.rank() && part.slice == Slice::whole(x.extents())) return x;
  return x.scope().wrap(extractSlice(x.builder(), x.value(), part.slice, part.kept), part.extents);
}

Expr slice(Expr x, int64_t axis, const Subscript& subscript) {
  return slice(x, Subscripts(x.axis(axis)) + Subscripts{subscript});
}

Expr update(Expr x, const Subscripts& subscripts, Expr values) {
  requireSameElements("array.update", x.type(), values.type());
  const Part part = partOf(x, subscripts);
  const Value whole = broadcast(values, part.extents).value();
  const Value fitted = castTo(x.builder(), whole, Type::tensor(extentsOf(part.extents), x.element()));
  const Indices extents = x.extents();
  return x.scope().wrap(insertSlice(x.builder(), fitted, x.value(), part.slice), extents);
}

// A gather, so that it fuses into what reads it. Each test is true in the interior, where `split-interior` drops it.
Expr pad(Expr x, const Indices& low, const Indices& high, std::string_view mode, Expr value) {
  Scope& scope = x.scope();
  requireOneOf("mode", mode, {"constant", "edge", "reflect", "wrap"});
  if (count(low) != x.rank() || count(high) != x.rank())
    fail("padding {} takes a low and a high amount for each of its {} axes", x.name(), x.rank());
  if (value) requireSameElements("array.pad", x.type(), value.type());
  Exprs at;
  Expr isInside;
  Indices extents;
  bool mayBeEmpty = false;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Index extent = x.extent(axis);
    for (const Index& amount : {low[axis], high[axis]}) {
      scope.checkAtMost(0, amount, "cannot pad by the negative amount {}", {amount});
      if (amount.extent() > limits::kElements) fail("cannot pad by as much as {}", amount.extent());
    }
    extents.push_back(low[axis] + extent + high[axis]);
    at.push_back(positions(scope, extents.back(), axis, x.rank()));
    if (extents.back() == extent) continue;
    if (mode != "constant")
      scope.checkAtMost(1, extent, str("cannot extend axis {} of {}, which is empty", axis, x.name()), {});
    mayBeEmpty = mayBeEmpty || (mode == "constant" && !isNeverNegative(extent - 1));
    const Expr index = at.back() = at.back() - scope.index(low[axis]);
    Expr holds = high[axis] != 0 ? index < scope.index(extent) : index >= 0.0;
    if (high[axis] != 0 && low[axis] != 0) holds = holds & (index >= 0.0);
    if (mode == "constant") isInside = isInside ? isInside & holds : holds;
    if (mode == "wrap" || mode == "reflect") {
      at.back() = where(holds, index, repeatedIndex(index, extent, mode));
      continue;
    }
    if (high[axis] != 0) at.back() = min(at.back(), scope.index(extent - 1));
    if (low[axis] != 0 || mayBeEmpty) at.back() = max(at.back(), 0.0);
  }
  if (extents == x.extents()) return x;
  const Expr source = gather(x, at, mayBeEmpty);
  return isInside ? where(isInside, source, value ? Operand(item(value)) : 0.0) : source;
}

Expr windows(Expr x, const Ints& axes, const Indices& sizes, const Ints& strides, const Ints& dilations,
             bool mayBeEmpty) {
  if (sizes.size() != axes.size() || strides.size() != axes.size() || dilations.size() != axes.size())
    fail("windows along {} axes need as many sizes, strides and dilations", axes.size());
  for (int64_t step : strides + dilations) {
    if (step < 1 || step > INT32_MAX) fail("a stride or dilation must be from 1 to {}, not {}", INT32_MAX, step);
  }
  AffineMap map = AffineMap::identity(x.rank());
  map.numDims += count(axes);
  Indices extents = x.extents();
  for (int at = 0; at < count(axes); ++at) {
    const int axis = x.axis(axes[at]);
    if (sizes[at].extent() > INT32_MAX) fail("a window cannot have the size {}", sizes[at].extent());
    x.scope().checkAtMost(1, sizes[at], "a window cannot have the size {}", {sizes[at]});
    const Index span = (sizes[at] - 1) * dilations[at] + 1;
    x.scope().checkAtMost(span - (mayBeEmpty ? strides[at] : 0), extents[axis],
                          str("a window of {{}} is longer than axis {} of {}, whose extent is {{}}", axis, x.name()),
                          {span, extents[axis]});
    extents[axis] = (extents[axis] - span).floorDiv(strides[at]) + 1;
    // Windows of one element leave the axis whole, so that its loop can merge with its neighbours.
    const AffineExpr tap = sizes[at] == 1 ? AffineExpr(0) : AffineExpr::dim(x.rank() + at) * dilations[at];
    map.results[axis] = map.results[axis].substitute([&](AffineKind, int64_t loop) {
      return loop != axis ? AffineExpr::dim(loop) : AffineExpr::dim(axis) * strides[at] + tap;
    });
  }
  return reindex(x, map, extents + sizes);
}

}  // namespace weft::nd
