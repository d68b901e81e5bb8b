// What the array ops mean, written apart from their lowering so that each can check the other.
#include <cmath>

#include "ir/dialects/array.h"
#include "ir/dialects/shapes.h"
#include "runtime/interpreter/machine.h"

namespace weft {
namespace {

/// The first `rank` axes of an operand, aligned with the end of a longer shape. Only a static 1 stretches.
struct Stretched {
  Value value;
  int rank;

  void widen(Machine& machine, const Op* op, Shape& shape) const {
    if (rank > count(shape)) shape.insert(shape.begin(), rank - shape.size(), dynamic);
    for (int axis = 0; axis < rank; ++axis) {
      if (value.type().shape()[axis] == 1) continue;
      int64_t& joint = shape[shape.size() - rank + axis];
      if (joint != dynamic) requireSameExtent(op, joint, machine.view(value).shape[axis]);
      joint = machine.view(value).shape[axis];
    }
  }

  Ints indexFor(const Ints& point, int numAxes) const {
    return mapped(iota(rank),
                  [&](int64_t axis) { return value.type().shape()[axis] == 1 ? 0 : point[numAxes - rank + axis]; });
  }
};

Shape jointShape(Machine& machine, const Op* op, const std::vector<Stretched>& operands) {
  Shape shape;
  for (const Stretched& operand : operands) operand.widen(machine, op, shape);
  std::ranges::replace(shape, dynamic, 1);
  return shape;
}

/// Adds or multiplies in double or in wrapping integers.
struct Total {
  DType type;
  Element sum;

  void combine(Element term, bool multiplies) {
    const auto [a, b] = std::pair(sum.value, term.value);
    sum.value = isFloat(type) ? Scalar::ofFloat(multiplies ? a.asFloat() * b.asFloat() : a.asFloat() + b.asFloat())
                              : Scalar::ofInt((multiplies ? wrappingMultiply : wrappingAdd)(a.asInt(), b.asInt()));
    if (term.unwritten) sum.unwritten = term.unwritten;
  }
};

void runMatmul(Machine& machine, Op* op) {
  const Stretched left{op->operand(0), std::max(0, op->operand(0).type().rank() - 2)};
  const Stretched right{op->operand(1), std::max(0, op->operand(1).type().rank() - 2)};
  const Shape& rows = machine.view(left.value).shape;
  const Shape& columns = machine.view(right.value).shape;
  requireSameExtent(op, rows.back(), columns[right.rank]);
  Shape shape = jointShape(machine, op, {left, right});
  const int numBatchAxes = count(shape);
  if (rows.size() > 1) shape.push_back(rows[left.rank]);
  if (columns.size() > 1) shape.push_back(columns.back());
  machine.give(op, machine.tabulate(op, shape, [&](const Ints& point) {
    Ints a = left.indexFor(point, numBatchAxes) + (rows.size() > 1 ? Ints{point[numBatchAxes], 0} : Ints{0});
    Ints b = right.indexFor(point, numBatchAxes) + (columns.size() > 1 ? Ints{0, point.back()} : Ints{0});
    Total total{op->type().dtype(), {}};
    for (int64_t k = 0; k < rows.back(); ++k) {
      a.back() = b[right.rank] = k;
      Total term{total.type, machine.elementOf(op, left.value, a)};
      term.combine(machine.elementOf(op, right.value, b), true);
      total.combine(term.sum, false);
    }
    return total.sum;
  }));
}

bool isBetter(Scalar candidate, Scalar best, DType type, bool wantsLeast) {
  if (isFloat(type) && (std::isnan(candidate.asFloat()) || std::isnan(best.asFloat())))
    return !std::isnan(best.asFloat());
  const auto [low, high] = wantsLeast ? std::pair(candidate, best) : std::pair(best, candidate);
  if (isFloat(type)) return low.asFloat() < high.asFloat();
  return isUnsigned(type) ? static_cast<uint64_t>(low.asInt()) < static_cast<uint64_t>(high.asInt())
                          : low.asInt() < high.asInt();
}

Element reduceTerms(const Op* op, const std::vector<Element>& terms) {
  const DType type = op->operand(0).type().dtype();
  if (op->name().ends_with("min") || op->name().ends_with("max")) {
    size_t best = 0;
    for (size_t at = 0; at < terms.size(); ++at) {
      if (isBetter(requireWritten(terms[at]), terms[best].value, type, op->name().ends_with("min"))) best = at;
    }
    return op->name().starts_with("array.arg") ? Element{Scalar::ofInt(static_cast<int64_t>(best))} : terms[best];
  }
  const bool multiplies = op->is("array.reduce_prod");
  Total total{type, {Scalar::of(multiplies ? 1 : 0, type)}};
  for (Element term : terms) total.combine(term, multiplies);
  if (op->is("array.reduce_mean"))
    total.sum.value = Scalar::ofFloat(total.sum.value.fitted(type).asFloat() / static_cast<double>(terms.size()));
  return total.sum;
}

void runReduction(Machine& machine, Op* op) {
  const Shape& whole = machine.view(op->operand(0)).shape;
  const Ints axes = reducedAxes(op->attrs(), count(whole));
  Ints kept = iota(count(whole));
  std::erase_if(kept, [&](int64_t axis) { return contains(axes, axis) && !keepsDims(op->attrs()); });
  const Shape reduced = mapped(axes, [&](int64_t axis) { return whole[axis]; });
  require(!contains(reduced, 0) || !(op->name().ends_with("min") || op->name().ends_with("max")), op,
          "needs an element to pick, but an axis is empty");
  machine.give(op,
               machine.tabulate(op, mapped(kept, [&](int64_t axis) { return contains(axes, axis) ? 1 : whole[axis]; }),
                                [&](const Ints& point) {
                                  Ints index(whole.size());
                                  for (int at = 0; at < count(kept); ++at) index[kept[at]] = point[at];
                                  std::vector<Element> terms;
                                  forEachIndex(reduced, [&](const Ints& within) {
                                    for (int at = 0; at < count(axes); ++at) index[axes[at]] = within[at];
                                    terms.push_back(machine.elementOf(op, op->operand(0), index));
                                  });
                                  return reduceTerms(op, terms);
                                }));
}

void runTranspose(Machine& machine, Op* op) {
  const Strided& source = machine.view(op->operand(0));
  const Ints permutation = permutationOf(op->attrs(), source.rank());
  const auto permuted = [&](const Ints& list) { return mapped(permutation, [&](int64_t axis) { return list[axis]; }); };
  requireShape(op, permuted(source.shape), op->type());
  machine.give(op,
               Strided{source.buffer, source.type, source.offset, permuted(source.shape), permuted(source.strides)});
}

void runReshape(Machine& machine, Op* op) {
  Strided result = machine.memory().copyOf(op, machine.view(op->operand(0)));
  const int64_t total = product(result.shape);
  result.shape = op->type().shape();
  const int64_t known = product(mapped(result.shape, [](int64_t extent) { return extent == dynamic ? 1 : extent; }));
  std::ranges::replace(result.shape, dynamic, floorDiv(total, known));
  if (product(result.shape) != total) fail("cannot reshape {} to {}", counted(total, "element"), op->type());
  result.strides = Layout::rowMajor(result.shape).strides;
  machine.give(op, result);
}

constexpr Meaning kMeanings[] = {
    {"array.matmul", runMatmul},
    {"array.transpose", runTranspose},
    {"array.reshape", runReshape},
    {"array.reduce_sum", runReduction},
    {"array.reduce_prod", runReduction},
    {"array.reduce_mean", runReduction},
    {"array.reduce_min", runReduction},
    {"array.reduce_max", runReduction},
    {"array.argmin", runReduction},
    {"array.argmax", runReduction},
    {"array.concat", [](Machine& machine, Op* op) { runConcat(machine, op, op->attr("axis").scalar().asInt()); }},
};

}  // namespace

std::span<const Meaning> arrayMeanings() { return kMeanings; }

void runConcat(Machine& machine, Op* op, int64_t axis) {
  const int along = normalizeAxis(axis, op->type().rank());
  Shape shape = machine.view(op->operand(0)).shape;
  for (Value part : op->operands(1)) {
    const Shape& extents = machine.view(part).shape;
    for (int at = 0; at < count(shape); ++at) {
      if (at != along) requireSameExtent(op, shape[at], extents[at]);
    }
    shape[along] += extents[along];
  }
  requireShape(op, shape, op->type());
  const Strided result = machine.memory().allocate(op, op->type().dtype(), shape);
  Strided slice = result;
  for (Value part : op->operands()) {
    slice.shape = machine.view(part).shape;
    machine.memory().copy(op, machine.view(part), slice);
    slice.offset += slice.shape[along] * slice.strides[along] * byteSize(slice.type);
  }
  machine.give(op, result);
}

void runElementwiseArrayOp(Machine& machine, Op* op) {
  const Region& scalarForm = machine.scalarFormOf(op);
  const auto operands = mapped(op->operands(), [](Value operand) { return Stretched{operand, operand.type().rank()}; });
  Data elements(operands.size());
  const auto compute = [&](const Ints& point) {
    for (int at = 0; at < count(operands); ++at) {
      Element& element = elements[at].element =
          machine.elementOf(op, operands[at].value, operands[at].indexFor(point, count(point)));
      element.value = element.value.fitted(scalarForm.argument(at).type().dtype());
    }
    const Element result = machine.run(scalarForm, elements)[0].element;
    return Element{result.value.fitted(op->type().dtype()), result.unwritten};
  };
  machine.give(op, op->type().isScalar() ? Datum(compute({}))
                                         : machine.tabulate(op, jointShape(machine, op, operands), compute));
}

}  // namespace weft
