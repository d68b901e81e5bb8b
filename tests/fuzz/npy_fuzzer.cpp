// Any bytes must give an Error, or an array that can be printed, saved and read back.
#include "runtime/array.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  weft::Array array;
  try {
    array = weft::parseNpy({reinterpret_cast<const char*>(bytes), size}, "input");
  } catch (const weft::Error&) {
    return 0;
  }
  if (array.str().empty() || !weft::firstDifference(weft::parseNpy(weft::toNpy(array), "copy"), array).empty())
    __builtin_trap();
  return 0;
}
