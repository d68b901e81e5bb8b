// Compares compiled and interpreted results of random programs for a while.
//   weft_soak array|loop|nest|step|scalar FIRST_SEED SECONDS
#include <chrono>

#include "tests/generators/generators.h"

int main(int argc, char** argv) {
  using namespace weft::testing;
  const std::map<std::string, Program (*)(uint64_t)> generators = {{"array", arrayProgram},
                                                                   {"loop", loopProgram},
                                                                   {"nest", nestProgram},
                                                                   {"step", stepProgram},
                                                                   {"scalar", scalarProgram}};
  if (argc != 4 || !generators.contains(argv[1])) {
    fmt::print(stderr, "usage: weft_soak array|loop|nest|step|scalar FIRST_SEED SECONDS\n");
    return 2;
  }
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(weft::parseInteger(argv[3]).value_or(0));
  const int64_t first = weft::parseInteger(argv[2]).value_or(0);
  int64_t seed = first;
  const std::vector<weft::Options> hosts = hostConfigurations();
  int failures = 0;
  do {
    fmt::print(stderr, "\rseed {} ", seed);  // in case of a crash
    const Program program = generators.at(argv[1])(seed);
    Verdict verdict = compilesFaithfully(seed % 2 == 0 ? program : builtWith(program, hosts[seed / 2 % hosts.size()]));
    if (verdict && isSmall(program)) verdict = lowersFaithfully(program);
    if (!verdict) fmt::print("\nFAILED seed {}: {}\n", seed, verdict.problem);
    std::fflush(stdout);
    failures += verdict ? 0 : 1;
    ++seed;
  } while (std::chrono::steady_clock::now() < end);
  fmt::print("\n{} {} programs, {} failed\n", seed - first, argv[1], failures);
  return failures == 0 ? 0 : 1;
}
