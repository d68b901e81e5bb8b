#include "ir/dialects/shapes.h"

#include <map>

#include "ir/dialects/loops.h"
#include "ir/dialects/structured.h"
#include "ir/support.h"

namespace weft {
namespace {

// What one query has found out about loops and branches, since each one's answer may rest on the last one's.
struct Known {
  ValueMap<bool> keepsExtents;
  ValueMap<std::map<int, std::optional<Index>>> agreed;
};
bool keepsExtents(Value loopResult, Known& known);

// The value that this one has the extent of the axis from, or null.
Value shapeSource(Value array, int axis, Known& known) {
  const Op* op = array.definingOp();
  if (const Use* destination = destinationOf(array)) {
    const bool mayChange = destination->user()->has(kSequential) && !(op && keepsExtents(array, known));
    return mayChange ? Value() : destination->value();
  }
  if (op && op->is("tensor.concat") && op->intAttr("dim") != axis) return op->operand(0);
  if (!op || !op->has(kCast)) return {};
  const Type source = op->operand(0).type();
  return source.kind() == array.type().kind() && compatible(source.shape(), array.type().shape()) ? op->operand(0)
                                                                                                  : Value();
}

// The position among an allocation's operands of its first size, or -1 for any other op.
int firstSizeOperand(const Op* op) { return op->has(kAllocates) ? 0 : op->is("memref.view") ? 2 : -1; }

bool computesExtents(const Op* op) {
  return op && (firstSizeOperand(op) >= 0 || op->has(kSlices) || op->has(kReshapes) || op->is("tensor.concat"));
}

// Dim ops stand right behind the definition of their array, where all later queries find and share them.
std::optional<Index> sharedDim(Builder* builder, Value array, int axis) {
  Op* first = array.definingOp() ? array.definingOp()->next() : array.region()->front();
  const Op* end = builder ? builder->insertionPoint() : nullptr;
  for (Op* op = first; op && op != end && (op->has(kConstant) || op->has(kGivesExtent)); op = op->next()) {
    if (op->has(kGivesExtent) && op->operand(0) == array && op->operand(1).constantInt() == axis) return op->result();
  }
  if (!builder) {
    for (const Use* use : array.uses()) {
      if (use->user()->has(kGivesExtent) && use->user()->operand(1).constantInt() == axis) return use->user()->result();
    }
    return std::nullopt;
  }
  Value extent;
  builder->excursion([&] {
    first ? builder->insertBefore(first) : builder->insertAtEnd(*array.region());
    extent = builder->make(array.type().isTensor() ? "tensor.dim" : "memref.dim", {array, builder->index(axis)});
  });
  return extent;
}

std::optional<Index> traceExtent(Builder* builder, Value array, int axis, Known& known);

// The first value in the chain that has this extent.
Value shapeOrigin(Value array, int axis, Known& known) {
  while (array.type().shape()[axis] == dynamic) {
    const Value source = shapeSource(array, axis, known);
    if (!source) break;
    array = source;
  }
  return array;
}

bool isDefinedBefore(Value value, const Op* op) {
  const Op* beside = op->ancestorIn(value.region());
  return beside && (!value.definingOp() || value.definingOp()->isBefore(beside));
}

// The extent of a branch's result, where it was settled before and every way gives the same. The branches that it rests
// on are settled first, so that long chains cause no recursion.
std::optional<Index> agreedExtent(Value array, int axis, Known& known) {
  const auto isBranch = [](Value value) { return value.definingOp() && value.definingOp()->has(kBranches); };
  const auto isOpen = [&](Value value) { return isBranch(value) && !known.agreed[value].contains(axis); };
  for (Values pending = {array}; isOpen(array);) {
    const Value result = pending.back();
    const Op* op = result.definingOp();
    const Values ways = mapped(op->regions(), [&](const Region* region) {
      return shapeOrigin(region->back()->operand(result.position()), axis, known);
    });
    if (const auto open = std::ranges::find_if(ways, isOpen); open != ways.end()) {
      pending.push_back(*open);
      continue;
    }
    const auto extents = mapped(ways, [&](Value way) { return traceExtent(nullptr, way, axis, known); });
    const bool agree = extents[0] && std::ranges::count(extents, extents[0]) == count(extents);
    const bool isSettled =
        agree && allOf(extents[0]->operands(), [&](Value value) { return isDefinedBefore(value, op); });
    known.agreed[result][axis] = isSettled ? extents[0] : std::nullopt;
    pending.pop_back();
  }
  return isBranch(array) ? known.agreed[array][axis] : std::nullopt;
}

// Without a builder it creates nothing, and may then give nothing.
std::optional<Index> traceExtent(Builder* builder, Value array, int axis, Known& known) {
  array = shapeOrigin(array, axis, known);
  const Shape& shape = array.type().shape();
  if (shape[axis] != dynamic) return shape[axis];
  if (auto agreed = agreedExtent(array, axis, known)) return agreed;
  if (!computesExtents(array.definingOp())) return sharedDim(builder, array, axis);

  const Op* op = array.definingOp();
  if (op->has(kSlices)) return Slice::of(op).sizes[keptAxes(op)[axis]];
  if (op->has(kReshapes) && expands(op)) return expandedExtents(op)[axis];
  if (const int first = firstSizeOperand(op); first >= 0)
    return op->operand(first + static_cast<int>(std::count(shape.begin(), shape.begin() + axis, dynamic)));
  std::optional<Index> total = op->has(kReshapes) ? 1 : 0;
  for (int64_t part : op->has(kReshapes) ? Ints(groupsOf(op)[axis]) : Ints()) {
    const auto extent = traceExtent(builder, op->operand(0), static_cast<int>(part), known);
    total = total && extent ? std::optional(*total * *extent) : std::nullopt;
  }
  for (Value part : op->has(kReshapes) ? Values() : op->operands()) {
    // A part that is a concatenation itself is left to a dim op, so that long chains cause no recursion.
    const auto extent =
        part.definedBy("tensor.concat") ? sharedDim(builder, part, axis) : traceExtent(builder, part, axis, known);
    total = total && extent ? std::optional(*total + *extent) : std::nullopt;
  }
  return total;
}

// Whether a check in the region has both indices equal.
bool areCheckedEqual(const Region& region, const Index& left, const Index& right) {
  for (const Op* op : region) {
    const Op* test = op->def().effect == Effect::Checks ? op->operand(0).definedBy("arith.cmpi") : nullptr;
    if (test && scalarOpOf(test)->name == "eq" &&
        std::ranges::is_permutation(toIndices(test->operands()), Indices{left, right}))
      return true;
  }
  return false;
}

// Arrays that only change places keep their extents if they all start with the same.
bool rotatesEqualExtents(Loop loop, int position, int axis, Known& known) {
  const Ints sources = rotationOf(loop);
  const auto extentAt = [&](int64_t at) { return traceExtent(nullptr, loop.inits()[at], axis, known); };
  for (int64_t at = position; sources[at] >= 0; at = sources[at]) {
    Value source = loop.yielded()[at];
    while (source && source != loop.carried()[sources[at]]) source = shapeSource(source, axis, known);
    if (!source ||
        (loop.inits()[at] != loop.inits()[position] && (!extentAt(at) || extentAt(at) != extentAt(position))))
      return false;
    if (sources[at] == position) return true;
  }
  return false;
}

bool keepsExtent(Loop loop, int position, int axis, Known& known) {
  const Value carried = loop.carried()[position];
  const Value yielded = loop.yielded()[position];
  Value source = yielded;
  while (source && source != carried && carried.type().shape()[axis] == dynamic)
    source = shapeSource(source, axis, known);
  if (source || rotatesEqualExtents(loop, position, axis, known)) return true;
  const auto next = traceExtent(nullptr, yielded, axis, known);
  return next && anyOf(Values{carried, loop.initOf(carried)}, [&](Value start) {
           const auto present = traceExtent(nullptr, start, axis, known);
           return present && (*next == *present || areCheckedEqual(loop.body(), *next, *present));
         });
}

bool keepsExtents(Value loopResult, Known& known) {
  if (const auto found = known.keepsExtents.find(loopResult); found != known.keepsExtents.end()) return found->second;
  const bool keeps = allOf(iota(loopResult.type().rank()), [&](int64_t axis) {
    return keepsExtent(Loop(loopResult.definingOp()), loopResult.position(), static_cast<int>(axis), known);
  });
  return known.keepsExtents[loopResult] = keeps;
}

}  // namespace

bool isExtentKnownEarlier(Value array, int axis) {
  Known known;
  return array.type().shape()[axis] != dynamic || shapeSource(array, axis, known) ||
         computesExtents(array.definingOp()) || agreedExtent(array, axis, known);
}

Index extentOf(Builder& builder, Value array, int axis) {
  Known known;
  return traceExtent(&builder, array, axis, known).value();
}

std::optional<Index> findExtent(Value array, int axis) {
  Known known;
  return traceExtent(nullptr, array, axis, known);
}

bool keepsExtents(Value loopResult) {
  Known known;
  return keepsExtents(loopResult, known);
}

Indices extentsOf(Builder& builder, Value array) {
  return mapped(iota(array.type().rank()),
                [&](int64_t axis) { return extentOf(builder, array, static_cast<int>(axis)); });
}

Value allocate(Builder& builder, const Indices& extents, Type element, std::string_view opName) {
  Values sizes;
  const Shape shape = mixedAttr(builder, extents, sizes).ints();
  const Type type = opName == "tensor.empty" ? Type::tensor(shape, element) : Type::memref(shape, element);
  return builder.create(opName, sizes, {type})->result();
}

Value castTo(Builder& builder, Value array, Type type) {
  if (array.type() == type) return array;
  if (!compatible(array.type(), type) && array.type().isArray() && type.isArray()) {
    fail(builder.location(), "a value of type {} cannot be used as {}", array.type(), type);
  }
  return builder.make(type.isMemRef() ? "memref.cast" : "tensor.cast", {array}, type).namedAfter(array);
}

Value underlying(Value value) {
  while (value.definingOp() && value.definingOp()->has(kView)) value = value.definingOp()->operand(0);
  return value;
}

bool usesOuterStack(Op* op) {
  const auto isOnOuterStack = [&](Value value) {
    return underlying(value).definedBy("memref.alloca") && !op->defines(underlying(value));
  };
  return anyOf(op->collect(), [&](const Op* inner) { return anyOf(inner->operands(), isOnOuterStack); });
}

Value withoutCasts(Value tensor) {
  while (tensor.definedBy("tensor.cast")) tensor = tensor.definingOp()->operand(0);
  return tensor;
}

int normalizeAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) fail("there is no axis {} in an array of rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Type concatenatedType(const Types& parts, int64_t axis) {
  const Type first = parts.at(0);
  for (Type part : parts) {
    if (!part.isTensor()) fail("only ranked tensors can be joined, not {}", part);
    if (part.element() != first.element()) fail("cannot join {} and {}; convert one with array.cast", first, part);
    if (part.rank() != first.rank()) fail("cannot join {} and {}, whose ranks differ", first, part);
  }
  const int along = normalizeAxis(axis, first.rank());
  Shape shape = first.shape();
  for (Type part : subrange(parts, 1)) {
    for (int at = 0; at < first.rank(); ++at) {
      const int64_t extent = part.shape()[at];
      if (at == along) {
        shape[at] = extent == dynamic || shape[at] == dynamic ? dynamic : product({shape[at] + extent});
      } else if (!compatible(shape[at], extent)) {
        fail("cannot join {} and {} along axis {}: on axis {} the extents {} and {} differ", first, part, along, at,
             shape[at], extent);
      } else if (extent != dynamic) {
        shape[at] = extent;
      }
    }
  }
  return Type::tensor(shape, first.element());
}

Indices mixedIndices(const Op* op, std::string_view attr, int& next) {
  return mapped(op->attr(attr).ints(),
                [&](int64_t number) { return number == dynamic ? Index(op->operand(next++)) : Index(number); });
}

Attr mixedAttr(Builder& builder, const Indices& indices, Values& operands) {
  // A negative constant stays an operand: as an extent it is an error only if the op is reached.
  Ints numbers = mapped(indices, [](const Index& index) { return index.extent() < 0 ? dynamic : index.extent(); });
  for (size_t at = 0; at < indices.size(); ++at) {
    if (numbers[at] == dynamic) operands.push_back(indices[at].materialize(builder));
  }
  return Attr::intArray(builder.type(DType::I64), numbers);
}

}  // namespace weft
