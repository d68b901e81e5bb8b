// Any bytes must give C++ or an Error. What parses must print as text that parses again.
#include "ir/text/text.h"
#include "runtime/kernel.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  const std::string text(reinterpret_cast<const char*>(bytes), size);
  weft::Context context;
  weft::Op* module = nullptr;
  try {
    module = weft::parse(context, text);
  } catch (const weft::Error&) {
    return 0;
  }
  weft::parse(context, weft::print(module));
  try {
    weft::emit(text);
  } catch (const weft::Error&) {
    return 0;
  }
  return 0;
}
