#include "passes/analysis/contiguity.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"

namespace weft {
namespace {

bool usesOnce(const AffineMap& map, int loop) {
  return std::ranges::count_if(map.results, [&](const AffineExpr& index) { return index.usesDim(loop); }) == 1;
}

bool stepsByOne(const AffineExpr& index, int loop) {
  return index.usesDim(loop) && !(index - AffineExpr::dim(loop)).usesDim(loop);
}

// The tensor in whose memory this one will lie.
Value firstDestination(Value tensor) {
  while (const auto op = Structured::match(tensor.definingOp())) tensor = op->outputs()[tensor.position()];
  return tensor;
}

// Also sees that whole rows of a dense array follow each other, which a type with `?` strides cannot say.
bool areContiguous(Value array, int first, int last) {
  if (array.type().isMemRef() ? isCollapsible(array.type(), {subrange(iota(last + 1), first)})
                              : !extractsSlice((array = firstDestination(array)).definingOp()))
    return true;
  const Op* view = array.definingOp();
  // An axis of extent 1 may have any stride, which a reshape passes over only where the type shows the 1.
  const auto hidesOne = [&](const Ints& sourceAxes) {
    return anyOf(subrange(iota(last + 1), first), [&](int64_t axis) {
      return array.type().shape()[axis] != 1 && view->operand(0).type().shape()[sourceAxes[axis]] == 1;
    });
  };
  if (view && view->has(kCast)) return !hidesOne(iota(last + 1)) && areContiguous(view->operand(0), first, last);
  if (view && view->has(kReshapes) && !expands(view)) {
    const Groups groups = groupsOf(view);
    return areContiguous(view->operand(0), static_cast<int>(groups[first].front()),
                         static_cast<int>(groups[last].back()));
  }
  if (!extractsSlice(view) || hidesOne(keptAxes(view))) return false;
  const Slice slice = Slice::of(view);
  const auto [from, to] = std::pair(static_cast<int>(keptAxes(view)[first]), static_cast<int>(keptAxes(view)[last]));
  for (int axis = from; axis <= to; ++axis) {
    if (slice.strides[axis] != 1 || (axis > from && findExtent(view->operand(0), axis) != slice.sizes[axis]))
      return false;
  }
  return areContiguous(view->operand(0), from, to);
}

}  // namespace

int axisWith(const AffineMap& map, int64_t loop) {
  const auto found =
      std::ranges::find_if(map.results, [&](const AffineExpr& index) { return index.usesDim(static_cast<int>(loop)); });
  return found == map.results.end() ? -1 : static_cast<int>(found - map.results.begin());
}

void sortByAxes(Ints& loops, const AffineMap& map) {
  std::ranges::stable_sort(loops, {}, [&](int64_t loop) {
    const int axis = axisWith(map, loop);
    return axis < 0 ? map.numResults() : axis;
  });
}

int lastLongAxis(Type array) {
  int axis = array.rank() - 1;
  while (axis > 0 && array.shape()[axis] == 1) --axis;
  return axis;
}

bool runsAlongLastAxis(const Structured& op, int operand, int64_t loop) {
  const int axis = lastLongAxis(op.op()->operand(operand).type());
  return axis >= 0 && op.maps()[operand].results[axis].usesDim(static_cast<int>(loop));
}

std::optional<int64_t> strideInBytes(Type array, const AffineMap& map, int loop) {
  Ints point(map.numDims, 0);
  const Ints origin = map.evaluate(point);
  point[loop] = 1;
  const Ints next = map.evaluate(point);
  int64_t total = 0;
  for (int axis = 0; axis < map.numResults(); ++axis) {
    const int64_t stride = array.layout().strides[axis];
    if (next[axis] != origin[axis] && stride == dynamic) return std::nullopt;
    total = wrappingAdd(total, wrappingMultiply(wrappingAdd(next[axis], wrappingMultiply(origin[axis], -1)), stride));
  }
  return wrappingMultiply(total, byteSize(array.dtype()));
}

int64_t panelWidth(const AffineMap& map, int loop) {
  if (map.results.empty() || map.results.back().terms().empty()) return 0;
  const AffineTerm& term = map.results.back().terms()[0];
  const int64_t width = term.isLeaf() ? 0 : term.operands[1].asConstant().value_or(0);
  const auto part = [&](AffineKind kind) { return AffineExpr::binary(kind, AffineExpr::dim(loop), width); };
  if (width <= 1 || map.results.back() != part(AffineKind::Mod)) return 0;
  const auto isPanel = [&](const AffineExpr& index) {
    return !index.usesDim(loop) || index == part(AffineKind::FloorDiv);
  };
  return std::all_of(map.results.begin(), map.results.end() - 1, isPanel) ? width : 0;
}

bool isUnitStride(Value array, const AffineMap& map, int loop) {
  const int axis = lastLongAxis(array.type());
  if (axis < 0 || (array.type().isMemRef() && array.type().layout().strides[axis] != 1)) return false;
  return panelWidth(map, loop) > 0 || (stepsByOne(map.results[axis], loop) && usesOnce(map, loop));
}

std::optional<AxisRun> axesToMerge(Value array, const AffineMap& map, int outer, int inner) {
  if (!map.usesDim(outer) && !map.usesDim(inner)) return AxisRun();
  const Shape& shape = array.type().shape();
  AxisRun run{.last = indexOf(map.dims(), inner)};
  run.first = run.last - 1;
  while (run.first >= 0 && shape[run.first] == 1 && !map.results[run.first].usesDim(outer)) --run.first;
  if (run.first < 0 || !usesOnce(map, outer) || !usesOnce(map, inner) || !stepsByOne(map.results[run.first], outer))
    return std::nullopt;
  // What else the outer index holds is scaled by the inner extent. One of the two has to be a constant.
  const bool isAffine = (map.results[run.first] - AffineExpr::dim(outer)).asConstant() || shape[run.last] != dynamic;
  return isAffine && areContiguous(array, run.first, run.last) ? std::optional(run) : std::nullopt;
}

bool canMerge(const Structured& op, int64_t outer, int64_t inner) {
  return allOf(iota(op.numInputs() + 1), [&](int operand) {
    return (operand < op.numInputs() && !op.reads(operand)) ||
           axesToMerge(op.op()->operand(operand), op.maps()[operand], static_cast<int>(outer), static_cast<int>(inner));
  });
}

bool isUnitStride(const Structured& op, int64_t operand, int64_t loop) {
  return isUnitStride(op.op()->operand(static_cast<int>(operand)), op.maps()[operand], static_cast<int>(loop));
}

}  // namespace weft
