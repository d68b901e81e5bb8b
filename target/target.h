// The processors that weft generates code for. Passes and the emitter ask a row of this table, and never a name.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

inline constexpr int64_t kCacheLine = 64;
/// Hardware prefetchers stop at the end of a page, and addresses a page apart share a set of the L1 cache.
inline constexpr int64_t kPageBytes = 4096;

/// A set of vector instructions. `codegen/prelude/NAME.h` has the helpers that use it.
struct InstructionSet {
  std::string_view name;
  int64_t vectorBytes;
  /// What it adds to its architecture's baseline, between commas, as `__builtin_cpu_supports` names it.
  std::string_view features;
  /// The preprocessor's test for whether a file is being compiled with it.
  std::string_view test;
  /// Its letter in the names of libmvec's functions, by the x86-64 vector ABI; 0 where there are none.
  char libmvecLetter;
};

/// What makes one way of writing a loop possible, or faster than another, on a target.
enum TargetTrait : unsigned {
  kStreamingStores = 1U << 0,  ///< non-temporal stores gain for a large result
  kMaskRegisters = 1U << 1,    ///< a masked load or store costs no more than a plain one
  kWidePermutes = 1U << 2,     ///< one instruction interleaves the words of two whole vectors
  kTiedFma = 1U << 3,          ///< registers are so few that an FMA is best tied to its accumulator's
  kByteDotProducts = 1U << 4,  ///< one instruction adds four products of bytes to a word
  kNoThreads = 1U << 5,        ///< its programs start none
  kIsoCpp = 1U << 6,           ///< its compilers may have no vector types, builtins, attributes or assembly
};

/// What the cost model charges, in units of about one addition on an element in memory.
struct Costs {
  /// A multiply-add in a microkernel.
  double multiplyAdd = 0.25;
  /// Fetching a byte from L1, L2, the last cache and memory.
  double byteFrom[4] = {0, 0.125, 0.35, 0.8};
  /// Entering an op's loops for a tile, and its innermost loop for a row.
  double enteringTile = 40;
  double enteringRow = 16;
  /// So many bytes arrive slowly before the prefetcher has caught on to a run of adjacent ones, and to an array that
  /// the last tile left elsewhere.
  double bytesLostPerRun = 256;
  double bytesLostPerTile = 2048;
  /// The throughput of an integer division, in cycles.
  double cyclesToDivide = 6;
};

struct Target {
  std::string_view name;
  /// Empty for any.
  std::string_view architecture;
  int64_t vectorBytes;
  int64_t vectorRegisters;
  int64_t l1Bytes;
  int64_t l2Bytes;
  int64_t lastCacheBytes;
  /// How many multiply-adds start in a cycle, and as many loads, and how many cycles the former take.
  double issueWidth = 2;
  int64_t fmaLatency = 4;
  /// The general registers that a microkernel can spare for the addresses of rows.
  int64_t addressRegisters = 8;
  /// Interleaving two vectors of this size is one instruction.
  int64_t shortVectorBytes = 16;
  Costs costs = {};
  unsigned traits;
  /// From the narrowest up.
  std::span<const InstructionSet> instructionSets;
  /// What tells the host compiler about it, and the same where it stands for this machine.
  std::string_view flags;
  std::string_view nativeFlags;

  bool has(TargetTrait trait) const { return (traits & trait) != 0; }
  /// The features of all its instruction sets.
  std::vector<std::string> features() const;
  /// Whether this machine has its instructions.
  bool runsHere() const;

  /// `native` is this machine, and a list stands for the best of it that runs here. Throws an Error for an unknown
  /// name.
  static Target named(std::string_view name);
  /// The targets of a list such as `x86-64,x86-64-v3`, the best first.
  static std::vector<Target> listed(std::string_view names);
};

/// Differs between machines on which the flags of `native` give different code.
std::string processorStamp();

}  // namespace weft
