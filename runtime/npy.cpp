// NumPy's `.npy` format: a magic string, a version, the header's length, a Python dictionary, and the elements.
#include <cstring>

#include "ir/limits.h"
#include "ir/support.h"
#include "runtime/array.h"
#include "runtime/files.h"

namespace weft {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kHeaderAlignment = 64;

// What follows `'key':` in the header.
std::string_view entry(std::string_view header, std::string_view key) {
  const size_t found = header.find(key);
  const size_t start = found == std::string_view::npos ? found : header.find_first_not_of("'\" :", found + key.size());
  if (start == std::string_view::npos) fail("its header lacks '{}'", key);
  return header.substr(start);
}

Shape shapeIn(std::string_view header) {
  const std::string_view tuple = entry(header, "shape");
  const size_t end = tuple.find(')');
  if (tuple[0] != '(' || end == std::string_view::npos) fail("the shape in its header is not a tuple");
  const Strings words = split(replaceAll(replaceAll(std::string(tuple.substr(1, end - 1)), " ", ""), "L", ""), ',');
  if (count(words) > limits::kRank) fail("it has more than {} axes", limits::kRank);
  return mapped(words, [](const std::string& word) {
    const int64_t extent = parseInteger(word).value_or(-1);
    if (extent < 0) fail("'{:.40}' in its header is not an extent", word);
    return extent;
  });
}

void copyFromColumnMajor(const char* source, const Array& array) {
  const Shape& shape = array.shape();
  const int size = byteSize(array.dtype());
  Ints index(shape.size(), 0);
  const Ints strides = Layout::rowMajor(shape).strides;
  for (int64_t at = 0, target = 0; at < array.size(); ++at) {
    std::memcpy(static_cast<char*>(array.data()) + target * size, source + at * size, size);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      target += strides[axis];
      if (++index[axis] < shape[axis]) break;
      target -= std::exchange(index[axis], 0) * strides[axis];
    }
  }
}

Array parse(std::string_view bytes) {
  constexpr size_t kLengthAt = 8;
  if (!bytes.starts_with(kMagic) || bytes.size() < kLengthAt + 4)
    fail("it is not a .npy file{}", bytes.starts_with("PK") ? ", but an archive such as .npz" : "");
  const int version = static_cast<unsigned char>(bytes[kMagic.size()]);
  if (version < 1 || version > 3) fail("its format has the version {}, and weft reads 1 to 3", version);
  const DType lengthType = version == 1 ? DType::U16 : DType::U32;
  const auto length = static_cast<size_t>(Scalar::load(&bytes[kLengthAt], lengthType).asInt());
  bytes.remove_prefix(kLengthAt + byteSize(lengthType));
  if (length > bytes.size()) fail("it ends within its header");
  const std::string_view header = bytes.substr(0, length);
  bytes.remove_prefix(length);

  std::string_view descriptor = entry(header, "descr");
  descriptor = descriptor.substr(0, descriptor.find_first_of("'\""));
  const std::string_view name = descriptor.substr(std::min(descriptor.find_first_not_of("<>|="), descriptor.size()));
  const auto* row =
      std::ranges::find_if(kElementTypes, [&](const ElementInfo& each) { return contains(each.npy, name); });
  if (row == std::end(kElementTypes))
    fail("its elements are of the type '{:.20}', and weft reads {}", descriptor,
         join(mapped(kElementTypes, [](const ElementInfo& each) { return std::string(each.npy[2]); })));
  const DType type = row->dtype;
  const Shape shape = shapeIn(header);
  const auto needed = static_cast<size_t>(product(shape) * byteSize(type));
  if (needed != bytes.size()) fail("the shape [{}] takes {} bytes, but it has {}", join(shape), needed, bytes.size());

  Array array(type, shape);
  char* data = static_cast<char*>(array.data());
  if (needed == 0) return array;
  if (entry(header, "fortran_order").starts_with("True")) {
    copyFromColumnMajor(bytes.data(), array);
  } else {
    bytes.copy(data, needed);
  }
  for (size_t at = 0; descriptor.starts_with('>') && at < needed; at += byteSize(type))
    std::reverse(data + at, data + at + byteSize(type));
  if (type == DType::Bool) std::transform(data, data + needed, data, [](char truth) { return truth != 0; });
  return array;
}

}  // namespace

Array parseNpy(std::string_view bytes, std::string_view name) {
  try {
    return parse(bytes);
  } catch (const Error& error) {
    fail("cannot read '{}': {}", name, error.message());
  }
}

std::string toNpy(const Array& array) {
  std::string header =
      str("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", byteSize(array.dtype()) == 1 ? '|' : '<',
          infoOf(array.dtype()).npy[0], join(array.shape()), array.shape().size() == 1 ? "," : "");
  header.append(kHeaderAlignment - 1 - (kMagic.size() + 4 + header.size()) % kHeaderAlignment, ' ').push_back('\n');
  std::string bytes = std::string(kMagic) + '\1' + '\0' + static_cast<char>(header.size() % 256) +
                      static_cast<char>(header.size() / 256) + header;
  if (array.size() > 0) bytes.append(static_cast<const char*>(array.data()), array.numBytes());
  return bytes;
}

Array loadNpy(const std::string& path) { return parseNpy(readFile(path), path); }

void saveNpy(const std::string& path, const Array& array) {
  OutputFiles files;
  files.add(path, toNpy(array));
  files.commit();
}

}  // namespace weft
