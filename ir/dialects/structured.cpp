#include "ir/dialects/structured.h"

#include "ir/dialects/access.h"
#include "ir/dialects/named_ops.h"
#include "ir/dialects/shapes.h"
#include "ir/support.h"

namespace weft {

Structured::Structured(Op* op) : op_(op) {
  if (op->def().iterate) {
    Iteration iteration = op->def().iterate(op);
    maps_ = std::move(iteration.maps);
    isParallel_ = std::move(iteration.isParallel);
  } else {
    for (Attr kind : op->attr("iterator_types").items()) isParallel_.push_back(kind.text() == kParallelIterator);
  }
  if (const Attr maps = op->attr("indexing_maps")) maps_ = mapped(maps.items(), [](Attr map) { return map.map(); });
}

std::optional<Structured> Structured::match(Op* op) {
  return op && op->has(kStructured) ? std::optional(Structured(op)) : std::nullopt;
}

Ints Structured::parallelLoops() const {
  Ints loops = iota(numLoops());
  std::erase_if(loops, [&](int64_t loop) { return !isParallel_[loop]; });
  return loops;
}

Ints Structured::reductionLoops() const {
  Ints loops = iota(numLoops());
  std::erase_if(loops, [&](int64_t loop) { return isParallel_[loop]; });
  return loops;
}

Ints Structured::readInputs() const {
  Ints inputs = iota(numInputs());
  std::erase_if(inputs, [this](int64_t input) { return !reads(static_cast<int>(input)); });
  return inputs;
}

bool Structured::reads(int operand) const {
  if (operand < numInputs()) return body().argument(operand).isUsed();
  if (overwrites()) return false;
  // An output that is not wholly overwritten keeps some of what it held.
  const Shape& shape = op_->operand(operand).type().shape();
  const Ints dims = maps_[operand].dims();
  const Shape extents = staticExtents();
  const bool isCovered =
      maps_[operand].isProjection() &&
      allOf(iota(count(dims)), [&](int64_t axis) { return dims[axis] >= 0 || shape[axis] == 1; }) &&
      allOf(iota(numLoops()), [&](int64_t loop) { return contains(dims, loop) || extents[loop] > 0; });
  return body().argument(operand).isUsed() || !isCovered;
}

bool Structured::isElementwise() const {
  return numOutputs() == 1 && reductionLoops().empty() && touchesOnce(numInputs());
}

bool Structured::touchesOnce(int operand) const {
  const AffineMap& map = maps_[operand];
  return map.numResults() == numLoops() && map.isProjection() && !contains(map.dims(), -1);
}

Value Structured::fillValue() const {
  const bool copiesScalar = numInputs() == 1 && op_->operand(0).type().isScalar() && isElementwise() &&
                            body().back()->operand(0) == body().argument(0) && body().front() == body().back();
  return copiesScalar ? op_->operand(0) : Value();
}

Value Structured::initialValue() const {
  const auto fill = match(output().definingOp());
  return fill ? fill->fillValue() : Value();
}

bool Structured::startsFromNeutral() const {
  const auto sum = accumulation();
  const Type element = output().type().element();
  return sum && initialValue() &&
         initialValue().constant() == Attr::splat(element, sum->first->neutral(element.dtype()));
}

bool Structured::usesIndices() const { return !op_->collect("linalg.index").empty(); }

bool Structured::isPure() const {
  return allOf(op_->collect(), [](const Op* op) {
    return op->def().effect <= Effect::Pinned || (isScalarLoad(op) && Access(op).array().type().isTensor());
  });
}

std::optional<std::pair<const Combiner*, Value>> Structured::accumulation() const {
  return numOutputs() == 1 ? accumulationOf(0) : std::nullopt;
}

std::optional<std::pair<const Combiner*, Value>> Structured::accumulationOf(int output) const {
  const Value total = body().argument(numInputs() + output);
  const Value yielded = body().back()->operand(output);
  const Op* update = yielded.definingOp();
  const Combiner* combiner = update ? findCombiner(update->name()) : nullptr;
  if (!combiner || !total.hasOneUse() || !yielded.hasOneUse() || !contains(update->operands(), total))
    return std::nullopt;
  return std::pair(combiner, update->operand(update->operand(0) == total ? 1 : 0));
}

std::pair<int, int> Structured::extentSource(int loop) const {
  std::pair<int, int> found{-1, -1};
  for (int operand = op_->numOperands() - 1; operand >= 0; --operand) {
    const AffineMap& map = maps_[operand];
    for (int axis = 0; axis < map.numResults(); ++axis) {
      if (map.results[axis].asDim() != loop) continue;
      if (op_->operand(operand).type().shape()[axis] != dynamic) return {operand, axis};
      if (found.first < 0) found = {operand, axis};
    }
  }
  return found;
}

Shape Structured::staticExtents() const {
  return mapped(iota(numLoops()), [&](int64_t loop) {
    const auto [operand, axis] = extentSource(static_cast<int>(loop));
    return op_->operand(operand).type().shape()[axis];
  });
}

Indices Structured::extents(Builder& builder) const {
  return mapped(iota(numLoops()), [&](int64_t loop) {
    const auto [operand, axis] = extentSource(static_cast<int>(loop));
    return extentOf(builder, op_->operand(operand), axis);
  });
}

Op* Structured::cloneWith(Builder& builder, const Values& operands) const {
  OpState state = op_->state();
  state.operands = operands;
  state.resultTypes = tensorTypes(subrange(operands, numInputs()));
  builder.excursion([&] {
    builder.setLocation(op_->location());
    state.regions = {builder.region(elementTypes(operands), "linalg.yield", [&](const Values& elements) {
      for (Value element : elements) element.namedAfter(body().argument(element.position()));
      return builder.cloneBody(body(), elements);
    })};
  });
  Op* copy = builder.create(state);
  for (int at = 0; at < std::min(copy->numResults(), op_->numResults()); ++at)
    copy->result(at).namedAfter(op_->result(at));
  return copy;
}

Value fitToLoops(Builder& builder, Value array, const AffineMap& original, const AffineMap& map,
                 FunctionRef<Indices()> extents) {
  std::optional<Slice> slice;
  for (int axis = 0; axis < map.numResults(); ++axis) {
    if (map.results[axis].asDim() < 0 || original.results[axis].asDim() >= 0) continue;
    if (!slice) slice = Slice::whole(extentsOf(builder, array));
    slice->sizes[axis] = extents()[map.results[axis].asDim()];
  }
  return slice ? extractSlice(builder, array, *slice) : array;
}

Attr mapsAttr(Context& context, const AffineMaps& maps) {
  return Attr::array(context, mapped(maps, [&](const AffineMap& map) { return Attr::of(context, map); }));
}

Op* buildGeneric(Builder& builder, const Values& inputs, const Values& outputs, const AffineMaps& maps,
                 const std::vector<bool>& isParallel, ScalarBody body) {
  Context& context = builder.context();
  const Attrs iterators = mapped(isParallel, [&](bool parallel) {
    return Attr::foreign(context, parallel ? kParallelIterator : kReductionIterator);
  });
  const Values operands = inputs + outputs;
  Region* region = builder.region(elementTypes(operands), "linalg.yield", body);
  return builder.create(
      "linalg.generic", operands, tensorTypes(outputs),
      {{"indexing_maps", mapsAttr(context, maps)}, {"iterator_types", Attr::array(context, iterators)}}, {region});
}

Op* buildNamed(Builder& builder, std::string_view name, const Values& inputs, Value output) {
  const Values operands = inputs + Values{output};
  return builder.create(name, operands, tensorTypes({output}), {},
                        {findNamedOp(name)->buildBody(builder, {.operands = operands})});
}

int indexedLoop(const Op* op) { return op && op->is("linalg.index") ? static_cast<int>(op->intAttr("dim")) : -1; }

void cloneBodyAt(Builder& builder, const Structured& op, FunctionRef<Index(int)> point, Mapping& values,
                 const Op* omitted) {
  for (const Op* inner : op.body()) {
    if (indexedLoop(inner) >= 0) {
      values.map(inner->result(), point(indexedLoop(inner)).materialize(builder));
    } else if (inner != omitted && !inner->has(kTerminator)) {
      builder.clone(inner, values);
    }
  }
}

Value loopIndex(Builder& builder, int64_t loop) {
  return builder.make("linalg.index", {}, {}, {{"dim", builder.integerAttr(loop)}});
}

}  // namespace weft
