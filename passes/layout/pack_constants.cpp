// Packs the constant operand of a contraction into panels as wide as its microkernel. The packing is an ordinary op,
// which `fold-constants` then computes.
#include "ir/dialects/access.h"
#include "ir/dialects/shapes.h"
#include "passes/analysis/contiguity.h"
#include "passes/analysis/extents.h"
#include "passes/layout/passes.h"
#include "passes/layout/transposes.h"
#include "passes/schedule/registers.h"
#include "passes/transform/input_editor.h"
#include "passes/transform/named_ops.h"

namespace weft {
namespace {

// The steps of the sum follow the axes of the other operand, so that their loops can merge.
Ints stepsOf(const Structured& op, const Contraction& loops, int packed) {
  Ints steps = loops.k;
  for (int input = 0; input < op.numInputs() && !op.isOrdered(); ++input) {
    if (input == packed || !op.reads(input)) continue;
    sortByAxes(steps, op.maps()[input]);
  }
  return steps;
}

// Whether the op reads the array, and all else gathers single elements, as an embedding does from tied weights.
bool isPackedInPlace(Value array, const Structured& op) {
  return array.allUses([&](const Use& use) { return use.user() == op.op() || isScalarLoad(use.user()); });
}

// Empty unless all inputs with columns can then be read as vectors.
Ints findConstantColumns(const Structured& op, const Contraction& loops) {
  Ints found;
  for (int input = 0; input < op.numInputs(); ++input) {
    const Value array = op.op()->operand(input);
    const AffineMap& map = op.maps()[input];
    if (!op.reads(input) || !loops.hasColumns(map)) continue;
    const bool isWeights = array.constant() && !array.constant().isSplat() && map.isProjection() &&
                           (map.numResults() > 1 || op.op()->attr(kDecodes)) &&
                           (loops.m.empty() || loops.isSharedByRows(map));
    if (isWeights && (isPackedInPlace(array, op) || array.type().numBytes() <= kCachedBytes)) {
      found.push_back(input);
    } else if (!isUnitStride(array, map, loops.column())) {
      return {};
    }
  }
  return found;
}

// From an index of the array to one of its panels: [batch..., n / width, k..., n % width]. Axes that the op reads at
// constant indices, as it does the words of a step, come behind those of the sum.
AffineMap layoutOfPanels(const Structured& op, const Contraction& loops, int input, int64_t width) {
  const Ints axes = op.maps()[input].dims();
  const Shape& shape = op.op()->operand(input).type().shape();
  const AffineExpr column = AffineExpr::dim(indexOf(axes, loops.column()));
  AffineMap layout{count(axes)};
  for (int64_t loop : loops.batch + loops.n + stepsOf(op, loops, input)) {
    if (!contains(axes, loop)) continue;
    layout.results.push_back(loop == loops.column() ? AffineExpr::binary(AffineKind::FloorDiv, column, width)
                                                    : AffineExpr::dim(indexOf(axes, loop)));
  }
  for (int axis = 0; axis < count(axes); ++axis) {
    const auto place = shape[axis] == 1 ? layout.results.begin() : layout.results.end();
    if (!layout.usesDim(axis)) layout.results.insert(place, AffineExpr::dim(axis));
  }
  layout.results.push_back(AffineExpr::binary(AffineKind::Mod, column, width));
  return layout;
}

// The columns are padded to whole panels, split into those, and transposed.
Value buildPanels(Builder& builder, Value array, const AffineMap& layout, int64_t width) {
  const Type element = array.type().element();
  const int column = layout.results.back().terms()[0].operands[0].asDim();
  Indices extents = extentsOf(builder, array);
  const Slice given = Slice::whole(extents);
  extents[column] = extents[column].ceilDiv(width) * width;
  Value padded = array;
  if (extents != given.sizes) {
    const Op* zeros =
        buildNamed(builder, "linalg.fill", {builder.constant(element, 0)}, allocate(builder, extents, element));
    padded = insertSlice(builder, array, zeros->result(), given);
  }
  const auto moved = [&](int64_t axis) { return axis > column ? axis + 1 : axis; };
  Groups groups = mapped(iota(layout.numDims), [&](int64_t axis) { return Ints{moved(axis)}; });
  groups[column].push_back(column + 1);
  extents[column] = extents[column].floorDiv(width);
  extents.insert(extents.begin() + column + 1, width);
  Ints order = mapped(layout.dims(), [&](int64_t axis) { return axis < 0 ? column : moved(axis); });
  order.back() = column + 1;
  const Value split = expandShape(builder, padded, groups, extents);
  return buildGeneric(builder, {split}, {allocate(builder, permuted(extents, order), element)},
                      {AffineMap::identity(count(order)), AffineMap::projection(count(order), order)},
                      std::vector(order.size(), true), [](const Values& elements) { return Values{elements[0]}; })
      ->result()
      .namedAfter(array);
}

void redirectGathers(Value array, Value stored, const AffineMap& layout) {
  for (Use* use : array.uses()) {
    Op* gather = use->user();
    if (!isScalarLoad(gather)) continue;
    Builder builder(gather);
    gather->setOperands(Values{stored} + materialize(builder, Index::apply(layout, Access(gather).indices())));
  }
}

bool isTransposeOf(Attr left, Attr right) {
  const Shape& shape = left.type().shape();
  if (left.isSplat() || right.isSplat() || right.type() != Type::tensor({shape[1], shape[0]}, left.type().element()))
    return false;
  const int64_t size = byteSize(left.type().dtype());
  const auto [ours, theirs] = std::pair<std::string_view, std::string_view>(left.text(), right.text());
  for (int64_t at = 0; at < shape[0] * shape[1]; ++at) {
    if (ours.substr(at * size, size) != theirs.substr((at % shape[1] * shape[0] + at / shape[1]) * size, size))
      return false;
  }
  return true;
}

// Some exporters store a tied weight twice: as the embedding's table, and transposed for the last product.
Outcome gatherFromTwin(Op* table, Rewriter& rewriter) {
  const Type type = table->type();
  if (!type.isTensor() || type.rank() != 2 || type.numBytes() <= kCachedBytes || !table->result().isUsed() ||
      !table->result().allUses([](const Use& use) { return isScalarLoad(use.user()); }))
    return Outcome::Skipped;
  for (Op* twin : *table->parent()) {
    if (twin == table || !twin->has(kConstant) || !isTransposeOf(table->attr("value"), twin->attr("value"))) continue;
    if (table->isBefore(twin)) twin->moveBefore(table);
    redirectGathers(table->result(), twin->result(), AffineMap::projection(2, {1, 0}));
    return rewriter.erase(table);
  }
  return rewriter.skip("no other constant is its transpose");
}

Outcome packConstant(const Target& target, const Structured& op, Rewriter& rewriter) {
  const auto loops =
      op.isOnTensors() && !op.op()->attr(kRegisters) && !op.op()->attr(kTiles) ? Contraction::of(op) : std::nullopt;
  const Ints constants = loops ? findConstantColumns(op, *loops) : Ints();
  const Shape extents = op.staticExtents();
  if (constants.empty() || extents[loops->column()] <= kShortLoop || contains(extents, 0)) return Outcome::Skipped;
  const RegisterSchedule registers = chooseRegisters(target, op, *loops, TileExtents::whole(op));
  const int64_t width = registers.vectors * registers.lanes;
  if (roundUp(extents[loops->column()], width) > 2 * extents[loops->column()])
    return rewriter.skip("its panels would be mostly empty");

  const Structured generic(op.isGeneric() ? op.op() : generalize(rewriter, op));
  InputEditor inputs(generic);
  std::vector<std::tuple<Value, AffineMap, Value>> packed;
  for (const int64_t input : constants) {
    const Value array = generic.inputs()[input];
    const AffineMap layout = layoutOfPanels(generic, *loops, static_cast<int>(input), width);
    if (packed.empty() || std::get<0>(packed.back()) != array || std::get<1>(packed.back()) != layout) {
      rewriter.insertAfter(array.definingOp());
      packed.emplace_back(array, layout, buildPanels(rewriter, array, layout, width));
      if (array.type().numBytes() > kCachedBytes) redirectGathers(array, std::get<2>(packed.back()), layout);
    }
    inputs.redirect(generic.body().argument(static_cast<int>(input)), std::get<2>(packed.back()),
                    layout.after(generic.maps()[input]));
  }
  rewriter.insertBefore(generic.op());
  inputs.commit(rewriter);
  return Outcome::Applied;
}

}  // namespace

void packConstants(Op* module, const PassOptions& options) {
  const Target target = Target::named(options.text("target", "native"));
  applyOnce(module, {{"gather-from-twin", "arith.constant", gatherFromTwin}});
  applyOnce(module, {structuredPattern("pack-constant", [&](const Structured& op, Rewriter& rewriter) {
              return packConstant(target, op, rewriter);
            })});
}

}  // namespace weft
