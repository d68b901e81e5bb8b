// Ops that change only the shape.
#include "ir/dialects/shapes.h"
#include "ir/dialects/weft.h"
#include "ir/ranges.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

Index either(Scope& scope, Value condition, const Index& then, const Index& otherwise) {
  return scope.builder().make("arith.select", Values{condition} + materialize(scope.builder(), {then, otherwise}));
}

// Whether the index is made of the array's own extents. It is then never -1, and 0 only for a degenerate array.
bool isMadeOfExtents(const Index& index, const Indices& extents) {
  for (int first = 0; first < count(extents); ++first) {
    for (int length = 1; first + length <= count(extents); ++length) {
      if (productOf(subrange(extents, first, length)) == index) return true;
    }
  }
  const Values own = Index::toMap(extents).second;
  return isNeverNegative(index) && allOf(index.operands(), [&](Value value) { return contains(own, value); });
}

// A 0 stands for the input's extent on that axis. To choose at run time hides from later ops which extents agree, so
// where only a degenerate input could need the choice, such an input is refused instead.
Index withZeroReplaced(const Node& node, const Index& given, int axis, bool isOwn) {
  Scope& scope = node.scope();
  if (given == 0 && !node.flag("allowzero")) return node[0].extent(axis);
  if (given.constant() || node.flag("allowzero") || axis >= node[0].rank() || given == node[0].extent(axis) ||
      isNeverNegative(given - 1))
    return given;
  const Index copied = node[0].extent(axis);
  if (!isOwn) return either(scope, scope.compare("eq", given, 0), copied, given);
  buildCheck(scope.builder(),
             scope.builder().make("arith.ori", {scope.compare("ne", given, 0), scope.compare("eq", copied, 0)}),
             "an open extent is 0, which a Reshape would replace by {}; fix the extents with --shape", {copied});
  return given;
}

Results reshapeTo(const Node& node, Name /*name*/) {
  Scope& scope = node.scope();
  const Indices own = node[0].extents();
  const Indices given = node.indices(1);
  const bool isRegrouping = !contains(given, Index(-1)) && allOf(given, [](const Index& each) { return each != 0; }) &&
                            productOf(given) == productOf(own);
  Indices extents;
  Ints mayBeLeftOut;
  for (int axis = 0; axis < count(given); ++axis) {
    const bool isOwn = !given[axis].constant() && (isRegrouping || isMadeOfExtents(given[axis], own));
    extents.push_back(withZeroReplaced(node, given[axis], axis, isOwn));
    if (!isOwn && !given[axis].constant() && !isNeverNegative(given[axis])) mayBeLeftOut.push_back(axis);
  }
  if (contains(given, Index(-1)) || mayBeLeftOut.empty()) {
    return reshape(node[0], mapped(extents, [](const Index& extent) {
                     return extent == -1 ? std::nullopt : std::optional(extent);
                   }));
  }
  // With one -1 among them, the product is the negative of that of the others.
  const Index rest = productOf(own).floorDiv(0 - productOf(extents));
  for (const int64_t axis : mayBeLeftOut)
    extents[axis] = either(scope, scope.compare("eq", extents[axis], -1), rest, extents[axis]);
  return reshape(node[0], extents);
}

Results flatten(const Node& node, Name /*name*/) {
  const int64_t given = node.integer("axis", 1);
  const int axis = given == node[0].rank() ? node[0].rank() : node[0].axis(given);
  return reshape(
      node[0], Indices{productOf(subrange(node[0].extents(), 0, axis)), productOf(subrange(node[0].extents(), axis))});
}

// The rank of a result is fixed, so without axes a `?` is taken not to be 1.
Results squeeze(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const Ints axes = mapped(node.constants(1, "axes"), [&](int64_t axis) -> int64_t { return x.axis(axis); });
  Indices kept;
  Ints sources;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool drops = axes.empty() ? x.extent(axis) == 1 : contains(axes, axis);
    if (drops) {
      checkEqual(x.builder(), x.extent(axis), 1,
                 str("cannot squeeze axis {} of {}, whose extent is {{}}", axis, x.name()));
    } else if (axes.empty()) {
      buildCheck(
          x.builder(), node.scope().compare("ne", x.extent(axis), 1),
          str("axis {} of {} is 1, so a Squeeze without axes would drop it too; fix it with --shape", axis, x.name()),
          {});
    }
    sources.push_back(drops ? -1 : count(kept));
    if (!drops) kept.push_back(x.extent(axis));
  }
  return reindex(x, AffineMap::projection(count(kept), sources), kept);
}

Results unsqueeze(const Node& node, Name /*name*/) {
  const Ints given = node.constants(1, "axes");
  const int rank = node[0].rank() + count(given);
  const Ints axes = mapped(given, [&](int64_t axis) -> int64_t { return normalizeAxis(axis, rank); });
  Ints kept = weft::iota(rank);
  std::erase_if(kept, [&](int64_t axis) { return contains(axes, axis); });
  require(count(kept) == node[0].rank(), node.op(), "repeats an axis");
  return reshape(node[0], mapped(weft::iota(rank), [&](int64_t axis) {
                   return contains(axes, axis) ? 1 : node[0].extent(indexOf(kept, axis));
                 }));
}

constexpr Rule kReshapeRules[] = {
    {"Flatten", 1, "axis", flatten},
    {"Reshape", 2, "allowzero", reshapeTo},
    {"Squeeze", {1, 2}, "axes", squeeze},
    {"Unsqueeze", {1, 2}, "axes", unsqueeze},
};

}  // namespace

std::span<const Rule> reshapeRules() { return kReshapeRules; }

}  // namespace weft::onnx
