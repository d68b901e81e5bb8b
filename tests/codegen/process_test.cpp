// Generated code within a process: loading, unloading, forking, and what it keeps between calls.
#include "tests/support.h"

namespace weft::testing {
namespace {

const std::string kTwice = R"(func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = array.add %x, %x
  return %y : tensor<?xf32>
})";

Verdict drives(const std::string& text, const std::string& driver, const std::string& settings = {},
               const Options& options = {}) {
  const Workspace workspace;
  const Source source = emit(text, options);
  workspace.write("kernel.cpp", source.cpp);
  workspace.write("kernel.h", source.header);
  workspace.write("main.cpp", "#include <stdlib.h>\n#include \"kernel.h\"\n" + driver);
  return workspace.expect(
      str("$CXX -O1 -march=native -fopenmp -include kernel.h main.cpp kernel.cpp && {} timeout 60 ./a.out", settings));
}

TEST_CASE("a kernel runs in the child of a fork") {
  CHECK(drives(kTwice, R"(#include <sys/wait.h>
    #include <unistd.h>
    float x[1 << 21] = {4}, y[1 << 21];
    int main() {
      int status = weft_f(x, 1 << 21, y);
      if (fork() == 0) return x[0] = 5, weft_f(x, 1 << 21, y) || y[0] != 10;
      wait(&status);
      return status != 0 || weft_f(x, 1 << 21, y) || y[0] != 8;
    })",
               "OMP_NUM_THREADS=2"));
}

TEST_CASE("a fork leaves the host's threads alone, and the child of a process without threads may start some") {
  CHECK(drives(kTwice, R"(#include <omp.h>
    #include <sys/wait.h>
    #include <unistd.h>
    static int mine;
    #pragma omp threadprivate(mine)
    int teamSize() {
      int size = 0;
      #pragma omp parallel num_threads(2)
      if (omp_get_thread_num() == 1) size = ++mine + 1;
      return size;
    }
    int main() {
      int status = 0;
      if (fork() == 0) return teamSize() != 2;
      wait(&status);
      if (status != 0 || teamSize() != 2) return 1;
      if (fork() == 0) _exit(0);
      wait(&status);
      return teamSize() != 3;
    })"));
}

const std::string kWithTemporary = R"(func.func @f(%n: index) -> f32 {
  %one = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : index
  %m = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%one : f32) outs(%m : memref<?xf32>)
  %r = memref.load %m[%c0] : memref<?xf32>
  return %r : f32
})";

TEST_CASE("a kernel may be called while the process exits") {
  CHECK(drives(kWithTemporary, R"(#include <unistd.h>
    float r;
    [[gnu::destructor(101)]] static void last() { _exit(weft_f(1 << 20, &r) || r != 1); }
    int main() { return 1 + weft_f(1 << 20, &r); })"));
}

TEST_CASE("the header's size of the arena holds for any number of threads") {
  // The threads of the first product need more each, but those of the second are many more.
  const std::string text = R"(func.func @f(%a: tensor<96x700xf32>, %b: tensor<700x480xf32>, %c: tensor<20000x200xf32>,
      %d: tensor<200x96xf32>, %e: tensor<96x8xf32>) -> (tensor<96x480xf32>, tensor<20000x8xf32>) {
    %x = array.matmul %a, %b
    %y = array.matmul %c, %d
    %z = array.matmul %y, %e
    return %x, %z : tensor<96x480xf32>, tensor<20000x8xf32>
  })";
  const std::string header = replaceAll(emit(text, {.target = "x86-64-v3"}).header, "\n//", "");
  const Strings words = split(header.substr(header.find("arena of")), ' ');
  const auto [first, further] = std::pair(parseInteger(words[2]).value(), parseInteger(words[10]).value());
  CHECK(scratchBytes(text) == first);
  for (const int threads : {2, 3, 8, 50, 300}) CHECK(scratchBytes(text, threads) <= first + (threads - 1) * further);
}

TEST_CASE("a built library may be unloaded") {
  const Workspace workspace;
  workspace.write("in.mlir", kTwice);
  workspace.write("main.c", R"(#include <dlfcn.h>
    #include <unistd.h>
    static float x[1 << 21], y[1 << 21];
    int main(void) {
      for (int round = 0; round < 3; ++round) {
        void* library = dlopen("./kernel.so", RTLD_NOW);
        if (((int (*)(float*, long, float*))dlsym(library, "weft_f"))(x, 1 << 21, y)) return 1;
        dlclose(library);
        usleep(30000);
      }
    })");
  CHECK(workspace.expect(
      "weft build in.mlir -o kernel.so && cc main.c -ldl && OMP_NUM_THREADS=2 OMP_WAIT_POLICY=active ./a.out"));
}

TEST_CASE("a negative extent is an error, given or computed") {
  CHECK(drives(kTwice,
               "int main() { int64_t n; return weft_f(0, -1, 0) != WEFT_BAD_EXTENTS || !weft_f_extents(-1, &n); }"));
  const std::string empty =
      "func.func @f(%n: index) -> tensor<?xf32> { %r = tensor.empty(%n) : tensor<?xf32>\nreturn %r : tensor<?xf32> }";
  CHECK(failsWith([&] { compile(empty)(-3); }, "negative extent: -3"));
}

TEST_CASE("constants are ready for a static initializer") {
  CHECK(
      drives(R"(memref.global "private" constant @table : memref<5000xf32> = dense<1.5>
    func.func @f(%i: index) -> f32 {
      %g = memref.get_global @table : memref<5000xf32>
      %r = memref.load %g[%i] : memref<5000xf32>
      return %r : f32
    })",
             "float early = [] { float r = 0; weft_f(4999, &r); return r; }();\nint main() { return early != 1.5f; }"));
}

TEST_CASE("the thread count is read once, outside the threads") {
  const std::string source =
      emit(R"(func.func @f(%x: memref<?x?xf32>) {
      %one = arith.constant 1.0 : f32
      linalg.fill ins(%one : f32) outs(%x : memref<?x?xf32>)
      return
    })",
           {.passes = {"--linalg-tile=tile-sizes=1 distribution=x", "--distribute=procs=x:threads"}})
          .cpp;
  CHECK(mentions(source, "thread_count = max_threads()"));
  CHECK(source.rfind("max_threads()") < source.find("#pragma omp parallel"));
}

TEST_CASE("layers with one tile open no parallel region") {
  const Workspace workspace;
  workspace.write("kernel.cpp", emit(R"(func.func @f(%x: tensor<?x64xf32>, %w: tensor<64x64xf32>) -> tensor<?x64xf32> {
    %y = array.matmul %x, %w
    %z = array.matmul %y, %w
    return %z : tensor<?x64xf32>
  })")
                                    .cpp);
  workspace.write("main.cpp", R"(#include <stdint.h>
    extern "C" int weft_f(const float*, int64_t, const float*, float*);
    int regions = 0;
    float x[1 << 20], y[1 << 20];
    extern "C" void __real_GOMP_parallel(void (*)(void*), void*, unsigned, unsigned);
    extern "C" void __wrap_GOMP_parallel(void (*run)(void*), void* data, unsigned count, unsigned flags) {
      ++regions;
      __real_GOMP_parallel(run, data, count, flags);
    }
    int main() {
      if (weft_f(x, 10, x, y) || regions != 0) return 1;
      return weft_f(x, 1 << 14, x, y) || regions == 0;
    })");
  CHECK(workspace.expect("g++ -O2 -fopenmp main.cpp kernel.cpp -Wl,--wrap=GOMP_parallel && OMP_NUM_THREADS=2 ./a.out"));
}

TEST_CASE("a small call lets go of the scratch memory of a large one") {
  CHECK(drives(kWithTemporary,
               R"(#include <malloc.h>
    size_t megabytesAfter(int64_t elements) {
      float r;
      return weft_f(elements, &r) ? 999 : (mallinfo2().hblkhd + mallinfo2().uordblks) >> 20;
    }
    int main() { return megabytesAfter(16 << 20) < 64 || megabytesAfter(10) > 1 || megabytesAfter(80 << 20) > 1; })"));
}

TEST_CASE("each kernel has globals of its own, which last from call to call") {
  const std::string text = R"(memref.global "private" @count : memref<i32> = dense<500>
    func.func @f(%step: i32) -> i32 {
      %g = memref.get_global @count : memref<i32>
      %old = memref.load %g[] : memref<i32>
      %new = arith.addi %old, %step : i32
      memref.store %new, %g[] : memref<i32>
      return %new : i32
    })";
  for (const bool interprets : {false, true}) {
    const Kernel first = compile(text, {.interpret = interprets});
    CHECK(first(1).at(0).asInt() == 501);
    CHECK(compile(text, {.interpret = interprets})(1).at(0).asInt() == 501);
    CHECK(first(1).at(0).asInt() == 502);
  }
}

TEST_CASE("a memref that is only read may be constant, and a result cannot go to a copy") {
  const Kernel first = compile(R"(func.func @f(%a: memref<2xf32>, %b: memref<2xf32>) -> f32 {
    %c0 = arith.constant 0 : index
    %r = memref.load %a[%c0] : memref<2xf32>
    return %r : f32
  })");
  const std::vector<float> x = {7, 8};
  CHECK(first(x, x).at(0).asFloat() == 7);
  CHECK(failsWith([&] { first.callInto({0.0F}, {x, x}); }, "Array::view"));
}

TEST_CASE("a signal ends the host compiler too, and a killed compiler is named as such") {
  const Workspace workspace;
  workspace.write("in.mlir", kTwice);
  workspace.write("slow", "#!/bin/sh\nsleep 100 &\necho $! >child\nwait\n");
  workspace.write("killed", "#!/bin/sh\nkill -9 $$\n");
  CHECK(workspace.expect(R"(chmod +x slow killed; mkdir tmp
    TMPDIR=$PWD/tmp WEFT_CXX=./slow weft build in.mlir -o k.so &
    until [ -s child ]; do sleep 0.05; done
    kill $!; wait $!; [ $? = 143 ] && rmdir tmp || exit 1
    for try in $(seq 100); do grep -qs '^State:.[RS]' /proc/$(cat child)/status || exit 0; sleep 0.05; done; exit 1)"));
  CHECK(workspace.expect("WEFT_CXX=./killed weft build in.mlir -o k.so", 1, "signal 9"));
}

TEST_CASE("no output goes over the input, or over another output") {
  const Workspace workspace;
  workspace.write("in.mlir", kTwice);
  for (const char* verb : {"emit", "build", "explain", "run"})
    CHECK(workspace.expect(str("weft {} in.mlir -o ./in.mlir", verb), 1, "write over its input"));
  CHECK(workspace.expect("ln in.mlir link.h && weft emit in.mlir --header link.h", 1, "write over its input"));
  CHECK(workspace.expect("weft emit in.mlir -o k --header k", 1, "two outputs"));
  CHECK(workspace.read("in.mlir") == kTwice);
}

TEST_CASE("threads are given up only once they have cost more than they lately saved") {
  const Workspace folder;
  folder.write("main.cpp", R"(#include "threads.h"
    #include <initializer_list>
    #include <stdio.h>
    int main() {
      const int64_t ms = 1000000;
      int64_t now = 0;
      for (const int64_t saved : {900, -15, -14, -2, 0}) {
        Crowding::record(now += ms, saved * ms);
        printf("%d", Crowding::holds_at(now));
      }
      printf(" %d%d", Crowding::holds_at(now + 80 * ms), Crowding::holds_at(now + 160 * ms));
    })");
  CHECK(folder.expect(str("$CXX -std=c++17 -w -I '{}' main.cpp && ./a.out", sourcePath("codegen/prelude")), 0,
                      "00011 10"));
}

}  // namespace
}  // namespace weft::testing
