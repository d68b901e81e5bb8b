// Copies of one block of a contraction's operands, in the order that its microkernel reads them.
#pragma once

#include "passes/vector/microkernel.h"

namespace weft {

/// `panels[j / width][k...][j % width] = b[k..., j]`
Value packColumns(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place, int input);

/// Memory for one panel of the streamed operand.
Value allocatePanel(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place);
/// Panels for one block of the nest's `decoded` value.
Value allocateDecoded(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place);

}  // namespace weft
