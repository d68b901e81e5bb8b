// What the cost model knows about a machine.
#pragma once

#include <cstdint>
#include <string_view>

namespace weft {

struct Target {
  std::string_view name;
  int64_t vectorBytes;
  int64_t vectorRegisters;
  int64_t l1Bytes;
  int64_t l2Bytes;
  int64_t lastCacheBytes;
  /// What tells the host compiler about it.
  std::string_view flags;

  bool hasStreams() const { return vectorBytes >= 32; }

  /// Whether this machine has its instructions.
  bool runsHere() const;
  /// `native` is this machine. Throws an Error for an unknown name.
  static Target named(std::string_view name);
};

}  // namespace weft
