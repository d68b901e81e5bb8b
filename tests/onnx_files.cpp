#include "tests/onnx_files.h"

namespace weft::testing::proto {
namespace {

int64_t codeOf(DType type) { return infoOf(type).onnxCode; }

}  // namespace

std::string varint(int64_t number) {
  std::string bytes;
  auto rest = static_cast<uint64_t>(number);
  for (; rest >= 128; rest /= 128) bytes += static_cast<char>(128 + rest % 128);
  return bytes + static_cast<char>(rest);
}

std::string field(int number, int64_t value) { return varint(int64_t{8} * number) + varint(value); }
std::string field(int number, std::string_view bytes) {
  return varint(int64_t{8} * number + 2) + varint(count(bytes)) + std::string(bytes);
}

std::string tensor(std::string_view name, const Array& values, const std::optional<std::string>& data) {
  std::string bytes = field(8, name) + field(2, codeOf(values.dtype()));
  for (const int64_t extent : values.shape()) bytes += field(1, extent);
  return bytes +
         data.value_or(field(9, {static_cast<const char*>(values.data()), static_cast<size_t>(values.numBytes())}));
}

std::string valueInfo(std::string_view name, DType type, const Strings& extents) {
  std::string shape;
  for (const std::string& extent : extents)
    shape += field(1, parseInteger(extent) ? field(1, *parseInteger(extent)) : field(2, extent));
  return field(1, name) + field(2, field(1, field(1, codeOf(type)) + field(2, shape)));
}

std::string attribute(const std::string& text) {
  const std::string value = text.substr(text.find('=') + 1);
  std::string bytes = field(1, text.substr(0, text.find('=')));
  if (const auto number = parseInteger(value)) return bytes + field(3, *number) + field(20, 2);
  if (const size_t colon = value.find(':'); colon != std::string::npos) {
    const std::string items = replaceAll(value.substr(colon + 2, value.size() - colon - 3), ",", " ");
    return bytes + field(5, tensor("", numbers(findNamed(kElementTypes, value.substr(0, colon))->dtype, items))) +
           field(20, 4);
  }
  if (value.starts_with('[') && std::isalpha(static_cast<unsigned char>(value[1])) != 0) {
    for (const std::string& item : split(value.substr(1, value.size() - 2), ',')) bytes += field(9, item);
    return bytes + field(20, 8);
  }
  const auto real = [](int number, const std::string& item) {
    const auto bits = std::bit_cast<std::array<char, 4>>(std::stof(item));
    return varint(number * 8 + 5) + std::string(bits.begin(), bits.end());
  };
  if (value.starts_with('[') && contains(value, '.')) {
    for (const std::string& item : split(value.substr(1, value.size() - 2), ',')) bytes += real(7, item);
    return bytes + field(20, 6);
  }
  if (value.starts_with('[')) {
    for (const std::string& item : split(value.substr(1, value.size() - 2), ','))
      bytes += field(8, parseInteger(item).value());
    return bytes + field(20, 7);
  }
  if (!contains(value, '.') && value != "nan") return bytes + field(4, value) + field(20, 3);
  return bytes + real(2, value) + field(20, 1);
}

Graph& Graph::input(std::string_view name, DType type, const Strings& extents) {
  bytes += field(11, valueInfo(name, type, extents));
  return *this;
}

Graph& Graph::initializer(std::string_view encodedTensor) {
  bytes += field(5, encodedTensor);
  return *this;
}

Graph& Graph::output(std::string_view name, DType type) {
  bytes += field(12, valueInfo(name, type, {}));
  return *this;
}

std::string node(std::string_view op, const Strings& inputs, const Strings& outputs, const Strings& attributes,
                 std::string_view more) {
  const size_t dot = op.rfind('.');
  std::string fields = field(4, op.substr(dot + 1)) +
                       (dot == std::string_view::npos ? "" : field(7, op.substr(0, dot))) + std::string(more);
  for (const std::string& name : inputs) fields += field(1, name);
  for (const std::string& name : outputs) fields += field(2, name);
  for (const std::string& text : attributes) fields += field(5, attribute(text));
  return fields;
}

Graph& Graph::node(std::string_view op, const Strings& inputs, const Strings& outputs, const Strings& attributes,
                   std::string_view more) {
  bytes += field(1, proto::node(op, inputs, outputs, attributes, more));
  return *this;
}

std::string Graph::model(int64_t opset) const { return field(1, 10) + field(7, bytes) + field(8, field(2, opset)); }

}  // namespace weft::testing::proto
