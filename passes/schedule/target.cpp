#include "passes/schedule/target.h"

#include <unistd.h>

#include "ir/support.h"

namespace weft {
namespace {

constexpr int64_t kKiB = 1024;

// The caches are those of the smaller common processors of each kind.
constexpr Target kTargets[] = {
    {"x86-64", 16, 16, 32 * kKiB, 256 * kKiB, "-march=x86-64"},
    {"x86-64-v3", 32, 16, 32 * kKiB, 512 * kKiB, "-march=x86-64-v3"},
    {"x86-64-v4", 64, 32, 32 * kKiB, 1024 * kKiB, "-march=x86-64-v4 -mprefer-vector-width=512"},
    {"aarch64", 16, 32, 64 * kKiB, 512 * kKiB, "-march=armv8-a"},
};

#ifdef __x86_64__
constexpr std::string_view kArchitecture = "x86-64";
#else
constexpr std::string_view kArchitecture = "aarch64";
#endif

Target thisMachine() {
#ifdef __x86_64__
  const bool isWide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  Target target = Target::named(isWide ? "x86-64-v4" : __builtin_cpu_supports("avx2") ? "x86-64-v3" : "x86-64");
  target.flags = isWide ? "-march=native -mprefer-vector-width=512" : "-march=native";
#else
  Target target = Target::named("aarch64");
  target.flags = "";
#endif
  target.name = "native";
  if (const int64_t size = sysconf(_SC_LEVEL1_DCACHE_SIZE); size > 0) target.l1Bytes = size;
  if (const int64_t size = sysconf(_SC_LEVEL2_CACHE_SIZE); size > 0) target.l2Bytes = size;
  return target;
}

}  // namespace

bool Target::runsHere() const {
  return name == "native" || (name.starts_with(kArchitecture) && vectorBytes <= thisMachine().vectorBytes);
}

Target Target::named(std::string_view name) {
  if (name == "native") return thisMachine();
  if (const Target* target = findNamed(kTargets, name)) return *target;
  const Strings known = Strings{"native"} + namesOf(kTargets);
  fail("there is no target '{}' among {}{}", name, join(known), suggest(name, known));
}

}  // namespace weft
