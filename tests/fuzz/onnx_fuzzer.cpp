// Any bytes must give an Error, or a model that is imported and lowered to valid IR.
#include "runtime/kernel.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  try {
    weft::emit({reinterpret_cast<const char*>(bytes), size},
               {.target = "x86-64-v3", .fileName = "no such folder/m.onnx"});
  } catch (const weft::Error&) {
    return 0;
  }
  return 0;
}
