#include "passes/analysis/aliasing.h"

#include "ir/dialects/access.h"
#include "ir/dialects/func.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/support.h"

namespace weft {
namespace {

Value originOf(Value memref) {
  for (memref = underlying(memref); !memref.definingOp() && memref.region()->parentOp()->has(kSharesOuts);) {
    memref = underlying(Loop(memref.region()->parentOp()).initOf(memref));
  }
  return memref;
}

// Whether the value is memory of its own, rather than one of several that the program picks at run time.
bool isDistinct(Value origin) {
  const Op* op = origin.definingOp();
  if (op) return op->regions().empty() && !isCall(op);
  const Op* owner = origin.region()->parentOp();
  return owner->has(kIsolated) && (!owner->attr("sym_visibility") || owner->attr(kLayer));
}

// For memory that a loop passes around among the arrays that it carries: the loop.
Op* rotatingLoop(Value memref) {
  Op* owner = memref.definingOp() ? memref.definingOp() : memref.region()->parentOp();
  if (!owner->has(kSequential)) return nullptr;
  return rotationOf(Loop(owner))[memref.position() - (memref.definingOp() ? 0 : 1)] >= 0 ? owner : nullptr;
}

Values rotating(Op* loop, const Values& values) {
  const Ints sources = rotationOf(Loop(loop));
  Values kept;
  for (int at = 0; at < count(sources); ++at) {
    if (sources[at] >= 0) kept.push_back(values[at]);
  }
  return kept;
}

// Arrays that change places at each trip stay as far apart as they began.
bool mayAliasRotating(Op* loop, Value own, Value other) {
  const Values starts = rotating(loop, Loop(loop).inits());
  if (rotatingLoop(other) != loop || own.definingOp() != other.definingOp())
    return anyOf(starts, [&](Value start) { return mayAlias(start, other); });
  return own == other || anyOf(iota(count(starts)), [&](int64_t at) {
           return anyOf(subrange(starts, 0, static_cast<int>(at)),
                        [&](Value earlier) { return mayAlias(starts[at], earlier); });
         });
}

// Two slices of one array that end and start apart on some axis.
bool areApart(Value left, Value right) {
  const auto [first, second] = std::pair(left.definingOp(), right.definingOp());
  if (!extractsSlice(first) || !extractsSlice(second) || first->operand(0) != second->operand(0)) return false;
  const auto endsBefore = [](const Slice& low, const Slice& high) {
    return anyOf(iota(count(low.sizes)), [&](int64_t axis) {
      const auto gap = (high.offsets[axis] - low.offsets[axis] - low.sizes[axis]).constant();
      return low.strides[axis] == 1 && high.strides[axis] == 1 && gap && *gap >= 0;
    });
  };
  return endsBefore(Slice::of(first), Slice::of(second)) || endsBefore(Slice::of(second), Slice::of(first));
}

}  // namespace

std::vector<const Use*> usesThroughViews(Value memref) {
  std::vector<const Use*> uses;
  std::vector<const Op*> followed;
  for (Values pending = {memref}; !pending.empty();) {
    const Value view = pending.back();
    pending.pop_back();
    for (const Use* use : view.uses()) {
      Op* user = use->user();
      Op* loop = user->has(kTerminator) ? user->parentOp() : user;
      const int position = use->position() - user->numOperands() + loop->numResults();
      if (user->has(kView)) {
        pending.push_back(user->result());
      } else if (!loop->has(kSequential) || position < 0 || !rotatingLoop(loop->result(position))) {
        uses.push_back(use);
      } else if (!contains(followed, loop)) {
        followed.push_back(loop);
        append(pending, rotating(loop, Loop(loop).carried()) + rotating(loop, loop->results()));
      }
    }
  }
  return uses;
}

bool escapes(const Use& use) {
  return use.user()->has(kTerminator) ||
         anyOf(use.user()->results(), [](Value result) { return result.type().isMemRef(); });
}

bool mayWrite(const Use& use) {
  Op* user = use.user();
  if (user->has(kStructured)) return use.position() >= Structured(user).numInputs();
  if (user->is("memref.copy")) return use.position() == 1;
  if (user->has(kTerminator)) return !isReturn(user);
  if (const auto callee = isCall(user) ? Function::match(SymbolTable().resolve(user)) : std::nullopt)
    return !callee->argumentAttr(use.position(), kReadOnly);
  return !user->is("weft.prefetch") && (user->def().effect > Effect::Checks || !user->regions().empty());
}

bool mayBeWritten(Value memref) {
  return anyOf(usesThroughViews(memref), [](const Use* use) { return mayWrite(*use); });
}

bool mayAlias(Value left, Value right) {
  if (!left.type().isMemRef() || !right.type().isMemRef() || areApart(left, right)) return false;
  const auto [first, second] = std::pair(originOf(left), originOf(right));
  if (Op* loop = rotatingLoop(first)) return mayAliasRotating(loop, first, second);
  if (Op* loop = rotatingLoop(second)) return mayAliasRotating(loop, second, first);
  if (isGlobalReference(first.definingOp()) && isGlobalReference(second.definingOp()))
    return first.definingOp()->attrs() == second.definingOp()->attrs();
  return first == second || !isDistinct(first) || !isDistinct(second);
}

bool mayAliasAcross(const Op* loop, Value left, Value right) {
  const auto fromOutside = [&](Value memref) {
    while (loop->defines(memref) && memref.definingOp() && memref.definingOp()->has(kView))
      memref = memref.definingOp()->operand(0);
    return memref;
  };
  return mayAlias(fromOutside(left), fromOutside(right));
}

bool mayOverlap(const Structured& op) {
  const Values operands = op.op()->operands();
  for (int output = op.numInputs(); output < count(operands); ++output) {
    if (contains(operands[output].type().layout().strides, 0)) return true;
    for (int other = 0; other < output; ++other) {
      const bool isInPlace = operands[other] == operands[output] && op.maps()[other] == op.maps()[output] &&
                             other < op.numInputs() && op.touchesOnce(output);
      if (!isInPlace && mayAlias(operands[other], operands[output])) return true;
    }
  }
  return false;
}

bool leavesOutputsAlone(const Structured& op) {
  return allOf(op.op()->collect(), [&](const Op* inner) {
    if (!isScalarLoad(inner)) return inner->def().effect <= Effect::Pinned || inner->def().effect == Effect::Checks;
    return !anyOf(op.outputs(), [&](Value output) { return mayAlias(Access(inner).array(), output); });
  });
}

bool isIdempotent(const Structured& op) {
  return op.isPure() && !op.reads(op.numInputs()) && !mayOverlap(op) &&
         !anyOf(op.inputs(), [&](Value input) { return mayAlias(input, op.output()); });
}

Op* fillBefore(const Structured& op) {
  Op* before = op.op()->previous();
  while (before && before->effect() <= Effect::Pinned) before = before->previous();
  if (!before || !before->has(kStructured) || !Structured(before).fillValue() || op.numOutputs() != 1 ||
      before->operand(1) != op.output() || mayOverlap(op) || !leavesOutputsAlone(op))
    return nullptr;
  const Ints dims = op.outputMap().dims();
  const bool coversOutput =
      op.outputMap().isProjection() &&
      allOf(iota(count(dims)),
            [&](int64_t axis) {
              return dims[axis] >= 0 ? op.isParallel()[dims[axis]] : op.output().type().shape()[axis] == 1;
            }) &&
      allOf(op.parallelLoops(), [&](int64_t loop) { return contains(dims, loop); });
  return coversOutput && before->operand(0).type() == op.output().type().element() ? before : nullptr;
}

}  // namespace weft
