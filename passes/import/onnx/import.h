// What the reader of .onnx files and the importer of `onnx.` ops agree on. Names follow onnx-mlir's where it has one.
#pragma once

#include "ir/dialects/func.h"

namespace weft::onnx {

inline constexpr std::string_view kPrefix = "onnx.";
/// On a function: the version of its ops; without it, the latest.
inline constexpr std::string_view kOpset = "onnx.opset";
inline constexpr std::string_view kNodeName = "onnx_node_name";
/// On `onnx.Custom`: the domain and the name of an op from outside the standard.
inline constexpr std::string_view kDomainName = "domain_name";
inline constexpr std::string_view kFunctionName = "function_name";
/// On a node, with an input's position behind it: that input's bytes hold two integers each, the lower first, and each
/// row starts a byte. It lists the number in a row, and whether they are signed.
inline constexpr std::string_view kNibbles = "onnx.nibbles";
/// The type of a value that is left to be inferred. `!onnx.NAME` is one that weft lacks.
inline constexpr std::string_view kAnyType = "!onnx.any";

/// As the reader spells it, or onnx-mlir.
inline constexpr std::string_view kSequenceType = "!onnx.sequence";
inline bool isSequenceType(Type type) { return type.str() == kSequenceType || type.str().starts_with("!onnx.Seq<"); }

/// What keeps weft from importing an `onnx.` op whatever its inputs are; nothing if it has a rule for it.
std::vector<std::string> obstaclesOf(const Op* op);
/// Where the function needs a random op, adds a last argument for the seed and passes it to each such op, once.
void addSeed(Function function);
/// No ONNX op has an effect, so a node that no result needs is not even read. Gives whether there was one.
bool eraseDeadNodes(Op* root);
/// The ops that have rules.
std::vector<std::string> supportedOps();

}  // namespace weft::onnx
