#include "passes/algebra/reference.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/algebra/fuse.h"

namespace weft {
namespace {

using Exprs = std::vector<AffineExpr>;

// An index into a group of axes is a number in mixed radix, which is affine if all extents but the first are fixed.
std::optional<Exprs> throughReshape(const Op* reshape, const Exprs& indices) {
  const Shape& expanded = (expands(reshape) ? reshape->type() : reshape->operand(0).type()).shape();
  const Groups groups = groupsOf(reshape);
  Exprs source(reshape->operand(0).type().rank());
  for (int at = 0; at < count(groups); ++at) {
    Ints axes = groups[at];
    std::erase_if(axes, [&](int64_t axis) { return expanded[axis] == 1; });
    AffineExpr rest = expands(reshape) ? 0 : indices[at];
    int64_t stride = 1;
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      const bool isFirst = *axis == axes.front();
      const int64_t extent = isFirst ? 1 : expanded[*axis];
      if (extent < 1) return std::nullopt;
      if (expands(reshape)) source[at] = source[at] + indices[*axis] * stride;
      if (!expands(reshape)) source[*axis] = isFirst ? rest : AffineExpr::binary(AffineKind::Mod, rest, extent);
      rest = AffineExpr::binary(AffineKind::FloorDiv, rest, extent);
      stride *= extent;
    }
  }
  return source;
}

std::optional<Exprs> throughSlice(const Op* op, const Exprs& indices) {
  const Slice slice = Slice::of(op);
  const Ints kept = positionsIn(keptAxes(op), count(slice.offsets));
  Exprs source;
  for (int axis = 0; axis < count(kept); ++axis) {
    if (!slice.offsets[axis].constant() || slice.strides[axis] != 1) return std::nullopt;
    source.push_back(AffineExpr(slice.offsets[axis].extent()) + (kept[axis] < 0 ? 0 : indices[kept[axis]]));
  }
  return source;
}

std::optional<Reference> stepBack(const Reference& reference) {
  const Op* op = reference.array.definingOp();
  if (const auto copy = Structured::match(reference.array.definingOp())) {
    const int input = indexOf(copy->body().arguments(), copy->yielded());
    const auto inputs = input >= 0 ? reference.inputsOfProducer() : std::nullopt;
    return inputs ? std::optional((*inputs)[input]) : std::nullopt;
  }
  if (!op || !op->has(kView) || !op->operand(0).type().isTensor() ||
      op->operand(0).type().element() != op->type().element())
    return std::nullopt;
  const auto indices = op->has(kReshapes) ? throughReshape(op, reference.map.results)
                       : op->has(kSlices) ? throughSlice(op, reference.map.results)
                                          : reference.map.results;
  if (!indices) return std::nullopt;
  const Reference source{op->operand(0), {reference.map.numDims, 0, *indices}, reference.numTileLoops};
  return source.isSlice() ? std::optional(source) : std::nullopt;
}

// Drops the quotients and remainders that loops with these extents make needless, as `(i + 8) mod 32` is for i < 8.
AffineExpr simplifiedWithin(const AffineExpr& index, const Shape& extents) {
  const Ints last = mapped(extents, [](int64_t extent) { return std::max<int64_t>(extent, 1) - 1; });
  AffineExpr sum = index.constant();
  for (const AffineTerm& term : index.terms()) {
    if (term.isLeaf()) {
      sum = sum + (extents[term.position] == 1 ? 0 : AffineExpr::dim(term.position) * term.coefficient);
      continue;
    }
    const AffineExpr left = simplifiedWithin(term.operands[0], extents);
    const AffineExpr right = simplifiedWithin(term.operands[1], extents);
    const bool grows = allOf(left.terms(), [&](const AffineTerm& part) {
      return part.isLeaf() && part.coefficient > 0 && extents[part.position] > 0;
    });
    const bool divides = (term.kind == AffineKind::FloorDiv || term.kind == AffineKind::Mod) && right.asConstant() > 0;
    const int64_t quotient = floorDiv(left.constant(), right.constant());
    const bool isSettled =
        divides && grows && quotient == floorDiv(left.evaluate(last.data(), nullptr), right.constant());
    const AffineExpr factor = !isSettled                     ? AffineExpr::binary(term.kind, left, right)
                              : term.kind == AffineKind::Mod ? left - right * quotient
                                                             : quotient;
    sum = sum + factor * term.coefficient;
  }
  return sum;
}

void addLeaves(const Reference& given, References& leaves) {
  const Reference reference = given.traced();
  const auto inputs = reference.inputsOfProducer();
  if (!inputs && !contains(leaves, reference)) leaves.push_back(reference);
  for (const Reference& input : inputs.value_or(References())) addLeaves(input, leaves);
}

// The element at a point of the loops, given those of the leaves.
Value computeFromLeaves(Builder& builder, const Reference& given, const References& leaves, const Values& elements,
                        const Indices& point) {
  const Reference reference = given.traced();
  const auto inputs = reference.inputsOfProducer();
  if (!inputs) return elements[indexOf(leaves, reference)];
  const Structured op(reference.array.definingOp());
  Mapping values;
  for (int at = 0; at < op.numInputs(); ++at)
    values.map(op.body().argument(at), computeFromLeaves(builder, (*inputs)[at], leaves, elements, point));
  const Indices own = Index::apply(loopsOfProducer(op, reference.map), point);
  cloneBodyAt(
      builder, op, [&](int loop) { return own[loop]; }, values);
  return values(op.yielded());
}

}  // namespace

int64_t Reference::periodIn(int loop, int64_t trips) const {
  bool isMixed = false;
  for (const AffineExpr& index : map.results) {
    for (const AffineTerm& term : index.terms()) {
      if (!anyOf(term.operands, [&](const AffineExpr& operand) { return operand.usesDim(loop); })) continue;
      for (const AffineExpr& operand : term.operands)
        operand.forEachLeaf([&](AffineKind, int64_t other) { isMixed = isMixed || other != loop; });
    }
  }
  Ints point(map.numDims, 0);
  int64_t period = isMixed || trips < 1 ? 1 : trips;
  for (Ints last = map.evaluate(point); period > 1 && uses(loop) && ++point[loop] < trips;) {
    const Ints next = map.evaluate(point);
    if (std::exchange(last, next) != next) period = std::gcd(period, point[loop]);
  }
  return period;
}

bool Reference::isSlice() const {
  Ints seen;
  for (const AffineExpr& index : map.results) {
    Ints loops = iota(numTileLoops);
    std::erase_if(loops, [&](int64_t loop) { return !index.usesDim(static_cast<int>(loop)); });
    if (loops.empty()) continue;
    if (loops.size() > 1 || contains(seen, loops[0]) ||
        (index - AffineExpr::dim(loops[0])).usesDim(static_cast<int>(loops[0])))
      return false;
    seen.push_back(loops[0]);
  }
  return true;
}

Reference Reference::traced(FunctionRef<void(Value)> visit) const {
  Reference reference = *this;
  for (visit(array); const auto source = stepBack(reference); visit(reference.array)) reference = *source;
  return reference;
}

std::optional<std::vector<Reference>> Reference::inputsOfProducer() const {
  const auto producer = Structured::match(array.definingOp());
  if (!producer || !canMove(*producer)) return std::nullopt;
  const AffineMaps maps = inputMapsThrough(*producer, map);
  const auto inputs = mapped(iota(producer->numInputs()), [&](int64_t at) {
    return Reference{producer->inputs()[at], maps[at], numTileLoops};
  });
  return allOf(inputs, [](const Reference& input) { return input.isSlice(); }) ? std::optional(inputs) : std::nullopt;
}

References Reference::operandsIf(std::string_view scalarOp) const {
  const Op* scalar = scalarOpBehind(array);
  const auto inputs = scalar && scalar->is(scalarOp) ? inputsOfProducer() : std::nullopt;
  return mapped(inputs.value_or(References()), [](const Reference& input) { return input.traced(); });
}

const Op* scalarOpBehind(Value array) {
  const auto op = Structured::match(array.definingOp());
  const Op* scalar = op && canMove(*op) ? op->yielded().definingOp() : nullptr;
  return scalar && scalar->def().scalar && scalar->operands() == subrange(op->body().arguments(), 0, op->numInputs())
             ? scalar
             : nullptr;
}

Op* buildOver(Builder& builder, const Indices& extents, const References& inputs, const Reference& output,
              FunctionRef<Value(const Values&)> body) {
  Ints loops = output.map.dims();
  for (int loop = 0; loop < count(extents); ++loop) {
    if (!contains(loops, loop) && anyOf(inputs, [&](const Reference& input) { return input.uses(loop); }))
      loops.push_back(loop);
  }
  const AffineMap toAll = AffineMap::projection(count(loops), positionsIn(loops, count(extents)));
  const Shape trips = mapped(loops, [&](int64_t loop) { return extents[loop].extent(); });
  const AffineMaps maps = mapped(inputs + References{output}, [&](const Reference& one) {
    AffineMap map = one.map.after(toAll);
    for (AffineExpr& index : map.results) index = index.asDim() >= 0 ? index : simplifiedWithin(index, trips);
    return map;
  });
  const Values arrays = mapped(iota(count(inputs)), [&](int64_t at) {
    const AffineMap anywhere{count(loops), 0, Exprs(maps[at].numResults())};
    const Value array = inputs[at].array;
    const Value fitted = fitToLoops(builder, array, anywhere, maps[at],
                                    [&] { return mapped(loops, [&](int64_t loop) { return extents[loop]; }); });
    const bool isWhole = fitted == array || extentsOf(builder, fitted) == extentsOf(builder, array);
    return isWhole ? array : fitted;
  });
  return buildGeneric(builder, arrays, {output.array}, maps,
                      mapped(loops, [&](int64_t loop) { return output.uses(static_cast<int>(loop)); }),
                      [&](const Values& elements) { return Values{body(elements)}; });
}

Reference tabulate(Builder& builder, const Indices& extents, const References& inputs, const Ints& loops, Type element,
                   FunctionRef<Value(const Values&)> body) {
  const Reference empty{allocate(builder, mapped(loops, [&](int64_t loop) { return extents[loop]; }), element),
                        AffineMap::projection(count(extents), loops)};
  return {buildOver(builder, extents, inputs, empty, body)->result(), empty.map};
}

Reference tabulateFused(Builder& builder, const Indices& extents, const References& inputs, const Ints& loops,
                        Type element, FunctionRef<Value(const Values&)> body) {
  References leaves;
  for (const Reference& input : inputs) addLeaves(input, leaves);
  return tabulate(builder, extents, leaves, loops, element, [&](const Values& elements) {
    Indices point(extents.size(), 0);
    for (int at = 0; at < count(loops); ++at) point[loops[at]] = loopIndex(builder, at);
    return body(mapped(
        inputs, [&](const Reference& input) { return computeFromLeaves(builder, input, leaves, elements, point); }));
  });
}

}  // namespace weft
