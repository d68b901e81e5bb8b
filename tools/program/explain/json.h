// The few forms of JSON that the page's data takes.
#pragma once

#include "ir/support.h"

namespace weft {

/// Also hides `<`, so that no text can end the script element that holds it.
inline std::string jsonString(std::string_view text) {
  std::string json = "\"";
  for (char byte : text) {
    const bool isSpecial = static_cast<unsigned char>(byte) < ' ' || byte == '<';
    if (byte == '"' || byte == '\\') json += '\\';
    isSpecial ? json += str("\\u{:04x}", byte) : json += byte;
  }
  return json + '"';
}

}  // namespace weft
