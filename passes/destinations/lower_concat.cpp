// A concat becomes one result, and for each part a slice of it at the running offset. The part's producer writes
// into that slice where it can; otherwise a copy does.
#include "passes/destinations/passes.h"
#include "passes/destinations/producers.h"
#include "passes/lower/checks.h"

namespace weft {
namespace {

Value fillSlice(Rewriter& rewriter, const Op* concat, Value part, Value slice) {
  const Ops chain = slice.type() == part.type() ? producersOf(part, concat) : Ops();
  if (chain.empty()) return buildNamed(rewriter, "linalg.copy", {part}, slice)->result();
  redirect(rewriter, chain, slice);
  return part;
}

Outcome lowerOneConcat(Op* op, Rewriter& rewriter) {
  checkExtents(rewriter, op);
  const auto axis = static_cast<int>(op->intAttr("dim"));
  const Shape joined = concatenatedType(typesOf(op->operands()), axis).shape();
  const Indices lengths = mapped(op->operands(), [&](Value part) { return extentOf(rewriter, part, axis); });
  Indices offsets = {0};
  for (const Index& length : lengths) offsets.push_back((offsets.back() + length).materialize(rewriter));
  Indices extents = extentsOf(rewriter, op->operand(0));
  extents[axis] = offsets.back();
  for (int at = 0; at < count(joined); ++at) {
    if (joined[at] != dynamic) extents[at] = joined[at];
  }

  Value result = allocate(rewriter, extents, op->type().element()).namedAfter(op->result());
  Slice slice = Slice::whole(extents);
  for (int at = 0; at < op->numOperands(); ++at) {
    slice.offsets[axis] = offsets[at];
    slice.sizes[axis] = lengths[at];
    if (lengths[at].constant() == 0) continue;
    result = insertSlice(rewriter, fillSlice(rewriter, op, op->operand(at), extractSlice(rewriter, result, slice)),
                         result, slice);
  }
  return rewriter.replace(op, castTo(rewriter, result, op->type()));
}

}  // namespace

Pattern concatLoweringPattern() { return {"lower-concat", "tensor.concat", lowerOneConcat}; }

void lowerConcat(Op* module, const PassOptions& /*options*/) { applyOnce(module, {concatLoweringPattern()}); }

}  // namespace weft
