// Packs the constant operand of a contraction into panels as wide as its microkernel. The packing is an ordinary op,
// which `fold-constants` then computes.
#include "passes/analysis/contiguity.h"
#include "passes/layout/passes.h"
#include "passes/schedule/registers.h"
#include "passes/transform/input_editor.h"
#include "passes/transform/named_ops.h"

namespace weft {
namespace {

// A constant that others read too may be held twice up to this size.
constexpr int64_t kLargestDuplicate = 256 * 1024;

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
  if (input < 0 || extents[loops->column()] <= kShortLoop || contains(op.op()->operand(input).type().shape(), 0))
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

void packConstants(Op* module, const PassOptions& options) {
  const Target target = Target::named(options.text("target", "native"));
  applyOnce(module, {structuredPattern("pack-constant", [&](const Structured& op, Rewriter& rewriter) {
              return packConstant(target, op, rewriter);
            })});
}

}  // namespace weft
