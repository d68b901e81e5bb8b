// A sort compares integer keys that are ordered as its elements are. A short axis goes through a sorting network, which
// runs in vectors along the other axes, and a long one through a merge sort.
#include "passes/lower/lower_sort.h"

#include <cmath>

#include "ir/dialects/array.h"
#include "ir/dialects/array/nd.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/weft_attrs.h"
#include "ir/limits.h"
#include "ir/ranges.h"
#include "passes/lower/merge_sort.h"

namespace weft {
namespace {

using nd::Expr;
using nd::Exprs;

// A 5x5 median filter fits. Beyond this, a network has hundreds of comparators, and its keys spill.
constexpr int64_t kLongestNetwork = 25;

/// The part of a sort's axis that is used.
struct Wanted {
  int64_t first;
  Index end;
};

Expr inverted(Expr x) { return nd::apply("not", {x}); }

// Batcher's odd-even merge sort, less the comparators that would reach past the end.
std::vector<std::pair<int, int>> comparatorsFor(int length) {
  std::vector<std::pair<int, int>> pairs;
  for (int run = 1; run < length; run *= 2) {
    for (int gap = run; gap > 0; gap /= 2) {
      for (int low = gap % run; low + gap < length; ++low) {
        const bool isLowerHalf = (low - gap % run) / gap % 2 == 0;
        if (isLowerHalf && low / (2 * run) == (low + gap) / (2 * run)) pairs.emplace_back(low, low + gap);
      }
    }
  }
  return pairs;
}

class SortBuilder {
 public:
  SortBuilder(Builder& builder, const Op* op)
      : scope_(builder),
        x_(scope_.wrap(op->operand(0))),
        axis_(sortedAxis(op)),
        givesPlaces_(op->is("array.argsort")),
        descends_(isSet(op->attrs(), "descending")),
        keyType_(builder.type(wordOf(x_.element().dtype()))),
        resultType_(op->type().element()) {}

  Index length() const { return x_.extent(axis_); }
  bool isShort() const { return length().extent() > 0 && length().extent() <= kLongestNetwork; }

  /// The result's axis starts at `wanted.first` if it is short, and else at 0.
  Value build(const Wanted& wanted) { return (isShort() ? byNetwork(wanted) : byMerging(wanted.end)).value(); }

 private:
  Expr keyNumber(int64_t number) { return scope_.number(Scalar::of(number, keyType_.dtype()), keyType_); }
  int64_t greatestKey() const { return INT64_MAX >> (64 - bitWidth(keyType_.dtype())); }
  Expr withSignFlipped(Expr bits) { return nd::apply("xor", {bits, keyNumber(~greatestKey())}); }

  // A float's bits are a sign and a magnitude. The two zeros tie where places are asked for, and else stay apart.
  Expr ascendingKey(Expr x) {
    const DType type = x.element().dtype();
    if (!isFloat(type)) return isUnsigned(type) ? withSignFlipped(cast(x, keyType_)) : cast(x, keyType_);
    const Expr bits = bitcast(x, keyType_);
    const Expr greatest = keyNumber(greatestKey());
    const Expr magnitude = bits & greatest;
    const Expr isNan = magnitude > keyNumber(static_cast<int64_t>(infoOf(type).format.encode(HUGE_VAL)));
    const Expr negative = givesPlaces_ ? -magnitude : inverted(magnitude);
    return where(isNan, greatest, where(bits < 0.0, negative, magnitude));
  }

  Expr keyOf(Expr x) { return descends_ ? inverted(ascendingKey(x)) : ascendingKey(x); }

  Expr elementOf(Expr key) {
    if (descends_) key = inverted(key);
    if (!resultType_.isFloat()) return cast(isUnsigned(resultType_.dtype()) ? withSignFlipped(key) : key, resultType_);
    const Expr negative = withSignFlipped(inverted(key));
    return bitcast(where(key < 0.0, negative, key), resultType_);
  }

  // A network is not stable by itself, so places break ties.
  Exprs sortedScalars(const Exprs& elements) {
    Exprs keys = mapped(elements, [this](Expr element) { return keyOf(element); });
    Exprs places = mapped(iota(count(keys)), [this](int64_t place) { return keyNumber(place); });
    for (const auto& [low, high] : comparatorsFor(count(keys))) {
      const Expr lesser = min(keys[low], keys[high]);
      if (givesPlaces_) {
        const Expr ties = equal(keys[low], keys[high]);
        const Expr losesTie = ties & (places[low] > places[high]);
        const Expr swaps = (keys[low] > keys[high]) | losesTie;
        const Expr earlier = where(swaps, places[high], places[low]);
        places[high] = where(swaps, places[low], places[high]);
        places[low] = earlier;
      }
      keys[high] = max(keys[low], keys[high]);
      keys[low] = lesser;
    }
    return givesPlaces_ ? places : keys;
  }

  // One structured op reads each position of the axis as an input, and has a result for each that is wanted.
  Expr byNetwork(const Wanted& wanted) {
    Builder& builder = scope_.builder();
    Indices extents = x_.extents();
    extents[axis_] = 1;
    const AffineMap identity = AffineMap::identity(x_.rank());
    const AffineMaps reads = mapped(iota(length().extent()), [&](int64_t position) {
      AffineMap map = identity;
      map.results[axis_] = position;
      return map;
    });
    const Values outputs = mapped(iota(wanted.end.extent() - wanted.first),
                                  [&](int64_t) { return allocate(builder, extents, signless(resultType_)); });
    const auto body = [&](const Values& arguments) {
      const Exprs elements = mapped(subrange(arguments, 0, count(reads)),
                                    [&](Value element) { return cast(scope_.wrap(element), x_.element()); });
      return mapped(
          subrange(sortedScalars(elements), static_cast<int>(wanted.first), count(outputs)),
          [&](Expr sorted) { return cast(givesPlaces_ ? sorted : elementOf(sorted), signless(resultType_)).value(); });
    };
    Op* network = buildGeneric(builder, Values(reads.size(), toSignless(builder, x_.value())), outputs,
                               reads + AffineMaps(outputs.size(), identity), std::vector(x_.rank(), true), body);
    network->setAttr(kNote, builder.stringAttr(str("a sorting network for {}", length().extent())));
    return cast(concat(mapped(network->results(), [&](Value part) { return scope_.wrap(part, extents); }), axis_),
                resultType_);
  }

  Expr byMerging(const Index& end) {
    Ints toLast = iota(x_.rank());
    std::rotate(toLast.begin() + axis_, toLast.begin() + axis_ + 1, toLast.end());
    const Expr keys = transpose(keyOf(x_), toLast).named("keys");
    const Indices others = subrange(keys.extents(), 0, x_.rank() - 1);
    const Value rows = reshape(keys, Indices{productOf(others), length()}).value();
    const Expr order = scope_.wrap(orderRows(scope_.builder(), rows, end), {productOf(others), end});
    const Expr places = transpose(reshape(order, others + Indices{end}), positionsIn(toLast, x_.rank()));
    return givesPlaces_ ? cast(places, resultType_) : gatherAlong(x_, places, axis_);
  }

  nd::Scope scope_;
  Expr x_;
  int axis_;
  bool givesPlaces_;
  bool descends_;
  Type keyType_;
  Type resultType_;
};

}  // namespace

Value lowerSort(Builder& builder, const Op* op) {
  SortBuilder sort(builder, op);
  return sort.build({0, sort.length()});
}

Outcome lowerSlicedSort(Op* op, Rewriter& rewriter) {
  const auto takesPart = [](const Use& use) {
    return use.user()->has(kGivesExtent) || extractsSlice(use.user()) || use.user()->is("array.slice");
  };
  if (!op->result().allUses(takesPart)) return rewriter.skip("all of it is used");
  for (const Use* use : op->result().uses()) {
    Op* user = use->user();
    if (!user->def().expand) continue;
    Rewriter there(user);
    withLocation(user->location(),
                 [&] { there.replace(user, castTo(there, user->def().expand(there, user->state()), user->type())); });
  }
  const int axis = sortedAxis(op);
  int64_t first = INT64_MAX;
  int64_t end = 0;
  for (const Use* use : op->result().uses()) {
    if (use->user()->has(kGivesExtent)) continue;
    if (!extractsSlice(use->user())) return Outcome::Applied;
    const Slice slice = Slice::of(use->user());
    for (const Index& place :
         {slice.offsets[axis], slice.offsets[axis] + (slice.sizes[axis] - 1) * slice.strides[axis]}) {
      first = std::min(first, std::max<int64_t>(Facts::of(place).least, 0));
      end = std::max(end, std::min(mostOf(place), limits::kElements) + 1);
    }
  }
  SortBuilder sort(rewriter, op);
  if (end > limits::kElements) return Outcome::Applied;
  const Index within = minOf(rewriter, {end, sort.length()}, "wanted");
  if (!sort.isShort() || first >= within.extent()) first = 0;
  const Value part = sort.build({first, sort.isShort() && end == 0 ? 1 : within});
  for (Use* use : op->result().uses()) {
    Op* user = use->user();
    if (user->has(kGivesExtent)) {
      use->set(op->operand(0));
      continue;
    }
    Slice slice = Slice::of(user);
    slice.offsets[axis] = slice.offsets[axis] - first;
    Rewriter there(user);
    there.replace(user, castTo(there, extractSlice(there, part, slice, keptAxes(user)), user->type()));
  }
  return rewriter.erase(op);
}

}  // namespace weft
