// What the cost model knows about a machine.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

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
  /// What it has beyond its architecture's baseline, between commas, as compilers name it.
  std::string_view features = {};

  bool hasStreams() const { return vectorBytes >= 32; }

  /// Whether this machine has its instructions.
  bool runsHere() const;
  /// `native` is this machine, and a list stands for the best of it that runs here. Throws an Error for an unknown
  /// name.
  static Target named(std::string_view name);
  /// The targets of a list such as `x86-64,x86-64-v3`, the best first.
  static std::vector<Target> listed(std::string_view names);
};

}  // namespace weft
