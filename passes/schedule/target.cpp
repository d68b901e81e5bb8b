#include "passes/schedule/target.h"

#include <unistd.h>

#include "ir/support.h"

namespace weft {
namespace {

constexpr int64_t kKiB = 1024;
constexpr int64_t kMiB = 1024 * kKiB;

// The caches are those of the smaller common processors of each kind.
constexpr Target kTargets[] = {
    {"x86-64", 16, 16, 32 * kKiB, 256 * kKiB, 8 * kMiB, "-march=x86-64"},
    {"x86-64-v3", 32, 16, 32 * kKiB, 512 * kKiB, 16 * kMiB, "-march=x86-64-v3", "avx2,fma,bmi,bmi2"},
    {"x86-64-v4", 64, 32, 32 * kKiB, 1024 * kKiB, 32 * kMiB, "-march=x86-64-v4 -mprefer-vector-width=512",
     "avx2,fma,bmi,bmi2,avx512f,avx512bw,avx512cd,avx512dq,avx512vl"},
    {"aarch64", 16, 32, 64 * kKiB, 512 * kKiB, 8 * kMiB, "-march=armv8-a"},
};

#ifdef __x86_64__
constexpr std::string_view kArchitecture = "x86-64";
#else
constexpr std::string_view kArchitecture = "aarch64";
#endif

// The position in kTargets of the best one that this processor has every instruction of.
int bestTarget() {
#ifdef __x86_64__
  const bool hasV3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
                     __builtin_cpu_supports("bmi2");
  const bool hasV4 = hasV3 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
                     __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return hasV4 ? 2 : hasV3 ? 1 : 0;
#else
  return 3;
#endif
}

Target thisMachine() {
  Target target = kTargets[bestTarget()];
#ifdef __x86_64__
  target.flags = target.vectorBytes == 64 ? "-march=native -mprefer-vector-width=512" : "-march=native";
#else
  target.flags = "";
#endif
  target.name = "native";
  // musl has no such queries, and glibc gives 0 where it cannot tell. The table's sizes then stand.
#ifdef _SC_LEVEL1_DCACHE_SIZE
  if (const int64_t size = sysconf(_SC_LEVEL1_DCACHE_SIZE); size > 0) target.l1Bytes = size;
  if (const int64_t size = sysconf(_SC_LEVEL2_CACHE_SIZE); size > 0) target.l2Bytes = size;
  // Some processors report all their parts' caches together, of which a core reaches only its own.
  if (const int64_t size = sysconf(_SC_LEVEL3_CACHE_SIZE); size > 0) target.lastCacheBytes = std::min(size, 32 * kMiB);
#endif
  return target;
}

}  // namespace

bool Target::runsHere() const {
  return name == "native" || (name.starts_with(kArchitecture) && vectorBytes <= thisMachine().vectorBytes);
}

std::vector<Target> Target::listed(std::string_view names) {
  if (!contains(names, ',') || split(names, ',').empty()) return {named(names)};
  std::vector<Target> targets = mapped(split(names, ','), named);
  for (const Target& target : targets) {
    if (!target.name.starts_with("x86-64"))
      fail("a list of targets holds levels of x86-64, which {} is not", target.name);
  }
  std::ranges::sort(targets, std::greater(), &Target::vectorBytes);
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
