// Writes small .onnx files for tests. Each function gives the bytes of a message of onnx.proto, or of one field.
#pragma once

#include "tests/support.h"

namespace weft::testing::proto {

std::string varint(int64_t number);
std::string field(int number, int64_t value);
std::string field(int number, std::string_view bytes);

/// With raw data, unless `data` gives other fields in its place.
std::string tensor(std::string_view name, const Array& values, const std::optional<std::string>& data = {});
/// An extent is a number or a symbol.
std::string valueInfo(std::string_view name, DType type, const Strings& extents);
/// From `name=value`, where the value is an integer, a decimal fraction, a word, a list of those in brackets, or a
/// tensor such as `f64:[1,2]`.
std::string attribute(const std::string& text);

/// An op of another domain has that in front of its name. `more` holds further fields of the node.
std::string node(std::string_view op, const Strings& inputs, const Strings& outputs, const Strings& attributes = {},
                 std::string_view more = {});

struct Graph {
  Graph& input(std::string_view name, DType type, const Strings& extents);
  Graph& initializer(std::string_view encodedTensor);
  Graph& output(std::string_view name, DType type = DType::F32);
  Graph& node(std::string_view op, const Strings& inputs, const Strings& outputs, const Strings& attributes = {},
              std::string_view more = {});
  std::string model(int64_t opset = 21) const;

  std::string bytes;
};

}  // namespace weft::testing::proto
