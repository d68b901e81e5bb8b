#include "passes/transform/operand_maps.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/analysis/contiguity.h"

namespace weft {

OperandMaps OperandMaps::of(Builder& builder, const Structured& op) {
  OperandMaps nest{op.op()->operands(), op.maps(), op.extents(builder)};
  for (int input = 0; input < op.numInputs(); ++input) {
    if (!op.reads(input)) nest.maps[input].results.clear();
  }
  return nest;
}

bool OperandMaps::canMerge(int outer, int inner) const {
  return allOf(iota(count(arrays)), [&](int64_t at) { return axesToMerge(arrays[at], maps[at], outer, inner); });
}

void OperandMaps::merge(Builder& builder, int outer, int inner) {
  for (int at = 0; at < count(arrays); ++at) {
    const auto [first, last] = axesToMerge(arrays[at], maps[at], outer, inner).value();
    if (first < 0) continue;
    std::vector<AffineExpr>& indices = maps[at].results;
    Groups groups;
    for (int axis = 0; axis < count(indices); ++axis) {
      if (axis <= first || axis > last) groups.emplace_back();
      groups.back().push_back(axis);
    }
    const AffineExpr rest = indices[first] - AffineExpr::dim(outer);
    const int64_t length = arrays[at].type().shape()[last];
    if (rest != 0 && length != dynamic) indices[last] = indices[last] + rest * length;
    if (rest != 0 && length == dynamic) {
      Slice slice = Slice::whole(extentsOf(builder, arrays[at]));
      slice.offsets[first] = rest.asConstant().value();
      slice.sizes[first] = slice.sizes[first] - slice.offsets[first];
      arrays[at] = extractSlice(builder, arrays[at], slice);
    }
    indices.erase(indices.begin() + first, indices.begin() + last);
    arrays[at] = collapseShape(builder, arrays[at], groups);
  }
  extents[inner] = std::exchange(extents[outer], 1) * extents[inner];
}

void OperandMaps::dropOnes(Builder& builder) {
  for (int at = 0; at < count(arrays); ++at) {
    Ints kept = iota(maps[at].numResults());
    std::erase_if(kept, [&](int64_t axis) { return arrays[at].type().shape()[axis] == 1; });
    if (count(kept) == maps[at].numResults()) continue;
    arrays[at] = extractSlice(builder, arrays[at], Slice::whole(extentsOf(builder, arrays[at])), kept);
    maps[at].results = mapped(kept, [&](int64_t axis) { return maps[at].results[axis]; });
  }
}

}  // namespace weft
