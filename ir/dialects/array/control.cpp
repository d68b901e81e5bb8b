// Loops and branches that carry arrays.
#include "ir/dialects/array/nd.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/weft.h"

namespace weft::nd {
namespace {

Value fitted(Expr value, Expr init) {
  if (value.rank() == 0 && init.rank() == 0) value = init.type().isScalar() ? item(value) : broadcast(value, {});
  if (!compatible(value.type(), init.type()))
    fail("a loop carries {}, but its body gives {}", init.type(), value.type());
  for (int axis = 0; axis < init.rank(); ++axis) {
    checkEqual(value.builder(), value.extent(axis), init.extent(axis),
               str("the body of a loop gives the extent {{}} on axis {}, but the loop carries {{}}", axis));
  }
  return castTo(value.builder(), value.value(), init.type());
}

Type commonType(Type left, Type right) {
  if (left.kind() != right.kind() || left.rank() != right.rank() || left.element() != right.element())
    fail("one branch gives {}, and the other {}", left, right);
  const Shape shape = mapped(weft::iota(left.rank()), [&](int64_t axis) {
    return left.shape()[axis] == right.shape()[axis] ? left.shape()[axis] : dynamic;
  });
  return left.isTensor() ? Type::tensor(shape, left.element()) : left;
}

/// One way through a branch.
struct Arm {
  Region* region;
  Exprs results;
  std::vector<Indices> extents;

  int numAxes() const {
    return std::accumulate(results.begin(), results.end(), 0, [](int sum, Expr result) { return sum + result.rank(); });
  }
};

Arm buildArm(Scope& scope, FunctionRef<Exprs()> build) {
  Arm arm{};
  arm.region = scope.builder().region({}, "scf.yield", [&](const Values&) {
    scope.nested([&] { arm.results = build(); });
    arm.extents = mapped(arm.results, [](Expr result) { return result.extents(); });
    return mapped(arm.results, [](Expr result) { return result.value(); });
  });
  return arm;
}

Exprs keepOnly(Builder& builder, const Arm& kept, const Arm& dropped) {
  kept.region->back()->erase();
  for (Op* op : *kept.region) builder.adopt(op);
  while (!dropped.region->empty()) dropped.region->back()->erase();
  return kept.results;
}

// Where both arms give extents from outside that the scope knows to be the same, a slice tells that to later passes.
Expr withAgreedExtents(Scope& scope, Value result, const Indices& left, const Indices& right) {
  const auto isOutside = [&](Value value) { return !result.definingOp()->defines(value); };
  if (result.type().isStatic() || left != right || !allOf(Index::toMap(left).second, isOutside))
    return scope.wrap(result);
  return scope.wrap(extractSlice(scope.builder(), result, Slice::whole(left)), left);
}

}  // namespace

Exprs loop(Scope& scope, const Index& trips, const Exprs& inits, Trip body) {
  const auto extents = mapped(inits, [](Expr init) { return init.extents(); });
  const auto likeInits = [&](const Values& values) {
    return mapped(weft::iota(count(values)), [&](int64_t at) { return scope.wrap(values[at], extents[at]); });
  };
  const Values starts = mapped(inits, [](Expr init) { return init.value(); });
  const Loop built =
      buildFor(scope.builder(), {0, trips}, "step", starts, [&](const Values& trip, const Values& carried) {
        Values yielded;
        scope.nested([&] {
          const Exprs next = body(trip[0], likeInits(carried));
          if (next.size() != inits.size())
            fail("a loop carries {}, but its body gives {}", counted(count(inits), "value"), next.size());
          yielded = mapped(weft::iota(count(next)), [&](int64_t at) { return fitted(next[at], inits[at]); });
        });
        return yielded;
      });
  return likeInits(built.op()->results());
}

Exprs branch(Expr condition, FunctionRef<Exprs()> then, FunctionRef<Exprs()> otherwise, std::string_view complaint) {
  Scope& scope = condition.scope();
  Builder& builder = condition.builder();
  if (!condition.element().isBool()) fail("a condition must be i1, not {}", condition.element());
  const Value test = item(condition).value();
  const std::array arms = {buildArm(scope, then), buildArm(scope, otherwise)};
  if (!complaint.empty() && arms[0].numAxes() != arms[1].numAxes()) {
    const bool keepsThen = arms[0].numAxes() < arms[1].numAxes();
    buildCheck(builder, keepsThen ? test : builder.make("arith.xori", {test, builder.constant(test.type(), 1)}),
               complaint, {});
    return keepOnly(builder, arms[keepsThen ? 0 : 1], arms[keepsThen ? 1 : 0]);
  }
  const auto [first, second] = std::pair(arms[0].region->back(), arms[1].region->back());
  if (first->numOperands() != second->numOperands())
    fail("one branch gives {}, and the other {}", counted(first->numOperands(), "value"), second->numOperands());
  for (int at = 0; at < first->numOperands(); ++at) {
    const bool hasScalar = first->operand(at).type().isScalar() || second->operand(at).type().isScalar();
    for (Op* yield : {first, second}) {
      const Value result = yield->operand(at);
      if (hasScalar && result.type().isTensor() && result.type().rank() == 0)
        yield->setOperand(at, Builder(yield).make("tensor.extract", {result}));
    }
    const Type type = commonType(first->operand(at).type(), second->operand(at).type());
    for (Op* yield : {first, second}) {
      Builder end(yield);
      yield->setOperand(at, castTo(end, yield->operand(at), type));
    }
  }
  const Op* op = builder.create("scf.if", {test}, typesOf(first->operands()), {}, {arms[0].region, arms[1].region});
  return mapped(op->results(), [&](Value result) {
    return withAgreedExtents(scope, result, arms[0].extents[result.position()], arms[1].extents[result.position()]);
  });
}

}  // namespace weft::nd
