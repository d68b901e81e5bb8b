// Rewrites among the structured ops: to the generic form, and to contractions with fewer loops.
#include "passes/tile/named_ops.h"

#include "passes/builtin_passes.h"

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

// What the maps and the body of a generic op say instead.
constexpr std::string_view kSpelledOut[] = {"cast", "kind", "strides", "dilations", "dimensions", "permutation"};

Outcome lowerOneGrain(const FinerGrain& grain, const Structured& op, Rewriter& rewriter) {
  const Ints ranks = mapped(op.op()->operands(), [](Value operand) -> int64_t { return operand.type().rank(); });
  const bool isPlain =
      !op.op()->attr("indexing_maps") || (ranks == Ints{2, 2, 2} && op.maps()[0].dims() == Ints{0, 2} &&
                                          op.maps()[1].dims() == Ints{2, 1} && op.maps()[2].dims() == Ints{0, 1});
  if (!isPlain) return rewriter.skip("it has indexing maps of its own");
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

Op* expandOverwrite(Rewriter& rewriter, const Structured& op) {
  rewriter.insertBefore(op.op());
  const Op* fill =
      buildNamed(rewriter, "linalg.fill", {rewriter.constant(op.output().type().element(), 0)}, op.output());
  Op* sum = buildNamed(rewriter, replaceAll(std::string(op.op()->name()), "weft.", "linalg."), op.inputs(),
                       op.isOnTensors() ? fill->result() : op.output());
  for (const NamedAttr& attr : op.op()->attrs().entries()) sum->setAttr(attr.name, attr.value);
  rewriter.replace(op.op(), sum->results());
  return sum;
}

Op* generalize(Rewriter& rewriter, const Structured& op) {
  if (op.overwrites()) return generalize(rewriter, Structured(expandOverwrite(rewriter, op)));
  rewriter.insertBefore(op.op());
  rewriter.setLocation(op.op()->location());
  Op* generic = buildGeneric(rewriter, op.inputs(), op.outputs(), op.maps(), op.isParallel(),
                             [&](const Values& elements) { return rewriter.cloneBody(op.body(), elements); });
  for (const NamedAttr& attr : op.op()->attrs().entries()) {
    if (!contains(kSpelledOut, attr.name)) generic->setAttr(attr.name, attr.value);
  }
  rewriter.replace(op.op(), generic->results());
  return generic;
}

void expandOverwrites(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("expand-overwrite", [](const Structured& op, Rewriter& rewriter) {
              return op.overwrites() && expandOverwrite(rewriter, op) ? Outcome::Applied : Outcome::Skipped;
            })});
}

void generalizeNamedOps(Op* module, const PassOptions& options) {
  expandOverwrites(module, options);
  applyOnce(module, {structuredPattern("generalize", [](const Structured& op, Rewriter& rewriter) {
              return !op.isGeneric() && generalize(rewriter, op) ? Outcome::Applied : Outcome::Skipped;
            })});
}

void lowerToFinerGrain(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, mapped(kFinerGrains, [](const FinerGrain& grain) {
              return Pattern{"finer-grain", std::string(grain.name), [&grain](Op* op, Rewriter& rewriter) {
                               return lowerOneGrain(grain, Structured(op), rewriter);
                             }};
            }));
}

}  // namespace weft
