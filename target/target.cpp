#include "target/target.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "ir/support.h"
#include "os/os.h"

namespace weft {
namespace {

constexpr int64_t kKiB = 1024;
constexpr int64_t kMiB = 1024 * kKiB;

constexpr InstructionSet kX86[] = {
    {"sse2", 16, "", "defined(__SSE2__)", 'b'},
    {"avx2", 32, "avx2,fma,bmi,bmi2", "defined(__AVX2__) && defined(__FMA__)", 'd'},
    {"avx512", 64, "avx512f,avx512bw,avx512cd,avx512dq,avx512vl", "defined(__AVX512BW__) && defined(__AVX512DQ__)",
     'e'},
    {"vnni", 64, "avx512vnni", "defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VNNI__)", 0},
};

constexpr InstructionSet kWasm[] = {{"simd128", 16, "", "defined(__wasm_simd128__)", 0}};

// Each architecture's rows go from the weakest up. The caches are those of the smaller common processors of a kind.
constexpr Target kTargets[] = {
    {.name = "x86-64",
     .architecture = "x86-64",
     .vectorBytes = 16,
     .vectorRegisters = 16,
     .l1Bytes = 32 * kKiB,
     .l2Bytes = 256 * kKiB,
     .lastCacheBytes = 8 * kMiB,
     .traits = 0,
     .instructionSets = {kX86, 1},
     .flags = "-march=x86-64",
     .nativeFlags = "-march=native"},
    {.name = "x86-64-v3",
     .architecture = "x86-64",
     .vectorBytes = 32,
     .vectorRegisters = 16,
     .l1Bytes = 32 * kKiB,
     .l2Bytes = 512 * kKiB,
     .lastCacheBytes = 16 * kMiB,
     .traits = kStreamingStores | kTiedFma,
     .instructionSets = {kX86, 2},
     .flags = "-march=x86-64-v3",
     .nativeFlags = "-march=native"},
    {.name = "x86-64-v4",
     .architecture = "x86-64",
     .vectorBytes = 64,
     .vectorRegisters = 32,
     .l1Bytes = 32 * kKiB,
     .l2Bytes = 1024 * kKiB,
     .lastCacheBytes = 32 * kMiB,
     .traits = kMaskRegisters | kWidePermutes,
     .instructionSets = {kX86, 3},
     .flags = "-march=x86-64-v4 -mprefer-vector-width=512",
     .nativeFlags = "-march=native -mprefer-vector-width=512"},
    {.name = "x86-64-v4-vnni",
     .architecture = "x86-64",
     .vectorBytes = 64,
     .vectorRegisters = 32,
     .l1Bytes = 32 * kKiB,
     .l2Bytes = 1024 * kKiB,
     .lastCacheBytes = 32 * kMiB,
     .traits = kMaskRegisters | kWidePermutes | kByteDotProducts,
     .instructionSets = kX86,
     .flags = "-march=x86-64-v4 -mavx512vnni -mprefer-vector-width=512",
     .nativeFlags = "-march=native -mprefer-vector-width=512"},
    {.name = "aarch64",
     .architecture = "aarch64",
     .vectorBytes = 16,
     .vectorRegisters = 32,
     .l1Bytes = 64 * kKiB,
     .l2Bytes = 512 * kKiB,
     .lastCacheBytes = 8 * kMiB,
     .traits = 0,
     .instructionSets = {},
     .flags = "-march=armv8-a",
     .nativeFlags = ""},
    // An engine maps its vectors to those of x86-64 or better, and keeps two registers for itself.
    {.name = "wasm32",
     .architecture = "wasm32",
     .vectorBytes = 16,
     .vectorRegisters = 14,
     .l1Bytes = 32 * kKiB,
     .l2Bytes = 512 * kKiB,
     .lastCacheBytes = 8 * kMiB,
     .traits = kNoThreads,
     .instructionSets = kWasm,
     .flags = "--target=wasm32-wasi -msimd128",
     .nativeFlags = ""},
    // Its vectors become scalars: 32 in all, which a small FPU holds and a vectorizing compiler can pack again.
    {.name = "generic",
     .architecture = "",
     .vectorBytes = 16,
     .vectorRegisters = 8,
     .l1Bytes = 32 * kKiB,
     .l2Bytes = 256 * kKiB,
     .lastCacheBytes = 8 * kMiB,
     .traits = kIsoCpp,
     .instructionSets = {},
     .flags = "",
     .nativeFlags = ""},
};

// The best row that this processor has every instruction of. The builtin takes only literals.
std::string_view bestTargetHere() {
#ifdef __x86_64__
  const bool hasV3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
                     __builtin_cpu_supports("bmi2");
  const bool hasV4 = hasV3 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
                     __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  if (hasV4 && __builtin_cpu_supports("avx512vnni")) return "x86-64-v4-vnni";
  return hasV4 ? "x86-64-v4" : hasV3 ? "x86-64-v3" : "x86-64";
#else
  return "aarch64";
#endif
}

Target thisMachine() {
  Target target = *findNamed(kTargets, bestTargetHere());
  target.name = "native";
  target.flags = target.nativeFlags;
  if (const int64_t size = os::cacheBytes(1); size > 0) target.l1Bytes = size;
  if (const int64_t size = os::cacheBytes(2); size > 0) target.l2Bytes = size;
  // Some processors report all their parts' caches together, of which a core reaches only its own.
  if (const int64_t size = os::cacheBytes(3); size > 0) target.lastCacheBytes = std::min(size, 32 * kMiB);
  return target;
}

}  // namespace

// Elsewhere than on x86-64, `native` means the same instructions on every machine.
std::string processorStamp() {
  Ints words;
#ifdef __x86_64__
  for (unsigned leaf : {1U, 7U, 0x80000001U}) {
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    __get_cpuid_count(leaf, 0, &a, &b, &c, &d);
    append(words, {a, leaf == 7 ? b : 0, c, d});  // elsewhere b names the core that asks
  }
#endif
  return join(words, " ");
}

Strings Target::features() const {
  Strings all;
  for (const InstructionSet& set : instructionSets) append(all, split(set.features, ','));
  return all;
}

bool Target::runsHere() const {
  const Target& best = *findNamed(kTargets, bestTargetHere());
  return architecture.empty() ||
         (architecture == best.architecture && instructionSets.size() <= best.instructionSets.size());
}

std::vector<Target> Target::listed(std::string_view names) {
  if (!contains(names, ',') || split(names, ',').empty()) return {named(names)};
  std::vector<Target> targets = mapped(split(names, ','), named);
  for (const Target& target : targets) {
    if (target.architecture != "x86-64" || target.name == "native")
      fail("a list of targets holds levels of x86-64, which {} is not", target.name);
  }
  std::ranges::sort(targets, std::greater(), [](const Target& target) { return target.instructionSets.size(); });
  const auto areSame = [](const Target& left, const Target& right) { return left.name == right.name; };
  targets.erase(std::unique(targets.begin(), targets.end(), areSame), targets.end());
  return targets;
}

Target Target::named(std::string_view name) {
  if (contains(name, ',') && !split(name, ',').empty()) {
    const std::vector<Target> targets = listed(name);
    const auto best = std::ranges::find_if(targets, &Target::runsHere);
    return best == targets.end() ? targets.back() : *best;
  }
  if (name == "native") return thisMachine();
  if (const Target* target = findNamed(kTargets, name)) return *target;
  const Strings known = Strings{"native"} + namesOf(kTargets);
  fail("there is no target '{}' among {}{}", name, join(known), suggest(name, known));
}

}  // namespace weft
