// Turns what ops assume about `?` extents into `weft.check`s, before later passes hide the assumptions.
#include "passes/lower/checks.h"

#include "ir/dialects/weft.h"
#include "passes/lower/passes.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

using Axis = std::pair<Value, int>;

// The least and greatest value of an index over loops with these trips, taking its terms one by one.
std::pair<Index, Index> reachOf(Builder& builder, const AffineExpr& index, const Indices& trips) {
  Index least = index.constant();
  Index greatest = least;
  for (const AffineTerm& term : index.terms()) {
    auto [low, high] = term.isLeaf() ? std::pair<Index, Index>(0, trips[term.position] - 1)
                                     : reachOf(builder, term.operands[0], trips);
    if (!term.isLeaf()) {
      const Index right = reachOf(builder, term.operands[1], trips).second;
      const auto bounded = [&](const Index& left) {
        return Index::apply({2, 0, {AffineExpr::binary(term.kind, AffineExpr::dim(0), AffineExpr::dim(1))}},
                            {left, right})[0];
      };
      // A remainder rises from its first value until it wraps around.
      std::tie(low, high) = term.kind == AffineKind::Mod
                                ? std::pair(Index(0), minOf(builder, {right - 1, low.mod(right) + high - low}))
                                : std::pair(bounded(low), bounded(high));
    }
    least = least + (term.coefficient > 0 ? low : high) * term.coefficient;
    greatest = greatest + (term.coefficient > 0 ? high : low) * term.coefficient;
  }
  return {least, greatest};
}

void checkAxes(Builder& builder, Axis left, Axis right) {
  const Index first = extentOf(builder, left.first, left.second);
  const Index second = extentOf(builder, right.first, right.second);
  if (first == second) return;
  checkEqual(builder, first, second,
             str("axis {} of {} has the extent {{}}, but axis {} of {} has {{}}", left.second, describe(left.first),
                 right.second, describe(right.first)));
}

// An index stays within its axis if its least and greatest values do, unless there are no trips.
void checkReach(Builder& builder, const Structured& op, int operand, int axis) {
  const Value array = op.op()->operand(operand);
  const Indices extents = op.extents(builder);
  const Index extent = extentOf(builder, array, axis);
  const auto [least, greatest] = reachOf(builder, op.maps()[operand].results[axis], extents);
  for (const Index& reached : {least, greatest}) {
    if (isNeverNegative(reached) && isNeverNegative(extent - reached - 1)) continue;
    Value holds = compare(builder, "ult", reached.materialize(builder), extent.materialize(builder));
    for (const Index& trips : holds.constantInt() == 1 ? Indices() : extents) {
      holds = builder.make("arith.ori", {holds, compareIndices(builder, "eq", trips, 0)});
    }
    buildCheck(builder, holds,
               str("index {{}} is out of bounds on axis {} of {}, whose extent is {{}}", axis, describe(array)),
               {reached, extent});
  }
}

void checkStructured(Builder& builder, const Structured& op) {
  std::vector<Axis> first(op.numLoops());
  for (const Use& use : op.op()->uses()) {
    const Type type = use.value().type();
    for (int axis = 0; axis < type.rank(); ++axis) {
      const AffineExpr& index = op.maps()[use.position()].results[axis];
      const int loop = index.asDim();
      if (loop < 0 && !(index.asConstant() && type.shape()[axis] != dynamic))
        checkReach(builder, op, use.position(), axis);
      if (loop < 0) continue;
      if (first[loop].first) checkAxes(builder, first[loop], {use.value(), axis});
      if (!first[loop].first) first[loop] = {use.value(), axis};
    }
  }
}

void checkPromise(Builder& builder, Value array, const Index& extent, Type type, int axis) {
  if (type.shape()[axis] == dynamic) return;
  checkEqual(builder, extent, type.shape()[axis],
             str("axis {} of {} has the extent {{}}, but {} needs {{}}", axis, describe(array), type));
}

void checkCast(Builder& builder, Op* op) {
  const Value source = op->operand(0);
  for (int axis = 0; source.type().isArray() && axis < op->type().rank(); ++axis) {
    checkPromise(builder, source, extentOf(builder, source, axis), op->type(), axis);
  }
}

void checkCopy(Builder& builder, Op* op) {
  for (int axis = 0; axis < op->operand(0).type().rank(); ++axis)
    checkAxes(builder, {op->operand(0), axis}, {op->operand(1), axis});
}

void checkConcat(Builder& builder, Op* op) {
  for (int axis = 0; axis < op->type().rank(); ++axis) {
    Index extent = extentOf(builder, op->operand(0), axis);
    for (Value part : op->operands(1)) {
      if (axis == op->intAttr("dim")) extent = extent + extentOf(builder, part, axis);
      if (axis != op->intAttr("dim")) checkAxes(builder, {op->operand(0), axis}, {part, axis});
    }
    checkPromise(builder, op->result(), extent, op->type(), axis);
  }
}

void checkInsert(Builder& builder, Op* op) {
  const Ints kept = keptAxes(op);
  for (int axis = 0; axis < count(kept); ++axis) {
    checkEqual(builder, extentOf(builder, op->operand(0), axis), Slice::of(op).sizes[kept[axis]],
               str("axis {} of {} has the extent {{}}, but its slice has {{}}", axis, describe(op->operand(0))));
  }
}

void checkExpand(Builder& builder, Op* op) {
  const Groups groups = groupsOf(op);
  const Indices extents = expandedExtents(op);
  for (int axis = 0; axis < count(groups); ++axis) {
    const Index total = productOf(mapped(groups[axis], [&](int64_t part) { return extents[part]; }));
    checkEqual(builder, extentOf(builder, op->operand(0), axis), total,
               str("cannot reshape {}: it has {{}} elements where the new shape has {{}}", describe(op->operand(0))));
  }
}

// Negative numbers keep their sign through `or`, so one test serves them all.
void checkSigns(Builder& builder, const Values& extents, const std::string& message) {
  if (extents.empty()) return;
  Value all = extents[0];
  for (Value extent : subrange(extents, 1)) all = builder.make("arith.ori", {all, extent});
  buildCheck(builder, compare(builder, "sge", all, builder.index(0)), message, toIndices(extents), kPremise);
}

void checkArguments(Function function) {
  Builder builder(function.body().front());
  builder.setLocation(function.op()->location());
  Values extents;
  for (Value argument : function.body().arguments()) {
    for (int axis = 0; argument.type().isArray() && axis < argument.type().rank(); ++axis) {
      if (argument.type().shape()[axis] == dynamic)
        extents.push_back(extentOf(builder, argument, axis).materialize(builder));
    }
  }
  for (Value extent : extents) {
    if (!builder.insertionPoint() || !extent.definingOp()->isBefore(builder.insertionPoint()))
      builder.insertAfter(extent.definingOp());
  }
  checkSigns(builder, extents, "an extent is negative: " + join(Strings(extents.size(), "{}")));
}

struct Checked {
  std::string_view name;
  void (*check)(Builder&, Op*);
};

constexpr Checked kChecked[] = {{"tensor.cast", checkCast},           {"memref.cast", checkCast},
                                {"memref.copy", checkCopy},           {"tensor.concat", checkConcat},
                                {"tensor.insert_slice", checkInsert}, {"tensor.expand_shape", checkExpand},
                                {"memref.expand_shape", checkExpand}};

}  // namespace

// Within loops a check would cost the threads, and a negative size there already fails as too large.
void checkNotNegative(Builder& builder, Values sizes, std::string_view subject) {
  std::erase_if(sizes, [](Value size) { return isNeverNegative(Index(size)); });
  if (!builder.insertionPoint()->parentOp()->has(kIsolated)) return;
  checkSigns(builder, sizes, str("{} cannot have a negative extent: {}", subject, join(Strings(sizes.size(), "{}"))));
}

void checkExtents(Builder& builder, Op* op) {
  const Checked* row = findNamed(kChecked, op->name());
  if (!row && !op->has(kStructured)) return;
  if (allOf(typesOf(op->operands()), [](Type type) { return type.isStatic(); })) return;
  builder.excursion([&] {
    builder.insertBefore(op);
    builder.setLocation(op->location());
    row ? row->check(builder, op) : checkStructured(builder, Structured(op));
  });
}

void insertChecks(Op* module, const PassOptions& /*options*/) {
  for (Op* op : module->collect()) {
    if (!op->parent()) continue;
    Builder builder(op);
    op->has(kAllocates) ? checkNotNegative(builder, op->operands(), describe(op->result())) : checkExtents(builder, op);
  }
  for (Function function : functionsIn(module)) {
    if (function.isPublic()) checkArguments(function);
  }
}

}  // namespace weft
