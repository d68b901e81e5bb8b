#include "passes/lower/loop_nest.h"

#include "ir/dialects/array.h"
#include "ir/dialects/named_ops.h"
#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/lower/checks.h"

namespace weft {

void LoopNest::read(Value input, const Ints& loops) {
  for (int axis = 0; axis < count(loops); ++axis) {
    if (loops[axis] < 0) continue;
    std::optional<Index>& extent = extents_[loops[axis]];
    if (!extent || input.type().shape()[axis] != dynamic) extent = extentOf(builder_, input, axis);
  }
  needsChecks_ = true;
  read(input, AffineMap::projection(count(extents_), loops));
}

void LoopNest::read(Value input, const AffineMap& map) {
  inputs_.push_back(input);
  maps_.push_back(map);
}

void LoopNest::readBroadcast(Value input, const Shape& shape) {
  const Type type = input.type();
  read(input, mapped(iota(type.rank()), [&](int64_t axis) {
         const int64_t loop = count(shape) - type.rank() + axis;
         return type.shape()[axis] == 1 && shape[loop] != 1 ? -1 : loop;
       }));
}

Value LoopNest::start(const Ints& loops, Type element, Value initial) {
  isParallel_ = mapped(iota(count(extents_)), [&](int64_t loop) { return contains(loops, loop); });
  maps_.push_back(AffineMap::projection(count(extents_), loops));
  const Value output = allocate(
      builder_, mapped(loops, [&](int64_t loop) { return loop < 0 ? Index(1) : extents_[loop].value_or(1); }), element);
  return initial ? buildNamed(builder_, "linalg.fill", {initial}, output)->result() : output;
}

Value LoopNest::finish(Op* op) {
  if (needsChecks_) checkExtents(builder_, op);
  return op->result();
}

Value LoopNest::build(const Ints& loops, Type element, Value initial, ScalarBody body) {
  const Value output = start(loops, element, initial);
  return finish(buildGeneric(builder_, inputs_, {output}, maps_, isParallel_, body));
}

Value LoopNest::buildContraction(const Ints& loops, Type element, ScalarBody body) {
  const Value output = start(loops, element, builder_.constant(element, 0));
  const std::string_view name = namedContraction(maps_);
  return finish(name.empty() ? buildGeneric(builder_, inputs_, {output}, maps_, isParallel_, body)
                             : buildNamed(builder_, name, inputs_, output));
}

Value combineElements(Builder& builder, std::string_view name, Value left, Value right, Type element) {
  return buildElementwise(builder, str("array.{}", name), {left, right}, {element, element});
}

Value neutralElement(Builder& builder, std::string_view name, Type element) {
  return findCombiner(scalarOpFor(builder.context(), str("array.{}", name), element))
      ->neutralValue(builder, signless(element));
}

}  // namespace weft
