// Gives ops a destination that saves a copy: an input that nothing reads afterwards, the part of an array that their
// result is to replace, or the spare of two buffers that a loop swaps.
#include "ir/dialects/func.h"
#include "ir/limits.h"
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

// Whether the use is the insertion, or takes the very part that it replaces.
bool touchesOnlyPartOf(const Use& use, const Op* insert) {
  return use.user() == insert || (extractsSlice(use.user()) && Slice::of(use.user()) == Slice::of(insert));
}

// Whether the op reads the array as it was before one of the last insertions into it.
bool readsEarlierState(Op* op, Value array) {
  const Values sources = mapped(inputsOf(op), [](Value input) { return underlying(input); });
  for (int depth = 0; depth < limits::kAnalysisDepth && insertsSlice(array.definingOp()); ++depth) {
    array = array.definingOp()->operand(1);
    if (contains(sources, array)) return true;
  }
  return false;
}

Outcome updateInPlace(Op* insert, Rewriter& rewriter) {
  const Ops producers = producersOf(insert->operand(0), insert);
  Value whole = insert->operand(1);
  const Slice slice = Slice::of(insert);
  if (producers.empty() || extractsSlice(Structured(producers.back()).output().definingOp()) ||
      insert->operand(0).type().shape() !=
          mapped(keptAxes(insert), [&](int64_t axis) { return slice.sizes[axis].extent(); }))
    return rewriter.skip("the part is not computed for this update alone");
  if (anyOf(producers, [&](Op* producer) { return readsEarlierState(producer, whole); }))
    return rewriter.skip("the part would be computed from elements that are overwritten by then");
  const auto function = whole.definingOp() ? std::nullopt : Function::match(whole.region()->parentOp());
  const bool isArgument = function && !function->argumentAttr(whole.position(), kState);
  const Type part = insert->operand(0).type();
  const bool isFree = isOnlyUsedBy(
      whole, [&](const Use& use) { return touchesOnlyPartOf(use, insert) || takesLine(use, producers.back(), part); });
  if (!isArgument && !isFree) return rewriter.skip("other parts of the array are still read");
  for (Op* line : isArgument ? Ops() : linesOf(whole, producers.back(), part)) setAside(rewriter, line);
  if (isArgument) {
    const Value empty = allocate(rewriter, extentsOf(rewriter, whole), whole.type().element());
    whole = buildNamed(rewriter, "linalg.copy", {whole}, empty)->result();
  }
  redirect(rewriter, producers, extractSlice(rewriter, whole, slice, keptAxes(insert)));
  return rewriter.update(insert, [&] { insert->setOperand(1, whole); });
}

// Whether the array, or a view of it, is read behind the op, which is in its region.
bool isReadAfter(Value array, const Op* op) {
  return !array.allUses([&](const Use& use) {
    Op* user = use.user();
    if (user->has(kView)) return !isReadAfter(user->result(), op);
    return user->has(kGivesExtent) || !op->isBefore(user->ancestorIn(op->parent()));
  });
}

// In a swap of two rows, one is still needed once it is overwritten. Its copy spares that of the whole array.
Outcome saveLines(Op* insert, Rewriter& rewriter) {
  Ops lines = linesOf(insert->operand(1), insert, insert->type());
  std::erase_if(lines, [&](const Op* line) { return !isReadAfter(line->result(), insert); });
  for (Op* line : lines) setAside(rewriter, line);
  return lines.empty() ? rewriter.skip("no line of the old array is read later") : Outcome::Applied;
}

// Whether each trip replaces the same part of the array, which is most of it, by what it computes from other parts.
bool rewritesInterior(Loop loop, Value carried, Op* insert) {
  if (!insertsSlice(insert) || insert->operand(1) != carried || producersOf(insert->operand(0), insert).empty() ||
      isOnlyUsedBy(carried, [&](const Use& use) { return touchesOnlyPartOf(use, insert); }))
    return false;
  const int64_t part = insert->operand(0).type().numElements();
  const bool isMost = insert->operand(0).type().rank() == carried.type().rank() &&
                      (part == dynamic || 2 * part >= carried.type().numElements());
  return isMost && !anyOf(insert->operands(2), [&](Value bound) { return loop.op()->defines(bound); });
}

// The array that no later trip sees any more, once the one at `position` has moved on. Null unless all on the way keep
// their extents, which makes those equal.
Value retiredArray(Loop loop, int position) {
  for (int steps = 0; steps < loop.op()->numResults() && keepsExtents(loop.op()->result(position)); ++steps) {
    const int next = indexOf(loop.yielded(), loop.carried()[position]);
    if (next < 0) return loop.carried()[position];
    position = next;
  }
  return {};
}

// Where the ops of the region that update a tensor one after the other start from an uninitialized one. Else null.
Use* findFreshStart(Value tensor, const Region& region) {
  const Op* op = tensor.definingOp();
  if (!op || op->parent() != &region || (!op->has(kStructured) && !insertsSlice(op))) return nullptr;
  Use* destination = destinationOf(tensor);
  return isUninitialized(destination->value()) ? destination : findFreshStart(destination->value(), region);
}

// Whether the op alone reads the array, each element where it writes its own, apart from lines of it.
bool isPointwiseIn(Op* raw, Value array) {
  const auto op = Structured::match(raw);
  return op && op->numOutputs() == 1 && op->isElementwise() && isOnlyUsedBy(array, [&](const Use& use) {
           return use.user() == raw ? op->maps()[use.position()] == op->outputMap() : takesLine(use, raw, array.type());
         });
}

// Returns the loop, which is a new one if it has gained a spare.
Op* swapBuffers(Rewriter& rewriter, Loop loop, int position) {
  Op* yield = loop.body().back();
  const Value carried = loop.carried()[position];
  const Type type = carried.type();
  if (!type.isTensor() || (type.isStatic() && type.numElements() < kSmallArray)) return loop.op();
  const Value retired = retiredArray(loop, position);
  if (!retired || rotationOf(loop)[position] >= 0) return loop.op();
  Op* last = yield->operand(position).definingOp();
  const bool keepsBorder = retired == carried && rewritesInterior(loop, carried, last);
  Use* first = keepsBorder ? &last->uses()[1] : findFreshStart(yield->operand(position), loop.body());
  if (!first) return loop.op();
  if (isPointwiseIn(first->user(), carried)) {
    for (Op* line : linesOf(carried, first->user(), type)) setAside(rewriter, line, Structured(first->user()));
    rewriter.update(first->user(), [&] { first->set(carried); });
    return loop.op();
  }
  rewriter.insertBefore(loop.op());
  const Value init = loop.inits()[position];
  const Value start =
      keepsBorder ? init : castTo(rewriter, allocate(rewriter, extentsOf(rewriter, init), type.element()), type);
  yield->setOperands(yield->operands() + Values{retired});
  Op* longer = addResults(rewriter, loop.op(), {type}, {start});
  first->set(longer->body().arguments().back().named("spare"));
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
  applyOnce(module, {{"save-lines", "tensor.insert_slice", saveLines}});
}

}  // namespace weft
