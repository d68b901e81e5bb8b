// The attributes of a sliding window, as convolutions and pools share them.
#pragma once

#include "passes/import/onnx/node.h"

namespace weft::onnx {

/// A window that slides along all axes but the first two.
struct Window : Sliding {
  Indices sizes;

  int numAxes() const { return count(sizes); }
  Index span(int axis) const { return (sizes[axis] - 1) * dilations[axis] + 1; }
};

/// An attribute with this many numbers, none below `otherwise`, which is also their default.
Ints listOf(const Node& node, Name name, int length, int64_t otherwise);
/// With the padding that `pads` gives, or none under VALID.
Window windowOf(const Node& node, Expr x, const Indices& sizes);
/// The same, with the padding that SAME_UPPER or SAME_LOWER asks for.
Window paddedWindow(const Node& node, Expr x, const Indices& sizes);

}  // namespace weft::onnx
