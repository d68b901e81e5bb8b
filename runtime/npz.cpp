// NumPy's `.npz` format: a ZIP archive of `.npy` files. Each has a header in front of it, which is all that this reads.
#include "ir/support.h"
#include "runtime/array.h"
#include "runtime/files.h"

namespace weft {
namespace {

// Offsets into a local file header.
enum LocalHeader : uint8_t { kMethod = 8, kSize = 18, kNameLength = 26, kExtraLength = 28, kName = 30 };

constexpr std::string_view kLocalHeader("PK\3\4", 4);
constexpr uint64_t kZip64Field = 1;

class Archive {
 public:
  explicit Archive(std::string_view bytes) : bytes_(bytes) {}

  std::map<std::string, Array> read() {
    if (!bytes_.starts_with("PK")) fail("it is not a .npz file");
    std::map<std::string, Array> arrays;
    while (part(0, kLocalHeader.size()) == kLocalHeader) {
      if (number(kMethod, DType::U16) != 0) fail("it is compressed; save it with numpy.savez, not savez_compressed");
      const std::string name(part(kName, number(kNameLength, DType::U16)));
      const uint64_t extra = kName + name.size();
      const uint64_t start = extra + number(kExtraLength, DType::U16);
      const bool isLarge = number(kSize, DType::U32) == UINT32_MAX && number(extra, DType::U16) == kZip64Field;
      const uint64_t size = isLarge ? number(extra + 4, DType::U64) : number(kSize, DType::U32);
      arrays[name.substr(0, name.rfind(".npy"))] = parseNpy(part(start, size), name);
      bytes_.remove_prefix(start + size);
    }
    return arrays;
  }

 private:
  std::string_view part(uint64_t start, uint64_t size) const {
    if (start > bytes_.size() || size > bytes_.size() - start) fail("it ends too early");
    return bytes_.substr(start, size);
  }

  uint64_t number(uint64_t at, DType type) const { return Scalar::load(part(at, byteSize(type)).data(), type).asInt(); }

  std::string_view bytes_;
};

}  // namespace

std::map<std::string, Array> loadNpz(const std::string& path) {
  const std::string bytes = readFile(path);
  try {
    return Archive(bytes).read();
  } catch (const Error& error) {
    fail("cannot read '{}': {}", path, error.message());
  }
}

}  // namespace weft
