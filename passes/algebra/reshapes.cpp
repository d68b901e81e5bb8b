#include "passes/algebra/reshapes.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/algebra/fuse.h"
#include "passes/transform/input_editor.h"

namespace weft {

// reshape(f(x, y)) is f(reshape(x), reshape(y)), which brings f next to what reads the reshape.
Outcome hoistReshape(Op* op, Rewriter& rewriter) {
  const auto producer = Structured::match(op->operand(0).definingOp());
  if (!producer || !op->operand(0).hasOneUse() || !producer->isGeneric() || producer->op()->parent() != op->parent()) {
    return rewriter.skip("its operand is not computed for it alone");
  }
  const Type type = op->operand(0).type();
  const bool isAligned =
      allOf(producer->maps(), [&](const AffineMap& map) { return map == AffineMap::identity(type.rank()); }) &&
      allOf(producer->inputs(),
            [&](Value input) { return input.type().isTensor() && input.type().shape() == type.shape(); });
  if (!isAligned || !canMove(*producer) || producer->usesIndices()) {
    return rewriter.skip("its operand is not elementwise on arrays of one shape");
  }
  const Values inputs = mapped(producer->inputs(), [&](Value input) {
    return rewriter.make(op->name(), Values{input} + op->operands(1), op->type().withElement(input.type().element()),
                         op->attrs().entries());
  });
  const int rank = op->type().rank();
  Indices extents = op->is("tensor.expand_shape") ? expandedExtents(op) : extentsOf(rewriter, op->result());
  const Value output = allocate(rewriter, extents, type.element());
  rewriter.setLocation(producer->op()->location());
  const Op* moved = buildGeneric(
      rewriter, inputs, {output}, AffineMaps(inputs.size() + 1, AffineMap::identity(rank)), std::vector(rank, true),
      [&](const Values& elements) { return rewriter.cloneBody(producer->body(), elements); });
  return rewriter.replace(op, castTo(rewriter, moved->result().namedAfter(op->result()), op->type()));
}

// An op that reads merged axes at constant places, as an unrolled sum or sort does, can read them unmerged. That brings
// it next to their producer.
Outcome bypassCollapse(const Structured& op, Rewriter& rewriter) {
  for (int input = 0; input < op.numInputs() && op.isGeneric(); ++input) {
    const Op* collapse = withoutCasts(op.op()->operand(input)).definedBy("tensor.collapse_shape");
    const auto producer = collapse ? Structured::match(collapse->operand(0).definingOp()) : std::nullopt;
    if (!producer || !canMove(*producer) || !isFree(*producer)) continue;
    const Shape& shape = collapse->operand(0).type().shape();
    const Groups groups = groupsOf(collapse);
    AffineMap map{op.numLoops(), 0, std::vector<AffineExpr>(shape.size())};
    const bool isConstant = allOf(iota(count(groups)), [&](int64_t group) {
      AffineExpr index = op.maps()[input].results[group];
      for (int at = count(groups[group]) - 1; at > 0; --at) {
        const int64_t extent = shape[groups[group][at]];
        if (!index.asConstant() || extent < 1) return false;
        map.results[groups[group][at]] = index.constant() % extent;
        index = index.constant() / extent;
      }
      map.results[groups[group][0]] = index;
      return true;
    });
    if (!isConstant) continue;
    return rewriter.update(op.op(), [&] {
      InputEditor inputs(op);
      inputs.redirect(op.body().argument(input), collapse->operand(0), map);
      inputs.commit(rewriter);
    });
  }
  return Outcome::Skipped;
}

}  // namespace weft
