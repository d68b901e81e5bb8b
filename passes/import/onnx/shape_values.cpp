// Arithmetic on shapes. A small array that comes from constants and extents is followed element by element, back
// through the primitives that built it, so that exported chains of Shape, Gather and Concat become index arithmetic.
#include <cmath>
#include <map>

#include "ir/dialects/arith.h"
#include "ir/dialects/array.h"
#include "ir/dialects/shapes.h"
#include "ir/limits.h"
#include "ir/ranges.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

Ints indexAt(int64_t position, const Shape& shape) {
  Ints index = shape;
  for (int axis = count(shape) - 1; axis >= 0; --axis) position /= std::exchange(index[axis], position % shape[axis]);
  return index;
}

int64_t positionOf(const Ints& index, const Shape& shape) {
  int64_t position = 0;
  for (int axis = 0; axis < count(shape); ++axis) position = position * shape[axis] + index[axis];
  return position;
}

class ElementTracer {
 public:
  /// With `readsData`, an element that cannot be traced any further is loaded at run time.
  ElementTracer(Builder& builder, Evaluator evaluate, bool readsData = false)
      : builder_(builder), evaluate_(evaluate), readsData_(readsData) {}

  std::optional<Values> elements(Value array) {
    if (!array.type().isStatic() || array.type().numElements() > limits::kUnrolledAtImport) return std::nullopt;
    const Values all = mapped(weft::iota(array.type().numElements()),
                              [&](int64_t at) { return element(array, indexAt(at, array.type().shape())); });
    return contains(all, Value()) ? std::nullopt : std::optional(all);
  }

 private:
  /// A signless scalar, or null.
  Value element(Value array, const Ints& index) {
    const Shape& shape = array.type().shape();
    const auto isInside = [&](int64_t axis) { return index[axis] >= 0 && index[axis] < shape[axis]; };
    if (depth_ > limits::kNesting || !allOf(weft::iota(count(shape)), isInside)) return {};
    const auto [entry, isNew] = known_.try_emplace({array.id(), index});
    ++depth_;
    if (isNew && array.definingOp()) entry->second = follow(array, index);
    --depth_;
    if (!entry->second && readsData_) entry->second = load(array, index);
    return entry->second;
  }

  using Step = Value (ElementTracer::*)(const Op*, const Ints&);
  struct Row {
    Name name;
    Step step;
  };

  Value follow(Value array, const Ints& index) {
    static constexpr Row kRows[] = {{"array.reindex", &ElementTracer::reindexed},
                                    {"array.concat", &ElementTracer::concatenated},
                                    {"array.gather", &ElementTracer::gathered},
                                    {"array.reduce", &ElementTracer::reduced},
                                    {"tensor.extract", &ElementTracer::gathered}};
    const Op* op = array.definingOp();
    const auto [entry, isNew] = constants_.try_emplace(array);
    if (isNew && (array.constant() || array.type().numElements() <= limits::kUnrolledAtImport))
      entry->second = evaluateConstant(array, evaluate_, limits::kEvaluatedSteps);
    if (const Attr constant = entry->second)
      return builder_.constant(
          Attr::number(signless(array.type().element()), constant.element(positionOf(index, array.type().shape()))));
    if (const Row* row = findNamed(kRows, op->name())) return (this->*row->step)(op, index);
    if (isElementwiseArrayOp(op)) return computed(op, index);
    if (extractsSlice(op)) return sliced(op, index);
    if (array.type().isIndex()) return array;
    const Type source = op->has(kView) ? op->operand(0).type() : array.type();
    if (!op->has(kView) || !source.isTensor() || !source.isStatic()) return {};
    return element(op->operand(0), indexAt(positionOf(index, array.type().shape()), source.shape()));
  }

  // An integer passes through one value of type `index`, which `asIndex` then finds behind each of its uses.
  Value load(Value array, const Ints& index) {
    const Type element = array.type().element();
    const Values at = materialize(builder_, {index.begin(), index.end()});
    const Value loaded =
        toSignless(builder_, array.type().isScalar() ? array : builder_.make("tensor.extract", Values{array} + at));
    if (!element.isInteger() || element.isBool()) return loaded;
    return convertNumber(builder_, convertNumber(builder_, loaded, element, builder_.indexType()), builder_.indexType(),
                         element);
  }

  Value stretched(Value operand, const Ints& index) {
    const Shape& shape = operand.type().shape();
    return element(operand, mapped(weft::iota(count(shape)), [&](int64_t axis) {
                     return shape[axis] == 1 ? 0 : index.end()[axis - count(shape)];
                   }));
  }

  Value reindexed(const Op* op, const Ints& index) {
    return element(op->operand(0), op->attr("map").map().evaluate(index));
  }

  Value concatenated(const Op* op, const Ints& index) {
    const int axis = normalizeAxis(op->intAttr("axis"), count(index));
    Ints within = index;
    for (Value part : op->operands()) {
      if (within[axis] < part.type().shape()[axis] || !part.type().isStatic()) return element(part, within);
      within[axis] -= part.type().shape()[axis];
    }
    return {};
  }

  Value gathered(const Op* op, const Ints& index) {
    return element(op->operand(0), mapped(op->operands(1), [&](Value at) {
                     const Value position = stretched(at, index);
                     return position ? position.constantInt().value_or(-1) : -1;
                   }));
  }

  Value sliced(const Op* op, const Ints& index) {
    const Slice slice = Slice::of(op);
    const Ints kept = keptAxes(op);
    return element(
        op->operand(0), mapped(weft::iota(count(slice.sizes)), [&](int64_t axis) {
          return (slice.offsets[axis] + slice.strides[axis] * (contains(kept, axis) ? index[indexOf(kept, axis)] : 0))
              .extent();
        }));
  }

  Value reduced(const Op* op, const Ints& /*index*/) {
    const Type source = op->operand(0).type();
    // Each term nests the total one level deeper.
    if (op->type().numElements() != 1 || !source.isStatic() || source.numElements() > limits::kNesting) return {};
    Value total;
    for (int64_t at = 0; at < source.numElements(); ++at) {
      const Value term = element(op->operand(0), indexAt(at, source.shape()));
      if (!term) return {};
      total = total ? buildElementwise(builder_, "array." + op->attr("combine").text(), {total, term},
                                       Types(2, source.element()))
                    : term;
    }
    return total;
  }

  Value computed(const Op* op, const Ints& index) {
    Values scalars = mapped(op->operands(), [&](Value operand) { return stretched(operand, index); });
    if (contains(scalars, Value())) return {};
    const Value result = buildScalarForm(builder_, op, scalars);
    const ScalarOp* test = result.definedBy("arith.cmpi") ? scalarOpOf(result.definingOp()) : nullptr;
    if (!test || test->name[0] == 'u') return result;
    // An extent is never -1, which is what exporters ask before they expand.
    const Index gap =
        asIndex(builder_, result.definingOp()->operand(0)) - asIndex(builder_, result.definingOp()->operand(1));
    const int64_t sign = isNeverNegative(gap - 1) ? 1 : isNeverNegative(-1 - gap) ? -1 : 0;
    return sign != 0 || gap == 0 ? compare(builder_, test->name, builder_.index(sign), builder_.index(0)) : result;
  }

  Builder& builder_;
  Evaluator evaluate_;
  bool readsData_;
  ValueMap<Attr> constants_;
  std::map<std::pair<uint32_t, Ints>, Value> known_;
  int depth_ = 0;
};

Index asIndex(Builder& builder, Value scalar, int reach) {
  if (scalar.type().isIndex()) return scalar;
  if (const auto constant = scalar.constantInt()) return *constant;
  const Op* op = scalar.definingOp();
  const ScalarOp* row = op && reach > 0 && bitWidth(scalar.type().dtype()) >= 32 ? op->def().scalar : nullptr;
  const auto operand = [&](int position) { return asIndex(builder, op->operand(position), reach - 1); };
  const bool resizes = row && row->form >= ScalarOp::Form::Widen && row->form <= ScalarOp::Form::ToOrFromIndex;
  if (resizes && bitWidth(op->operand(0).type().dtype()) >= 32) return operand(0);
  const Name name = row ? Name(row->name) : "";
  if (name == "arith.addi" || name == "arith.subi") return operand(0) + operand(1) * (name == "arith.addi" ? 1 : -1);
  if (name == "arith.muli") return operand(0) * operand(1);
  if (name == "arith.minsi" || name == "arith.maxsi")
    return (name == "arith.minsi" ? minOf : maxOf)(builder, {operand(0), operand(1)}, {});
  if (name == "arith.divsi" && isNeverNegative(operand(0)) && isNeverNegative(operand(1)))
    return operand(0).floorDiv(operand(1));
  return convertNumber(builder, scalar, scalar.type(), builder.indexType());
}

}  // namespace

Index asIndex(Builder& builder, Value scalar) { return asIndex(builder, scalar, 8); }

std::optional<Index> asWholeNumber(Builder& builder, Value scalar) {
  if (const Attr constant = scalar.constant()) {
    const double number = constant.scalar().asFloat();
    const bool isWhole = number == std::floor(number) && std::abs(number) < INT32_MAX;
    return isWhole ? std::optional<Index>(static_cast<int64_t>(number)) : std::nullopt;
  }
  const Op* conversion = scalar.definedBy("arith.sitofp");
  return conversion ? std::optional(asIndex(builder, conversion->operand(0))) : std::nullopt;
}

std::optional<Values> Node::knownElements(Expr x) const {
  return ElementTracer(scope_.builder(), surroundings_.evaluate).elements(x.value());
}

std::optional<Values> Node::elementsAtRunTime(Expr x) const {
  return ElementTracer(scope_.builder(), surroundings_.evaluate, true).elements(x.value());
}

// One tracer serves both, so that an element which both read is one value, and cancels.
std::pair<Indices, Indices> Node::bounds(int firstSlot, int secondSlot) const {
  ElementTracer tracer(scope_.builder(), surroundings_.evaluate, true);
  const auto integersOf = [&](int slot) {
    const auto elements = (*this)[slot].element().isFloat() ? std::nullopt : tracer.elements((*this)[slot].value());
    return elements ? mapped(*elements, [this](Value element) { return asIndex(scope_.builder(), element); })
                    : indices(slot);
  };
  return {integersOf(firstSlot), integersOf(secondSlot)};
}

}  // namespace weft::onnx
