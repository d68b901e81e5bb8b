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

const std::string kHelpers =
    R"(func.func @f(%x: tensor<?x?xf32>, %y: tensor<?xf64>, %a: tensor<64x256xi8>, %b: tensor<256x128xi8>)
    -> (tensor<?x?xf32>, tensor<?xf64>, tensor<64x128xi32>) {
  %square = array.matmul %x, %x
  %soft = array.softmax %square
  %sine = array.sin %y
  %left = array.cast %a : tensor<64x256xi32>
  %right = array.cast %b : tensor<256x128xi32>
  %bytes = array.matmul %left, %right
  return %soft, %sine, %bytes : tensor<?x?xf32>, tensor<?xf64>, tensor<64x128xi32>
})";

TEST_CASE("a target has the same instructions in a list as alone, and builds without its -march") {
  const Workspace workspace;
  const auto assembly = [&](const std::string& target, const std::string& flags) {
    workspace.write("kernel.cpp", emit(kHelpers, {.target = target}).cpp);
    const Finished built = workspace.run("$CXX -std=c++17 -O2 -fopenmp -Wall -Wextra -Werror -S kernel.cpp " + flags);
    REQUIRE_MESSAGE(built.status == 0, built.output);
    return workspace.read("kernel.s");
  };
  const std::string list = assembly(kLevels, "");
  const std::pair<std::string, Strings> telling[] = {{"x86-64-v3", {"vmaskmov", "vpmaddwd\t%ymm", "_ZGVdN4v_sin"}},
                                                     {"x86-64-v4", {"vscalefps", "vpmaddwd\t%zmm", "_ZGVeN8v_sin"}}};
  for (const auto& [target, instructions] : telling) {
    const std::string alone = assembly(target, "-march=" + target);
    for (const std::string& instruction : instructions) {
      INFO(instruction);
      CHECK(mentions(alone, instruction));
      CHECK(mentions(list, instruction));
    }
    CHECK(!mentions(assembly(target, ""), "%ymm"));
  }
}

TEST_CASE("a math function on a vector of any width runs on each processor of a list") {
  const Workspace workspace;
  workspace.write("f.mlir", R"(func.func @f(%x: memref<16xf32>, %y: memref<16xf32>) {
    %c0 = arith.constant 0 : index
    %wide = vector.load %x[%c0] : memref<16xf32>, vector<16xf32>
    %half = vector.load %x[%c0] : memref<16xf32>, vector<8xf32>
    %ten = arith.constant dense<10.0> : vector<16xf32>
    %two = arith.constant dense<2.0> : vector<8xf32>
    %a = math.powf %ten, %wide : vector<16xf32>
    %b = math.powf %two, %half : vector<8xf32>
    vector.store %a, %y[%c0] : memref<16xf32>, vector<16xf32>
    vector.store %b, %y[%c0] : memref<16xf32>, vector<8xf32>
    return
  })");
  workspace.write("main.cpp", R"(#include <stdio.h>
    #include "f.h"
    float x[16] = {0, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 2}, y[16];
    int main(void) { return weft_f(x, y) || printf("%.2f %.2f", y[7], y[15]) < 0; })");
  REQUIRE(workspace.expect("weft emit f.mlir -o f.cpp --header f.h --target " + kLevels));
  for (const std::string compiler : {"g++", "clang++"}) {
    REQUIRE(workspace.expect(compiler + " -std=c++17 -O2 -Wall -Wextra -Werror f.cpp main.cpp"));
    for (const std::string processor : {"", "qemu-x86_64 -cpu Nehalem", "qemu-x86_64 -cpu Haswell"})
      CHECK(workspace.expect(processor + " ./a.out", 0, "8.00 100.00"));
  }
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
