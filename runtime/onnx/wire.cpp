#include "runtime/onnx/wire.h"

#include "ir/limits.h"
#include "ir/support.h"

namespace weft::onnx {
namespace {

std::string_view take(std::string_view& bytes, uint64_t length) {
  if (length > bytes.size()) failDamaged("it ends within a field");
  const std::string_view taken = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return taken;
}

uint64_t takeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(take(bytes, 1)[0]);
    value |= static_cast<uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
  failDamaged("a number has more than 64 bits");
}

}  // namespace

void failDamaged(std::string_view symptom) { fail("the model is truncated or damaged: {}", symptom); }

Message::Message(std::string_view bytes, int depth) : depth_(depth) {
  if (depth > limits::kNesting) fail("the model's graphs nest too deep: the limit is {} messages", limits::kNesting);
  while (!bytes.empty()) {
    const uint64_t tag = takeVarint(bytes);
    Field field{tag >> 3, static_cast<Wire>(tag & 7), bytes};
    if (field.number == 0) failDamaged("a field has the number 0");
    switch (field.wire) {
      case Wire::Varint:
        takeVarint(bytes);
        field.bytes.remove_suffix(bytes.size());
        break;
      case Wire::Fixed64: field.bytes = take(bytes, 8); break;
      case Wire::Fixed32: field.bytes = take(bytes, 4); break;
      case Wire::Delimited: field.bytes = take(bytes, takeVarint(bytes)); break;
      default: failDamaged("a field has an unknown encoding");
    }
    fields_.push_back(field);
  }
}

bool Message::has(int number) const {
  return anyOf(fields_, [&](const Field& field) { return field.number == static_cast<uint64_t>(number); });
}

std::vector<std::string_view> Message::strings(int number) const {
  std::vector<std::string_view> all;
  for (const Field& field : fields_) {
    if (field.number == static_cast<uint64_t>(number)) all.push_back(field.bytes);
  }
  return all;
}

std::string_view Message::bytes(int number) const { return has(number) ? strings(number).back() : ""; }

int64_t Message::integer(int number) const {
  const Ints all = integers(number);
  return all.empty() ? 0 : all.back();
}

Ints Message::integers(int number) const {
  Ints all;
  for (std::string_view run : strings(number)) {
    while (!run.empty()) all.push_back(static_cast<int64_t>(takeVarint(run)));
  }
  return all;
}

std::string Message::fixed(int number, size_t size) const {
  std::string all;
  for (std::string_view run : strings(number)) {
    if (run.size() % size != 0) failDamaged("a list ends within a number");
    all += run;
  }
  return all;
}

std::vector<Message> Message::messages(int number) const {
  return mapped(strings(number), [this](std::string_view bytes) { return Message(bytes, depth_ + 1); });
}

}  // namespace weft::onnx
