// Generated code in the host's own memory, its header, and its weights.
#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

constexpr const char* kTwoLayers = R"(func.func @f(%x: tensor<?x300xf32>) -> tensor<?x300xf32> {
  %t = array.transpose %x
  %g = array.matmul %t, %x
  %square = array.mul %g, %g
  %h = array.sub %square, %square
  %k = array.add %h, %g
  %r = array.matmul %x, %k
  return %r : tensor<?x300xf32>
})";

void save(const Workspace& workspace, const Source& source) {
  workspace.write("kernel.cpp", source.cpp);
  workspace.write("kernel.h", source.header);
}

TEST_CASE("a workspace is enough at the size that is asked for, with any number of threads") {
  const Workspace workspace;
  workspace.write("main.cpp", R"(#include <vector>
    #include "kernel.h"
    int main() {
      for (const int64_t rows : {0, 1, 17, 200}) {
        std::vector<float> x(rows * 300, 1), r(rows * 300);
        for (const int64_t threads : {0, 1, 2, 7}) {
          int64_t bytes = WEFT_F_WORKSPACE_BYTES;
          if (threads > 0 && weft_f_workspace(rows, threads, &bytes) != WEFT_OK) return 1;
          std::vector<char> memory(bytes + 1, 0x7f);
          if (weft_f(&memory[1], bytes, x.data(), rows, r.data()) != WEFT_OK) return 2;
          if (rows > 0 && r.back() != 300 * rows) return 3;
          if (threads == 1 && weft_f(&memory[1], bytes - 1, x.data(), rows, r.data()) != WEFT_NO_MEMORY) return 4;
        }
      }
      int64_t bytes = 0;
      return weft_f_workspace(-1, 1, &bytes) != WEFT_BAD_EXTENTS || weft_f_workspace(1, 0, &bytes) != WEFT_BAD_EXTENTS;
    })");
  Strings targets = {"native", "generic"};
#ifdef __x86_64__
  targets.emplace_back("x86-64,x86-64-v3");
#endif
  for (const std::string& target : targets) {
    save(workspace, emit(kTwoLayers, {.target = target, .extents = {{"x_dim0", {0, 200}}}, .workspace = true}));
    CHECK(
        workspace.expect("$CXX -std=c++17 -O1 -fopenmp -fsanitize=address -Wall -Wextra -Werror main.cpp kernel.cpp && "
                         "OMP_NUM_THREADS=4 ./a.out"));
  }
}

TEST_CASE("with a workspace and one thread, an object has no data and needs no run-time library") {
  const Workspace workspace;
  for (const char* target : {"native", "generic"}) {
    save(workspace, emit(kTwoLayers, {.target = target, .threads = 1, .workspace = true}));
    const Finished symbols =
        workspace.run("$CXX -O2 -fopenmp -fno-exceptions -Wno-psabi -c kernel.cpp && nm -P kernel.o");
    REQUIRE(mentions(symbols.output, "weft_f_workspace T"));
    for (const std::string& line : split(symbols.output, '\n')) {
      INFO(line);
      CHECK((line.starts_with("mem") || contains(std::string_view("tTrRW"), split(line, ' ')[1][0])));
    }
  }
}

TEST_CASE("what a workspace cannot hold is refused at its line") {
  const std::string text = R"(func.func @f(%n: memref<index>, %out: memref<f32>) {
    %size = memref.load %n[] : memref<index>
    %temporary = memref.alloc(%size) : memref<?xf32>
    %c0 = arith.constant 0 : index
    %one = arith.constant 1.0 : f32
    linalg.fill ins(%one : f32) outs(%temporary : memref<?xf32>)
    %first = memref.load %temporary[%c0] : memref<?xf32>
    memref.store %first, %out[] : memref<f32>
    return
  })";
  CHECK(failsWith([&] { emit(text, {.workspace = true}); }, "no workspace can hold it", 3));
}

TEST_CASE("a workspace holds the result of a branch whose extents are known beforehand") {
  const std::string text = R"(func.func @f(%x: tensor<?xf32>, %at: tensor<?xi64>, %v: tensor<?xf32>) -> tensor<?xf32> {
    %r = array.scatter %x, %at, %v {axis = 0, combine = "add"}
    return %r : tensor<?xf32>
  })";
  const Array sums = compile(text, {.workspace = true})(numbers(DType::F32, "1 2 3"), numbers(DType::I64, "2 0 2"),
                                                        numbers(DType::F32, "10 20 30"));
  CHECK(matches(sums, numbers(DType::F32, "21 2 43")));
}

TEST_CASE("the header states inequalities and multiples that a call checks") {
  const std::string header = emit(R"(func.func @f(%x: tensor<?xf32>, %z: tensor<?xf32>)
      -> (tensor<?x3xf32>, tensor<?x2xf32>) {
    %windows = array.windows %x {axes = [0], sizes = [3]}
    %pairs = array.reshape %z : tensor<?x2xf32>
    return %windows, %pairs : tensor<?x3xf32>, tensor<?x2xf32>
  })")
                                 .header;
  INFO(header);
  CHECK(mentions(header, "3 <= x_dim0"));
  CHECK(mentions(header, "* 2) = z_dim0"));
}

TEST_CASE("each caller of an SPMD kernel has a workspace of its own") {
  const Kernel kernel = compile(kTwoLayers, {.spmd = true, .workspace = true});
  const Array x = randomArguments(subrange(kernel.parameters(), 2), 40, 1, true)[0];
  const Array result(DType::F32, {40, 300});
  for (const int64_t id : {2, 0, 1}) kernel.callInto({result}, {id, 3, x});
  CHECK(matches(result, compile(kTwoLayers, {.interpret = true})(x)));
}

TEST_CASE("the header gives shapes under the model's symbols, what must agree, and constants") {
  const std::string model = proto::Graph()
                                .input("a", DType::F32, {"batch", "left", "3"})
                                .input("b", DType::F32, {"batch", "right", "3"})
                                .node("Concat", {"a", "b"}, {"y"}, {"axis=1"})
                                .output("y")
                                .model();
  const std::string header = emit(model, {.symbol = "join", .extents = {{"batch", {1, 8}}}}).header;
  INFO(header);
  CHECK((mentions(header, "y (out): float, batch x (left + right) x 3") ||
         mentions(header, "y (out): float, batch x (right + left) x 3")));
  for (const char* line : {"a (in): float, batch x left x 3", "batch = a_dim0 = b_dim0", "1 <= batch <= 8",
                           "#define JOIN_A_DIM2 3", "#define JOIN_Y_DIM0_MAX 8"})
    CHECK(mentions(header, line));
  const std::string copy = emit(R"(func.func @f(%from: memref<?xf32>, %to: memref<?xf32>) {
    memref.copy %from, %to : memref<?xf32> to memref<?xf32>
    return
  })")
                               .header;
  CHECK(mentions(copy, "weft_f(const float* from, int64_t from_dim0, float* to, int64_t to_dim0)"));
  CHECK(mentions(copy, "from_dim0 = to_dim0"));
}

TEST_CASE("the weights are found from where the source was written, from its own folder, and on the include path") {
  const Workspace workspace;
  for (const char* target : {"native", "generic"}) {
    REQUIRE(workspace.expect(
        str("rm -rf moved && mkdir gen && weft emit '{}' --target {} -o gen/k.cpp --weights 'gen/my weights'",
            sourcePath("examples/digits/digits.onnx"), target)));
    CHECK(workspace.expect(
        "$CXX -c gen/k.cpp && mv gen moved && $CXX -Imoved -c moved/k.cpp && cd moved && $CXX -c k.cpp"));
  }
}

TEST_CASE("generic code is ISO C++, whatever its values are called") {
  const Workspace workspace;
  const std::string names =
      R"(func.func @f(%y0: tensor<?xf32>, %sqrtf: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xi1>) {
    %gamma = arith.constant dense<[1.0, 0x7F800000, 0x7FC00000]> : tensor<3xf32>
    %root = array.sqrt %sqrtf
    %larger = array.max %y0, %root
    %free = array.concat %larger, %gamma {axis = 0}
    %isinf = array.isinf %free
    return %free, %isinf : tensor<?xf32>, tensor<?xi1>
  })";
  for (const std::string& text : mapped(sourceFiles("examples/generated", ".mlir"), readSource) + Strings{names}) {
    const std::string source = emit(text, {.target = "generic"}).cpp;
    for (const char* word : {"__builtin", "__attribute__", "asm(", "gnu::", "__atomic", "__restrict"})
      CHECK(!mentions(source, word));
    workspace.write("kernel.cpp", source);
    CHECK(workspace.expect("$CXX -std=c++17 -pedantic-errors -fopenmp -Wall -Wextra -Werror -fsyntax-only kernel.cpp"));
  }
}

}  // namespace
}  // namespace weft::testing
