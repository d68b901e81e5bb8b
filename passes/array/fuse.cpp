// Pulls elementwise producers into the structured ops that read them. Consumers are visited last to first and grow
// in place, so each producer's body is copied once and the work is linear however values are shared.
#include "ir/dialects/weft.h"
#include "passes/builtin_passes.h"
#include "passes/tile/named_ops.h"

namespace weft {
namespace {

// More streams than this spill address registers and defeat the prefetcher.
constexpr int kMostOperands = 24;

// A transpose, a broadcast or a fill: reading through it costs nothing.
bool isFree(const Structured& op) { return op.body().front() == op.body().back(); }

// From the consumer's loops to the producer's.
AffineMap loopsOfProducer(const Structured& producer, const AffineMap& read) {
  AffineMap map{read.numDims, 0, std::vector<AffineExpr>(producer.numLoops())};
  const Ints dims = producer.outputMap().dims();
  for (int axis = 0; axis < count(dims); ++axis) map.results[dims[axis]] = read.results[axis];
  return map;
}

bool givesEveryExtent(const AffineMaps& maps) {
  return allOf(iota(maps.back().numDims), [&](int64_t loop) {
    return anyOf(maps, [&](const AffineMap& map) { return contains(map.dims(), loop); });
  });
}

AffineMaps without(AffineMaps maps, int position) {
  maps.erase(maps.begin() + position);
  return maps;
}

AffineMaps inputMapsThrough(const Structured& producer, const AffineMap& read) {
  const AffineMap loops = loopsOfProducer(producer, read);
  return mapped(subrange(producer.maps(), 0, producer.numInputs()),
                [&](const AffineMap& map) { return map.after(loops); });
}

// Empty if the input's producer can be pulled in.
std::string_view obstacle(const Structured& consumer, int input, const Structured& producer) {
  if (!producer.isElementwise() || producer.reads(producer.numInputs()) || !producer.isPure())
    return "it is not elementwise";
  const AffineMap& read = consumer.maps()[input];
  const AffineMaps added = inputMapsThrough(producer, read);
  if (!read.isProjection() && !allOf(producer.maps(), [](const AffineMap& map) { return map.isProjection(); }))
    return "both index with sums";
  if (!givesEveryExtent(added + without(consumer.maps(), input))) return "a loop would lose its extent";
  if (consumer.op()->numOperands() + count(added) > kMostOperands) return "the loop would read too many arrays";
  if (isFree(producer)) return "";
  if (producer.op()->parent() != consumer.op()->parent()) return "it would move into a loop";
  if (!producer.op()->result().allUses(
          [&](const Use& use) { return use.user() == consumer.op() && use.position() == input; })) {
    return "it is used more than once";
  }
  const Shape extents = consumer.staticExtents();
  const bool readsOnce =
      allOf(iota(count(extents)), [&](int64_t loop) { return extents[loop] == 1 || contains(read.dims(), loop); });
  return readsOnce ? "" : "each element would be computed many times";
}

/// Edits the inputs of a `linalg.generic` in place.
class Inputs {
 public:
  explicit Inputs(const Structured& op)
      : op_(op.op()), operands_(op_->operands()), maps_(op.maps()), arguments_(op.body().arguments()) {}

  Value add(Value input, const AffineMap& map) {
    operands_.insert(operands_.begin() + added_, input);
    maps_.insert(maps_.begin() + added_, map);
    return *arguments_.insert(arguments_.begin() + added_++, op_->body().addArgument(input.type().element()));
  }

  void replace(Value argument, Value element) {
    const int at = indexOf(arguments_, argument);
    argument.replaceUsesWith(element);
    operands_.erase(operands_.begin() + at);
    maps_ = without(maps_, at);
    arguments_.erase(arguments_.begin() + at);
  }

  void commit() {
    op_->setOperands(operands_);
    op_->setAttr("indexing_maps", mapsAttr(op_->context(), maps_));
    op_->body().setArguments(arguments_);
  }

 private:
  Op* op_;
  Values operands_;
  AffineMaps maps_;
  Values arguments_;
  int added_ = 0;
};

void pull(Rewriter& rewriter, const Structured& consumer, int input, const Structured& producer) {
  const Value argument = consumer.body().argument(input);
  const AffineMaps maps = inputMapsThrough(producer, consumer.maps()[input]);
  Inputs inputs(consumer);
  Mapping mapping;
  for (int at = 0; at < count(maps); ++at)
    mapping.map(producer.body().argument(at), inputs.add(producer.op()->operand(at), maps[at]));

  // The copy goes in front of its first use, so that the body reads in the order that the program was written.
  Op* firstUser = consumer.body().back();
  for (const Use* use : argument.uses()) {
    Op* user = use->user();
    while (user->parentOp() != consumer.op()) user = user->parentOp();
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
  const Value element = mapping(producer.body().back()->operand(0));
  if (element.definingOp() && consumer.op()->defines(element) && !element.isNamed())
    element.namedAfter(producer.op()->result());
  inputs.replace(argument, element);
  inputs.commit();
  if (producer.op()->isDead()) rewriter.erase(producer.op());
}

// Scalars and splats are used directly, and an array that is read twice in the same way is read once.
bool dropInput(Rewriter& rewriter, const Structured& op, int input) {
  const Value value = op.op()->operand(input);
  const Value argument = op.body().argument(input);
  if (!op.op()->is("linalg.generic") || !givesEveryExtent(without(op.maps(), input))) return false;
  Value element = value.type().isScalar() ? value : Value();
  for (int other = 0; other < input; ++other) {
    if (op.op()->operand(other) == value && op.maps()[other] == op.maps()[input]) element = op.body().argument(other);
  }
  rewriter.insertBefore(op.op());
  if (!element && value.constant().isSplat())
    element = rewriter.constant(Attr::number(argument.type(), value.constant().scalar()));
  if (!element && argument.isUsed()) return false;
  Inputs inputs(op);
  inputs.replace(argument, element);
  inputs.commit();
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
    if (!op->is("linalg.generic")) op = generalize(rewriter, consumer);
    const Value fused = producer->op()->result();
    if (fused.isNamed())
      op->context().observer().decided(
          producer->op()->location(), str("{} is fused, not stored", describe(fused)),
          isFree(*producer) ? "it only changes the indexing" : "each element is read once");
    pull(rewriter, Structured(op), input, *producer);
    return true;
  }
  return false;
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

// reshape(f(x, y)) is f(reshape(x), reshape(y)), which brings f next to what reads the reshape.
Outcome hoistReshape(Op* op, Rewriter& rewriter) {
  const auto producer = Structured::match(op->operand(0).definingOp());
  if (!producer || !op->operand(0).hasOneUse() || !producer->op()->is("linalg.generic") ||
      producer->op()->parent() != op->parent()) {
    return rewriter.skip("its operand is not computed for it alone");
  }
  const Type type = op->operand(0).type();
  const bool isAligned =
      allOf(producer->maps(), [&](const AffineMap& map) { return map == AffineMap::identity(type.rank()); }) &&
      allOf(producer->inputs(),
            [&](Value input) { return input.type().isTensor() && input.type().shape() == type.shape(); });
  if (!isAligned || !producer->isElementwise() || producer->reads(producer->numInputs()) || producer->usesIndices() ||
      !producer->isPure()) {
    return rewriter.skip("its operand is not elementwise on arrays of one shape");
  }
  const Values inputs = mapped(producer->inputs(), [&](Value input) {
    return rewriter.make(op->name(), Values{input} + op->operands(1), op->type().withElement(input.type().element()),
                         op->attrs().entries());
  });
  const int rank = op->type().rank();
  Indices extents = op->is("tensor.expand_shape") ? expandedExtents(op) : extentsOf(rewriter, op->result());
  const Value output = allocate(rewriter, extents, type.element());
  rewriter.setLocation(producer->op()->location());
  const Op* moved = buildGeneric(
      rewriter, inputs, {output}, AffineMaps(inputs.size() + 1, AffineMap::identity(rank)), std::vector(rank, true),
      [&](const Values& elements) { return rewriter.cloneBody(producer->body(), elements); });
  return rewriter.replace(op, castTo(rewriter, moved->result().namedAfter(op->result()), op->type()));
}

}  // namespace

void fuseElementwise(Op* module, const PassOptions& /*options*/) {
  const Patterns fusion = {structuredPattern("fuse-producers", fuseProducers)};
  applyOnce(module, fusion, Order::Backward);
  const Patterns reshapes = {{"hoist-reshape", "tensor.collapse_shape", hoistReshape},
                             {"hoist-reshape", "tensor.expand_shape", hoistReshape}};
  if (applyGreedily(module, reshapes) > 0) applyOnce(module, fusion, Order::Backward);
}

}  // namespace weft
