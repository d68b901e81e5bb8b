// Gives ops a destination that saves a copy: an input that nothing reads afterwards, the part of an array that their
// result is to replace, or the spare of two buffers that a loop swaps.
#include "ir/dialects/func.h"
#include "passes/destinations/passes.h"
#include "passes/destinations/producers.h"
#include "passes/transform/carried.h"

namespace weft {
namespace {

bool isLastReader(const Structured& op, Value input) {
  return input.allUses([&](const Use& use) {
    Op* user = use.user();
    if (user == op.op()) return op.maps()[use.position()] == op.outputMap();
    if (user->has(kGivesExtent)) return true;
    return user->has(kStructured) && user->parent() == op.op()->parent() && user->isBefore(op.op()) &&
           use.position() < Structured(user).numInputs();
  });
}

Outcome reuseInput(const Structured& op, Rewriter& rewriter) {
  if (!op.touchesOnce(op.numInputs()) || !isUninitialized(op.output())) return Outcome::Skipped;
  // The latest input comes first, since the op may then run on the accumulators of its producer.
  Values inputs = op.inputs();
  std::erase_if(inputs, [&](Value input) {
    const Op* producer = input.definingOp();
    return !producer || !producer->has(kStructured) || producer->parent() != op.op()->parent();
  });
  std::ranges::sort(inputs, [](Value left, Value right) { return right.definingOp()->isBefore(left.definingOp()); });
  for (Value input : inputs) {
    if (input.type() != op.output().type() || !isLastReader(op, input)) continue;
    return rewriter.update(op.op(), [&] { op.op()->setOperand(op.numInputs(), input); });
  }
  return rewriter.skip("no input of the result's type ends here");
}

bool isOnlyUsedBy(Value array, FunctionRef<bool(const Use&)> isAllowed) {
  return array.allUses([&](const Use& use) { return use.user()->has(kGivesExtent) || isAllowed(use); });
}

Outcome updateInPlace(Op* insert, Rewriter& rewriter) {
  const Ops producers = producersOf(insert->operand(0), insert);
  Value whole = insert->operand(1);
  const Slice slice = Slice::of(insert);
  if (producers.empty() || extractsSlice(Structured(producers.back()).output().definingOp()) ||
      insert->operand(0).type().shape() !=
          mapped(keptAxes(insert), [&](int64_t axis) { return slice.sizes[axis].extent(); }))
    return rewriter.skip("the part is not computed for this update alone");
  const auto function = whole.definingOp() ? std::nullopt : Function::match(whole.region()->parentOp());
  const bool isArgument = function && !function->argumentAttr(whole.position(), kState);
  const bool isFree = isOnlyUsedBy(whole, [&](const Use& use) {
    return use.user() == insert || (extractsSlice(use.user()) && Slice::of(use.user()) == slice);
  });
  if (!isArgument && !isFree) return rewriter.skip("other parts of the array are still read");
  if (isArgument) {
    const Value empty = allocate(rewriter, extentsOf(rewriter, whole), whole.type().element());
    whole = buildNamed(rewriter, "linalg.copy", {whole}, empty)->result();
  }
  redirect(rewriter, producers, extractSlice(rewriter, whole, slice, keptAxes(insert)));
  return rewriter.update(insert, [&] { insert->setOperand(1, whole); });
}

// Whether each trip replaces the same part of the array, which is most of it, by what it computes from the old values.
bool rewritesInterior(Loop loop, Value carried, Op* insert) {
  if (!insertsSlice(insert) || insert->operand(1) != carried || !insert->result().hasOneUse() ||
      producersOf(insert->operand(0), insert).empty() ||
      isOnlyUsedBy(carried, [&](const Use& use) { return use.user() == insert; }))
    return false;
  const int64_t part = insert->operand(0).type().numElements();
  const bool isMost = insert->operand(0).type().rank() == carried.type().rank() &&
                      (part == dynamic || 2 * part >= carried.type().numElements());
  return isMost && !anyOf(insert->operands(2), [&](Value bound) { return loop.op()->defines(bound); });
}

// The array that no later trip sees any more, once the one at `position` has moved on.
Value retiredArray(Loop loop, int position) {
  for (int steps = 0; steps < loop.op()->numResults(); ++steps) {
    const int next = indexOf(loop.yielded(), loop.carried()[position]);
    if (next < 0) return loop.carried()[position];
    position = next;
  }
  return {};
}

// Whether the use takes a part with fewer axes, such as a row or a column, which costs little to set aside.
bool takesLine(const Use& use, const Op* before) {
  const Op* user = use.user();
  return extractsSlice(user) && user->type().rank() < use.value().type().rank() && user->parent() == before->parent() &&
         user->isBefore(before);
}

// Whether only the op reads the array, perhaps through a chain of elementwise ops, and each axis along the loop that
// `loops` gives for it. -1 there stands for any.
bool isReadAlong(Value array, const Ints& loops, const Structured& op) {
  return array.allUses([&](const Use& use) {
    const auto reader = Structured::match(use.user());
    if (!reader || !reader->isElementwise() || (use.user() != op.op() && !array.hasOneUse())) return false;
    const Ints read = reader->maps()[use.position()].dims();
    const Ints written = reader->outputMap().dims();
    Ints next(written.size(), -1);
    for (int axis = 0; axis < count(loops); ++axis) {
      if (loops[axis] < 0) continue;
      if (read[axis] < 0 || !contains(written, read[axis])) return false;
      if (use.user() == op.op() && read[axis] != loops[axis]) return false;
      next[indexOf(written, read[axis])] = loops[axis];
    }
    return use.user() == op.op() || isReadAlong(use.user()->result(), next, op);
  });
}

// Whether the line is a column, of which each element serves just the row of the op's result that it lies in.
bool liesInOwnTiles(Op* line, const Structured& op) {
  const Ints kept = keptAxes(line);
  const Slice slice = Slice::of(line);
  const auto isAligned = [&](int64_t axis) { return slice.offsets[axis] == 0 && slice.strides[axis] == 1; };
  const Ints loops = mapped(kept, [&](int64_t axis) { return op.outputMap().dims()[axis]; });
  return contains(kept, 0) && allOf(kept, isAligned) && isReadAlong(line->result(), loops, op);
}

// A slice that keeps the array's rank can join a tile with its copy, so that each thread copies only what it owns.
Op* copyForTiles(Rewriter& rewriter, const Op* line, Value empty) {
  const Ints kept = keptAxes(line);
  const Value array = line->operand(0);
  const AffineMaps maps = {AffineMap::projection(count(kept), positionsIn(kept, array.type().rank())),
                           AffineMap::identity(count(kept))};
  return buildGeneric(rewriter, {extractSlice(rewriter, array, Slice::of(line))}, {empty}, maps,
                      std::vector(kept.size(), true), [](const Values& elements) { return Values{elements[0]}; });
}

// With its lines set aside, as the pivot row and column of an elimination are, the array can change in place.
// Any other copy than a column's is serial, or it would be fused into tiles while others overwrite its source.
void setLinesAside(Rewriter& rewriter, Value array, const Structured& op) {
  for (const Use* use : std::vector(array.uses())) {
    if (!takesLine(*use, op.op())) continue;
    const Value line = use->user()->result();
    const bool isOwn = liesInOwnTiles(use->user(), op);
    const std::vector<Use*> readers = line.uses();
    rewriter.insertAfter(use->user());
    const Value empty =
        castTo(rewriter, allocate(rewriter, extentsOf(rewriter, line), line.type().element()), line.type());
    Op* copy = isOwn ? copyForTiles(rewriter, use->user(), empty) : buildNamed(rewriter, "linalg.copy", {line}, empty);
    if (!isOwn) copy->setAttr(kSerial, Attr::unit(rewriter.context()));
    for (Use* reader : readers) reader->set(copy->result().namedAfter(line));
  }
}

// Returns the loop, which is a new one if it has gained a spare.
Op* swapBuffers(Rewriter& rewriter, Loop loop, int position) {
  Op* yield = loop.body().back();
  const Value carried = loop.carried()[position];
  const Value retired = retiredArray(loop, position);
  const Type type = carried.type();
  if (!type.isTensor() || (type.isStatic() && type.numElements() < kSmallArray) || !retired ||
      rotationOf(loop)[position] >= 0 || !keepsExtents(loop.op()->result(position)))
    return loop.op();
  Op* last = yield->operand(position).definingOp();
  const bool keepsBorder = retired == carried && rewritesInterior(loop, carried, last);
  const Ops producers = producersOf(yield->operand(position), yield);
  if (!keepsBorder && (producers.empty() || !isUninitialized(Structured(producers.back()).output()))) return loop.op();
  const bool isPointwise =
      producers.size() == 1 && Structured(last).isElementwise() && isOnlyUsedBy(carried, [&](const Use& use) {
        return use.user() == last ? Structured(last).maps()[use.position()] == Structured(last).outputMap()
                                  : takesLine(use, last);
      });
  if (isPointwise) {
    setLinesAside(rewriter, carried, Structured(last));
    rewriter.update(last, [&] { last->setOperand(last->numOperands() - 1, carried); });
    return loop.op();
  }
  rewriter.insertBefore(loop.op());
  const Value init = loop.inits()[position];
  const Value start =
      keepsBorder ? init : castTo(rewriter, allocate(rewriter, extentsOf(rewriter, init), type.element()), type);
  yield->setOperands(yield->operands() + Values{retired});
  Op* longer = addResults(rewriter, loop.op(), {type}, {start});
  const Value spare = longer->body().arguments().back().named("spare");
  Op* first = keepsBorder ? last : producers.back();
  first->setOperand(keepsBorder ? 1 : first->numOperands() - 1, spare);
  return longer;
}

Outcome swapAllBuffers(Op* loop, Rewriter& rewriter) {
  const uint64_t before = loop->context().numChanges();
  for (int position = loop->numResults() - 1; position >= 0; --position)
    loop = swapBuffers(rewriter, Loop(loop), position);
  return loop->context().numChanges() == before ? rewriter.skip("it carries no large array that is computed anew")
                                                : Outcome::Applied;
}

}  // namespace

void reuseDestinations(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("reuse-input", reuseInput)});
  applyOnce(module, {{"swap-buffers", "scf.for", swapAllBuffers}});
  applyOnce(module, {{"update-in-place", "tensor.insert_slice", updateInPlace}});
}

}  // namespace weft
