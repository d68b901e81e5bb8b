// Composites expand, and the primitive array ops become structured ops on signless tensors, as do scalar ops on
// tensors. Broadcasting, transposing and windows are all in the indexing maps, so that fusion can remove the copies.
#include "ir/dialects/array.h"
#include "passes/lower/checks.h"
#include "passes/lower/loop_nest.h"
#include "passes/lower/lower_fft.h"
#include "passes/lower/lower_scatter.h"
#include "passes/lower/lower_sort.h"
#include "passes/lower/passes.h"
#include "passes/transform/carried.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

Value checked(Rewriter& rewriter, Value value) {
  if (Op* op = value.definingOp()) checkExtents(rewriter, op);
  return value;
}

Value mapElements(Rewriter& rewriter, const Values& operands, Type type, FunctionRef<Value(const Values&)> compute) {
  if (type.isScalar()) return compute(operands);
  const Shape shape = broadcastShape(typesOf(operands));
  LoopNest nest(rewriter, count(shape));
  for (Value operand : operands) nest.readBroadcast(operand, shape);
  return nest.build(iota(count(shape)), signless(type.element()), {},
                    [&](const Values& elements) { return Values{compute(subrange(elements, 0, count(operands)))}; });
}

Value lowerElementwise(Op* op, const Values& operands, Rewriter& rewriter) {
  return mapElements(rewriter, operands, op->type(),
                     [&](const Values& scalars) { return buildScalarForm(rewriter, op, scalars); });
}

Value lowerScalarOpOnTensors(Op* op, const Values& operands, Rewriter& rewriter) {
  return mapElements(rewriter, operands, op->type(), [&](const Values& scalars) {
    return rewriter.make(op->name(), scalars, signless(op->type().element()), op->attrs().entries());
  });
}

Indices extentsGivenBy(const Op* op, int first) {
  return mapped(op->type().shape(),
                [&](int64_t extent) { return extent == dynamic ? Index(op->operand(first++)) : extent; });
}

Value lowerIota(Op* op, const Values& /*operands*/, Rewriter& rewriter) {
  const Type element = op->type().element();
  checkNotNegative(rewriter, op->operands(), "an iota");
  return LoopNest(rewriter, extentsGivenBy(op, 0))
      .build(iota(op->type().rank()), signless(element), {}, [&](const Values&) {
        const Value index = op->type().shape()[axisOf(op)] == 1 ? rewriter.index(0) : loopIndex(rewriter, axisOf(op));
        return Values{convertNumber(rewriter, index, index.type(), element)};
      });
}

Value lowerReindex(Op* op, const Values& operands, Rewriter& rewriter) {
  LoopNest nest(rewriter, extentsGivenBy(op, 1));
  nest.read(operands[0], op->attr("map").map());
  return nest.build(iota(op->type().rank()), operands[0].type().element(), {},
                    [](const Values& elements) { return Values{elements[0]}; });
}

Value lowerGather(Op* op, const Values& operands, Rewriter& rewriter) {
  const Value source = operands[0];
  Value hasElements = rewriter.constant(rewriter.type(DType::Bool), 1);
  for (const Index& extent : op->attr("or_zero") ? extentsOf(rewriter, source) : Indices())
    hasElements = rewriter.make("arith.andi", {hasElements, compareIndices(rewriter, "sgt", extent, 0)});
  return mapElements(rewriter, subrange(operands, 1), op->type(), [&](const Values& at) {
    const auto load = [&] { return Values{rewriter.make("tensor.extract", Values{source} + at)}; };
    const auto zero = [&] { return Values{rewriter.constant(source.type().element(), 0)}; };
    return version(rewriter, hasElements.constant() ? hasElements : hasElements.named("has_elements"), load, zero)[0];
  });
}

Value lowerConcatenation(Op* op, const Values& operands, Rewriter& rewriter) {
  return checked(rewriter, rewriter.make("tensor.concat", operands, signless(inferredType(op)),
                                         {{"dim", rewriter.integerAttr(axisOf(op))}}));
}

Value lowerContract(Op* op, const Values& operands, Rewriter& rewriter) {
  const auto& [left, right] = std::tie(op->attr("left").ints(), op->attr("right").ints());
  LoopNest nest(rewriter, static_cast<int>(std::ranges::max(left + right + Ints{-1})) + 1);
  nest.read(operands[0], left);
  nest.read(operands[1], right);
  const Type element = operands[0].type().element();
  return nest.buildContraction(iota(op->type().rank()), element, [&](const Values& x) {
    const Value sum =
        combineElements(rewriter, "add", x[2], combineElements(rewriter, "mul", x[0], x[1], element), element);
    if (isSet(op->attrs(), "reassoc") && element.isFloat()) allow(sum.definingOp(), "reassoc");
    return Values{sum};
  });
}

Value lowerReduce(Op* op, const Values& operands, Rewriter& rewriter) {
  const int rank = operands[0].type().rank();
  const Ints axes = reducedAxes(op->attrs(), rank);
  Ints kept = mapped(iota(rank), [&](int64_t axis) { return contains(axes, axis) ? -1 : axis; });
  if (!keepsDims(op->attrs())) std::erase(kept, -1);
  const auto [combine, element] = std::pair(op->attr("combine").text(), op->type().element());
  LoopNest nest(rewriter, rank);
  nest.read(operands[0], iota(rank));
  return nest.build(kept, signless(element), neutralElement(rewriter, combine, element),
                    [&, combine = combine, element = element](const Values& x) {
                      return Values{combineElements(rewriter, combine, x[1], x[0], element)};
                    });
}

// A reduction that also stores each of its partial results.
Value lowerScan(Op* op, const Values& operands, Rewriter& rewriter) {
  const std::string& combine = op->attr("combine").text();
  const Type element = op->type().element();
  const Indices extents = extentsOf(rewriter, operands[0]);
  const AffineMap all = AffineMap::identity(count(extents));
  Ints others = iota(count(extents));
  std::erase(others, axisOf(op));
  const Value empty =
      allocate(rewriter, mapped(others, [&](int64_t axis) { return extents[axis]; }), signless(element));
  const Value totals =
      buildNamed(rewriter, "linalg.fill", {neutralElement(rewriter, combine, element)}, empty.named("running"))
          ->result();
  const auto isParallel = mapped(iota(count(extents)), [&](int64_t axis) { return contains(others, axis); });
  return buildGeneric(
             rewriter, operands, {allocate(rewriter, extents, signless(element)), totals},
             {all, all, AffineMap::projection(count(extents), others)}, isParallel,
             [&](const Values& x) { return Values(2, combineElements(rewriter, combine, x[2], x[0], element)); })
      ->result();
}

Value lowerConstant(Op* op, const Values& /*operands*/, Rewriter& rewriter) {
  const Attr value = op->attr("value");
  const Type type = signless(op->type());
  return rewriter.constant(value.isSplat() ? Attr::splat(type, value.scalar().fitted(type.dtype()))
                                           : Attr::dense(type, value.text()));
}

Value expandComposite(Builder& builder, const Op* op) { return op->def().expand(builder, op->state()); }

// For an op that becomes other array ops, with signs, which are lowered in turn.
template <Value (*kExpand)(Builder&, const Op*)>
Value expanded(Op* op, const Values& /*operands*/, Rewriter& rewriter) {
  Value result;
  withLocation(op->location(), [&] { result = kExpand(rewriter, op); });
  return result;
}

struct Lowering {
  std::string_view name;
  Value (*lower)(Op*, const Values& signlessOperands, Rewriter&);
  bool keepsSigns = false;
};

constexpr Lowering kLowerings[] = {{"array.iota", lowerIota},
                                   {"array.reindex", lowerReindex},
                                   {"array.gather", lowerGather},
                                   {"array.scatter_at", lowerScatter},
                                   {"array.concat", lowerConcatenation},
                                   {"array.contract", lowerContract},
                                   {"array.reduce", lowerReduce},
                                   {"array.scan", lowerScan},
                                   {"array.sort", expanded<lowerSort>, true},
                                   {"array.argsort", expanded<lowerSort>, true},
                                   {"array.fft", expanded<lowerFft>, true},
                                   {"arith.constant", lowerConstant}};

Outcome lowerOp(Op* op, Rewriter& rewriter) {
  const Lowering* row = findNamed(kLowerings, op->name());
  const auto lower = row                        ? row->lower
                     : op->def().expand         ? expanded<expandComposite>
                     : op->def().scalar         ? lowerScalarOpOnTensors
                     : isElementwiseArrayOp(op) ? lowerElementwise
                                                : nullptr;
  if (!lower) return rewriter.skip("it has no lowering");
  if (isArrayOp(op) && !op->location().sourceOp())
    op->location().record({std::string(op->name().substr(op->name().find('.') + 1))});
  const bool keepsSigns = op->def().expand || (row && row->keepsSigns);
  const Value result = lower(op, keepsSigns ? Values() : rewriter.converted(op->operands()), rewriter);
  if (result.definingOp() && !contains(op->operands(), result) && (!result.isNamed() || keepsSigns))
    result.namedAfter(op->result());
  const Type written = keepsSigns ? op->type() : signless(op->type());
  return rewriter.replace(op, result.type() == written ? result : checked(rewriter, castTo(rewriter, result, written)));
}

// Whether the op only moves elements, so that their sign means nothing to it.
bool ignoresSigns(const Op* op) {
  if (op->has(kTerminator)) return op->parentOp()->has(kSequential) || op->parentOp()->has(kBranches);
  const bool isOnMemory = anyOf(op->operands() + op->results(), [](Value value) { return value.type().isMemRef(); });
  return op->name().starts_with("tensor.") ? op->regions().empty()
                                           : !isOnMemory && (op->has(kSequential) || op->has(kBranches));
}

bool hasSigns(const Op* op) {
  return anyOf(op->operands() + op->results(), [](Value value) { return value.type() != signless(value.type()); });
}

Outcome dropSigns(Op* op, Rewriter& rewriter) {
  const bool followsParent = op->has(kTerminator) && !hasSigns(op->parentOp());
  if (!hasSigns(op) || !ignoresSigns(op) || op->has(kTerminator) != followsParent) return Outcome::Skipped;
  const Values operands = rewriter.converted(op->operands());
  if (op->has(kTerminator)) return rewriter.update(op, [&] { op->setOperands(operands); });
  const Op* rebuilt = rebuild(rewriter, op, operands, mapped(typesOf(op->results()), signless),
                              [](const Region& region) { return region.arguments(); });
  for (Region* region : rebuilt->regions()) rewriter.convertArguments(*region);
  return rewriter.replace(op, rebuilt->results());
}

}  // namespace

Pattern arrayLoweringPattern() {
  return {"lower-array", "", [](Op* op, Rewriter& rewriter) {
            if (!isArrayOp(op)) return Outcome::Skipped;
            return hasSigns(op) ? rewriter.skip("only the pass lower-array converts unsigned types")
                                : lowerOp(op, rewriter);
          }};
}

void lowerArray(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"lower-sliced-sort", "array.sort", lowerSlicedSort},
                     {"lower-sliced-sort", "array.argsort", lowerSlicedSort}});
  Conversion conversion;
  conversion.forbid("array").convertTypes(signless);
  conversion.allowIf("arith.constant", [](Op* op) { return op->type() == signless(op->type()); });
  for (const OpDef* def : module->context().registeredOps()) {
    if (def->scalar) conversion.allowIf(def->name, [](Op* op) { return !op->type().isTensor(); });
  }
  conversion.applyPartially(module, {{"lower-array", "", lowerOp}, {"drop-signs", "", dropSigns}});
}

}  // namespace weft
