// Reads an .onnx file as a function of `onnx.` ops, which `import-onnx` then turns into array ops.
#pragma once

#include "ir/context.h"

namespace weft::onnx {

/// By the file's name or, as on the standard input, by its first byte.
// A model starts with its `ir_version`, whose tag is a character that no text has.
inline bool isModel(std::string_view bytes, std::string_view fileName) {
  return bytes.starts_with('\x08') || fileName.ends_with(".onnx") || fileName.ends_with(".ONNX");
}

/// A verified module. Its places are the lines of a listing with one for each node. Any `outputs` name its results.
Op* readModel(Context& context, std::string_view bytes, const std::string& fileName,
              const std::vector<std::string>& outputs = {});
/// The files that hold the model's external data. Throws an Error if one is missing, or the model damaged.
std::vector<std::string> externalFiles(std::string_view bytes, const std::string& fileName);

}  // namespace weft::onnx
