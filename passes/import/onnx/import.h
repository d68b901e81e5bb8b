// What the reader of .onnx files and the importer of `onnx.` ops agree on. Names follow onnx-mlir's where it has one.
#pragma once

#include "ir/dialects/func.h"

namespace weft::onnx {

/// On an argument or a result: its name in the graph.
inline constexpr std::string_view kGraphName = "onnx.name";
/// On an argument: its symbolic extents, as in `0:batch,2:height`.
inline constexpr std::string_view kSymbols = "onnx.dim_params";
/// On a function: the version of its ops; without it, the latest.
inline constexpr std::string_view kOpset = "onnx.opset";
inline constexpr std::string_view kNodeName = "onnx_node_name";
/// The type of a value that is left to be inferred. `!onnx.NAME` is one that weft lacks.
inline constexpr std::string_view kAnyType = "!onnx.any";

/// What the user calls the argument.
std::string inputName(Function function, int position);
/// For each axis of the argument its symbol, or nothing.
std::vector<std::string> symbolsOf(Function function, int position);
/// What keeps weft from importing an `onnx.` op whatever its inputs are; nothing if it has a rule for it.
std::vector<std::string> obstaclesOf(const Op* op);
/// The ops that have rules.
std::vector<std::string> supportedOps();

}  // namespace weft::onnx
