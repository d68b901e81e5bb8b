// One source for several levels of x86-64.
#include <cmath>

#include "tests/support.h"

#ifdef __x86_64__
namespace weft::testing {
namespace {

const std::string kLevels = "x86-64,x86-64-v3,x86-64-v4";

TEST_CASE("a list of targets needs no -march, and gives no warning") {
  const Workspace workspace;
  for (const char* name : {"classifier", "softmax", "kmeans"}) {
    const std::string source = emit(readSource(str("examples/generated/{}.mlir", name)), {.target = kLevels}).cpp;
    CHECK(!mentions(source, "-march"));
    CHECK(allOf(split(source, '\n'), [](const std::string& line) { return line.size() <= 120; }));
    workspace.write("kernel.cpp", source);
    CHECK(workspace.expect("$CXX -std=c++17 -O1 -fopenmp -Wall -Wextra -Wshadow -Werror -c kernel.cpp"));
  }
  CHECK(failsWith([] { emit("func.func @f() { return }", {.target = "x86-64,aarch64"}); }, "which aarch64 is not"));
}

TEST_CASE("each processor runs the best target that it has") {
  const Workspace workspace;
  // A running sum of products is fused where there is an instruction for it, which shows in the last bit.
  workspace.write("f.mlir", R"(func.func @f(%a: tensor<?x2xf32>, %b: tensor<2x32xf32>) -> tensor<?x32xf32> {
    %c = array.matmul %a, %b
    return %c : tensor<?x32xf32>
  })");
  workspace.write("main.cpp", R"(#include <stdio.h>
    #include "f.h"
    float a[2 * 100000], b[64], c[32 * 100000];
    int main(void) {
      a[0] = a[1] = b[32] = 1 + 0x1p-12f, b[0] = -a[0];
      if (weft_f(a, 100000, b, c) == WEFT_NO_TARGET) return puts(weft_f_error()), 0;
      puts(c[0] == 0 ? "rounded" : "fused");
    })");
  const std::string build = " -o f.cpp --header f.h && $CXX -std=c++17 -O2 -fopenmp -ffp-contract=fast f.cpp main.cpp";
  REQUIRE(workspace.expect("weft emit f.mlir --target " + kLevels + build));
  CHECK(workspace.expect("qemu-x86_64 -cpu Nehalem ./a.out", 0, "rounded"));
  CHECK(workspace.expect("qemu-x86_64 -cpu Haswell ./a.out", 0, "fused"));
  REQUIRE(workspace.expect("weft emit f.mlir --target x86-64-v4,x86-64-v3" + build));
  CHECK(workspace.expect("qemu-x86_64 -cpu Nehalem ./a.out", 0, "lacks instructions of x86-64-v3"));
}

TEST_CASE("the targets of a list give a caller the same share") {
  const std::string source = emit(readSource("examples/mpi/matmul.mlir"), {.target = kLevels, .spmd = true}).cpp;
  Strings loops = split(source, '\n');
  std::erase_if(loops, [](const std::string& line) { return !mentions(line, "for (") || !mentions(line, "proc_id"); });
  REQUIRE(loops.size() == 3);
  CHECK(std::ranges::count(loops, loops[0]) == 3);
}

}  // namespace
}  // namespace weft::testing
#endif
