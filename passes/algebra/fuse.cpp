// Pulls elementwise producers into the structured ops that read them. Consumers are visited last to first and grow
// in place, so each producer's body is copied once and the work is linear however values are shared.
#include "passes/algebra/fuse.h"

#include "ir/dialects/weft.h"
#include "passes/algebra/passes.h"
#include "passes/algebra/reshapes.h"
#include "passes/algebra/short_sums.h"
#include "passes/analysis/body.h"
#include "passes/schedule/cost_model.h"
#include "passes/transform/input_editor.h"
#include "passes/transform/named_ops.h"

namespace weft {
namespace {

// More streams than this spill address registers and defeat the prefetcher.
constexpr int kMostOperands = 24;
// An index is followed back through so many ops.
constexpr int kMostIndexOps = 32;

bool isLinear(const AffineMap& map) {
  return allOf(map.results, [](const AffineExpr& index) {
    return allOf(index.terms(), [](const AffineTerm& term) { return term.isLeaf(); });
  });
}

bool isUnstrided(const AffineMap& map) {
  return allOf(map.results, [](const AffineExpr& index) {
    return allOf(index.terms(), [](const AffineTerm& term) { return term.isLeaf() && term.coefficient == 1; });
  });
}

// Whether a few ops compute it from positions alone, as they do the indices and tests of a pad.
bool isOfPositions(const Structured& op, int& budget) {
  const Type element = op.output().type().element();
  budget -= count(op.op()->collect()) - 2;
  if (budget-- < 0 || !canMove(op) || !gathersOf(op).empty() ||
      (op.numInputs() > 0 && !element.isIndex() && !element.isBool()))
    return false;
  return allOf(op.inputs(), [&](Value input) {
    const auto producer = Structured::match(input.definingOp());
    return input.type().isScalar() ||
           (producer && producer->output().type().element().isSignless() && isOfPositions(*producer, budget));
  });
}

// Whether the result is far larger than all that it is made from, as that of an outer sum is.
bool isOuter(const Structured& op) {
  const Shape extents = op.staticExtents();
  return allOf(subrange(op.maps(), 0, op.numInputs()), [&](const AffineMap& map) {
    return anyOf(iota(op.numLoops()), [&](int64_t loop) {
      return !map.usesDim(static_cast<int>(loop)) && (extents[loop] == dynamic || extents[loop] >= kReuseWorthPass);
    });
  });
}

// Whether an element takes more memory than those that it is made from, as a pixel that becomes a float does.
bool widens(const Structured& op) {
  const auto bytesOf = [](Value array) {
    return array.type().element().isScalar() ? byteSize(array.type().dtype()) : 8;
  };
  int64_t read = 0;
  for (Value input : op.inputs()) read += input.type().isScalar() ? 0 : bytesOf(input);
  return read > 0 && 2 * read <= bytesOf(op.output());
}

bool isWorthRecomputing(const Structured& op) {
  int budget = kMostIndexOps;
  // The temporaries of a tile are in cache.
  if (isWithinParallelLoop(op.op()) && !op.op()->result().hasOneUse()) return false;
  return isOfPositions(op, budget) ||
         (workOf(op.body()) <= kCheapWork && gathersOf(op).empty() && (isOuter(op) || widens(op)));
}

// Whether the op can run on the accumulators of a contraction.
bool isEpilogue(const Structured& op) {
  return anyOf(op.inputs(), [](Value input) {
    const auto sum = Structured::match(input.definingOp());
    return sum && sum->numInputs() > 1 && !sum->reductionLoops().empty();
  });
}

// Empty if the input's producer can be pulled in.
std::string_view obstacle(const Structured& consumer, int input, const Structured& producer) {
  if (!canMove(producer)) return "it is not elementwise";
  const AffineMap& read = consumer.maps()[input];
  const AffineMaps added = inputMapsThrough(producer, read);
  const auto isProjection = [](const AffineMap& map) { return map.isProjection(); };
  if (!isProjection(read) && !allOf(producer.maps(), isProjection) &&
      !(isLinear(read) && allOf(producer.maps(), isLinear)))
    return "both index with quotients or remainders";
  if (consumer.op()->numOperands() + count(added) > kMostOperands) return "the loop would read too many arrays";
  const bool isOutsideLoop = producer.op()->parent() != consumer.op()->parent();
  if (isOutsideLoop && isWithinParallelLoop(producer.op())) return "a tile packs it for an inner loop";
  const bool costsNothing =
      isFree(producer) || (consumer.accumulation() && isWidenedWeight(producer, producer.yielded()));
  if (consumer.op()->attr(kDecodes) && !(costsNothing && allOf(added, isProjection)))
    return "it is packed for the microkernel";
  if (costsNothing) return "";
  if (isOutsideLoop) return "it would move into a loop";
  const Shape extents = consumer.staticExtents();
  const bool readsOnce =
      allOf(iota(count(extents)), [&](int64_t loop) { return extents[loop] == 1 || contains(read.dims(), loop); });
  if ((readsOnce || consumer.isElementwise()) && isWorthRecomputing(producer)) return "";
  // Stored, the positions would hide which way a gather moves.
  if (int budget = kMostIndexOps;
      !gathersOf(consumer).empty() && producer.numInputs() == 0 && isOfPositions(producer, budget))
    return "";
  if (!producer.op()->result().allUses(
          [&](const Use& use) { return use.user() == consumer.op() && use.position() == input; })) {
    return "it is used more than once";
  }
  return readsOnce ? "" : "each element would be computed many times";
}

void pull(Rewriter& rewriter, const Structured& consumer, int input, const Structured& producer) {
  const Value argument = consumer.body().argument(input);
  const AffineMaps maps = inputMapsThrough(producer, consumer.maps()[input]);
  InputEditor inputs(consumer);
  Mapping mapping;
  rewriter.insertBefore(consumer.op());
  for (int at = 0; at < count(maps); ++at) {
    const Value array = fitToLoops(rewriter, producer.op()->operand(at), producer.maps()[at], maps[at],
                                   [&] { return consumer.extents(rewriter); });
    mapping.map(producer.body().argument(at), inputs.add(array, maps[at]));
  }

  // The copy goes in front of its first use, so that the body reads in the order that the program was written.
  Op* firstUser = consumer.body().back();
  for (const Use* use : argument.uses()) {
    Op* user = use->user()->ancestorIn(&consumer.body());
    if (user->isBefore(firstUser)) firstUser = user;
  }
  rewriter.insertBefore(firstUser);
  for (const Op* op : producer.body()) {
    rewriter.setLocation(op->location());
    if (op->is("linalg.index")) {
      const Indices indices =
          mapped(iota(consumer.numLoops()), [&](int64_t loop) { return Index(loopIndex(rewriter, loop)); });
      mapping.map(
          op->result(),
          Index::apply(loopsOfProducer(producer, consumer.maps()[input]), indices)[op->intAttr("dim")].materialize(
              rewriter));
    } else if (!op->has(kTerminator)) {
      rewriter.clone(op, mapping);
    }
  }
  const Value element = mapping(producer.yielded());
  if (element.definingOp() && consumer.op()->defines(element) && !element.isNamed())
    element.namedAfter(producer.op()->result());
  inputs.replace(argument, element);
  inputs.commit(rewriter);
  if (producer.op()->isDead()) rewriter.erase(producer.op());
}

// Scalars and splats are used directly, and an array that is read twice in the same way is read once.
bool dropInput(Rewriter& rewriter, const Structured& op, int input) {
  const Value value = op.op()->operand(input);
  const Value argument = op.body().argument(input);
  InputEditor inputs(op);
  // An array that only gives extents is dropped once others do.
  if (!op.isGeneric() || (isUninitialized(value) && !inputs.canDrop(argument))) return false;
  Value element = value.type().isScalar() ? value : Value();
  for (int other = 0; other < input; ++other) {
    if (op.op()->operand(other) == value && op.maps()[other] == op.maps()[input]) element = op.body().argument(other);
  }
  rewriter.insertBefore(op.op());
  if (const Attr whole = underlying(value).constant();
      !element && whole.isSplat() && whole.type().element() == argument.type())
    element = rewriter.constant(Attr::number(argument.type(), whole.scalar()));
  if (!element && argument.isUsed()) return false;
  inputs.replace(argument, element);
  inputs.commit(rewriter);
  return true;
}

bool fuseOne(Rewriter& rewriter, Op*& op) {
  const Structured consumer(op);
  for (int input = 0; input < consumer.numInputs(); ++input) {
    if (dropInput(rewriter, consumer, input)) return true;
  }
  for (int input = 0; input < consumer.numInputs(); ++input) {
    const auto producer = Structured::match(op->operand(input).definingOp());
    if (!producer || !obstacle(consumer, input, *producer).empty()) continue;
    if (!consumer.isGeneric()) op = generalize(rewriter, consumer);
    const Value fused = producer->op()->result();
    if (fused.isNamed())
      op->context().observer().decided(producer->op()->location(), str("{} is fused, not stored", describe(fused)),
                                       isFree(*producer)               ? "it only changes the indexing"
                                       : isWorthRecomputing(*producer) ? "computing it again costs less than storing it"
                                                                       : "each element is read once");
    pull(rewriter, Structured(op), input, *producer);
    return true;
  }
  return false;
}

// A few cheap steps again for each term of a window cost less than a pass over memory of their own. With weights,
// pixels would be converted again too, since their sum could not be taken in integers. With strides or with a pad's
// filler, `split-interior` would leave the tests in the inner loop.
bool joinsWindow(const Structured& window, int input, const Structured& producer, int numTerms) {
  const AffineMap& read = window.maps()[input];
  const bool isPlain =
      window.accumulation()->second == window.body().argument(input) && !read.isProjection() && isUnstrided(read);
  if (!isPlain || !canMove(producer) || !allOf(producer.maps(), isLinear) || isEpilogue(producer)) return false;
  if (!producer.op()->result().hasOneUse() || producer.op()->parent() != window.op()->parent()) return false;
  int numLoads = count(gathersOf(producer));
  if (numLoads > 0 && producer.yieldedBy("arith.select")) return false;
  for (int at = 0; at < producer.numInputs(); ++at) {
    if (producer.reads(at) && producer.inputs()[at].type().isArray()) ++numLoads;
  }
  return numLoads * numTerms <= kSmallWindow && workOf(producer.body()) <= kCheapWork;
}

Outcome unrollShortSum(const Structured& sum, Rewriter& rewriter) {
  const AffineMaps terms = termsOfShortSum(sum);
  if (terms.empty()) return Outcome::Skipped;
  for (int input = 0; input < sum.numInputs() && sum.isGeneric(); ++input) {
    const auto producer = Structured::match(sum.op()->operand(input).definingOp());
    if (!producer || !joinsWindow(sum, input, *producer, count(terms))) continue;
    pull(rewriter, sum, input, *producer);
    rewriter.insertBefore(sum.op());
    break;
  }
  return unrollSum(Structured(sum.op()), terms, rewriter);
}

// Whether the gather reads each element about once, as that of a pad does.
bool hasUnitStride(const Op* gather) {
  const auto user =
      Structured::match(gather->parentOp()->has(kBranches) ? gather->parentOp()->parentOp() : gather->parentOp());
  if (!user) return false;
  const Ints loops = mapped(Access(gather).indexOperands(),
                            [&](Value index) -> int64_t { return Evolution(*user).unitStrideLoop(index); });
  const Shape extents = user->staticExtents();
  return allOf(iota(user->numLoops()), [&](int64_t loop) { return extents[loop] == 1 || contains(loops, loop); });
}

// An element that is fetched by its indices is computed there instead.
Outcome computeGathered(Op* op, Rewriter& rewriter) {
  const Value array = Access(op).array();
  const auto producer = Structured::match(array.definingOp());
  if (!producer || !canMove(*producer)) return rewriter.skip("its array is not computed element by element");
  const bool isCheap =
      workOf(producer->body()) <= kCheapWork && array.allUses([](const Use& use) { return isScalarLoad(use.user()); });
  if (!isFree(*producer) && (isEpilogue(*producer) || !(isCheap || (array.hasOneUse() && hasUnitStride(op)))))
    return rewriter.skip("its array is better stored");
  const Value element = computeElement(rewriter, *producer, Access(op).indices());
  if (!isFree(*producer) && element.region() == op->parent() && !element.isNamed()) element.namedAfter(array);
  return rewriter.replace(op, element);
}

// An op that is left with one number is a fill, which later passes repeat where they would copy another result.
Outcome restoreFill(const Structured& op, Rewriter& rewriter) {
  if (!op.isOnTensors() || op.numInputs() > 0 || !canMove(op) || !isFree(op) || !op.yielded().type().isScalar())
    return Outcome::Skipped;
  return rewriter.replace(op.op(), buildNamed(rewriter, "linalg.fill", {op.yielded()}, op.output())->result());
}

// What is left of reshapes that undo each other, or of an addition of 0, where no consumer has pulled it in.
Outcome forwardCopy(const Structured& op, Rewriter& rewriter) {
  if (!op.isOnTensors() || !op.isGeneric() || op.numInputs() != 1 || !canMove(op) ||
      op.yielded() != op.body().argument(0) || op.maps()[0] != op.outputMap() ||
      op.inputs()[0].type() != op.output().type() || isSettled(op.op()))
    return Outcome::Skipped;
  const auto isWhole = [&](int axis) {
    const auto extent = findExtent(op.output(), axis);
    const Op* dim = extent && extent->operands().size() == 1 ? extent->operands()[0].definedBy("tensor.dim") : nullptr;
    return extent && (extent == findExtent(op.inputs()[0], axis) ||
                      (dim && *extent == Index(dim->result()) && dim->operand(0) == op.inputs()[0] &&
                       dim->operand(1).constantInt() == axis));
  };
  if (!allOf(iota(op.output().type().rank()), isWhole)) return rewriter.skip("it may copy only a part");
  return rewriter.replace(op.op(), op.inputs()[0]);
}

}  // namespace

AffineMap loopsOfProducer(const Structured& producer, const AffineMap& read) {
  AffineMap map{read.numDims, 0, std::vector<AffineExpr>(producer.numLoops())};
  const Ints dims = producer.outputMap().dims();
  for (int axis = 0; axis < count(dims); ++axis) map.results[dims[axis]] = read.results[axis];
  return map;
}

AffineMaps inputMapsThrough(const Structured& producer, const AffineMap& read) {
  const AffineMap loops = loopsOfProducer(producer, read);
  return mapped(subrange(producer.maps(), 0, producer.numInputs()),
                [&](const AffineMap& map) { return map.after(loops); });
}

bool canMove(const Structured& op) { return op.isElementwise() && !op.reads(op.numInputs()) && op.isPure(); }

Value computeElement(Builder& builder, const Structured& op, const Indices& indices) {
  const Indices point = Index::apply(loopsOfProducer(op, AffineMap::identity(count(indices))), indices);
  Mapping values;
  for (int input = 0; input < op.numInputs(); ++input) {
    const Value source = op.op()->operand(input);
    if (!op.reads(input)) continue;
    values.map(op.body().argument(input),
               source.type().isScalar()
                   ? source
                   : builder.make("tensor.extract",
                                  Values{source} + materialize(builder, Index::apply(op.maps()[input], point))));
  }
  cloneBodyAt(
      builder, op, [&](int loop) { return point[loop]; }, values);
  return values(op.yielded());
}

Outcome fuseProducers(const Structured& consumer, Rewriter& rewriter) {
  Op* op = consumer.op();
  if (!consumer.isOnTensors() || consumer.overwrites()) return Outcome::Skipped;
  int steps = 0;
  while (fuseOne(rewriter, op)) ++steps;
  const Structured fused(op);
  for (int input = 0; input < fused.numInputs(); ++input) {
    const auto producer = Structured::match(op->operand(input).definingOp());
    if (!producer || !producer->isElementwise()) continue;
    op->context().observer().decided(producer->op()->location(),
                                     str("{} is stored, not fused", describe(producer->op()->result())),
                                     obstacle(fused, input, *producer));
  }
  return steps > 0 ? Outcome::Applied : rewriter.skip("no input comes from an op that it can absorb");
}

void fuseElementwise(Op* module, const PassOptions& /*options*/) {
  const Patterns fusion = {structuredPattern("fuse-producers", fuseProducers)};
  applyOnce(module, fusion, Order::Backward);
  const Patterns enablers = {{"hoist-reshape", "tensor.collapse_shape", hoistReshape},
                             {"hoist-reshape", "tensor.expand_shape", hoistReshape},
                             {"compute-gathered", "tensor.extract", computeGathered},
                             structuredPattern("bypass-collapse", bypassCollapse),
                             structuredPattern("unroll-short-sum", unrollShortSum)};
  if (applyGreedily(module, enablers) > 0) applyOnce(module, fusion, Order::Backward);
  applyOnce(module, {structuredPattern("restore-fill", restoreFill), structuredPattern("forward-copy", forwardCopy)});
}

}  // namespace weft
