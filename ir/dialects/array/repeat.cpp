// The general loop: one that may end early, change the extents of what it carries, and stack a result of each trip. It
// is built on the guess that nothing changes, and again with what the body has shown, until the guess holds. A stacked
// result is a carried array that grows by a concatenation, which `append-in-place` makes cheap.
#include "ir/dialects/array/nd.h"
#include "ir/dialects/shapes.h"

namespace weft::nd {
namespace {

struct Carried {
  Expr init;
  /// The axes whose extents change from trip to trip.
  Ints changing = {};

  Type type() const {
    Shape shape = init.type().shape();
    for (const int64_t axis : changing) shape[axis] = dynamic;
    return init.type().isTensor() ? Type::tensor(shape, init.element()) : init.type();
  }

  Expr wrap(Value value) const {
    const Expr x = init.scope().wrap(value);
    return x.scope().wrap(value, mapped(weft::iota(x.rank()), [&](int64_t axis) {
                            return (contains(changing, axis) ? x : init).extent(axis);
                          }));
  }
};

// Moves the scalar ops behind the value in front of the loop. False if it depends on the trip, or on an array within.
bool hoistFrom(Op* loop, Value value) {
  if (!loop->defines(value)) return true;
  Op* op = value.definingOp();
  if (!op || op->effect() != Effect::None || !op->regions().empty() || !op->type().isScalar()) return false;
  if (!allOf(op->operands(), [&](Value operand) { return hoistFrom(loop, operand); })) return false;
  op->moveBefore(loop);
  return true;
}

class Repeater {
 public:
  Repeater(Scope& scope, Expr goesOn, const Exprs& inits)
      : scope_(scope),
        test_(goesOn ? Values{item(goesOn).value()} : Values()),
        carried_(mapped(inits, [](Expr init) { return Carried{init}; })),
        numInits_(count(inits)) {
    if (goesOn && !goesOn.element().isBool()) fail("a condition must be i1, not {}", goesOn.element());
  }

  Exprs run(const Index& limit, Trip body) {
    while (true) {
      isSettled_ = true;
      const Values starts = test_ + mapped(carried_, [this](const Carried& each) {
                              return castTo(scope_.builder(), each.init.value(), each.type());
                            });
      Op* loop =
          buildFor(scope_.builder(), {0, limit}, "step", starts, [&](const Values& trip, const Values& arguments) {
            Values next;
            scope_.nested([&] { next = buildTrip(trip[0], arguments, body); });
            return isSettled_ ? next : arguments;
          }).op();
      if (isSettled_) return wrapAll(loop->results(), count(carried_));
      for (const auto& [element, extents] : std::exchange(newItems_, {})) addStack(loop, element, extents);
      loop->erase();
    }
  }

 private:
  Exprs wrapAll(const Values& values, int number) const {
    return mapped(weft::iota(number), [&](int64_t at) { return carried_[at].wrap(values[count(test_) + at]); });
  }

  Values buildTrip(const Index& trip, const Values& arguments, Trip body) {
    if (!test_.empty()) scope_.builder().create("weft.exit_unless", {arguments[0].named("goes_on")});
    const Exprs present = wrapAll(arguments, count(carried_));
    const Exprs given = body(trip, subrange(present, 0, numInits_));
    if (count(given) < count(test_) + count(carried_))
      fail("a loop carries {}, but its body gives {}", counted(count(test_) + count(carried_), "value"), given.size());
    if (!test_.empty() && !given[0].element().isBool()) fail("a condition must be i1, not {}", given[0].element());
    Values next = test_.empty() ? Values() : Values{item(given[0]).value()};
    for (int at = 0; count(test_) + at < count(given); ++at) {
      const Expr value = given[count(test_) + at];
      if (at < count(carried_)) {
        next.push_back(
            passedOn(carried_[at], at < numInits_ ? value : stacked(carried_[at], present[at], value, trip)));
      } else {
        newItems_.emplace_back(value.element(), value.extents());
        isSettled_ = false;
      }
    }
    return next;
  }

  Value passedOn(Carried& carried, Expr value) {
    const Expr init = carried.init;
    if (value.rank() == 0 && init.rank() == 0) value = init.type().isScalar() ? item(value) : broadcast(value, {});
    if (value.rank() != init.rank() || value.element() != init.element())
      fail("a loop carries {}, but its body gives {}", init.type(), value.type());
    for (int axis = 0; axis < init.rank(); ++axis) {
      if (contains(carried.changing, axis) || value.extent(axis) == init.extent(axis)) continue;
      carried.changing.push_back(axis);
      isSettled_ = false;
    }
    return castTo(scope_.builder(), value.value(), carried.type());
  }

  // An extent that only the first trip tells starts as 0, and the empty stack is then reshaped to it.
  void addStack(Op* loop, Type element, const Indices& extents) {
    Indices start = {0};
    Ints changing = {0};
    for (const Index& extent : extents) {
      const bool isKnown = allOf(extent.operands(), [&](Value value) { return hoistFrom(loop, value); });
      if (!isKnown) changing.push_back(count(start));
      start.push_back(isKnown ? extent : 0);
    }
    carried_.push_back({scope_.wrap(allocate(scope_.builder(), start, element), start), changing});
  }

  static Expr stacked(const Carried& carried, Expr stack, Expr value, const Index& trip) {
    if (carried.changing.size() > 1) stack = reshape(stack, Indices{trip} + value.extents());
    return concat({stack, broadcast(value, Indices{1} + subrange(stack.extents(), 1))}, 0);
  }

  Scope& scope_;
  Values test_;
  /// The inits, and then the stacks.
  std::vector<Carried> carried_;
  int numInits_;
  std::vector<std::pair<Type, Indices>> newItems_;
  bool isSettled_ = true;
};

}  // namespace

Exprs repeat(Scope& scope, const Index& limit, Expr goesOn, const Exprs& inits, Trip body) {
  return Repeater(scope, goesOn, inits).run(limit, body);
}

}  // namespace weft::nd
