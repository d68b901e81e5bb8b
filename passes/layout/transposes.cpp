#include "passes/layout/transposes.h"

#include "ir/dialects/access.h"
#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/analysis/body.h"

namespace weft {
namespace {

Ints inverseOf(const Ints& order) { return positionsIn(order, count(order)); }

}  // namespace

const Stored* Transposes::find(Value value) const {
  const auto found = known_.find(value);
  return found == known_.end() ? nullptr : &found->second;
}

bool Transposes::canStore(const Structured& op) {
  if (!op.isGeneric() || op.op()->numResults() != 1 || op.numOutputs() != 1 || !op.outputMap().isProjection() ||
      op.op()->attr(kTiles))
    return false;
  return isUninitialized(op.output()) || op.initialValue();
}

Value Transposes::copyInOrder(Value value, const Ints& order) {
  const int rank = count(order);
  const Value empty = allocate(rewriter_, permuted(extentsOf(rewriter_, value), order), value.type().element());
  return buildGeneric(rewriter_, {value}, {empty},
                      {AffineMap::projection(rank, inverseOf(order)), AffineMap::identity(rank)},
                      std::vector(rank, true), [](const Values& elements) { return Values{elements[0]}; })
      ->result()
      .namedAfter(value);
}

void Transposes::replace(Op* op, Value stored, const Ints& order) {
  const Value original = castTo(rewriter_, copyInOrder(stored.namedAfter(op->result()), inverseOf(order)), op->type());
  known_[original] = {stored, order};
  rewriter_.replace(op, original);
}

// The loops are renumbered too, so that they run in the order of the new axes.
Value Transposes::store(const Structured& op, const Ints& order) {
  rewriter_.insertBefore(op.op());
  rewriter_.setLocation(op.op()->location());
  Value output = allocate(rewriter_, permuted(extentsOf(rewriter_, op.output()), order), op.output().type().element());
  if (!isUninitialized(op.output()))
    output = buildNamed(rewriter_, "linalg.fill", {op.initialValue()}, output)->result();
  Ints loops = permuted(op.outputMap().dims(), order);
  std::erase(loops, -1);
  for (int64_t loop : iota(op.numLoops())) {
    if (!contains(loops, loop)) loops.push_back(loop);
  }
  const Ints renumbered = inverseOf(loops);
  AffineMaps maps = op.maps();
  maps.back() = permuted(maps.back(), order);
  for (AffineMap& map : maps) map = map.after(AffineMap::projection(op.numLoops(), renumbered));
  Op* copy = buildGeneric(
      rewriter_, op.inputs(), {output}, maps, permuted(op.isParallel(), loops), [&](const Values& elements) {
        Mapping values;
        values.map(op.body().arguments(), elements);
        cloneBodyAt(
            rewriter_, op, [&](int loop) { return Index(loopIndex(rewriter_, renumbered[loop])); }, values);
        return values(op.body().back()->operands());
      });
  for (std::string_view name : {kNote, kOrdered, kSerial}) copy->setAttr(name, op.op()->attr(name));
  replace(op.op(), copy->result(), order);
  return copy->result();
}

// Bytes are turned over quicker than the floats that they become, and tiles can then widen them as they go.
void Transposes::transposeIfNarrower(const Structured& op, Op* gather, const Ints& order) {
  const Access access(gather);
  const Type source = access.array().type();
  if (!source.isTensor() || source.rank() != count(order) || op.op()->defines(access.array()) ||
      byteSize(source.dtype()) >= byteSize(op.output().type().dtype()))
    return;
  const Ints loops =
      mapped(access.indexOperands(), [&](Value index) -> int64_t { return Evolution(op).unitStrideLoop(index); });
  if (loops[order.back()] != op.outputMap().dims()[order.back()]) return;
  gather->setOperands(Values{inOrder(access.array(), order, op.op())} + permuted(access.indexOperands(), order));
}

Value Transposes::inOrder(Value value, const Ints& order, Op* user) {
  if (const Stored* known = find(value))
    return known->order == order ? known->stored
                                 : inOrder(known->stored, permuted(inverseOf(known->order), order), user);
  if (order == iota(count(order))) return value;
  // A gather copies each element anyway, and so loses nothing by another order.
  const auto producer = Structured::match(value.definingOp());
  const bool isForUser = value.allUses([&](const Use& use) { return use.user() == user || use.user()->isDead(); });
  if (producer && isForUser && canStore(*producer) && producer->isElementwise() && producer->numInputs() == 0) {
    for (Op* gather : gathersOf(*producer)) transposeIfNarrower(*producer, gather, order);
    return store(*producer, order);
  }
  rewriter_.insertBefore(user);
  return copyInOrder(value, order);
}

}  // namespace weft
