// A bottom-up merge sort without branches on the data. To select the first k of n, it sorts a buffer of about 2k, keeps
// the better half, and refills the other with keys that beat the worst one kept. That takes O(n log k) at worst, and on
// most data little more than one pass. A whole sort is the case where the buffer holds all keys.
#include "passes/lower/merge_sort.h"

#include "ir/dialects/weft_attrs.h"
#include "ir/support.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

// With less room than this beyond the keys that are kept, the buffer would be sorted for every few new ones.
constexpr int64_t kLeastRefill = 16;

class RowSorter {
 public:
  RowSorter(Builder& builder, Value source, Value row, const Index& wanted, const Index& capacity)
      : builder_(builder),
        source_(source),
        row_(row),
        length_(extentOf(builder, source, 1)),
        wanted_(wanted),
        capacity_(capacity),
        keys_(allocate(builder, {2, capacity}, source.type().element(), "memref.alloc").named("keys")),
        places_(allocate(builder, {2, capacity}, builder.indexType(), "memref.alloc").named("places")) {}

  void writeTo(Value order) {
    forEach(builder_, {0, capacity_}, "at", [&](Value at) { put(0, at, keyAt(at), at); });
    Value side = sortHeld(builder_.index(0), capacity_);
    if (capacity_ != length_) side = select(side);
    forEach(builder_, {0, wanted_}, "at", [&](Value at) { store(load(places_, side, at), order, row_, at); });
  }

 private:
  Value keyAt(Value position) { return builder_.make("tensor.extract", {source_, row_, position}); }

  Value load(Value buffer, const Index& side, const Index& at) {
    return builder_.make("memref.load", Values{buffer} + materialize(builder_, {side, at}));
  }

  void store(Value element, Value buffer, const Index& side, const Index& at) {
    builder_.create("memref.store", Values{element, buffer} + materialize(builder_, {side, at}));
  }

  void put(const Index& side, const Index& at, Value key, Value place) {
    store(key, keys_, side, at);
    store(place, places_, side, at);
  }

  Value isBelow(const Index& left, const Index& right) { return compareIndices(builder_, "slt", left, right); }
  Index oneIf(Value condition) { return builder_.make("arith.index_castui", {condition}, builder_.indexType()); }
  Value either(Value condition, Value then, Value otherwise) {
    return builder_.make("arith.select", {condition, then, otherwise});
  }

  // Merges the runs [low, middle) and [middle, high) into the other side of the buffer. Of equal keys the left goes
  // first.
  void merge(const Index& side, const Index& low, const Index& middle, const Index& high) {
    buildFor(
        builder_, {low, high}, "at", materialize(builder_, {low, middle}), [&](const Values& at, const Values& heads) {
          const Value left = heads[0].named("left");
          const Value right = heads[1].named("right");
          const Value leftKey = load(keys_, side, minOf(builder_, {left, middle - 1})).named("left_key");
          const Value rightKey = load(keys_, side, minOf(builder_, {right, high - 1})).named("right_key");
          const Value isNoGreater = compare(builder_, "sle", leftKey, rightKey);
          const Value leads = builder_.make("arith.andi", {isNoGreater, isBelow(left, middle)});
          const Value takesLeft =
              builder_.make("arith.ori", {leads, compareIndices(builder_, "sge", right, high)}).named("takes_left");
          const Value key = either(takesLeft, leftKey, rightKey);
          put(1 - side, at[0], key, load(places_, side, either(takesLeft, left, right)));
          const Index step = oneIf(takesLeft);
          return materialize(builder_, {step + left, 1 - step + right});
        });
  }

  // Gives the side of the buffer on which the keys end up.
  Value sortHeld(Value start, const Index& held) {
    const auto hasRuns = [&](const Values& carried) { return isBelow(carried[1], held); };
    return repeatWhile(builder_, {start, builder_.index(1)}, hasRuns, [&](const Values& carried) {
      const Index side = carried[0].named("side");
      const Index width = carried[1].named("width");
      forEach(builder_, {0, held, width * 2}, "low", [&](Value low) {
        const Index middle = minOf(builder_, {width + low, held}, "middle");
        merge(side, low, middle, minOf(builder_, {width * 2 + low, held}, "high"));
      });
      return materialize(builder_, {1 - side, width * 2});
    })[0];
  }

  // Every key is stored, but only one that beats the worst that is kept stays. Gives the next position and the keys
  // held.
  Values refill(const Index& side, Value first) {
    const Value worst = load(keys_, side, maxOf(builder_, {wanted_ - 1, 0})).named("worst");
    const auto hasRoom = [&](const Values& carried) {
      const Value hasKeys = isBelow(carried[0], length_);
      return builder_.make("arith.andi", {hasKeys, isBelow(carried[1], capacity_)});
    };
    return repeatWhile(builder_, materialize(builder_, {first, wanted_}), hasRoom, [&](const Values& carried) {
      const Value next = carried[0].named("next");
      const Index held = carried[1].named("held");
      const Value key = keyAt(next).named("key");
      put(side, held, key, next);
      return materialize(builder_, {Index(next) + 1, held + oneIf(compare(builder_, "slt", key, worst))});
    });
  }

  Value select(Value side) {
    const auto hasKeys = [&](const Values& carried) { return isBelow(carried[1], length_); };
    return repeatWhile(builder_, materialize(builder_, {side, capacity_}), hasKeys, [&](const Values& carried) {
      const Values filled = refill(carried[0].named("side"), carried[1].named("next"));
      return Values{sortHeld(carried[0], filled[1]), filled[0]};
    })[0];
  }

  Builder& builder_;
  Value source_;
  Value row_;
  Index length_;
  Index wanted_;
  Index capacity_;
  /// Each has two sides, which take turns as the source and the target of a merge.
  Value keys_;
  Value places_;
};

}  // namespace

Value orderRows(Builder& builder, Value keys, const Index& wanted) {
  const Indices extents = extentsOf(builder, keys);
  const Index capacity = minOf(builder, {wanted * 2 + kLeastRefill, extents[1]}, "capacity");
  const Value order = allocate(builder, {extents[0], wanted}, builder.indexType(), "memref.alloc").named("order");
  const Loop rows = buildParallel(builder, {{0, extents[0]}}, {}, {}, [&](const Values& row, const Values&) {
    RowSorter(builder, keys, row[0].named("row"), wanted, wanted == extents[1] ? wanted : capacity).writeTo(order);
    return Values();
  });
  rows.op()->setAttr(
      kNote, builder.stringAttr(wanted == extents[1] ? "a merge sort of each row" : "a selection from each row"));
  const auto read = [&](const Values&) {
    const Value row = loopIndex(builder, 0);
    return Values{builder.make("memref.load", {order, row, loopIndex(builder, 1)})};
  };
  return buildGeneric(builder, {}, {allocate(builder, {extents[0], wanted}, builder.indexType())},
                      {AffineMap::identity(2)}, {true, true}, read)
      ->result();
}

}  // namespace weft
