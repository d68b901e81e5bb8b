#include "passes/destinations/lines.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/schedule/schedule.h"

namespace weft {
namespace {

// Whether only the op reads the array, perhaps through a chain of elementwise ops, and each axis along the loop that
// `loops` gives for it. -1 there stands for any.
bool isReadAlong(Value array, const Ints& loops, const Structured& op) {
  return array.allUses([&](const Use& use) {
    const auto reader = Structured::match(use.user());
    if (!reader || !reader->isElementwise() || (use.user() != op.op() && !array.hasOneUse())) return false;
    const Ints read = reader->maps()[use.position()].dims();
    const Ints written = reader->outputMap().dims();
    Ints next(written.size(), -1);
    for (int axis = 0; axis < count(loops); ++axis) {
      if (loops[axis] < 0) continue;
      if (read[axis] < 0 || !contains(written, read[axis])) return false;
      if (use.user() == op.op() && read[axis] != loops[axis]) return false;
      next[indexOf(written, read[axis])] = loops[axis];
    }
    return use.user() == op.op() || isReadAlong(use.user()->result(), next, op);
  });
}

// Whether the line is a column, of which each element serves just the row of the op's result that it lies in.
bool liesInOwnTiles(Op* line, const Structured& op) {
  const Slice slice = Slice::of(line);
  const Ints kept = keptAxes(line);
  const auto isAligned = [&](int64_t axis) {
    return slice.sizes[axis] == 1 || (slice.offsets[axis] == 0 && slice.strides[axis] == 1);
  };
  const Ints loops =
      mapped(kept, [&](int64_t axis) { return slice.sizes[axis] == 1 ? -1 : op.outputMap().dims()[axis]; });
  return slice.sizes[0] != 1 && allOf(kept, isAligned) && isReadAlong(line->result(), loops, op);
}

// A slice that keeps the array's rank can join a tile with its copy, so that each thread copies only what it owns.
Op* copyForTiles(Rewriter& rewriter, const Op* line, Value empty) {
  const Ints kept = keptAxes(line);
  const Value array = line->operand(0);
  const AffineMaps maps = {AffineMap::projection(count(kept), positionsIn(kept, array.type().rank())),
                           AffineMap::identity(count(kept))};
  return buildGeneric(rewriter, {extractSlice(rewriter, array, Slice::of(line))}, {empty}, maps,
                      std::vector(kept.size(), true), [](const Values& elements) { return Values{elements[0]}; });
}

int64_t numLongAxes(Type array) { return array.rank() - std::ranges::count(array.shape(), 1); }

}  // namespace

bool takesLine(const Use& use, const Op* writer, Type written) {
  const Op* user = use.user();
  return extractsSlice(user) && numLongAxes(user->type()) < numLongAxes(written) &&
         user->parent() == writer->parent() && user->isBefore(writer);
}

Ops linesOf(Value array, const Op* writer, Type written) {
  Ops lines;
  for (const Use* use : array.uses()) {
    if (takesLine(*use, writer, written)) lines.push_back(use->user());
  }
  return lines;
}

// A copy that does not lie in its readers' own tiles is serial, or it would be fused into tiles while others overwrite
// its source.
void setAside(Rewriter& rewriter, Op* line, const std::optional<Structured>& overwriter) {
  const Value old = line->result();
  const bool isOwn = overwriter && liesInOwnTiles(line, *overwriter);
  const std::vector<Use*> readers = old.uses();
  rewriter.excursion([&] {
    rewriter.insertAfter(line);
    const Value empty =
        castTo(rewriter, allocate(rewriter, extentsOf(rewriter, old), old.type().element()), old.type());
    Op* copy = isOwn ? copyForTiles(rewriter, line, empty) : buildNamed(rewriter, "linalg.copy", {old}, empty);
    if (!isOwn) copy->setAttr(kSerial, Attr::unit(rewriter.context()));
    for (Use* reader : readers) reader->set(copy->result().namedAfter(old));
  });
}

}  // namespace weft
