#include "passes/algebra/dot_products.h"

#include "passes/algebra/fuse.h"
#include "passes/analysis/evolution.h"
#include "passes/pass.h"
#include "passes/transform/input_editor.h"
#include "passes/transform/named_ops.h"

namespace weft {
namespace {

// The axis that is the loop itself, if no other moves with it; else -1.
int ownAxis(const AffineMap& map, int64_t loop) {
  const auto moves = [&](const AffineExpr& index) { return index.usesDim(static_cast<int>(loop)); };
  return std::ranges::count_if(map.results, moves) == 1 ? indexOf(map.dims(), loop) : -1;
}

}  // namespace

bool isIntegerContraction(const Structured& op) {
  const auto sum =
      op.isOnTensors() && op.numInputs() == 2 && op.isPure() && !op.usesIndices() ? op.accumulation() : std::nullopt;
  const Op* product = sum && sum->first->name == "arith.addi" ? sum->second.definedBy("arith.muli") : nullptr;
  const Values factors = subrange(op.body().arguments(), 0, op.numInputs());
  return product && product->type().dtype() == DType::I32 &&
         std::ranges::is_permutation(product->operands(), factors) &&
         allOf(factors, [](Value factor) { return factor.hasOneUse(); });
}

int64_t loopToPack(const Structured& op, int64_t multiple) {
  const Shape extents = op.staticExtents();
  for (int64_t loop : op.reductionLoops()) {
    if (extents[loop] > 0 && extents[loop] % multiple == 0 && ownAxis(op.maps()[0], loop) >= 0 &&
        ownAxis(op.maps()[1], loop) >= 0 && !op.outputMap().usesDim(static_cast<int>(loop)))
      return loop;
  }
  return -1;
}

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

Value packFactor(Rewriter& rewriter, const Structured& op, int input, int64_t loop, int numFields, DType word,
                 Value offset) {
  const Type type = rewriter.type(word);
  const int bits = bitWidth(word) / numFields;
  const auto pack = [&](Values fields) {
    for (Value& field : fields) {
      if (offset) field = rewriter.make("arith.addi", {field, offset});
      if (field.type() != type) field = rewriter.make("arith.trunci", {field}, type);
    }
    Value all;
    for (int at = 0; at < numFields; ++at) {
      Value field = fields[at];
      if (at + 1 < numFields) field = rewriter.make("arith.andi", {field, rewriter.constant(type, (1 << bits) - 1)});
      if (at > 0) field = rewriter.make("arith.muli", {field, rewriter.constant(type, 1 << at * bits)});
      all = at == 0 ? field : rewriter.make("arith.ori", {all, field});
    }
    return all;
  };
  const Value array = op.inputs()[input];
  const std::string_view noun = numFields == 2 ? "pairs" : "quads";
  return joinParts(rewriter, array, ownAxis(op.maps()[input], loop), numFields, type, pack)
      .named(array.isNamed() ? str("{}_{}", array.name(), noun) : std::string(noun));
}

Structured sumDotProducts(Rewriter& rewriter, const Structured& given, std::string_view dotProduct, Value data,
                          Value packedWeights, int weights, const NamedAttrs& attrs) {
  const AffineMaps& maps = given.maps();
  Structured op(given.isGeneric() ? given.op() : generalize(rewriter, given));
  rewriter.insertBefore(op.op());
  const Values factors = subrange(op.body().arguments(), 0, 2);
  InputEditor inputs(op);
  const Values operands = {inputs.add(data, maps[1 - weights]), inputs.add(packedWeights, maps[weights]),
                           rewriter.constant(rewriter.type(DType::I32), 0)};
  Op* term = op.accumulation()->second.definingOp();
  rewriter.insertBefore(term);
  rewriter.replace(term, rewriter.make(dotProduct, operands, {}, attrs));
  for (Value factor : factors) inputs.replace(factor, {});
  inputs.commit(rewriter);
  return op;
}

void packProducts(Op* module, std::string_view name, Outcome (*rule)(const Structured&, Rewriter&)) {
  if (applyOnce(module, {structuredPattern(std::string(name), rule)}) == 0) return;
  applyGreedily(module, {});
  // Only into elementwise ops, since the products keep their packed operands.
  const auto fuse = [](const Structured& op, Rewriter& rewriter) {
    return op.isElementwise() ? fuseProducers(op, rewriter) : Outcome::Skipped;
  };
  applyOnce(module, {structuredPattern("fuse-producers", fuse)}, Order::Backward);
}

}  // namespace weft
