// transpose, reshape and broadcast.
#include <map>

#include "ir/dialects/array/composite.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/weft.h"

namespace weft::nd {
namespace {

// Where two shapes differ only in extents of 1: the axis of `to` for each axis of `from`.
std::optional<Ints> matchAxes(const Indices& from, const Indices& to) {
  Ints axes;
  int next = 0;
  const auto skipOnes = [&] {
    while (next < count(to) && to[next] == 1) ++next;
  };
  for (const Index& extent : from) {
    skipOnes();
    if (extent != 1 && (next == count(to) || to[next] != extent)) return std::nullopt;
    axes.push_back(extent == 1 ? -1 : next++);
  }
  skipOnes();
  return next == count(to) ? std::optional(axes) : std::nullopt;
}

// Gives the extent that is left out, and checks that both shapes have as many elements.
Indices settleExtents(Expr x, const std::vector<std::optional<Index>>& wanted) {
  Scope& scope = x.scope();
  Indices own = x.extents();
  Indices given;
  Indices known;
  for (const auto& extent : wanted) {
    if (!extent) continue;
    known.push_back(*extent);
    const int same = extent->constant() ? -1 : indexOf(own, *extent);
    same >= 0 ? void(own.erase(own.begin() + same)) : given.push_back(*extent);
  }
  const int numOpen = count(wanted) - count(known);
  const Strings holes = mapped(wanted, [](const auto& extent) { return std::string(extent ? "{}" : "?"); });
  const std::string message = str("cannot reshape {}, which has {{}} elements, to [{}]", x.name(), join(holes));
  const Indices numbers = Indices{productOf(x.extents())} + known;
  if (numOpen > 1) fail("cannot reshape {} with more than one extent left out", x.name());
  for (const Index& extent : given) scope.checkAtMost(numOpen, extent, message, numbers);
  const Index open = numOpen > 0 ? productOf(own).floorDiv(productOf(given)) : 1;
  if (productOf(given) * open != productOf(own)) {
    Value total = open.materialize(x.builder());
    for (const Index& extent : given)
      total = x.builder().make("weft.mul_sizes", {total, extent.materialize(x.builder())});
    buildCheck(x.builder(), scope.compare("eq", total, productOf(own)), message, numbers);
  }
  return mapped(wanted, [&](const auto& extent) { return extent.value_or(open); });
}

// Axes that both shapes share at either end stay apart, and only those between them are joined and split again.
Expr regroup(Expr x, const Indices& to) {
  const Indices from = x.extents();
  const int most = std::min(count(from), count(to)) - 1;
  int leading = 0;
  int trailing = 0;
  while (leading < most && from[leading] == to[leading]) ++leading;
  while (leading + trailing < most && from.end()[-1 - trailing] == to.end()[-1 - trailing]) ++trailing;
  const auto groupsFor = [&](int rank) {
    Groups groups;
    for (int axis = 0; axis < rank; ++axis) {
      if (axis <= leading || axis >= rank - trailing) groups.emplace_back();
      groups.back().push_back(axis);
    }
    return groups;
  };
  const Value joined = collapseShape(x.builder(), x.value(), groupsFor(count(from)));
  return x.scope().wrap(expandShape(x.builder(), joined, groupsFor(count(to)), to), to);
}

// Whether `part` is the least of `whole` and a constant above 1, as the positions that a table has for a text are.
bool isCapOf(const Index& part, const Index& whole) {
  const Values values = part.operands();
  const Op* least = values.size() == 1 && part == values[0] ? values[0].definedBy("affine.min") : nullptr;
  return least &&
         allOf(Index::resultsOf(least), [&](const Index& bound) { return bound == whole || bound.constant() > 1; });
}

// The extent that a `?` and its partner broadcast to, where either may be 1.
Index jointExtent(Scope& scope, const Index& left, const Index& right) {
  if (left == right || right == 1 || left == 1) return left == 1 ? right : left;
  Builder& builder = scope.builder();
  constexpr std::string_view kMessage = "cannot broadcast together: the extents {} and {} differ";
  // Neither is 1 unless both are, so they must be equal.
  if (isCapOf(left, right) || isCapOf(right, left)) {
    checkEqual(builder, left, right, kMessage);
    return isCapOf(left, right) ? right : left;
  }
  const Value isLeftOne = scope.compare("eq", left, 1);
  const Value fits = builder.make("arith.ori", {scope.compare("eq", left, right),
                                                builder.make("arith.ori", {isLeftOne, scope.compare("eq", right, 1)})});
  buildCheck(builder, fits, kMessage, {left, right});
  if (left.constant() || right.constant()) return left.constant() ? left : right;
  // The product is 0 if either is, and else at least the greater.
  return scope.min(scope.max(left, right), left * right);
}

Expr buildTranspose(const Call& call) {
  const Ints axes = weft::iota(call.tensor(0).rank());
  return transpose(call[0], call.integers("perm", Ints(axes.rbegin(), axes.rend())));
}

Expr buildReshape(const Call& call) {
  requireSameElements(call.name(), call.tensor(0).type(), call.written());
  const auto extents = call.writtenExtents(1);
  const int64_t total = call[0].type().numElements();
  if (call.written().isStatic() && total != dynamic && total != call.written().numElements())
    fail("cannot reshape {}, which has {}, to {}", call[0].type(), counted(total, "element"), call.written());
  return reshape(call[0], extents);
}

Expr buildBroadcast(const Call& call) {
  requireSameElements(call.name(), call[0].type(), call.written());
  return broadcast(call[0], call.givenExtents(1));
}

constexpr Composite kShapingOps[] = {{"array.transpose", 1, "perm", buildTranspose},
                                     {"array.reshape", atLeast(1), "", buildReshape},
                                     {"array.broadcast", atLeast(1), "", buildBroadcast}};

}  // namespace

std::span<const Composite> shapingOps() { return kShapingOps; }

Expr transpose(Expr x, const Ints& permutation) {
  const Ints axes = mapped(permutation, [&](int64_t axis) -> int64_t { return x.axis(axis); });
  const Ints all = weft::iota(x.rank());
  if (!std::ranges::is_permutation(axes, all))
    fail("perm = [{}] is not a permutation of the {} axes", join(permutation), x.rank());
  const Ints inverse = weft::positionsIn(axes, x.rank());
  return reindex(x, AffineMap::projection(x.rank(), inverse),
                 mapped(axes, [&](int64_t axis) { return x.extent(axis); }));
}

Expr reshape(Expr x, const std::vector<std::optional<Index>>& extents) {
  const Indices to = settleExtents(x, extents);
  if (x.type().numElements() == 0) return broadcast(x.scope().number(0, x.element()), to);
  if (const auto axes = matchAxes(x.extents(), to)) return reindex(x, AffineMap::projection(count(to), *axes), to);
  if (x.rank() == 0 || to.empty()) return reindex(x, AffineMap::projection(count(to), Ints(x.rank(), -1)), to);
  return regroup(x, to);
}

Expr reshape(Expr x, const Indices& extents) {
  return reshape(x, std::vector<std::optional<Index>>(extents.begin(), extents.end()));
}

Expr alignAt(Expr x, int first, int rank) {
  if (first + x.rank() > rank) fail("{} has too many axes: at most {} fit", x.name(), rank - first);
  const Ints axes = mapped(weft::iota(x.rank()), [&](int64_t axis) { return first + axis; });
  return reindex(x, AffineMap::projection(rank, axes),
                 Indices(first, 1) + x.extents() + Indices(rank - first - x.rank(), 1));
}

Expr broadcast(Expr x, const Indices& extents) {
  const Ints axes = mapped(weft::iota(x.rank()), [&](int64_t axis) -> int64_t {
    const int64_t target = axis + count(extents) - x.rank();
    if (x.type().shape()[axis] == 1 && (target < 0 || extents[target] != 1)) return -1;
    if (target < 0) fail("cannot broadcast {} to rank {}", x.type(), extents.size());
    checkEqual(x.builder(), x.extent(axis), extents[target],
               str("cannot broadcast axis {} of {}, whose extent is {{}}, to {{}}", axis, x.name()));
    return target;
  });
  return reindex(x, AffineMap::projection(count(extents), axes), extents);
}

Exprs stretchOnes(const Exprs& operands, int skippedAxes) {
  return stretchOnes(operands, mapped(operands, [&](Expr x) {
                       return mapped(weft::iota(std::max(0, x.rank() - skippedAxes)),
                                     [&](int64_t axis) { return axis - x.rank(); });
                     }));
}

Exprs stretchOnes(const Exprs& operands, const std::vector<Ints>& labels) {
  Scope& scope = operands[0].scope();
  std::map<int64_t, Index> joint;
  for (int at = 0; at < count(operands); ++at) {
    for (int axis = 0; axis < count(labels[at]); ++axis) {
      Index& extent = joint.try_emplace(labels[at][axis], 1).first->second;
      if (!extent.constant() || !operands[at].extent(axis).constant() || extent == 1)
        extent = jointExtent(scope, extent, operands[at].extent(axis));
    }
  }
  return mapped(weft::iota(count(operands)), [&](int64_t at) {
    const Expr x = operands[at];
    const auto mayStretch = [&](int64_t axis) {
      return x.type().shape()[axis] == dynamic && axis < count(labels[at]) && joint[labels[at][axis]] != x.extent(axis);
    };
    if (!anyOf(weft::iota(x.rank()), mayStretch)) return x;
    return gather(x, mapped(weft::iota(x.rank()), [&](int64_t position) {
                    const auto axis = static_cast<int>(position);
                    if (!mayStretch(axis)) return positions(scope, x.extent(axis), axis, x.rank());
                    const Index& extent = joint[labels[at][axis]];
                    return where(scope.wrap(scope.compare("eq", x.extent(axis), extent)),
                                 positions(scope, extent, axis, x.rank()), 0.0);
                  }));
  });
}

}  // namespace weft::nd
