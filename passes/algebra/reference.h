// Array references: which elements of a tensor a nest of loops reads, traced back through the ops that only move them.
#pragma once

#include "ir/dialects/structured.h"

namespace weft {

struct Reference {
  /// A tensor, or a scalar with a map without results.
  Value array;
  AffineMap map;
  /// So many of the first loops span a tile. The others have one trip in it.
  int numTileLoops = 0;

  bool uses(int loop) const { return map.usesDim(loop); }
  bool operator==(const Reference&) const = default;

  /// The longest blocks of the loop's trips that each stay on one element, as those under `i floordiv 32` do.
  int64_t periodIn(int loop, int64_t trips) const;
  /// Whether each tile reads a slice, which has an axis for each of its loops that the map uses.
  bool isSlice() const;
  /// The same elements in front of any transposes, broadcasts, reshapes and slices, as far as tiles stay slices.
  /// `visit` sees each array on the way.
  Reference traced(FunctionRef<void(Value)> visit = [](Value) {}) const;
  /// What the elementwise op that gives the array reads, for each of its inputs. Nothing unless all are slices.
  std::optional<std::vector<Reference>> inputsOfProducer() const;
  /// The same, traced, if that op is this scalar op and no more. Else empty.
  std::vector<Reference> operandsIf(std::string_view scalarOp) const;
};

using References = std::vector<Reference>;

/// The scalar op that gives the array, if it is all of an elementwise op and takes the inputs in order.
const Op* scalarOpBehind(Value array);
/// A `linalg.generic` over those of the loops that the references use. Any that the output lacks are reductions.
Op* buildOver(Builder& builder, const Indices& extents, const References& inputs, const Reference& output,
              FunctionRef<Value(const Values&)> body);
/// The same, elementwise into a new array whose axes are these loops.
Reference tabulate(Builder& builder, const Indices& extents, const References& inputs, const Ints& loops, Type element,
                   FunctionRef<Value(const Values&)> body);
/// The same, but the elementwise ops behind the inputs are computed in the body, which reads what they read.
Reference tabulateFused(Builder& builder, const Indices& extents, const References& inputs, const Ints& loops,
                        Type element, FunctionRef<Value(const Values&)> body);

}  // namespace weft
