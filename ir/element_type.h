// The element types. Each is one row, which says all that the IR, the file formats and generated code know about it.
#pragma once

#include <bit>
#include <cfloat>
#include <cstdint>
#include <string_view>

namespace weft {

/// How an element lies in memory. `index` is I64, and `siN` is `iN`.
enum class DType : uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, F16, BF16 };

enum class NumberKind : uint8_t { Bool, Signed, Unsigned, Float };

/// An IEEE 754 binary format.
struct FloatFormat {
  /// The bits of the significand, the implicit one included.
  int precision = 0;
  /// The least and the greatest magnitude of a normal number.
  double smallest = 0;
  double largest = 0;
  /// What C puts behind a literal and behind the name of a math function.
  std::string_view suffix = {};
  double (*decode)(uint64_t bits) = nullptr;
  /// Rounds to nearest even.
  uint64_t (*encode)(double number) = nullptr;
  /// The share of an array's largest magnitude by which `--check` lets an element differ.
  double tolerance = 0;

  constexpr bool isNormal(double number) const {
    return (number >= smallest && number <= largest) || (number <= -smallest && number >= -largest);
  }
};

struct ElementInfo {
  DType dtype;
  NumberKind kind;
  int bits;
  /// In IR text, and in generated code.
  std::string_view name;
  std::string_view cpp;
  /// NumPy's three spellings: the code that it writes, the letter and the name.
  std::string_view npy[3];
  /// The number in ONNX's `TensorProto.DataType`, and the field of `TensorProto` that lists such elements.
  int onnxCode;
  int onnxField;
  FloatFormat format = {};
};

inline constexpr FloatFormat kBinary32 = {
    24,
    FLT_MIN,
    FLT_MAX,
    "f",
    [](uint64_t bits) -> double { return std::bit_cast<float>(static_cast<uint32_t>(bits)); },
    [](double number) -> uint64_t { return std::bit_cast<uint32_t>(static_cast<float>(number)); },
    1e-4};
inline constexpr FloatFormat kBinary64 = {53,
                                          DBL_MIN,
                                          DBL_MAX,
                                          "",
                                          [](uint64_t bits) { return std::bit_cast<double>(bits); },
                                          [](double number) { return std::bit_cast<uint64_t>(number); },
                                          1e-10};

/// For formats of 16 bits with this precision.
double decodeHalf(uint64_t bits, int precision);
uint64_t encodeHalf(double number, int precision);

template <int kPrecision>
constexpr FloatFormat halfFormat(double smallest, double largest, double tolerance) {
  return {kPrecision,
          smallest,
          largest,
          "",
          [](uint64_t bits) { return decodeHalf(bits, kPrecision); },
          [](double number) { return encodeHalf(number, kPrecision); },
          tolerance};
}

/// In the order of DType. NumPy has no bfloat16 of its own, and saves that of ml_dtypes as two plain bytes.
inline constexpr ElementInfo kElementTypes[] = {
    {DType::Bool, NumberKind::Bool, 1, "i1", "bool", {"b1", "?", "bool"}, 9, 5},
    {DType::I8, NumberKind::Signed, 8, "i8", "int8_t", {"i1", "b", "int8"}, 3, 5},
    {DType::I16, NumberKind::Signed, 16, "i16", "int16_t", {"i2", "h", "int16"}, 5, 5},
    {DType::I32, NumberKind::Signed, 32, "i32", "int32_t", {"i4", "i", "int32"}, 6, 5},
    {DType::I64, NumberKind::Signed, 64, "i64", "int64_t", {"i8", "q", "int64"}, 7, 7},
    {DType::U8, NumberKind::Unsigned, 8, "ui8", "uint8_t", {"u1", "B", "uint8"}, 2, 5},
    {DType::U16, NumberKind::Unsigned, 16, "ui16", "uint16_t", {"u2", "H", "uint16"}, 4, 5},
    {DType::U32, NumberKind::Unsigned, 32, "ui32", "uint32_t", {"u4", "I", "uint32"}, 12, 11},
    {DType::U64, NumberKind::Unsigned, 64, "ui64", "uint64_t", {"u8", "Q", "uint64"}, 13, 11},
    {DType::F32, NumberKind::Float, 32, "f32", "float", {"f4", "f", "float32"}, 1, 4, kBinary32},
    {DType::F64, NumberKind::Float, 64, "f64", "double", {"f8", "d", "float64"}, 11, 10, kBinary64},
    {DType::F16,
     NumberKind::Float,
     16,
     "f16",
     "uint16_t",
     {"f2", "e", "float16"},
     10,
     5,
     halfFormat<11>(0x1p-14, 0x1.FFCp15, 4e-3)},
    {DType::BF16,
     NumberKind::Float,
     16,
     "bf16",
     "uint16_t",
     {"V2", "V2", "bfloat16"},
     16,
     5,
     halfFormat<8>(FLT_MIN, 0x1.FEp127, 3e-2)},
};

constexpr const ElementInfo& infoOf(DType type) { return kElementTypes[static_cast<int>(type)]; }
constexpr int bitWidth(DType type) { return infoOf(type).bits; }
constexpr int byteSize(DType type) { return (bitWidth(type) + 7) / 8; }
constexpr bool isFloat(DType type) { return infoOf(type).kind == NumberKind::Float; }
/// A float that is only stored: ops on it compute in f32, and C++ holds its bits.
constexpr bool isHalf(DType type) { return isFloat(type) && bitWidth(type) == 16; }
constexpr bool isUnsigned(DType type) { return infoOf(type).kind == NumberKind::Unsigned; }
/// The name in IR text, such as `ui8`.
constexpr std::string_view nameOf(DType type) { return infoOf(type).name; }

/// The first type of this kind that has at least so many bits; Bool if there is none.
constexpr DType dtypeWith(NumberKind kind, int bits) {
  for (const ElementInfo& row : kElementTypes) {
    if (row.kind == kind && row.bits >= bits) return row.dtype;
  }
  return DType::Bool;
}

/// The signed integer that is as wide as the type.
constexpr DType wordOf(DType type) { return dtypeWith(NumberKind::Signed, bitWidth(type)); }

}  // namespace weft
