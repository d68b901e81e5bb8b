// A contraction becomes a loop around the one with a loop fewer: matmul to matvec, and matvec to dot.
#include "passes/tile/passes.h"

namespace weft {
namespace {

/// `finerOp` is the op without one of its loops.
struct FinerGrain {
  std::string_view name;
  std::string_view finerOp;
  int loop;
  std::string_view variable;
};

constexpr FinerGrain kFinerGrains[] = {{"linalg.matmul", "linalg.matvec", 1, "column"},
                                       {"linalg.matvec", "linalg.dot", 0, "row"},
                                       {"weft.matmul", "weft.matvec", 1, "column"},
                                       {"weft.matvec", "weft.dot", 0, "row"}};

Outcome lowerOneGrain(const FinerGrain& grain, const Structured& op, Rewriter& rewriter) {
  const Ints ranks = mapped(op.op()->operands(), [](Value operand) -> int64_t { return operand.type().rank(); });
  const bool isPlain =
      !op.op()->attr("indexing_maps") || (ranks == Ints{2, 2, 2} && op.maps()[0].dims() == Ints{0, 2} &&
                                          op.maps()[1].dims() == Ints{2, 1} && op.maps()[2].dims() == Ints{0, 1});
  if (!isPlain) return rewriter.skip("it has indexing maps of its own");
  if (op.op()->attr("cast").text().ends_with("<cast_unsigned>")) return rewriter.skip("its casts are unsigned");
  const Values inits = op.isOnTensors() ? op.outputs() : Values();
  const Loop loop =
      buildFor(rewriter, {0, op.extents(rewriter)[grain.loop]}, grain.variable, inits,
               [&](const Values& at, const Values& carried) {
                 Values operands = op.inputs() + (op.isOnTensors() ? carried : op.outputs());
                 Slice slice;
                 for (int position = 0; position < count(operands); ++position) {
                   const int axis = indexOf(op.maps()[position].dims(), grain.loop);
                   if (axis < 0) continue;
                   slice = Slice::whole(extentsOf(rewriter, operands[position]));
                   slice.offsets[axis] = at[0];
                   slice.sizes[axis] = 1;
                   Ints kept = iota(count(slice.sizes));
                   std::erase(kept, axis);
                   operands[position] = extractSlice(rewriter, operands[position], slice, kept);
                 }
                 const Op* finer = buildNamed(rewriter, grain.finerOp, subrange(operands, 0, 2), operands[2]);
                 return op.isOnTensors() ? Values{insertSlice(rewriter, finer->result(), carried[0], slice)} : Values();
               });
  return rewriter.replace(op.op(), loop.op()->results());
}

}  // namespace

Patterns finerGrainPatterns() {
  return mapped(kFinerGrains, [](const FinerGrain& grain) {
    return Pattern{"finer-grain", std::string(grain.name),
                   [&grain](Op* op, Rewriter& rewriter) { return lowerOneGrain(grain, Structured(op), rewriter); }};
  });
}

void lowerToFinerGrain(Op* module, const PassOptions& /*options*/) { applyOnce(module, finerGrainPatterns()); }

}  // namespace weft
