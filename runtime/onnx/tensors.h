// The tensors and types of an ONNX model, as attributes and types.
#pragma once

#include <filesystem>

#include "ir/context.h"
#include "runtime/onnx/wire.h"

namespace weft::onnx {

/// The type of a TensorProto. For elements that weft lacks it is a foreign type that names them.
Type typeOfTensor(Context& context, const Message& tensor);
/// Its elements, if weft has their type. External data must lie in the folder of the model's file.
Attr elementsOfTensor(Context& context, const Message& tensor, const std::filesystem::path& model);
/// The file that holds them, or nothing if the model does.
std::filesystem::path externalFileOf(const Message& tensor, const std::filesystem::path& model);

struct DeclaredType {
  Type type;
  /// `0:batch,2:height`
  std::string symbols = {};
};

/// What a TypeProto says.
DeclaredType declaredType(Context& context, const Message& type);

}  // namespace weft::onnx
