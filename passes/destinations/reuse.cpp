// Gives ops a destination that saves a copy: an input that nothing reads afterwards, the part of an array that their
// result is to replace, or the spare of two buffers that a loop swaps.
#include "ir/dialects/func.h"
#include "passes/destinations/lines.h"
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
  const Structured first(producers.back());
  const bool isFree = isOnlyUsedBy(whole, [&](const Use& use) {
    return use.user() == insert || takesLine(use, first) ||
           (extractsSlice(use.user()) && Slice::of(use.user()) == slice);
  });
  if (!isArgument && !isFree) return rewriter.skip("other parts of the array are still read");
  if (!isArgument) rewriter.excursion([&] { setLinesAside(rewriter, whole, first, false); });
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
  // Small updates may follow the op that computes the array anew, as boundary conditions do.
  const Use* computed = &yield->uses()[position];
  while (!keepsBorder && insertsSlice(last) && last->result().hasOneUse() && last->parent() == yield->parent()) {
    computed = &last->uses()[1];
    last = computed->value().definingOp();
  }
  const Ops producers = producersOf(computed->value(), computed->user());
  if (!keepsBorder && (producers.empty() || !isUninitialized(Structured(producers.back()).output()))) return loop.op();
  const bool isPointwise =
      producers.size() == 1 && Structured(last).isElementwise() && isOnlyUsedBy(carried, [&](const Use& use) {
        return use.user() == last ? Structured(last).maps()[use.position()] == Structured(last).outputMap()
                                  : takesLine(use, Structured(last));
      });
  if (isPointwise) {
    setLinesAside(rewriter, carried, Structured(last), true);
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
