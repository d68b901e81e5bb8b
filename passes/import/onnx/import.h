// What the reader of .onnx files and the importer of `onnx.` ops agree on. Names follow onnx-mlir's where it has one.
#pragma once

#include "ir/dialects/func.h"

namespace weft::onnx {

/// On a function: the version of its ops; without it, the latest.
inline constexpr std::string_view kOpset = "onnx.opset";
inline constexpr std::string_view kNodeName = "onnx_node_name";
/// The type of a value that is left to be inferred. `!onnx.NAME` is one that weft lacks.
inline constexpr std::string_view kAnyType = "!onnx.any";

/// What keeps weft from importing an `onnx.` op whatever its inputs are; nothing if it has a rule for it.
std::vector<std::string> obstaclesOf(const Op* op);
/// The ops that have rules.
std::vector<std::string> supportedOps();

}  // namespace weft::onnx
