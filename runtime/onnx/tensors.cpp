#include "runtime/onnx/tensors.h"

#include <fstream>
#include <map>

#include "ir/limits.h"
#include "os/os.h"
#include "passes/import/onnx/import.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

namespace fs = std::filesystem;

// The field numbers of onnx.proto.
enum TensorField : uint8_t {
  kDims = 1,
  kDataType = 2,
  kSegment = 3,
  kFloatData = 4,
  kStringData = 6,
  kName = 8,
  kRaw = 9,
  kDoubleData = 10,
  kExternal = 13,
  kLocation = 14
};
enum TypeField : uint8_t { kTensorType = 1, kSequence = 4, kMapType = 5, kSparseType = 8, kOptionalType = 9 };

enum NibbleType : uint8_t { kUint4 = 21, kInt4 = 22 };

Type lackedType(Context& context, std::string_view name) { return Type::foreign(context, str("!onnx.{}", name)); }

Type tensorType(const Shape& shape, Type element) {
  if (count(shape) > limits::kRank) fail("a tensor has {} axes, and the limit is {}", shape.size(), limits::kRank);
  return Type::tensor(shape, element);
}

// The data may lie beside the model's path, or beside the file that this links to. A hub's cache keeps links to both in
// one folder, and the files in another. Links are followed before the test, so that none leads anywhere else.
fs::path externalFile(const fs::path& model, const std::string& location) {
  std::error_code error;
  const fs::path given = fs::absolute(model, error);
  const fs::path folders[] = {fs::weakly_canonical(given.parent_path(), error),
                              fs::weakly_canonical(given, error).parent_path()};
  for (const fs::path& folder : folders) {
    fs::path path = fs::weakly_canonical(folder / os::pathOf(location), error);
    const auto holdsIt = [&](const fs::path& base) {
      const fs::path relative = path.lexically_relative(base);
      return !relative.empty() && *relative.begin() != "..";
    };
    if (error || contains(location, '\0') || !anyOf(folders, holdsIt))
      fail("the external data '{:.200}' lies outside the model's folder", location);
    if (fs::is_regular_file(path, error)) return path;
  }
  fail("the external data '{:.200}' is missing from the model's folder", location);
}

std::string externalBytes(const Message& tensor, const fs::path& model, int64_t size) {
  std::map<std::string_view, std::string> entries = {{"offset", "0"}, {"length", std::to_string(size)}};
  for (const Message& entry : tensor.messages(kExternal)) entries[entry.bytes(1)] = entry.bytes(2);
  const fs::path path = externalFileOf(tensor, model);
  const int64_t offset = parseInteger(entries["offset"]).value_or(-1);
  std::error_code error;
  if (offset < 0 || parseInteger(entries["length"]) != size ||
      static_cast<int64_t>(fs::file_size(path, error)) - offset < size)
    failDamaged(str("'{:.200}' does not hold the {} bytes of '{:.80}', or is a Git LFS pointer", entries["location"],
                    size, tensor.bytes(kName)));
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).seekg(offset).read(bytes.data(), size))
    fail("cannot read '{}'", path.string());
  return bytes;
}

std::string listedBytes(const Message& tensor, DType type) {
  const int field = infoOf(type).onnxField;
  if (field == kFloatData || field == kDoubleData) return tensor.fixed(field, byteSize(type));
  const Ints numbers = tensor.integers(field);
  std::string bytes(numbers.size() * byteSize(type), '\0');
  for (size_t at = 0; at < numbers.size(); ++at)
    Scalar::ofInt(numbers[at]).store(&bytes[at * byteSize(type)], wordOf(type));
  return bytes;
}

std::string bytesOfTensor(const Message& tensor, const fs::path& model, Type type) {
  const int64_t size = type.numBytes();
  std::string bytes = tensor.integer(kLocation) == 1 ? externalBytes(tensor, model, size)
                      : !tensor.bytes(kRaw).empty()  ? std::string(tensor.bytes(kRaw))
                                                     : listedBytes(tensor, type.dtype());
  if (static_cast<int64_t>(bytes.size()) != size)
    failDamaged(
        str("'{:.80}' is {}, which takes {} bytes, but it has {}", tensor.bytes(kName), type, size, bytes.size()));
  return bytes;
}

Shape shapeOfTensor(const Message& tensor) {
  Shape shape = tensor.integers(kDims);
  if (anyOf(shape, [](int64_t extent) { return extent < 0; })) failDamaged("a tensor has a negative extent");
  return shape;
}

}  // namespace

fs::path externalFileOf(const Message& tensor, const fs::path& model) {
  std::string location;
  for (const Message& entry : tensor.messages(kExternal))
    location = entry.bytes(1) == "location" ? entry.bytes(2) : location;
  return tensor.integer(kLocation) == 1 ? externalFile(model, location) : fs::path();
}

Type typeOfTensor(Context& context, const Message& tensor) {
  const Type element = elementTypeFor(context, tensor.integer(kDataType));
  if (!element || tensor.has(kSegment))
    return lackedType(context, element ? "segment" : elementTypeName(tensor.integer(kDataType)));
  return tensorType(shapeOfTensor(tensor), element);
}

Attr elementsOfTensor(Context& context, const Message& tensor, const fs::path& model) {
  const Type type = typeOfTensor(context, tensor);
  if (!type.isTensor()) return {};
  std::string bytes = bytesOfTensor(tensor, model, type);
  if (type.dtype() == DType::Bool) std::ranges::transform(bytes, bytes.begin(), [](char truth) { return truth != 0; });
  return Attr::dense(type, std::move(bytes));
}

// In the file, a row of odd length shares a byte with the next.
std::optional<Nibbles> nibblesOfTensor(Context& context, const Message& tensor, const fs::path& model) {
  if (tensor.integer(kDataType) != kUint4 && tensor.integer(kDataType) != kInt4) return std::nullopt;
  Shape shape = shapeOfTensor(tensor);
  if (shape.empty()) shape = {1};
  const int64_t total = product(shape);
  const int64_t length = std::exchange(shape.back(), ceilDiv(shape.back(), 2));
  const Type byte = Type::of(context, DType::U8);
  std::string bytes = bytesOfTensor(tensor, model, Type::tensor({ceilDiv(total, 2)}, byte));
  if (length % 2 != 0) {
    const std::string flat = std::exchange(bytes, std::string(product(shape), '\0'));
    for (int64_t from = 0; from < total; ++from) {
      const int64_t to = from + from / length;
      bytes[to / 2] = static_cast<char>(bytes[to / 2] | (flat[from / 2] >> from % 2 * 4 & 15) << to % 2 * 4);
    }
  }
  return Nibbles{Attr::dense(tensorType(shape, byte), std::move(bytes)), length, tensor.integer(kDataType) == kInt4};
}

std::vector<std::string_view> stringsOfTensor(const Message& tensor) { return tensor.strings(kStringData); }

DeclaredType declaredType(Context& context, const Message& type) {
  constexpr std::pair<TypeField, std::string_view> kOthers[] = {
      {kSequence, "sequence"}, {kMapType, "map"}, {kSparseType, "sparse_tensor"}, {kOptionalType, "optional"}};
  for (const auto& [field, name] : kOthers) {
    if (type.has(field)) return {lackedType(context, name)};
  }
  const Message tensor = type.message(kTensorType);
  const Type element = elementTypeFor(context, tensor.integer(1));
  if (!element)
    return {tensor.integer(1) == 0 ? Type::foreign(context, std::string(kAnyType))
                                   : lackedType(context, elementTypeName(tensor.integer(1)))};
  if (!tensor.has(2)) return {Type::unrankedTensor(element)};
  Shape shape;
  Strings symbols;
  for (const Message& dim : tensor.message(2).messages(1)) {
    const std::string symbol = replaceAll(std::string(dim.bytes(2)), ",", " ");
    if (!symbol.empty()) symbols.push_back(str("{}:{}", shape.size(), symbol));
    shape.push_back(dim.has(1) && dim.integer(1) >= 0 ? dim.integer(1) : dynamic);
  }
  return {tensorType(shape, element), join(symbols, ",")};
}

}  // namespace weft::onnx
