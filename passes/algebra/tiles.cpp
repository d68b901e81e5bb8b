#include "passes/algebra/tiles.h"

#include "ir/support.h"
#include "passes/algebra/fuse.h"
#include "passes/analysis/body.h"
#include "passes/schedule/schedule.h"

namespace weft {
namespace {

// For each axis, the loop of the tile that runs along it, or -1.
Ints tileLoopsOf(const Reference& reference) {
  return mapped(reference.map.results, [&](const AffineExpr& index) {
    int64_t loop = reference.numTileLoops - 1;
    while (loop >= 0 && !index.usesDim(static_cast<int>(loop))) --loop;
    return loop;
  });
}

}  // namespace

TileBuilder TileBuilder::narrowed(int loop, const Index& first, const Index& length) const {
  TileBuilder inner(builder_, origin_, sizes_);
  inner.origin_[loop] = first;
  inner.sizes_[loop] = length;
  return inner;
}

Slice TileBuilder::sliceOf(const Reference& reference) const {
  Slice slice = Slice::whole(mapped(tileLoopsOf(reference), [&](int64_t loop) { return loop < 0 ? 1 : sizes_[loop]; }));
  slice.offsets = Index::apply(reference.map, origin_);
  return slice;
}

Piece TileBuilder::read(const Reference& reference) const {
  if (reference.array.type().isScalar()) return {reference.array};
  if (const Attr constant = reference.array.constant(); constant.isSplat())
    return {builder_.constant(Attr::number(reference.array.type().element(), constant.scalar()))};
  Ints loops = tileLoopsOf(reference);
  Ints kept = iota(count(loops));
  std::erase_if(kept, [&](int64_t axis) { return loops[axis] < 0; });
  std::erase(loops, -1);
  const Slice slice = sliceOf(reference);
  if (kept.empty())
    return {builder_.make("tensor.extract", Values{reference.array} + materialize(builder_, slice.offsets))};
  return {extractSlice(builder_, reference.array, slice, kept), loops};
}

Piece TileBuilder::empty(const Ints& loops, Type element, std::string_view name) const {
  return {allocate(builder_, mapped(loops, [&](int64_t loop) { return sizes_[loop]; }), element).named(name), loops};
}

Piece TileBuilder::filled(const Ints& loops, Value number, std::string_view name) const {
  return {buildNamed(builder_, "linalg.fill", {number}, empty(loops, number.type(), name).array)->result().named(name),
          loops};
}

Piece TileBuilder::update(const Piece& output, const Pieces& inputs, FunctionRef<Value(const Values&)> body) const {
  Ints loops = output.loops;
  for (const Piece& input : inputs) {
    for (int64_t loop : input.loops) {
      if (!contains(loops, loop)) loops.push_back(loop);
    }
  }
  const AffineMaps maps = mapped(inputs + Pieces{output}, [&](const Piece& piece) {
    return AffineMap::projection(count(loops),
                                 mapped(piece.loops, [&](int64_t loop) -> int64_t { return indexOf(loops, loop); }));
  });
  const Op* op = buildGeneric(builder_, mapped(inputs, [](const Piece& input) { return input.array; }), {output.array},
                              maps, mapped(loops, [&](int64_t loop) { return contains(output.loops, loop); }),
                              [&](const Values& elements) { return Values{body(elements)}; });
  return {op->result().namedAfter(output.array), output.loops};
}

Piece TileBuilder::readOrRecompute(const Reference& given, const Ints& order) {
  const Reference reference = given.traced();
  for (const auto& [earlier, piece] : known_) {
    if (earlier == reference) return piece;
  }
  Op* producer = reference.array.definingOp();
  const auto inputs = reference.inputsOfProducer();
  const bool spans = allOf(order, [&](int64_t loop) { return reference.uses(static_cast<int>(loop)); });
  const bool isRecomputed =
      inputs && (spans || inputs->empty()) && gathersOf(Structured(producer)).empty() && !callsLibrary(producer);
  Piece piece = isRecomputed ? recompute(reference, order) : read(reference);
  known_.emplace_back(reference, piece);
  return piece;
}

Piece TileBuilder::recompute(const Reference& result, const Ints& order, int input, const Piece& replaced) {
  const Structured op(result.array.definingOp());
  const std::vector<Reference> references = result.inputsOfProducer().value();
  const Ints read = op.readInputs();
  const Pieces inputs =
      mapped(read, [&](int64_t at) { return at == input ? replaced : readOrRecompute(references[at], order); });
  Ints loops = order;
  std::erase_if(loops, [&](int64_t loop) {
    const bool givesIndex = op.usesIndices() && result.uses(static_cast<int>(loop));
    return !givesIndex && !anyOf(inputs, [&](const Piece& piece) { return contains(piece.loops, loop); });
  });
  const Location own = builder_.location();
  builder_.setLocation(op.op()->location());
  const Piece output = empty(loops, result.array.type().element(), result.array.name());
  Piece piece = update(output, inputs, [&](const Values& elements) {
    Indices point = origin_;
    for (int at = 0; at < count(loops) && op.usesIndices(); ++at)
      point[loops[at]] = point[loops[at]] + loopIndex(builder_, at);
    point = Index::apply(loopsOfProducer(op, result.map), point);
    Mapping values;
    for (int at = 0; at < count(read); ++at) values.map(op.body().argument(static_cast<int>(read[at])), elements[at]);
    cloneBodyAt(
        builder_, op, [&](int loop) { return point[loop]; }, values);
    return values(op.yielded());
  });
  builder_.setLocation(own);
  return piece;
}

}  // namespace weft
