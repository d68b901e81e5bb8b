// A sum of products of small integers, as a quantized layer is, takes two terms in each step: the two halves of each
// operand are packed into words, or into pairs of bytes where they fit. Processors multiply those in one go, and
// faster than whole words. A sum without halves runs in f32 if it is short enough to be exact there, and else pairs its
// constant weights with zeros.
#include "passes/algebra/conversions.h"
#include "passes/algebra/fuse.h"
#include "passes/algebra/passes.h"
#include "passes/analysis/body.h"
#include "passes/analysis/extents.h"
#include "passes/transform/input_editor.h"
#include "passes/transform/named_ops.h"

namespace weft {
namespace {

// So much reuse pays for the size of weights that are widened to 16 bits, while they fit L2.
constexpr int64_t kReuseWorthWidening = 128;
// The greatest sums that can be read off the bits of an f32, that an f32 holds, and that `weft.headroom` allows.
constexpr int64_t kMostFromMiddle = (1 << 22) - 1;
constexpr int64_t kMostExact = 1 << 24;
constexpr int64_t kMostWithHeadroom = (1 << 29) - 1;

// The axis that is the loop itself, if no other moves with it; else -1.
int ownAxis(const AffineMap& map, int64_t loop) {
  const auto moves = [&](const AffineExpr& index) { return index.usesDim(static_cast<int>(loop)); };
  return std::ranges::count_if(map.results, moves) == 1 ? indexOf(map.dims(), loop) : -1;
}

// An array whose elements each join those that lie at the same place in the `numParts` parts of the axis.
Value joinParts(Rewriter& rewriter, Value array, int axis, int numParts, Type type, FunctionRef<Value(Values)> join) {
  Indices extents = extentsOf(rewriter, array);
  const Index length = extents[axis] = extents[axis].floorDiv(numParts);
  // The op below gathers from the array, and fusion does not pass through a gather, so its producers are fused first.
  if (const auto last = Structured::match(array.definingOp()); last && last->isGeneric() && canMove(*last))
    rewriter.excursion([&] { fuseProducers(*last, rewriter); });
  const auto producer = Structured::match(array.hasOneUse() ? array.definingOp() : nullptr);
  const bool isComputed = producer && canMove(*producer);
  const auto body = [&](const Values&) {
    Indices indices = mapped(iota(count(extents)), [&](int64_t loop) { return Index(loopIndex(rewriter, loop)); });
    Values parts;
    for (; count(parts) < numParts; indices[axis] = indices[axis] + length) {
      parts.push_back(isComputed ? computeElement(rewriter, *producer, indices)
                                 : rewriter.make("tensor.extract", Values{array} + materialize(rewriter, indices)));
    }
    // A pad's test stays outermost, where `split-interior` finds it.
    const Op* choice = isComputed ? producer->yieldedBy("arith.select") : nullptr;
    if (!allOf(parts, [](Value part) { return part.definedBy("arith.select"); }) || !choice ||
        !producer->op()->defines(choice->result()) ||
        (numParts > 1 && Evolution(*producer).loopsOf(choice->operand(0))[producer->outputMap().dims()[axis]]))
      return Values{join(parts)};
    const auto operandsAt = [&](int at) {
      return mapped(parts, [&](Value part) { return part.definingOp()->operand(at); });
    };
    return Values{rewriter.make("arith.select", {operandsAt(0)[0], join(operandsAt(1)), join(operandsAt(2))})};
  };
  return buildGeneric(rewriter, {}, {allocate(rewriter, extents, type)}, {AffineMap::identity(count(extents))},
                      std::vector(extents.size(), true), body)
      ->result();
}

// Each element holds one from the first half of the axis, and above it its partner from the second half.
Value packHalves(Rewriter& rewriter, Value array, int axis, DType word) {
  const Type type = rewriter.type(word);
  const int bits = bitWidth(word) / 2;
  const auto pack = [&](Values parts) {
    for (Value& part : parts) part = part.type() == type ? part : rewriter.make("arith.trunci", {part}, type);
    return rewriter.make("arith.ori",
                         {rewriter.make("arith.andi", {parts[0], rewriter.constant(type, (1 << bits) - 1)}),
                          rewriter.make("arith.muli", {parts[1], rewriter.constant(type, 1 << bits)})});
  };
  return joinParts(rewriter, array, axis, 2, type, pack)
      .named(array.isNamed() ? str("{}_pairs", array.name()) : "pairs");
}

Value mapToWords(Rewriter& rewriter, Value array, FunctionRef<Value(Value, Type)> convert) {
  const int rank = array.type().rank();
  const Type word = rewriter.type(DType::I32);
  return buildGeneric(rewriter, {array}, {allocate(rewriter, extentsOf(rewriter, array), word)},
                      AffineMaps(2, AffineMap::identity(rank)), std::vector(rank, true),
                      [&](const Values& elements) { return Values{convert(elements[0], word)}; })
      ->result();
}

Value pairWithZeros(Rewriter& rewriter, Value array) {
  const auto keepLowHalf = [&](Value element, Type word) {
    return rewriter.make("arith.andi", {element, rewriter.constant(word, UINT16_MAX)});
  };
  return mapToWords(rewriter, array, keepLowHalf).namedAfter(array);
}

bool sumsToAtMost(const Structured& op, int64_t magnitude) {
  const int64_t term = Facts::of(op.body().argument(0)).magnitude() * Facts::of(op.body().argument(1)).magnitude();
  return mostTrips(op, op.reductionLoops()) <= magnitude / std::max<int64_t>(term, 1);
}

bool isExactInFloats(const Structured& op) {
  return op.startsFromNeutral() &&
         allOf(op.inputs(), [](Value input) { return input.type().isTensor() && input.type().rank() > 0; }) &&
         sumsToAtMost(op, kMostExact);
}

Outcome sumInFloats(const Structured& op, Rewriter& rewriter) {
  const Type real = rewriter.type(DType::F32);
  const Values factors = mapped(op.inputs(), [&](Value input) {
    const auto convert = [&](const Values& parts) { return rewriter.make("arith.sitofp", parts, real); };
    return joinParts(rewriter, input, 0, 1, real, convert).namedAfter(input);
  });
  const bool isShort = sumsToAtMost(op, kMostFromMiddle);
  const Value start = buildNamed(rewriter, "linalg.fill", {rewriter.constant(real, isShort ? kMiddleOfIntegers : 0)},
                                 allocate(rewriter, extentsOf(rewriter, op.output()), real))
                          ->result();
  const auto step = [&](const Values& elements) {
    return Values{rewriter.make("arith.addf", {elements[2], rewriter.make("arith.mulf", subrange(elements, 0, 2))})};
  };
  const Value sums = buildGeneric(rewriter, factors, {start}, op.maps(), op.isParallel(), step)->result();
  const auto toWord = [&](Value sum, Type word) {
    return isShort ? integerFromBits(rewriter, sum) : rewriter.make("arith.fptosi", {sum}, word);
  };
  return rewriter.replace(op.op(), castTo(rewriter, mapToWords(rewriter, sums, toWord), op.op()->type()));
}

// Each step has to widen bytes, so a few weights that many results read are better stored wide.
bool gainsByWidening(const Structured& op, int weights) {
  Ints own = iota(op.numLoops());
  std::erase_if(own, [&](int64_t loop) { return !op.maps()[weights].usesDim(static_cast<int>(loop)); });
  Ints reusing = op.parallelLoops();
  std::erase_if(reusing, [&](int64_t loop) { return contains(own, loop); });
  return mostTrips(op, own) <= kCachedBytes / 2 && mostTrips(op, reusing) >= kReuseWorthWidening;
}

Outcome pairTerms(const Structured& given, Rewriter& rewriter) {
  const auto sum = given.isOnTensors() && given.numInputs() == 2 && given.isPure() && !given.usesIndices()
                       ? given.accumulation()
                       : std::nullopt;
  const Op* product = sum && sum->first->name == "arith.addi" ? sum->second.definedBy("arith.muli") : nullptr;
  const Values factors = subrange(given.body().arguments(), 0, given.numInputs());
  if (!product || product->type().dtype() != DType::I32 || !std::ranges::is_permutation(product->operands(), factors) ||
      !allOf(factors, [](Value factor) { return factor.hasOneUse(); }))
    return Outcome::Skipped;
  if (!allOf(factors, [](Value factor) { return Facts::of(factor).fits(16); }))
    return rewriter.skip("its factors are not known to be small");
  const int weights = Facts::of(factors[0]).fits(8) && !Facts::of(factors[1]).fits(8) ? 0 : 1;
  const Shape extents = given.staticExtents();
  const AffineMaps& maps = given.maps();
  const Ints steps = given.reductionLoops();
  const auto loop = std::ranges::find_if(steps, [&](int64_t step) {
    return extents[step] > 0 && extents[step] % 2 == 0 && ownAxis(maps[0], step) >= 0 && ownAxis(maps[1], step) >= 0 &&
           !maps[2].usesDim(static_cast<int>(step));
  });
  const bool hasHalves = loop != steps.end();
  if (!hasHalves && isExactInFloats(given)) return sumInFloats(given, rewriter);
  if (!hasHalves && !(given.inputs()[weights].type().isTensor() && dependsOnConstantsAlone(given.inputs()[weights])))
    return rewriter.skip("no loop of its sum has two halves");
  const bool hasBytes = hasHalves && Facts::of(factors[weights]).fits(8) && !gainsByWidening(given, weights);
  const bool hasHeadroom = hasHalves && sumsToAtMost(given, kMostWithHeadroom) &&
                           allOf(factors, [](Value factor) { return Facts::of(factor).fits(10); });

  const Structured op(given.isGeneric() ? given.op() : generalize(rewriter, given));
  rewriter.insertBefore(op.op());
  const Values old = op.inputs();
  const Values arguments = op.body().arguments();
  const Values packed = mapped(iota(2), [&](int64_t input) {
    if (!hasHalves) return input == weights ? pairWithZeros(rewriter, old[input]) : old[input];
    const DType word = input == weights && hasBytes ? DType::I16 : DType::I32;
    return packHalves(rewriter, old[input], ownAxis(maps[input], *loop), word);
  });
  InputEditor inputs(op);
  const Values operands = {inputs.add(packed[1 - weights], maps[1 - weights]),
                           inputs.add(packed[weights], maps[weights]), rewriter.constant(rewriter.type(DType::I32), 0)};
  Op* term = op.accumulation()->second.definingOp();
  rewriter.insertBefore(term);
  const NamedAttrs attrs =
      hasHeadroom ? NamedAttrs{{std::string(kHeadroom), Attr::unit(rewriter.context())}} : NamedAttrs();
  rewriter.replace(term, rewriter.make(hasBytes ? "weft.dot_pairs" : "weft.dot_halves", operands, {}, attrs));
  for (Value argument : subrange(arguments, 0, 2)) inputs.replace(argument, {});
  inputs.commit(rewriter);
  return Outcome::Applied;
}

}  // namespace

void pairProducts(Op* module, const PassOptions& /*options*/) {
  if (applyOnce(module, {structuredPattern("pair-terms", pairTerms)}) == 0) return;
  applyGreedily(module, {});
  // The conversion of a float sum back to an integer fuses into the next op. The products themselves keep their packed
  // operands.
  const auto fuse = [](const Structured& op, Rewriter& rewriter) {
    return op.isElementwise() ? fuseProducers(op, rewriter) : Outcome::Skipped;
  };
  applyOnce(module, {structuredPattern("fuse-producers", fuse)}, Order::Backward);
}

}  // namespace weft
