// Ops that pick elements by their values: TopK, the masks, and non-maximum suppression.
#include "ir/builders.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

Subscript firstOf(const Index& number) { return {.start = 0, .stop = number, .isInRange = true}; }

// The result is sorted even where it need not be.
Results topK(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const int axis = x.axis(node.integer("axis", -1));
  const Index wanted = node.has(1) ? node.index(1) : node.integer("k");
  node.scope().checkAtMost(0, wanted, "k cannot be {}", {wanted});
  node.scope().checkAtMost(wanted, x.extent(axis),
                           str("k is {{}}, but axis {} of {} has only {{}} elements", axis, x.name()),
                           {wanted, x.extent(axis)});
  const Index bounded = dependsOnData(wanted) ? node.scope().min(wanted, x.extent(axis)) : wanted;
  const Expr places = slice(argsort(x, axis, node.flag("largest", true)), axis, firstOf(bounded));
  return Exprs{gatherAlong(x, cast(places, x.builder().indexType()), axis), places};
}

Results nonZeroPlaces(const Node& node, Name /*name*/) {
  return nonzero(node[0].rank() == 0 ? broadcast(node[0], {1}) : node[0]);
}

Results compressByMask(const Node& node, Name /*name*/) {
  const Expr x = node.attr("axis") ? node[0] : reshape(node[0], Indices{productOf(node[0].extents())});
  const int64_t axis = node.integer("axis", 0);
  return compress(x, slice(node[1], 0, {.stop = x.extent(axis)}), axis);
}

// In sorted order, each distinct element starts a run. Without `sorted`, the runs then go by their first places.
Results uniqueElements(const Node& node, Name /*name*/) {
  Scope& scope = node.scope();
  require(!node.attr("axis") || node[0].rank() == 1, node.op(), "along an axis of a matrix is not supported");
  const Index length = productOf(node[0].extents());
  const Expr x = reshape(node[0], Indices{length});
  const Expr all = positions(scope, length, 0, 1);
  const auto orderOf = [&](Expr keys) { return cast(argsort(keys, 0), all.element()); };
  const auto inverseOf = [&](Expr order) {
    return scatterAt(order, order, positions(scope, order.extent(0), 0, 1), 0, "set");
  };
  const Expr order = orderOf(x);
  const Expr sorted = gather(x, {order});
  const Expr differs = apply("ne", {sorted, gather(sorted, {max(all - 1.0, 0.0)})});
  const Expr startsRun = differs | equal(all, 0.0);
  const Expr starts = compress(all, startsRun, 0);
  const Expr ends = gather(concat({starts, broadcast(scope.index(length), {1})}, 0),
                           {positions(scope, starts.extent(0), 0, 1) + 1.0});
  Expr firsts = gather(order, {starts});
  Expr counts = ends - starts;
  const Expr runs = scan(cast(startsRun, all.element()), "add", 0) - 1.0;
  Expr inverse = gather(runs, {inverseOf(order)});
  if (!node.flag("sorted", true)) {
    const Expr byPlace = orderOf(firsts);
    firsts = gather(firsts, {byPlace});
    counts = gather(counts, {byPlace});
    inverse = gather(inverseOf(byPlace), {inverse});
  }
  return Exprs{gather(x, {firsts})} +
         mapped(Exprs{firsts, inverse, counts}, [&](Expr places) { return cast(places, node.type(DType::I64)); });
}

// For each batch and class it goes through the boxes from the best score down, and keeps those that overlap none that
// it has kept. The test against all of those is one reduction.
class Suppressor {
 public:
  explicit Suppressor(const Node& node)
      : node_(node),
        scope_(node.scope()),
        scores_(node[1]),
        most_(scope_.max(0, scope_.min(node.index(2, 0), scores_.extent(2)))),
        overlapLimit_(node.has(3) ? item(node[3]) : scope_.number(0, scores_.element())),
        boxes_(boundsOf(node.shaped(0, {scores_.extent(0), scores_.extent(2), 4}))) {}

  Expr run() {
    const Index classes = scores_.extent(1);
    const Index room = scores_.extent(0) * classes * most_;
    if (room == 0) return unset({0, 3}, node_.type(DType::I64));
    const Exprs done =
        loop(scope_, scores_.extent(0) * classes,
             {unset({room, 3}, node_.type(DType::I64)).named("selected"), scope_.index(0)},
             [&](const Index& lane, const Exprs& carried) {
               return selectFrom(lane.floorDiv(classes), lane.mod(classes), carried[0], toIndex(carried[1]));
             });
    return slice(done[0], 0, firstOf(boundedCount(done[1], room)));
  }

 private:
  /// The rows of an array of boxes, for two axes.
  enum Row : uint8_t { kLow = 0, kHigh = 2, kArea = 4, kNumRows };

  Expr unset(const Indices& extents, Type element) {
    return scope_.wrap(allocate(scope_.builder(), extents, element), extents);
  }

  Expr boundsOf(Expr given) const {
    const auto [first, second] = std::array{slice(given, 2, {0, 2}), slice(given, 2, {2, 4})};
    const bool isCentred = node_.flag("center_point_box");
    const Expr low = isCentred ? first - second / 2.0 : min(first, second);
    const Expr high = isCentred ? first + second / 2.0 : max(first, second);
    const Expr sides = high - low;
    const Expr width = slice(sides, 2, {0, 1});
    return concat({low, high, width * slice(sides, 2, {1, 2})}, 2).named("bounds");
  }

  Expr overlapsAny(Expr box, Expr kept) const {
    const auto pairOf = [&](int row) { return std::array{itemAt(box, 0, row), itemAt(kept, 0, row)}; };
    const auto sharedAlong = [&](int axis) {
      const auto [lows, highs] = std::array{pairOf(kLow + axis), pairOf(kHigh + axis)};
      const Expr start = max(lows[0], lows[1]);
      return max(min(highs[0], highs[1]) - start, 0.0);
    };
    const Expr width = sharedAlong(0);
    const Expr shared = width * sharedAlong(1);
    const auto areas = pairOf(kArea);
    return reduce(shared / (areas[0] + areas[1] - shared) > overlapLimit_, "or", {0}).named("is_suppressed");
  }

  Expr candidatesIn(Expr row) const {
    const Expr all = positions(scope_, row.extent(0), 0, 1);
    const Expr passing = node_.has(4) ? compress(all, row > item(node_[4]), 0) : all;
    const Expr order = argsort(gather(row, {passing}), 0, true);
    return gather(passing, {cast(order, all.element())}).named("candidates");
  }

  // Each candidate is written behind those that are kept, and stays if the count then grows.
  Exprs selectFrom(const Index& batch, const Index& kind, Expr selected, const Index& numEarlier) {
    const Expr candidates = candidatesIn(itemAt(itemAt(scores_, 0, batch), 0, kind));
    const Expr boxes = itemAt(boxes_, 0, batch);
    const Exprs inits = {selected, unset({kNumRows, most_}, boxes.element()).named("kept"), scope_.index(0)};
    const auto hasRoom = [&](const Index& numKept) { return scope_.wrap(scope_.compare("slt", numKept, most_)); };
    const Exprs done =
        repeat(scope_, candidates.extent(0), hasRoom(0), inits, [&](const Index& at, const Exprs& carried) {
          const Index numKept = boundedCount(carried[2], most_);
          const Index place = toIndex(itemAt(candidates, 0, at));
          const Expr box = itemAt(boxes, 0, place);
          const Expr isKept = apply("not", {item(overlapsAny(box, slice(carried[1], 1, firstOf(numKept))))});
          const Index numNow = numKept + toIndex(cast(isKept, scope_.builder().indexType()));
          const Expr triple =
              stack(mapped(Indices{batch, kind, place},
                           [&](const Index& index) { return cast(scope_.index(index), selected.element()); }),
                    0);
          const auto only = [](const Index& index) {
            return Subscript{.start = index, .isIndex = true, .isInRange = true};
          };
          return Exprs{hasRoom(numNow), update(carried[0], {only(numEarlier + numKept)}, triple),
                       update(carried[1], {{}, only(numKept)}, box), scope_.index(numNow)};
        });
    return {done[0], scope_.index(numEarlier + toIndex(done[2]))};
  }

  const Node& node_;
  Scope& scope_;
  Expr scores_;
  /// For each batch and class.
  Index most_;
  Expr overlapLimit_;
  Expr boxes_;
};

Results suppressOverlaps(const Node& node, Name /*name*/) {
  require(node[1].rank() == 3 && node[1].element().isFloat(), node.op(),
          "needs scores of the shape [batch, classes, boxes]");
  return Suppressor(node).run();
}

constexpr Rule kSelectionRules[] = {
    {"Compress", 2, "axis", compressByMask},
    {"NonMaxSuppression", {2, 5}, "center_point_box=0|1", suppressOverlaps},
    {"NonZero", 1, "", nonZeroPlaces},
    {"TopK", {1, 2}, "axis k largest sorted", topK},
    {"Unique", 1, "axis sorted", uniqueElements},
};

}  // namespace

std::span<const Rule> selectionRules() { return kSelectionRules; }

}  // namespace weft::onnx
