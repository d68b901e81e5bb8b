// A sort compares integer keys that are ordered as its elements are. Many rows go through a sorting network, in vectors
// across the rows: unrolled if they are short, and else as loops. Few rows, and the first few of long ones, take a
// merge sort.
#include "passes/lower/lower_sort.h"

#include <cmath>

#include "ir/dialects/array.h"
#include "ir/dialects/array/nd.h"
#include "ir/dialects/copies.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/weft_attrs.h"
#include "ir/limits.h"
#include "ir/ranges.h"
#include "passes/analysis/extents.h"
#include "passes/lower/merge_sort.h"
#include "passes/lower/row_blocks.h"
#include "passes/lower/sorting_networks.h"

namespace weft {
namespace {

using nd::Expr;
using nd::Exprs;

// A 5x5 median filter fits. Beyond this, a network has hundreds of comparators, and its keys spill.
constexpr int64_t kLongestUnrolled = 25;

/// The part of a sort's axis that is used.
struct Wanted {
  int64_t first;
  Index end;
};

Expr inverted(Expr x) { return nd::apply("not", {x}); }

class SortBuilder {
 public:
  SortBuilder(Builder& builder, const Op* op)
      : scope_(builder),
        module_(op->enclosing("builtin.module")),
        x_(scope_.wrap(op->operand(0))),
        axis_(sortedAxis(op)),
        givesPlaces_(op->is("array.argsort")),
        descends_(isSet(op->attrs(), "descending")),
        keyType_(builder.type(wordOf(x_.element().dtype()))),
        resultType_(op->type().element()) {}

  Index length() const { return x_.extent(axis_); }
  bool isShort() const { return length().extent() > 0 && length().extent() <= kLongestUnrolled; }

  /// The result's axis starts at `wanted.first` if it is short, and else at 0.
  Value build(const Wanted& wanted) {
    return (isShort() && !staysScalar(wanted) ? byUnrolledNetwork(wanted) : byRows(wanted.end)).value();
  }

 private:
  // Whether an unrolled network would sort many whole rows one at a time. Host compilers deinterleave adjacent rows
  // only if those are very short, or their length is a power of two and no places go along.
  bool staysScalar(const Wanted& wanted) const {
    const int64_t size = length().extent();
    const bool deinterleaves = size <= kShortLoop || (size == floorPowerOfTwo(size) && !givesPlaces_);
    return axis_ + 1 == x_.rank() && wanted.first == 0 && wanted.end == size && !deinterleaves &&
           mostOf(productOf(subrange(x_.extents(), 0, axis_))) >= kRowsInBlock;
  }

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

  // A comparator on two entries: each is a key and, for `argsort`, its place. Places break ties, since a network is not
  // stable by itself.
  static void exchange(Exprs& low, Exprs& high) {
    if (low.size() > 1) {
      // This chooses between numbers, since host compilers make a branch of a choice between two conditions.
      const Expr ties = equal(low[0], high[0]);
      const Expr isGreater = cast(low[0] > high[0], low[1].element());
      const Expr swaps = where(ties, low[1] - high[1], isGreater) > 0.0;
      const Expr earlier = where(swaps, high[1], low[1]);
      high[1] = where(swaps, low[1], high[1]);
      low[1] = earlier;
    }
    const Expr lesser = min(low[0], high[0]);
    high[0] = max(low[0], high[0]);
    low[0] = lesser;
  }

  Exprs sortedScalars(const Exprs& elements) {
    auto entries = mapped(iota(count(elements)), [&](int64_t place) {
      const Expr key = keyOf(elements[place]);
      return givesPlaces_ ? Exprs{key, keyNumber(place)} : Exprs{key};
    });
    for (const auto& [low, high] : comparatorsFor(count(entries))) exchange(entries[low], entries[high]);
    return mapped(entries, [](const Exprs& entry) { return entry.back(); });
  }

  Expr resultOf(Expr sorted) { return cast(givesPlaces_ ? sorted : elementOf(sorted), signless(resultType_)); }

  // One structured op reads each position of the axis as an input, and has a result for each that is wanted.
  Expr byUnrolledNetwork(const Wanted& wanted) {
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
      return mapped(subrange(sortedScalars(elements), static_cast<int>(wanted.first), count(outputs)),
                    [&](Expr sorted) { return resultOf(sorted).value(); });
    };
    Op* network = buildGeneric(builder, Values(reads.size(), toSignless(builder, x_.value())), outputs,
                               reads + AffineMaps(outputs.size(), identity), std::vector(x_.rank(), true), body);
    network->setAttr(kNote, builder.stringAttr(str("a sorting network for {}", length().extent())));
    return cast(concat(mapped(network->results(), [&](Value part) { return scope_.wrap(part, extents); }), axis_),
                resultType_);
  }

  Expr sortColumns(Expr columns) {
    Builder& builder = scope_.builder();
    Values buffers = {asMemRef(builder, keyOf(columns).value()).named("keys")};
    if (givesPlaces_)
      buffers.push_back(
          asMemRef(builder, nd::iota(columns.scope(), columns.extents(), 0, builder.type(DType::I32)).value())
              .named("places"));
    forEachComparator(builder, length(), [&](const Index& low, const Index& high) {
      const auto inLane = [&](const Values& lane, const Values&) {
        const auto address = [&](Value buffer, const Index& at) {
          return Values{buffer, at.materialize(builder), lane[0].named("lane")};
        };
        auto entries = mapped(Indices{low, high}, [&](const Index& at) {
          return mapped(buffers,
                        [&](Value buffer) { return scope_.wrap(builder.make("memref.load", address(buffer, at))); });
        });
        exchange(entries[0], entries[1]);
        for (int part = 0; part < count(buffers); ++part) {
          builder.create("memref.store", Values{entries[0][part].value()} + address(buffers[part], low));
          builder.create("memref.store", Values{entries[1][part].value()} + address(buffers[part], high));
        }
        return Values();
      };
      buildParallel(builder, {{0, kRowsInBlock}}, {}, {}, inLane).op()->setAttr(kSerial, Attr::unit(builder.context()));
    });
    return resultOf(columns.scope().wrap(asTensor(builder, buffers.back()), columns.extents()));
  }

  Expr byNetwork(Expr rows, const Index& end) {
    const auto work = [&](Expr columns) { return slice(sortColumns(columns), 0, {.stop = end, .isInRange = true}); };
    return mapRowBlocks(rows, kRowsInBlock, end, signless(resultType_), "a sorting network", work);
  }

  Expr byMerging(Expr rows, const Index& end) {
    const Value order = orderRows(scope_.builder(), module_, keyOf(rows).named("keys").value(), end);
    const Expr places = scope_.wrap(order, {rows.extent(0), end});
    return cast(givesPlaces_ ? places : gatherAlong(rows, places, 1), signless(resultType_));
  }

  // The first `end` signless elements of each row. With open extents, the call chooses the method.
  Expr sortRows(Expr rows, const Index& end) {
    // The network beats a whole merge sort at any length, even with most of its lanes idle. A selection sorts only
    // its buffer, so the network needs a busy lane for each buffer's length in a row.
    const int64_t buffer = 2 * std::max<int64_t>(Facts::of(end).least, 0) + kLongLoop;
    const int64_t fewestRows = std::max(kShortLoop, end == length() ? 0 : mostOf(length()) / buffer);
    if (std::min(mostOf(rows.extent(0)), kRowsInBlock) < fewestRows) return byMerging(rows, end);
    const Value suitsNetwork = scope_.compare("sge", rows.extent(0), fewestRows);
    if (suitsNetwork.constant()) return byNetwork(rows, end);
    return nd::branch(
        scope_.wrap(suitsNetwork.named("suits_network")), [&] { return Exprs{byNetwork(rows, end)}; },
        [&] { return Exprs{byMerging(rows, end)}; })[0];
  }

  Expr byRows(const Index& end) {
    Ints toLast = iota(x_.rank());
    std::rotate(toLast.begin() + axis_, toLast.begin() + axis_ + 1, toLast.end());
    const Expr moved = transpose(x_, toLast);
    const Indices others = subrange(moved.extents(), 0, x_.rank() - 1);
    const Expr sorted = cast(sortRows(reshape(moved, Indices{productOf(others), length()}), end), resultType_);
    return transpose(reshape(sorted, others + Indices{end}), positionsIn(toLast, x_.rank()));
  }

  nd::Scope scope_;
  Op* module_;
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
