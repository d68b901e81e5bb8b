// take, take_along and scatter.
#include "ir/dialects/array/composite.h"
#include "ir/dialects/weft.h"

namespace weft::nd {
namespace {

int64_t axisFor(const Call& call) {
  return call.integer("axis", call.tensor(0).rank() == 1 ? std::optional(0) : std::nullopt);
}

constexpr Composite kIndexingOps[] = {
    {"array.take", 2, "axis", [](const Call& call) { return take(call.tensor(0), call[1], axisFor(call)); }},
    {"array.take_along", 2, "axis",
     [](const Call& call) { return takeAlong(call.tensor(0), call.tensor(1), axisFor(call)); }},
    {"array.scatter", 3, "axis combine", [](const Call& call) {
       return scatter(call.tensor(0), call[1], call[2], axisFor(call), call.text("combine", "set"));
     }}};

}  // namespace

std::span<const Composite> indexingOps() { return kIndexingOps; }

// The least and greatest index are checked beforehand, which leaves the loops that use them free to run on threads.
Expr checkedIndices(Expr at, Expr x, int axis) {
  Scope& scope = x.scope();
  Builder& builder = x.builder();
  if (at.element().isFloat() || at.element().isBool())
    fail("indices must be integers, but {} holds {}", at.name(), at.element());
  const Index extent = x.extent(axis);
  const bool isSigned = !isUnsigned(at.element().dtype());
  const int bits = bitWidth(at.element().dtype()) - (isSigned ? 1 : 0);
  const auto check = [&](std::string_view combine, std::string_view predicate, const Index& limit) {
    const Expr extreme =
        at.rank() == 0
            ? at
            : reduce(at, combine, weft::iota(at.rank())).named(combine == "min" ? "least_index" : "greatest_index");
    const Index index = toIndex(extreme);
    Value holds = scope.compare(predicate, index, limit);
    for (const Index& length : isSigned ? Indices() : at.extents())
      holds = builder.make("arith.ori", {holds, scope.compare("eq", length, 0)});
    buildCheck(builder, holds,
               str("the index {{}} is out of range for axis {} of {}, whose extent is {{}}", axis, x.name()),
               {index, extent}, kChecksIndex);
  };
  const bool alwaysFits = bits < 62 && extent.extent() >= int64_t{1} << bits;
  if (!alwaysFits) check("max", "slt", extent);
  if (!alwaysFits && isSigned) check("min", "sge", 0 - extent);
  const Expr index = cast(at, builder.indexType());
  return isSigned ? where(index < 0.0, index + scope.index(extent), index) : index;
}

Expr gatherAlong(Expr x, Expr at, int64_t axis) {
  return gather(x, mapped(weft::iota(x.rank()), [&](int own) {
                  return own == x.axis(axis) ? at : positions(x.scope(), x.extent(own), own, x.rank());
                }));
}

Expr take(Expr x, Expr at, int64_t axis) {
  const int along = x.axis(axis);
  if (at.rank() == 0) return slice(x, along, {.start = toIndex(at), .isIndex = true});
  const int rank = x.rank() - 1 + at.rank();
  return gather(x, mapped(weft::iota(x.rank()), [&](int64_t own) {
                  if (own == along) return alignAt(checkedIndices(at, x, along), along, rank);
                  return positions(x.scope(), x.extent(own), static_cast<int>(own < along ? own : own + at.rank() - 1),
                                   rank);
                }));
}

Expr takeAlong(Expr x, Expr at, int64_t axis) {
  if (at.rank() != x.rank()) fail("{} and its indices {} must have the same rank", x.name(), at.name());
  for (int own = 0; own < x.rank(); ++own) {
    if (own == x.axis(axis) || x.type().shape()[own] == 1 || at.type().shape()[own] == 1) continue;
    checkEqual(x.builder(), x.extent(own), at.extent(own),
               str("axis {} of {} has the extent {{}}, but that of {} has {{}}", own, x.name(), at.name()));
  }
  return gatherAlong(x, checkedIndices(at, x, x.axis(axis)), axis);
}

Expr scatter(Expr x, Expr at, Expr values, int64_t axis, std::string_view combine) {
  const int along = x.axis(axis);
  requireSameElements("array.scatter", x.type(), values.type());
  const Indices extents = subrange(x.extents(), 0, along) + at.extents() + subrange(x.extents(), along + 1);
  return scatterAt(x, broadcast(checkedIndices(at, x, along), at.extents()), broadcast(values, extents), along,
                   combine);
}

}  // namespace weft::nd
