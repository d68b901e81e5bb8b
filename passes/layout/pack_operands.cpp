// Gives contractions operands that a register tile can read as they lie. What the body computes from one side alone
// becomes an op of its own, and constant columns are cut into panels by one. Both then fuse or fold like any other op.
#include "passes/analysis/aliasing.h"
#include "passes/analysis/body.h"
#include "passes/analysis/contiguity.h"
#include "passes/builtin_passes.h"
#include "passes/schedule/registers.h"
#include "passes/tile/input_editor.h"
#include "passes/tile/named_ops.h"

namespace weft {
namespace {

// A value is stored if the op would otherwise compute it this many times.
constexpr int64_t kRepeatsWorthStoring = 8;
// A constant that others read too may be held twice up to this size.
constexpr int64_t kLargestDuplicate = 256 * 1024;
// Fewer columns are better done as dot products.
constexpr int64_t kFewestColumns = 5;

bool isWithin(const LoopSet& part, const LoopSet& whole) {
  return allOf(iota(count(part)), [&](int64_t loop) { return !part[loop] || whole[loop]; });
}

/// Finds the largest parts of a body that are better computed beforehand.
class Sides {
 public:
  explicit Sides(const Structured& op) : op_(op), loops_(op), extents_(op.staticExtents()) {
    for (int input = 0; input < op.numInputs(); ++input) {
      if (op.reads(input) && dependsOnConstantsAlone(op.op()->operand(input)))
        constants_.insert(op.body().argument(input));
    }
    for (const Op* inner : op.body()) {
      const auto isKnown = [&](Value operand) { return operand.constant() || constants_.contains(operand); };
      // The products of two constant matrices are far more than either.
      const auto isAsLarge = [&](Value operand) { return loops_.of(operand) == loops_.of(inner->result()); };
      if (inner->def().scalar && allOf(inner->operands(), isKnown) && anyOf(inner->operands(), isAsLarge))
        constants_.insert(inner->result());
    }
  }

  LoopSet loopsOf(Value value) const { return loops_.of(value); }

  Value findLargest() const {
    for (Op* inner = op_.body().back(); inner; inner = inner->previous()) {
      if (inner->numResults() == 1 && !inner->has(kConstant) && inner->result().isUsed() &&
          isWorthStoring(inner->result()))
        return inner->result();
    }
    return {};
  }

 private:
  bool isWorthStoring(Value value) const {
    const LoopSet loops = loops_.of(value);
    if (!value.type().isScalar() || value.type().isBool() || value.type().isIndex() ||
        !anyOf(op_.reductionLoops(), [&](int64_t loop) { return loops[loop]; }))
      return false;
    return constants_.contains(value) || anyOf(op_.parallelLoops(), [&](int64_t loop) {
             return !loops[loop] && (extents_[loop] == dynamic || extents_[loop] >= kRepeatsWorthStoring);
           });
  }

  const Structured& op_;
  LoopDependence loops_;
  Shape extents_;
  ValueSet constants_;
};

// The output's last loop stays last, and else the sum's.
Ints axesOfSide(const Structured& op, const LoopSet& loops) {
  Ints axes = op.parallelLoops() + op.reductionLoops();
  const int last = lastLongAxis(op.output().type());
  std::stable_partition(axes.begin(), axes.end(),
                        [&](int64_t loop) { return last < 0 || loop != op.outputMap().dims()[last]; });
  std::erase_if(axes, [&](int64_t loop) { return !loops[loop]; });
  return axes;
}

void removeDeadCode(Rewriter& rewriter, const Region& body) {
  for (Op *op = body.back()->previous(), *previous = nullptr; op; op = previous) {
    previous = op->previous();
    if (op->isDead()) rewriter.erase(op);
  }
}

void dropUnreadInputs(Rewriter& rewriter, Op* raw) {
  removeDeadCode(rewriter, raw->body());
  const Structured op(raw);
  InputEditor inputs(op);
  for (Value argument : subrange(op.body().arguments(), 0, op.numInputs())) {
    if (!argument.isUsed()) inputs.replace(argument, {});
  }
  inputs.commit(rewriter);
}

void storeSide(Rewriter& rewriter, const Structured& op, const Sides& sides, Value value) {
  const LoopSet loops = sides.loopsOf(value);
  const Ints axes = axesOfSide(op, loops);
  const Ints positions = positionsIn(axes, op.numLoops());
  Values arguments = subrange(op.body().arguments(), 0, op.numInputs());
  std::erase_if(arguments, [&](Value argument) { return !isWithin(sides.loopsOf(argument), loops); });
  rewriter.insertBefore(op.op());
  const Indices extents = op.extents(rewriter);
  Value side = allocate(rewriter, mapped(axes, [&](int64_t loop) { return extents[loop]; }), value.type(),
                        op.isOnTensors() ? "tensor.empty" : "memref.alloc");
  const AffineMaps maps = mapped(arguments, [&](Value argument) {
    return op.maps()[argument.position()].after(AffineMap::projection(count(axes), positions));
  });
  Op* producer = buildGeneric(
      rewriter, mapped(arguments, [&](Value argument) { return op.op()->operand(argument.position()); }), {side},
      maps + AffineMaps{AffineMap::identity(count(axes))}, std::vector(axes.size(), true), [&](const Values& elements) {
        Mapping values;
        values.map(arguments, subrange(elements, 0, count(arguments)));
        for (const Op* inner = op.body().front(); inner != value.definingOp()->next(); inner = inner->next()) {
          if (inner->numResults() == 0 || !isWithin(sides.loopsOf(inner->result()), loops)) continue;
          indexedLoop(inner) >= 0 ? values.map(inner->result(), loopIndex(rewriter, positions[indexedLoop(inner)]))
                                  : void(rewriter.clone(inner, values));
        }
        return Values{values(value)};
      });
  dropUnreadInputs(rewriter, producer);
  if (op.isOnTensors()) side = producer->result();
  InputEditor inputs(op);
  value.replaceUsesWith(inputs.add(side.named(value.nameOr("operand")), AffineMap::projection(op.numLoops(), axes)));
  inputs.commit(rewriter);
  dropUnreadInputs(rewriter, op.op());
}

Outcome splitSides(const Structured& given, Rewriter& rewriter) {
  if (!given.isGeneric() || given.reductionLoops().empty() || !given.accumulation() || !given.isPure() ||
      mayOverlap(given))
    return Outcome::Skipped;
  for (Outcome outcome = Outcome::Skipped; true; outcome = Outcome::Applied) {
    const Structured op(given.op());
    const Sides sides(op);
    const Value value = sides.findLargest();
    if (!value) return outcome;
    storeSide(rewriter, op, sides, value);
  }
}

// The steps of the sum follow the axes of the other operand, so that their loops can merge.
Ints stepsOf(const Structured& op, const Contraction& loops, int packed) {
  Ints steps = loops.k;
  for (int input = 0; input < op.numInputs() && !op.isOrdered(); ++input) {
    if (input == packed || !op.reads(input)) continue;
    sortByAxes(steps, op.maps()[input]);
  }
  return steps;
}

int findConstantColumns(const Structured& op, const Contraction& loops) {
  int found = -1;
  for (int input = 0; input < op.numInputs(); ++input) {
    const Value array = op.op()->operand(input);
    const AffineMap& map = op.maps()[input];
    if (!op.reads(input) || !loops.hasColumns(map)) continue;
    const bool isWeights = array.constant() && !array.constant().isSplat() && map.isProjection() &&
                           map.numResults() > 1 && (loops.m.empty() || loops.isSharedByRows(map));
    if (isWeights && (array.hasOneUse() || array.type().numBytes() <= kLargestDuplicate)) {
      found = input;
    } else if (!isUnitStride(array, map, loops.column())) {
      return -1;
    }
  }
  return found;
}

// panels[batch..., n / width, k..., n % width] = b[batch..., k..., n]
Outcome packConstant(const Target& target, const Structured& op, Rewriter& rewriter) {
  const auto loops =
      op.isOnTensors() && !op.op()->attr(kRegisters) && !op.op()->attr(kTiles) ? Contraction::of(op) : std::nullopt;
  const int input = loops ? findConstantColumns(op, *loops) : -1;
  const Shape extents = op.staticExtents();
  if (input < 0 || extents[loops->column()] < kFewestColumns || contains(op.op()->operand(input).type().shape(), 0))
    return Outcome::Skipped;
  const Value array = op.op()->operand(input);
  const Ints axes = op.maps()[input].dims();
  const RegisterSchedule registers = chooseRegisters(target, op, *loops, TileExtents::whole(op));
  const int64_t width = registers.vectors * registers.lanes;

  AffineMap packed{op.numLoops()};
  Indices shape;
  const auto addAxis = [&](const AffineExpr& index, int64_t extent) {
    packed.results.push_back(index);
    shape.emplace_back(extent);
  };
  const AffineExpr column = AffineExpr::dim(loops->column());
  for (int64_t loop : loops->batch + loops->n + stepsOf(op, *loops, input)) {
    if (loop == loops->column()) {
      addAxis(AffineExpr::binary(AffineKind::FloorDiv, column, width), ceilDiv(extents[loop], width));
    } else if (contains(axes, loop)) {
      addAxis(AffineExpr::dim(loop), extents[loop]);
    }
  }
  addAxis(AffineExpr::binary(AffineKind::Mod, column, width), width);
  if (product(extentsOf(shape)) > 2 * array.type().numElements())
    return rewriter.skip("its panels would be mostly empty");

  const Value zeros = buildNamed(rewriter, "linalg.fill", {rewriter.constant(array.type().element(), 0)},
                                 allocate(rewriter, shape, array.type().element()))
                          ->result();
  Ints own = axes;
  std::erase(own, -1);
  const AffineMap toLoops = AffineMap::projection(count(own), positionsIn(own, op.numLoops()));
  const Value panels =
      buildGeneric(rewriter, {array}, {zeros}, {op.maps()[input].after(toLoops), packed.after(toLoops)},
                   std::vector(own.size(), true), [](const Values& elements) { return Values{elements[0]}; })
          ->result();
  const Structured generic(op.isGeneric() ? op.op() : generalize(rewriter, op));
  InputEditor inputs(generic);
  inputs.redirect(generic.body().argument(input), panels.namedAfter(array), packed);
  inputs.commit(rewriter);
  return Outcome::Applied;
}

}  // namespace

void splitOperands(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("split-sides", splitSides)});
}

void packConstants(Op* module, const PassOptions& options) {
  const Target target = Target::named(options.text("target", "native"));
  applyOnce(module, {structuredPattern("pack-constant", [&](const Structured& op, Rewriter& rewriter) {
              return packConstant(target, op, rewriter);
            })});
}

}  // namespace weft
