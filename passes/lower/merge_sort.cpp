// A bottom-up merge sort without branches on the data. To select the first k of n, it sorts a buffer of about 2k, keeps
// the better half, and refills the other with keys that beat the worst one kept. That takes O(n log k) at worst, and on
// most data little more than one pass. A whole sort is the case where the buffer holds all keys. All sorts of a
// module with one type of key call one function.
#include "passes/lower/merge_sort.h"

#include "ir/dialects/func.h"
#include "ir/dialects/weft_attrs.h"
#include "ir/support.h"
#include "passes/analysis/extents.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

class RowSorter {
 public:
  RowSorter(Builder& builder, const Values& arguments)
      : builder_(builder),
        source_(arguments[0].named("source")),
        row_(arguments[1].named("row")),
        order_(arguments[2].named("order")),
        keys_(arguments[3].named("keys")),
        places_(arguments[4].named("places")),
        length_(extentOf(builder, source_, 1)),
        wanted_(extentOf(builder, order_, 1)),
        capacity_(extentOf(builder, keys_, 1)) {}

  void run() {
    forEach(builder_, {0, capacity_}, "at", [&](Value at) { put(0, at, keyAt(at), at); });
    const Value side = select(sortHeld(builder_.index(0), capacity_));
    forEach(builder_, {0, wanted_}, "at", [&](Value at) { store(load(places_, side, at), order_, row_, at); });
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
  Value order_;
  /// Each has two sides, which take turns as the source and the target of a merge.
  Value keys_;
  Value places_;
  Index length_;
  Index wanted_;
  Index capacity_;
};

Function sorterFor(Op* module, const Builder& caller, const Types& types) {
  const std::string name = str("weft.order_row_{}", types[0].element());
  if (const auto known = Function::match(SymbolTable().find(module, name))) return *known;
  const Function function = buildFunction(module, name, types, [&](Builder& builder, const Values& arguments) {
    builder.setLocation(caller.location());
    RowSorter(builder, arguments).run();
    return Values();
  });
  function.op()->setAttr("sym_visibility", caller.stringAttr("private"));
  function.op()->setAttr(kNoInline, Attr::unit(caller.context()));
  for (Op* loop : function.op()->collect("scf.for")) loop->setAttr(kSerial, Attr::unit(caller.context()));
  return function;
}

}  // namespace

Value orderRows(Builder& builder, Op* module, Value keys, const Index& wanted) {
  const Indices extents = extentsOf(builder, keys);
  const bool isWhole = wanted == extents[1];
  // With less room beyond the keys that are kept, the buffer would be sorted for every few new ones.
  const Index capacity = isWhole ? wanted : minOf(builder, {wanted * 2 + kLongLoop, extents[1]}, "capacity");
  const Type element = keys.type().element();
  const auto buffer = [&](const Indices& sizes, Type type, std::string_view name) {
    return castTo(builder, allocate(builder, sizes, type, "memref.alloc").named(name),
                  Type::memref({dynamic, dynamic}, type));
  };
  const Value source = castTo(builder, keys, Type::tensor({dynamic, dynamic}, element));
  const Value order = buffer({extents[0], wanted}, builder.indexType(), "order");
  buildParallel(builder, {{0, extents[0]}}, {}, {}, [&](const Values& row, const Values&) {
    const Values arguments = {source, row[0].named("row"), order, buffer({2, capacity}, element, "held_keys"),
                              buffer({2, capacity}, builder.indexType(), "held_places")};
    const Attr callee = Attr::symbol(builder.context(), sorterFor(module, builder, typesOf(arguments)).name());
    builder.create("func.call", arguments, {}, {{"callee", callee}})
        ->setAttr(kNote, builder.stringAttr(isWhole ? "a merge sort of the row" : "a selection from the row"));
    return Values();
  });
  const auto read = [&](const Values&) {
    const Value row = loopIndex(builder, 0);
    return Values{builder.make("memref.load", {order, row, loopIndex(builder, 1)})};
  };
  return buildGeneric(builder, {}, {allocate(builder, {extents[0], wanted}, builder.indexType())},
                      {AffineMap::identity(2)}, {true, true}, read)
      ->result();
}

}  // namespace weft
