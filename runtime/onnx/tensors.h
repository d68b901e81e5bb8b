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

/// The integers of a tensor of int4 or uint4 as bytes, two in each, in rows that each start a byte.
struct Nibbles {
  Attr bytes;
  int64_t rowLength;
  bool isSigned;
};

/// Nothing for a tensor of another type.
std::optional<Nibbles> nibblesOfTensor(Context& context, const Message& tensor, const std::filesystem::path& model);
/// Empty for a tensor of another type.
std::vector<std::string_view> stringsOfTensor(const Message& tensor);

struct DeclaredType {
  Type type;
  /// `0:batch,2:height`
  std::string symbols = {};
};

/// What a TypeProto says.
DeclaredType declaredType(Context& context, const Message& type);

}  // namespace weft::onnx
