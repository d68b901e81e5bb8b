// Chooses which axis of each temporary comes last, and so which loop its vectors run along. A contraction with constant
// weights puts their columns last, as channels are in a convolution; later ops follow their inputs, so that the order
// holds from layer to layer. A small operand that is read many times across its rows is transposed once, as is an
// array whose rows a reduction gathers from.
#include "passes/analysis/body.h"
#include "passes/analysis/contiguity.h"
#include "passes/analysis/footprint.h"
#include "passes/layout/passes.h"
#include "passes/layout/transposes.h"
#include "passes/schedule/product.h"
#include "passes/transform/input_editor.h"
#include "passes/transform/named_ops.h"

namespace weft {
namespace {

bool isLong(int64_t extent, int64_t least) { return extent == dynamic || extent >= least; }

Ints withLast(Ints order, int64_t axis) {
  std::erase(order, axis);
  return order + Ints{axis};
}

bool isWindowed(const AffineMap& map) {
  return anyOf(map.results, [](const AffineExpr& index) { return index.terms().size() > 1; });
}

// A reduction that gathers from every row by one table loads an element at a time. With the rows last it loads vectors,
// which pays for a transpose if it reads as many elements as the array has. An open row may be far longer than what is
// read of it, so its array must be one that is computed whole anyway.
Ints orderForGather(const Structured& op, Op* gather, const Ints& stored) {
  const Value array = Access(gather).array();
  if (op.reductionLoops().empty() || stored.empty() || !Transposes::canStore(op) || !array.type().isTensor() ||
      op.op()->defines(array))
    return stored;
  const Evolution evolution(op);
  const Values indices = permuted(Access(gather).indexOperands(), stored);
  const auto estimate = [&](int axis) { return static_cast<double>(Facts::ofExtent(array, axis).typical); };
  const bool isBounded =
      Structured::match(array.definingOp()) || !Facts::ofExtent(array, static_cast<int>(stored.back())).isGuess;
  const bool readsAll = isBounded && volumeOf(estimatedExtents(op)) >= volumeOf(mapped(stored, estimate));
  if (!readsAll || evolution.linearOf(indices.back())) return stored;
  for (int axis = count(indices) - 2; axis >= 0; --axis) {
    const int rows = evolution.unitStrideLoop(indices[axis]);
    if (rows >= 0 && op.isParallel()[rows] && typicalExtents(op)[rows] >= kLongLoop &&
        !evolution.loopsOf(indices.back())[rows])
      return withLast(stored, stored[axis]);
  }
  return stored;
}

class LayoutChooser {
 public:
  LayoutChooser(Op* module, const Target& target)
      : target_(target), rewriter_(module->context(), module->body(), {}), transposes_(rewriter_) {}

  void visit(Op* op) {
    rewriter_.setLocation(op->location());
    if (op->has(kStructured) && op->numResults() > 0 && !Structured(op).overwrites()) return visitStructured(op);
    const auto isStoredOtherwise = [&](Value operand) { return transposes_.find(operand) != nullptr; };
    const Values operands = op->operands();
    const auto first = std::ranges::find_if(operands, isStoredOtherwise);
    if (first == operands.end()) return;
    const Ints order = transposes_.find(*first)->order;
    if (op->is("tensor.concat")) return visitConcat(op, order);
    if (op->numResults() == 1 && op->type().isTensor() && op->type().rank() == count(order) && op->has(kView))
      visitView(op, order);
  }

 private:
  void visitConcat(Op* op, const Ints& order) {
    const Values parts = mapped(iota(op->numOperands()), [&](int64_t at) {
      return transposes_.inOrder(op->operand(static_cast<int>(at)), order, op);
    });
    rewriter_.insertBefore(op);
    const Type type = Type::tensor(permuted(op->type().shape(), order), op->type().element());
    transposes_.replace(
        op,
        rewriter_.make(op->name(), parts, type, {{"dim", rewriter_.integerAttr(indexOf(order, op->intAttr("dim")))}}),
        order);
  }

  void visitView(Op* op, const Ints& order) {
    // Tiles cannot reach through a change of sign, so a result gets its order back in front of that.
    const auto isReturned = [](const Use& use) { return isReturn(use.user()); };
    if (op->type().element() != op->operand(0).type().element() && op->result().allUses(isReturned)) return;
    const Value source = transposes_.find(op->operand(0))->stored;
    const Type type = Type::tensor(permuted(op->type().shape(), order), op->type().element());
    rewriter_.insertBefore(op);
    if (op->has(kCast)) return transposes_.replace(op, rewriter_.make(op->name(), {source}, type), order);
    if (!op->has(kSlices)) return;
    const auto [offsets, sizes, strides] = Slice::of(op);
    transposes_.replace(
        op,
        extractSlice(rewriter_, source, {permuted(offsets, order), permuted(sizes, order), permuted(strides, order)}),
        order);
  }

  Op* redirect(Op* raw, int input, Value array, const AffineMap& map) {
    const Structured op(Structured(raw).isGeneric() ? raw : generalize(rewriter_, Structured(raw)));
    InputEditor inputs(op);
    inputs.redirect(op.body().argument(input), array, map);
    inputs.commit(rewriter_);
    return op.op();
  }

  // Reads each array as it is stored, or as a gather is best served. Returns, for the first that has changed, the axis
  // that each loop runs along.
  Ints readStored(Op*& raw) {
    Ints leader;
    const int numLoops = Structured(raw).numLoops();
    for (int input = 0; input < Structured(raw).numInputs(); ++input) {
      const Stored* known = transposes_.find(raw->operand(input));
      if (!known) continue;
      const AffineMap map = permuted(Structured(raw).maps()[input], known->order);
      raw = redirect(raw, input, known->stored, map);
      const Ints axes = mapped(iota(numLoops), [&](int64_t loop) -> int64_t { return axisWith(map, loop); });
      if (leader.empty() || std::ranges::count(axes, -1) < std::ranges::count(leader, -1)) leader = axes;
    }
    for (Op* gather : gathersOf(Structured(raw))) {
      const Stored* known = transposes_.find(Access(gather).array());
      const Ints stored = known ? known->order : iota(Access(gather).array().type().rank());
      const Ints order = orderForGather(Structured(raw), gather, stored);
      if (!known && order == stored) continue;
      const Values indices = permuted(Access(gather).indexOperands(), order);
      gather->setOperands(Values{transposes_.inOrder(Access(gather).array(), order, raw)} + indices);
      if (!leader.empty()) continue;
      leader.assign(numLoops, -1);
      const Evolution dependence((Structured(raw)));
      for (int axis = count(indices) - 1; axis >= 0; --axis) {
        const LoopSet loops = dependence.loopsOf(indices[axis]);
        for (int loop = 0; loop < numLoops; ++loop) leader[loop] = loops[loop] ? axis : leader[loop];
      }
    }
    return leader;
  }

  // An axis that the leader lacks stays behind the one in front of it.
  static Ints orderAfter(const Structured& op, const Ints& leader) {
    const Ints loops = op.outputMap().dims();
    Ints keys;
    for (int64_t loop : loops)
      keys.push_back(loop >= 0 && !leader.empty() && leader[loop] >= 0 ? leader[loop]
                     : keys.empty()                                    ? -1
                                                                       : keys.back());
    Ints order = iota(count(loops));
    std::ranges::stable_sort(order, {}, [&](int64_t axis) { return keys[axis]; });
    return order;
  }

  double fullness(const Structured& op, int64_t extent) const {
    return extent == dynamic
               ? 0.9
               : static_cast<double>(extent) /
                     static_cast<double>(roundUp(std::max<int64_t>(extent, 1), lanesFor(target_, op.op())));
  }

  // The loop for the vectors of a contraction with constant weights, or -1 to leave it to the inputs.
  int64_t columnsFor(const Structured& op, bool followsInput) const {
    const auto loops = Contraction::of(op);
    const Values inputs = op.inputs();
    const auto weights =
        std::ranges::find_if(inputs, [](Value input) { return input.constant() && input.type().rank() > 1; });
    if (!loops || weights == inputs.end() || inputs.size() != 2) return -1;
    const AffineMap& ofWeights = op.maps()[weights - inputs.begin()];
    const AffineMap& ofData = op.maps()[1 - (weights - inputs.begin())];
    const Shape extents = typicalExtents(op);
    int64_t own = -1;
    for (int64_t loop : op.outputMap().dims())
      own = loop >= 0 && extents[loop] != 1 && contains(ofWeights.dims(), loop) ? loop : own;
    const int64_t present = loops->column();
    if (own == present) return own;
    // Vectors along the data need neighbouring elements, and fill up better only if the weights have few columns.
    const int axis = axisWith(ofData, present);
    const bool isDense =
        axis >= 0 && !(ofData.results[axis] - AffineExpr::dim(present)).usesDim(static_cast<int>(present));
    const double alongData =
        fullness(op, isWindowed(ofData) ? extents[present] : mergedExtent(op, loops->n, extents)) * (isDense ? 1 : 0.5);
    const double alongWeights = own < 0 ? 0 : fullness(op, extents[own]);
    double terms = 1;
    for (int64_t loop : loops->k) terms *= static_cast<double>(extents[loop] == dynamic ? kLongLoop : extents[loop]);
    const bool paysForTranspose = terms >= kLongLoop || alongWeights <= 0.25;
    if (alongData > 1.5 * alongWeights && (paysForTranspose || !followsInput))
      return own < 0 && followsInput && !isWindowed(ofData) ? -1 : present;
    const bool liesAlongData = axis == lastLongAxis(inputs[1 - (weights - inputs.begin())].type());
    return followsInput || !liesAlongData || isWindowed(ofData) || alongWeights > 1.5 * alongData ? own : present;
  }

  // The rows of a register tile read an image a channel at a time, each from another cache line unless those are last.
  static int64_t lastLoopFor(const Structured& op, int input, int64_t column) {
    const AffineMap& map = op.maps()[input];
    if (map.usesDim(static_cast<int>(column)) || !isWindowed(map)) return column;
    const Ints steps = op.reductionLoops();
    const auto channels = std::ranges::find_if(
        steps, [&](int64_t loop) { return contains(map.dims(), loop) && typicalExtents(op)[loop] >= kLongLoop; });
    return channels == steps.end() ? column : *channels;
  }

  Op* putLast(Op* raw, int input, int64_t loop) {
    const Structured op(raw);
    const int axis = axisWith(op.maps()[input], loop);
    if (!op.reads(input) || axis < 0 || axis >= lastLongAxis(raw->operand(input).type())) return raw;
    const Ints order = withLast(iota(op.maps()[input].numResults()), axis);
    return redirect(raw, input, transposes_.inOrder(raw->operand(input), order, raw),
                    permuted(op.maps()[input], order));
  }

  // For an op that no register tile suits: the loop that vectors would best run along, or -1.
  static int64_t vectorLoopOf(const Structured& op) {
    const Shape extents = typicalExtents(op);
    const int last = lastLongAxis(op.output().type());
    const int64_t column = last < 0 ? -1 : op.outputMap().dims()[last];
    if (op.isElementwise()) return column >= 0 && isLong(extents[column], 2 * kShortLoop) ? column : -1;
    const Ints steps = op.reductionLoops();
    const bool hasFewResults = column < 0 || !isLong(extents[column], kShortLoop + 1);
    return op.isRegroupable() && hasFewResults && !steps.empty() && isLong(extents[steps.back()], kLongLoop)
               ? steps.back()
               : -1;
  }

  void transposeSmallInputs(Op* raw) {
    const int64_t loop = vectorLoopOf(Structured(raw));
    for (int input = 0; loop >= 0 && input < Structured(raw).numInputs(); ++input) {
      const Structured op(raw);
      const Shape extents = typicalExtents(op);
      const bool isReused = anyOf(iota(op.numLoops()), [&](int64_t other) {
        return !op.maps()[input].usesDim(static_cast<int>(other)) && isLong(extents[other], kReuseWorthPass);
      });
      if ((isReused || raw->operand(input).constant()) && contains(op.maps()[input].dims(), loop))
        raw = putLast(raw, input, loop);
    }
  }

  void visitStructured(Op* raw) {
    const Ints leader = readStored(raw);
    const int64_t column = columnsFor(Structured(raw), !leader.empty());
    for (int input = 0; column >= 0 && input < Structured(raw).numInputs(); ++input) {
      if (!raw->operand(input).constant()) raw = putLast(raw, input, lastLoopFor(Structured(raw), input, column));
    }
    const Structured op(raw);
    Ints order = orderAfter(op, leader);
    if (column >= 0) order = withLast(order, indexOf(op.outputMap().dims(), column));
    Ints moved = order;
    std::erase_if(moved, [&](int64_t axis) { return op.output().type().shape()[axis] == 1; });
    if (!std::ranges::is_sorted(moved)) {
      const Structured generic(op.isGeneric() ? raw : generalize(rewriter_, op));
      raw = Transposes::canStore(generic) ? transposes_.store(generic, order).definingOp() : generic.op();
    }
    transposeSmallInputs(raw);
  }

  const Target& target_;
  Rewriter rewriter_;
  Transposes transposes_;
};

}  // namespace

void chooseLayout(Op* module, const PassOptions& options) {
  const Target target = Target::named(options.text("target", "native"));
  LayoutChooser chooser(module, target);
  for (Op* op : module->collect()) {
    if (!op->isErased() && op->parent() && !isWithinParallelLoop(op)) chooser.visit(op);
  }
}

}  // namespace weft
