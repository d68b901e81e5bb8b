// An image that a contraction computes only to be padded is computed within the padded array, whose borders are filled.
// Other pads stay gathers, which the tiles that read them take in.
#include "passes/analysis/body.h"
#include "passes/analysis/contraction.h"
#include "passes/analysis/interior.h"
#include "passes/destinations/passes.h"
#include "passes/destinations/producers.h"

namespace weft {
namespace {

/// An op whose result is another array with a number around it.
struct Pad {
  Value source;
  Value filler;
  /// For each axis, how many elements come in front of the source and behind it.
  Ints low = {};
  Ints high = {};

  Ints paddedAxes() const {
    Ints axes = iota(count(low));
    std::erase_if(axes, [&](int64_t axis) { return low[axis] + high[axis] == 0; });
    return axes;
  }
};

// Whether the test fails only where an array of these extents is empty.
bool guardsEmpty(Value test, const Indices& extents) {
  return allOf(conjunctsOf(test), [&](Value part) {
    const Op* op = part.definedBy("arith.cmpi");
    return op && scalarOpOf(op)->name == "sgt" && op->operand(1).constantInt() == 0 &&
           contains(extents, Index(op->operand(0)));
  });
}

// Whether the value is the gather's element, as long as the array has any.
bool isElementOf(Value value, const Op* gather, const Indices& extents) {
  const Op* branch = value.definingOp();
  return branch == gather || (branch && branch->has(kBranches) && guardsEmpty(branch->operand(0), extents) &&
                              branch->body(0).back()->operand(value.position()) == gather->result());
}

std::optional<Indices> knownExtents(Value array) {
  const auto extents = mapped(iota(array.type().rank()), [&](int axis) { return findExtent(array, axis); });
  if (contains(extents, std::nullopt)) return std::nullopt;
  return mapped(extents, [](const std::optional<Index>& extent) { return *extent; });
}

// Whether the tests hold from `first` up to `end` and nowhere else, and the clamps change nothing there.
bool isExactly(const Interior& interior, int64_t first, const Index& end, bool isLast) {
  return allOf(interior.lowers, [&](const Index& bound) { return bound == 0 || bound == first; }) &&
         allOf(interior.uppers, [&](const Index& bound) { return bound == end; }) &&
         contains(interior.tested[0], Index(first)) && (isLast || contains(interior.tested[1], end));
}

std::optional<Pad> padOf(const Structured& op) {
  const Ops gathers = gathersOf(op);
  const Op* choice = op.yieldedBy("arith.select");
  if (!choice || gathers.size() != 1 || op.op()->defines(choice->operand(2))) return std::nullopt;
  const Access gather(gathers[0]);
  const auto inner = knownExtents(gather.array());
  const auto outer = knownExtents(op.output());
  if (!inner || !outer || inner->size() != outer->size() || !isElementOf(choice->operand(1), gathers[0], *inner))
    return std::nullopt;
  Pad pad{gather.array(), choice->operand(2)};
  Values tests;
  for (int axis = 0; axis < count(*outer); ++axis) {
    const auto loop = static_cast<int>(op.outputMap().dims()[axis]);
    const Interior interior = Interior::of(op, loop);
    const auto index = interior.linearOf(Evolution(op), gather.indexOperands()[axis]);
    if (!index || (index->unitStrideLoop() != loop && (!index->isInvariant() || (*outer)[axis] != 1)))
      return std::nullopt;
    const int64_t low = (Index(0) - index->offset).constant().value_or(-1);
    const int64_t high = ((*outer)[axis] - (*inner)[axis] - low).constant().value_or(-1);
    if (low < 0 || high < 0 || !isExactly(interior, low, (*inner)[axis] + low, high == 0)) return std::nullopt;
    pad.low.push_back(low);
    pad.high.push_back(high);
    append(tests, interior.tests);
  }
  return std::ranges::is_permutation(tests, conjunctsOf(choice->operand(0))) ? std::optional(pad) : std::nullopt;
}

bool isProduct(Op* raw) {
  const auto op = Structured::match(raw);
  return op && op->numInputs() > 1 && Contraction::of(*op);
}

// Sums of another type, as before a requantization, have a buffer of their own. Only their epilogue meets the lines of
// the padded array.
bool convertsProduct(Op* op) {
  return anyOf(Structured(op).inputs(), [&](Value input) {
    return isProduct(input.definingOp()) && input.type().element() != op->type().element();
  });
}

// Tiles could cut none of the padded axes of such an op, and a border is too little work for threads.
Value untiled(Value result) {
  result.definingOp()->setAttr(kSerial, Attr::unit(result.definingOp()->context()));
  return result;
}

// The parts of `box` in front of the source and behind it along the axis. Two single lines are one strided part.
std::vector<Slice> bordersOf(const Pad& pad, const Slice& box, int64_t axis, const Index& length) {
  const auto part = [&](const Index& offset, int64_t size, const Index& stride) {
    Slice slice = box;
    std::tie(slice.offsets[axis], slice.sizes[axis], slice.strides[axis]) = std::tuple(offset, size, stride);
    return slice;
  };
  const auto [low, high] = std::pair(pad.low[axis], pad.high[axis]);
  if (low == 1 && high == 1) return {part(0, 2, length + 1)};
  std::vector<Slice> borders = {part(0, low, 1), part(length + low, high, 1)};
  std::erase_if(borders, [&](const Slice& border) { return border.sizes[axis] == 0; });
  return borders;
}

Outcome lowerPad(const Structured& op, Rewriter& rewriter) {
  const auto pad = op.isOnTensors() && op.isElementwise() && op.isPure() ? padOf(op) : std::nullopt;
  if (!pad) return Outcome::Skipped;
  const Ints axes = pad->paddedAxes();
  if (axes.size() < 2) return rewriter.skip("it pads one axis alone");
  const Ops producers = producersOf(pad->source, op.op());
  if (!anyOf(producers, [](Op* producer) { return isProduct(producer) || convertsProduct(producer); }))
    return rewriter.skip("its source is no product that nothing else reads");

  Value padded = allocate(rewriter, extentsOf(rewriter, op.output()), op.output().type().element());
  Slice inside = Slice::whole(extentsOf(rewriter, padded));
  for (int64_t axis : axes) {
    const Index length = extentOf(rewriter, pad->source, static_cast<int>(axis));
    for (const Slice& border : bordersOf(*pad, inside, axis, length)) {
      Op* fill = buildNamed(rewriter, "linalg.fill", {pad->filler}, extractSlice(rewriter, padded, border));
      fill->setAttr(kNote, rewriter.stringAttr(str("the border of {}", op.op()->result().nameOr("a pad"))));
      padded = untiled(insertSlice(rewriter, untiled(fill->result()), padded, border));
    }
    inside.offsets[axis] = pad->low[axis];
    inside.sizes[axis] = length;
  }
  redirect(rewriter, producers, castTo(rewriter, extractSlice(rewriter, padded, inside), pad->source.type()));
  return rewriter.replace(
      op.op(), castTo(rewriter, untiled(insertSlice(rewriter, pad->source, padded, inside)), op.op()->type()));
}

}  // namespace

void lowerPads(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("lower-pad", lowerPad)});
}

}  // namespace weft
