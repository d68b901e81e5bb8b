// Protocol Buffers' wire format. A message is read one level at a time, and its bytes are never copied.
#pragma once

#include <string_view>
#include <vector>

#include "ir/scalar.h"

namespace weft::onnx {

class Message {
 public:
  /// Throws an Error for bytes that are no message. The bytes must outlive it.
  explicit Message(std::string_view bytes = {}, int depth = 0);

  bool has(int number) const;
  // Of a field that is not repeated, the last occurrence counts. One that is absent is 0 or empty.
  int64_t integer(int number) const;
  std::string_view bytes(int number) const;
  Message message(int number) const { return Message(bytes(number), depth_ + 1); }

  // Repeated numbers may be packed or not.
  Ints integers(int number) const;
  /// The bytes of floats or doubles, each of which takes `size`.
  std::string fixed(int number, size_t size) const;
  std::vector<std::string_view> strings(int number) const;
  std::vector<Message> messages(int number) const;

 private:
  enum class Wire : uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

  struct Field {
    uint64_t number;
    Wire wire;
    std::string_view bytes;
  };

  std::vector<Field> fields_;
  int depth_;
};

[[noreturn]] void failDamaged(std::string_view symptom);

}  // namespace weft::onnx
