#include "passes/transform/named_ops.h"

#include "passes/transform/passes.h"

namespace weft {
namespace {

// What the maps and the body of a generic op say instead.
constexpr std::string_view kImpliedByMaps[] = {"cast", "kind", "strides", "dilations", "dimensions", "permutation"};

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
    if (!contains(kImpliedByMaps, attr.name)) generic->setAttr(attr.name, attr.value);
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

}  // namespace weft
