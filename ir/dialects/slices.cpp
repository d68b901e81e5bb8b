// The ops that extract, insert and view slices.
#include "ir/dialects/dialects.h"
#include "ir/dialects/shapes.h"

namespace weft {
namespace {

constexpr const char* kLists[] = {"static_offsets", "static_sizes", "static_strides"};

bool isInsertion(std::string_view name) { return name.ends_with("insert_slice"); }
int numArrays(const Op* op) { return isInsertion(op->name()) ? 2 : 1; }
Type partType(const Op* op) { return isInsertion(op->name()) ? op->operand(0).type() : op->type(); }

int64_t times(int64_t left, int64_t right) {
  if (left == 0 || right == 0) return 0;
  return left == dynamic || right == dynamic ? dynamic : checkedMultiply(left, right).value_or(dynamic);
}

Layout layoutOfPart(Type whole, const Ints& offsets, const Ints& strides, const Ints& kept) {
  const Layout source = whole.layout();
  Layout part{mapped(kept, [&](int64_t axis) { return times(source.strides[axis], strides[axis]); }), source.offset};
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const int64_t step = times(source.strides[axis], offsets[axis]);
    part.offset = step == dynamic || part.offset == dynamic ? dynamic : checkedAdd(part.offset, step).value_or(dynamic);
  }
  return part;
}

void parseSlice(OpParser& parser, OpState& state) {
  const bool inserts = isInsertion(state.def->name);
  state.operands = {parser.operand()};
  if (inserts) {
    parser.expect("into");
    state.operands.push_back(parser.operand());
  }
  for (const char* list : kLists) {
    state.setAttr(list, Attr::intArray(Type::of(parser.context(), DType::I64), parser.mixedList(state)));
  }
  parser.attributes(state);
  parser.expect(":");
  state.operands[0] = parser.typed(state.operands[0]);
  parser.expect(inserts ? "into" : "to");
  if (inserts) state.operands[1] = parser.typed(state.operands[1]);
  if (state.def->results.most > 0) state.resultTypes = {inserts ? state.operands[1].type() : parser.type()};
}

void printSlice(OpPrinter& printer, Op* op) {
  int next = numArrays(op);
  const bool inserts = next == 2;
  printer << " " << op->operand(0);
  if (inserts) printer << " into " << op->operand(1);
  for (const char* list : kLists) {
    if (list != kLists[0]) printer << " ";
    printer.mixedList(op->attr(list).ints(), op, next);
  }
  printer.attributes(op, {kLists[0], kLists[1], kLists[2]});
  printer << " : " << op->operand(0).type() << (inserts ? " into " : " to ")
          << (inserts ? op->operand(1).type() : op->type());
}

Ints sliceSegments(Op* op) {
  Ints segments(numArrays(op), 1);
  for (const char* list : kLists) segments.push_back(std::ranges::count(op->attr(list).ints(), dynamic));
  return segments;
}

void verifyInBounds(const Op* op, Type whole, int axis) {
  const auto [offset, size, stride] =
      std::tuple(op->attr(kLists[0]).ints()[axis], op->attr(kLists[1]).ints()[axis], op->attr(kLists[2]).ints()[axis]);
  require(size == dynamic || size >= 0, op, "has the negative size {}", size);
  require(offset == dynamic || offset >= 0, op, "has the negative offset {}", offset);
  require(stride != 0 || !isInsertion(op->name()), op, "would write an element twice with the stride 0");
  const int64_t extent = whole.shape()[axis];
  if (contains(Ints{offset, size, stride, extent}, dynamic) || size == 0) return;
  const int64_t last = checkedAdd(offset, checkedMultiply(size - 1, stride).value_or(INT64_MAX)).value_or(INT64_MAX);
  require(offset < extent && last >= 0 && last < extent, op, "is out of bounds: it reaches index {} on axis {} of {}",
          offset < extent ? last : offset, axis, whole);
}

void verifySlice(Op* op) {
  const Type whole = slicedArray(op).type();
  const Type part = partType(op);
  requireArray(op, whole);
  requireArray(op, part);
  for (const char* list : kLists) {
    const int given = count(op->intsAttr(list));
    require(given == whole.rank(), op, "needs {} {} for {}, but has {}", whole.rank(), std::string_view(list).substr(7),
            whole, given);
  }
  const Ints segments = sliceSegments(op);
  require(op->numOperands() == std::reduce(segments.begin(), segments.end()), op, "has the wrong number of operands");
  requireIndices(op, op->operands(numArrays(op)));
  for (int axis = 0; axis < whole.rank(); ++axis) checkValues([&] { verifyInBounds(op, whole, axis); });

  const Ints& sizes = op->attr(kLists[1]).ints();
  const Ints kept = keptAxes(op);
  const bool dropsOnlyOnes =
      allOf(iota(whole.rank()), [&](int64_t axis) { return contains(kept, axis) || sizes[axis] == 1; });
  require(count(kept) == part.rank() && dropsOnlyOnes && part.element() == whole.element(), op,
          "picks [{}] elements of {}, which is not {}", join(sizes), whole, part);
  if (op->is("tensor.insert_slice")) requireType(op, "its result", op->type(), whole);
  if (!whole.isMemRef()) return;

  const Layout actual = layoutOfPart(whole, op->attr(kLists[0]).ints(), op->attr(kLists[2]).ints(), kept);
  const Layout claimed = part.layout();
  const auto holds = [](int64_t claim, int64_t fact) { return claim == fact || claim == dynamic; };
  const bool stridesHold = allOf(iota(part.rank()), [&](int64_t axis) {
    return part.shape()[axis] == 1 || holds(claimed.strides[axis], actual.strides[axis]);
  });
  if (!stridesHold || !holds(claimed.offset, actual.offset)) {
    require(false, op, "gives {}, not {}", Type::memref(part.shape(), part.element(), actual), part);
  }
}

// Equal types would not prove it, since two strides that are both `?` may differ.
bool takesAll(const Slice& slice, Type whole) {
  return whole.isStatic() && slice == Slice::whole({whole.shape().begin(), whole.shape().end()});
}

Folded foldSlice(Op* op) {
  const Type whole = slicedArray(op).type();
  return partType(op) == whole && takesAll(Slice::of(op), whole) ? op->operand(0) : Value();
}

NamedAttrs listsOf(Builder& builder, const Slice& slice, Values& operands) {
  return {{kLists[0], mixedAttr(builder, slice.offsets, operands)},
          {kLists[1], mixedAttr(builder, slice.sizes, operands)},
          {kLists[2], mixedAttr(builder, slice.strides, operands)}};
}

}  // namespace

Slice Slice::of(const Op* op) {
  int next = numArrays(op);
  return {mixedIndices(op, kLists[0], next), mixedIndices(op, kLists[1], next), mixedIndices(op, kLists[2], next)};
}

Slice Slice::whole(const Indices& extents) { return {Indices(extents.size(), 0), extents, Indices(extents.size(), 1)}; }

Value slicedArray(const Op* op) { return op->operand(numArrays(op) - 1); }

Ints keptAxes(const Op* op) {
  const Ints& sizes = op->attr(kLists[1]).ints();
  const Shape& shape = partType(op).shape();
  Ints kept;
  for (int axis = 0; axis < count(sizes); ++axis) {
    if (kept.size() < shape.size() && sizes[axis] == shape[kept.size()]) kept.push_back(axis);
  }
  return kept;
}

Value extractSlice(Builder& builder, Value array, const Slice& slice, const std::optional<Ints>& kept) {
  const Type whole = array.type();
  const Ints axes = kept.value_or(iota(whole.rank()));
  Values operands = {array};
  const NamedAttrs lists = listsOf(builder, slice, operands);
  const Shape shape = mapped(axes, [&](int64_t axis) { return lists[1].value.ints()[axis]; });
  if (whole.isTensor())
    return builder.make("tensor.extract_slice", operands, Type::tensor(shape, whole.element()), lists);
  if (count(axes) == whole.rank() && takesAll(slice, whole)) return array;
  const Layout layout = layoutOfPart(whole, lists[0].value.ints(), lists[2].value.ints(), axes);
  return builder.make("memref.subview", operands, Type::memref(shape, whole.element(), layout), lists);
}

Value insertSlice(Builder& builder, Value part, Value array, const Slice& slice) {
  Values operands = {part, array};
  const NamedAttrs lists = listsOf(builder, slice, operands);
  if (part.type().rank() == array.type().rank()) {
    operands[0] = castTo(builder, part, Type::tensor(lists[1].value.ints(), part.type().element()));
  }
  return builder.make("tensor.insert_slice", operands, array.type(), lists);
}

void addSliceOps(Context& context) {
  for (std::string_view name : {"tensor.extract_slice", "tensor.insert_slice", "memref.subview"}) {
    const bool inserts = name == "tensor.insert_slice";
    context.registerOp({.name = std::string(name),
                        .operands = atLeast(inserts ? 2 : 1),
                        .results = 1,
                        .traits = kSlices | (inserts ? 0U : kView),
                        .verify = verifySlice,
                        .fold = foldSlice,
                        .parse = parseSlice,
                        .print = printSlice,
                        .segments = sliceSegments,
                        .updated = inserts ? 1 : -1});
  }
  context.registerOp({.name = "tensor.parallel_insert_slice",
                      .operands = atLeast(2),
                      .effect = Effect::Writes,
                      .verify =
                          [](Op* op) {
                            require(op->parentOp()->is("scf.forall.in_parallel"), op,
                                    "must stand in scf.forall.in_parallel");
                            verifySlice(op);
                          },
                      .parse = parseSlice,
                      .print = printSlice,
                      .segments = sliceSegments});
}

}  // namespace weft
