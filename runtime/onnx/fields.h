// The field numbers of onnx.proto.
#pragma once

#include <cstdint>

namespace weft::onnx {

enum ModelField : uint8_t { kGraph = 7, kOpsetImport = 8, kFunctions = 25 };
enum FunctionField : uint8_t {
  kFunctionInputs = 4,
  kFunctionOutputs = 5,
  kFunctionNodes = 7,
  kFunctionOpsets = 9,
  kFunctionDomain = 10,
  kDefaults = 11,
  kFunctionOverload = 13
};
enum GraphField : uint8_t { kNodes = 1, kInitializers = 5, kInputs = 11, kOutputs = 12, kSparseInitializers = 15 };
enum NodeField : uint8_t {
  kNodeInputs = 1,
  kNodeOutputs = 2,
  kLabel = 3,
  kOpType = 4,
  kAttributes = 5,
  kDomain = 7,
  kOverload = 8
};
enum AttributeField : uint8_t {
  kFloat = 2,
  kInt = 3,
  kString = 4,
  kTensor = 5,
  kSubgraph = 6,
  kFloats = 7,
  kInts = 8,
  kStrings = 9,
  kKind = 20,
  kReference = 21
};
inline constexpr int kTensorName = 8;

}  // namespace weft::onnx
