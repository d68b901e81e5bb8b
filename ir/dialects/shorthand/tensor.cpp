// The tensor ops that are short for a fill, a `linalg.generic` or an array op.
#include "ir/dialects/array/nd.h"
#include "ir/dialects/dialects.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/structured.h"

namespace weft {
namespace {

constexpr const char* kAmounts[] = {"static_low", "static_high"};

// The result's extents, with the operands from `next` on for its `?`s.
Indices writtenExtents(const Op* op, int next) {
  return mapped(op->type().shape(),
                [&](int64_t extent) { return extent == dynamic ? Index(op->operand(next++)) : extent; });
}

void requireElementRegion(const Op* op) {
  requireRegion(op, op->body(), Types(op->type().rank(), Type::index(op->context())), {op->type().element()});
}

Value generate(Builder& builder, const Op* op, const Indices& extents) {
  const int rank = count(extents);
  return buildGeneric(builder, {}, {allocate(builder, extents, op->type().element())}, {AffineMap::identity(rank)},
                      std::vector(rank, true),
                      [&](const Values&) {
                        return builder.cloneBody(
                            op->body(), mapped(iota(rank), [&](int64_t loop) { return loopIndex(builder, loop); }));
                      })
      ->result();
}

Value insertElement(Builder& builder, Value element, Value array, const Indices& indices) {
  Slice slice = Slice::whole(Indices(indices.size(), 1));
  slice.offsets = indices;
  const Op* fill = buildNamed(builder, "linalg.fill", {element}, extractSlice(builder, array, slice, Ints()));
  return insertSlice(builder, fill->result(), array, slice);
}

void parsePad(OpParser& parser, OpState& state) {
  state.operands = {parser.operand()};
  if (parser.accept("nofold")) state.setAttr("nofold", Attr::unit(parser.context()));
  for (std::string_view list : kAmounts) {
    parser.expect(list.substr(list.find('_') + 1));
    state.setAttr(list, Attr::intArray(Type::of(parser.context(), DType::I64), parser.mixedList(state)));
  }
  parser.region(state);
  parser.attributes(state);
  parser.expect(":");
  state.operands[0] = parser.typed(state.operands[0]);
  parser.expect("to");
  state.resultTypes = {parser.type()};
}

void printPad(OpPrinter& printer, Op* op) {
  printer << " " << op->operand(0) << (op->attr("nofold") ? " nofold" : "");
  int next = 1;
  for (std::string_view list : kAmounts)
    (printer << " " << list.substr(list.find('_') + 1)).mixedList(op->intsAttr(list), op, next);
  (printer << " ").region(op->body(), true);
  printer.attributes(op, {"nofold", kAmounts[0], kAmounts[1]});
  printer << " : " << op->operand(0).type() << " to " << op->type();
}

Ints padSegments(Op* op) {
  return {1, std::ranges::count(op->intsAttr(kAmounts[0]), dynamic),
          std::ranges::count(op->intsAttr(kAmounts[1]), dynamic)};
}

void verifyPad(Op* op) {
  const Type source = op->operand(0).type();
  requireArray(op, source);
  const Ints low = op->intsAttr(kAmounts[0]);
  const Ints high = op->intsAttr(kAmounts[1]);
  require(count(low) == source.rank() && count(high) == source.rank() &&
              op->numOperands() == 1 + std::ranges::count(low + high, dynamic),
          op, "needs a low and a high amount for each axis of {}", source);
  requireIndices(op, op->operands(1));
  const Type padded = Type::tensor(
      mapped(iota(source.rank()),
             [&](int64_t axis) {
               const Ints parts = {low[axis], source.shape()[axis], high[axis]};
               require(
                   allOf(parts, [](int64_t part) { return part == dynamic || (part >= 0 && part < INT64_MAX / 4); }),
                   op, "cannot pad by {} and {}", low[axis], high[axis]);
               return contains(parts, dynamic) ? dynamic : parts[0] + parts[1] + parts[2];
             }),
      source.element());
  require(compatible(padded, op->type()), op, "gives {}, not {}", padded, op->type());
  requireElementRegion(op);
}

Values lowerPad(Builder& builder, Op* op) {
  int next = 1;
  const Indices low = mixedIndices(op, kAmounts[0], next);
  const Indices high = mixedIndices(op, kAmounts[1], next);
  nd::Scope scope(builder);
  const nd::Expr source = scope.wrap(op->operand(0));
  if (!anyOf(op->body().arguments(), [](Value index) { return index.isUsed(); })) {
    const nd::Expr value = scope.wrap(builder.cloneBody(op->body(), op->body().arguments())[0]);
    return {castTo(builder, nd::pad(source, low, high, "constant", value).value(), op->type())};
  }
  Slice inside = Slice::whole(source.extents());
  inside.offsets = low;
  const Indices extents =
      mapped(iota(source.rank()), [&](int64_t axis) { return low[axis] + inside.sizes[axis] + high[axis]; });
  return {castTo(builder, insertSlice(builder, source.value(), generate(builder, op, extents), inside), op->type())};
}

void parseGenerate(OpParser& parser, OpState& state) {
  state.operands = parser.operands();
  parser.region(state);
  parser.attributes(state);
  parser.expect(":");
  state.resultTypes = {parser.type()};
}

void printGenerate(OpPrinter& printer, Op* op) {
  (printer << " " << op->operands() << (op->numOperands() > 0 ? " " : "")).region(op->body(), true);
  printer.attributes(op);
  printer << " : " << op->type();
}

void parseSplat(OpParser& parser, OpState& state) {
  state.operands = {parser.operand()};
  if (parser.isNext("[")) append(state.operands, parser.operands("[", "]"));
  parser.attributes(state);
  parser.expect(":");
  state.resultTypes = {parser.type()};
}

void printSplat(OpPrinter& printer, Op* op) {
  printer << " " << op->operand(0);
  if (op->numOperands() > 1) printer << "[" << op->operands(1) << "]";
  printer.attributes(op);
  printer << " : " << op->type();
}

void verifyFromElements(Op* op) {
  requireArray(op, op->type());
  require(op->type().isStatic() && op->type().numElements() == op->numOperands(), op, "has {}, which {} has not",
          counted(op->numOperands(), "element"), op->type());
  requireTypes(op, "its elements", typesOf(op->operands()), Types(op->numOperands(), op->type().element()));
}

Values lowerFromElements(Builder& builder, Op* op) {
  const Shape& shape = op->type().shape();
  const Ints strides = Layout::rowMajor(shape).strides;
  Value array = allocate(builder, writtenExtents(op, 0), op->type().element());
  for (const Use& use : op->uses()) {
    const Indices place =
        mapped(iota(count(shape)), [&](int64_t axis) { return Index(use.position() / strides[axis] % shape[axis]); });
    array = insertElement(builder, use.value(), array, place);
  }
  return {array};
}

}  // namespace

void addTensorShorthand(Context& context) {
  context.registerOp(terminatorOp("tensor.yield"));
  context.registerOp({.name = "tensor.pad",
                      .operands = atLeast(1),
                      .results = 1,
                      .verify = verifyPad,
                      .regions = 1,
                      .terminator = "tensor.yield",
                      .parse = parsePad,
                      .print = printPad,
                      .segments = padSegments,
                      .lower = lowerPad});
  context.registerOp({.name = "tensor.generate",
                      .operands = atLeast(0),
                      .results = 1,
                      .verify =
                          [](Op* op) {
                            requireSizes(op, 0);
                            requireElementRegion(op);
                          },
                      .regions = 1,
                      .terminator = "tensor.yield",
                      .parse = parseGenerate,
                      .print = printGenerate,
                      .lower =
                          [](Builder& builder, Op* op) {
                            return Values{castTo(builder, generate(builder, op, writtenExtents(op, 0)), op->type())};
                          }});
  context.registerOp({.name = "tensor.splat",
                      .operands = atLeast(1),
                      .results = 1,
                      .verify =
                          [](Op* op) {
                            requireSizes(op, 1);
                            requireType(op, "its value", op->operand(0).type(), op->type().element());
                          },
                      .parse = parseSplat,
                      .print = printSplat,
                      .lower =
                          [](Builder& builder, Op* op) {
                            const Value empty = allocate(builder, writtenExtents(op, 1), op->type().element());
                            return Values{castTo(builder,
                                                 buildNamed(builder, "linalg.fill", {op->operand(0)}, empty)->result(),
                                                 op->type())};
                          }});
  context.registerOp({.name = "tensor.from_elements",
                      .operands = atLeast(0),
                      .results = 1,
                      .format = "%* {} : r",
                      .verify = verifyFromElements,
                      .lower = lowerFromElements});
  context.registerOp({.name = "tensor.insert",
                      .operands = atLeast(2),
                      .results = 1,
                      .format = "% into % [ %* ] {} : t1",
                      .infer = [](const OpState& state) { return state.operands.at(1).type(); },
                      .verify =
                          [](Op* op) {
                            requireAccess(op, 1);
                            requireTypes(op, "its value and result", {op->operand(0).type(), op->type()},
                                         {op->operand(1).type().element(), op->operand(1).type()});
                          },
                      .updated = 1,
                      .lower =
                          [](Builder& builder, Op* op) {
                            return Values{
                                insertElement(builder, op->operand(0), op->operand(1), toIndices(op->operands(2)))};
                          }});
}

}  // namespace weft
