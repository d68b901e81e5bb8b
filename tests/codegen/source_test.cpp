#include "tests/generators/generators.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

const std::string kStrict = "$CXX -std=c++17 -O2 -march=native -Wall -Wextra -Wshadow -Werror ";

TEST_CASE("the source is stable, 120 columns wide and free of warnings, with and without OpenMP") {
  const Workspace workspace;
  for (const std::string& file : sourceFiles("examples/generated", ".mlir")) {
    INFO(file);
    const std::string source = emit(readSource(file)).cpp;
    CHECK(source == emit(readSource(file)).cpp);
    CHECK(allOf(split(source, '\n'), [](const std::string& line) { return line.size() <= 120; }));
    workspace.write("kernel.cpp", source);
    CHECK(workspace.expect(kStrict + "-fopenmp -c kernel.cpp && " + kStrict +
                           "-fopenmp-simd -Wno-unknown-pragmas -c kernel.cpp"));
  }
}

TEST_CASE("the source for each x86-64 target builds") {
#ifdef __x86_64__
  const Workspace workspace;
  // The helpers for masks, streams and math each have code for one instruction set, which this machine may lack.
  workspace.write("helpers.mlir", R"(func.func @f(%x: tensor<?xf32>, %y: tensor<?xf64>, %z: tensor<9999999xf32>)
      -> (tensor<?xf32>, tensor<?xf64>, tensor<9999999xf32>) {
    %a = array.exp %x
    %b = array.sin %y
    %c = array.neg %z
    return %a, %b, %c : tensor<?xf32>, tensor<?xf64>, tensor<9999999xf32>
  })");
  workspace.write("classifier.mlir", readSource("examples/generated/classifier.mlir"));
  workspace.write("softmax.mlir", readSource("examples/generated/softmax.mlir"));
  for (const char* target : {"x86-64", "x86-64-v3", "x86-64-v4"}) {
    for (const char* name : {"helpers", "classifier", "softmax"}) {
      CHECK(workspace.expect(
          str("WEFT_CXXFLAGS='-Wall -Wextra -Werror' weft build {}.mlir --target {} -o k.so", name, target)));
    }
  }
#endif
  CHECK(failsWith([] { emit("func.func @f() { return }", {.target = "x86-64-v5"}); }, "did you mean"));
}

TEST_CASE("two kernels link into one C program, and the header tells how to call them") {
  const Workspace workspace;
  const std::string text = readSource("examples/generated/concat.mlir");
  for (const std::string name : {"first", "second"}) {
    const Source source = emit(text, {.symbol = name});
    workspace.write(name + ".cpp", source.cpp);
    workspace.write(name + ".h", source.header);
  }
  workspace.write("main.c", R"(#include <stdio.h>
    #include "first.h"
    #include "second.h"
    int main(void) {
      float left[3] = {1, 2, 3}, right[5] = {-4}, both[8];
      int64_t rows = 0;
      if (first_extents(1, 1, &rows) != WEFT_OK || first(left, 1, right, 1, both) != WEFT_OK) return 1;
      if (second(left, 1, right, 2, both) != WEFT_BAD_EXTENTS) return 2;
      printf("%d %g %g '%s' %s", (int)rows, both[2], both[3], first_error(), second_error());
      return 0;
    })");
  CHECK(
      workspace.expect("$CXX -x c -std=c99 -Wall -Werror -c main.c && $CXX -c -fno-exceptions first.cpp second.cpp && "
                       "$CXX -nodefaultlibs *.o -lc -lm && ./a.out",
                       0, "1 -3 4 '' axis 0"));
}

TEST_CASE("no name or string of the input becomes code") {
  const std::string text = R"(func.func @"a b(); /*"(%class: i32, %a.b: i32, %a_b: i32, %min: memref<?xi32>) -> i32 {
    %c0 = arith.constant 0 : index
    %NULL = memref.dim %min, %c0 : memref<?xi32>
    %fail = arith.cmpi sgt, %NULL, %c0 : index
    weft.check %fail, "\22); %s%n \0A#error \\ {}" (%NULL)
    %int64_t = arith.minsi %class, %a.b : i32
    %linux = arith.subi %int64_t, %a_b : i32
    scf.for %errno = %c0 to %NULL step %NULL {
      memref.store %linux, %min[%errno] : memref<?xi32>
    } {weft.note = "*/ \0A#error \\"}
    return %linux : i32
  })";
  const Kernel kernel = compile(text, {.lineDirectives = true,
                                       .compilerFlags = "-Wall -Wextra -Wshadow -Werror",
                                       .fileName = "it's \"a\"\n#error\\.mlir"});
  CHECK(kernel(9, 7, 2, Array(DType::I32, {1})).at(0).asInt() == 5);
  CHECK(failsWith([&] { kernel(9, 7, 2, Array(DType::I32, {0})); }, "\"); %s%n \n#error \\ 0"));
  CHECK(failsWith([&] { emit(text, {.symbol = "f(); int g"}); }, "cannot be the name of a C function"));
}

TEST_CASE("line directives point at the input") {
  CHECK(
      mentions(emit(readSource("examples/generated/invoice.mlir"), {.lineDirectives = true, .fileName = "in.mlir"}).cpp,
               "#line 3 \"in.mlir\""));
}

TEST_CASE("a splat is not spelled out, and a large constant stands behind the code") {
  const std::string elements = join(mapped(iota(100), [](int64_t at) { return at + 7000; }));
  const std::string source = emit(str(R"(func.func @f(%x: tensor<9999x100xi32>) -> tensor<9999x100xi32> {{
    %same = arith.constant dense<4242> : tensor<9999x100xi32>
    %table = arith.constant dense<[{}]> : tensor<100xi32>
    %y = array.add %x, %same
    %z = array.xor %y, %table
    return %z : tensor<9999x100xi32>
  }})",
                                      elements))
                                 .cpp;
  CHECK(source.size() < 4000);
  CHECK(source.find("7099") > source.find("return 0;"));
}

TEST_CASE("temporaries too large for memory give an error code") {
  const Kernel kernel = compile(R"(func.func @f(%n: index) -> f32 {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1.0 : f32
    %m = memref.alloc(%n, %n) : memref<?x?xf32>
    memref.store %one, %m[%c0, %c0] : memref<?x?xf32>
    %x = memref.load %m[%c0, %c0] : memref<?x?xf32>
    return %x : f32
  })");
  CHECK(kernel(3).at(0).asFloat() == 1);
  CHECK(failsWith([&] { kernel(int64_t{1} << 40); }, "no memory"));
}

// A C++ list of the array's bytes.
std::string bytesOf(const Array& array) {
  const std::span bytes(static_cast<const uint8_t*>(array.data()), array.numBytes());
  return join(Ints(bytes.begin(), bytes.end()), ",");
}

// A statement that calls the kernel on exactly sized heap blocks, where the sanitizer sees any overrun.
std::string callOf(const Program& program, const std::string& symbol) {
  const Kernel reference = compile(program.text, program.options);
  Strings arguments;
  for (size_t at = 0; at < program.arguments.size(); ++at) {
    const Array& array = program.arguments[at];
    const Parameter& parameter = reference.parameters()[at];
    arguments.push_back(parameter.kind == Parameter::Kind::Scalar ? std::to_string(array.at(0).asInt())
                                                                  : str("Block({{{}}})", bytesOf(array)));
    for (size_t axis = 0; axis < parameter.shape.size(); ++axis) {
      if (parameter.shape[axis] == dynamic) arguments.push_back(std::to_string(array.shape()[axis]));
    }
  }
  const Arrays results = reference.call({program.arguments.begin(), program.arguments.end()});
  for (size_t at = 0; at < results.size(); ++at) {
    arguments.push_back(str("Block({}UL)", results[at].numBytes()));
    for (const int64_t axis : reference.results()[at].axesFromData)
      arguments.push_back(str("std::vector<int64_t>(1, {}).data()", results[at].shape()[axis]));
  }
  return str("if ({}({})) return 1;\n", symbol, join(arguments));
}

TEST_CASE("generated code is clean under the address, leak and undefined-behaviour sanitizers") {
  const Workspace workspace;
  std::string includes;
  std::string calls;
  for (uint64_t seed = 200, kept = 0; kept < 10; ++seed) {
    Program program = arrayProgram(seed);
    if (anyOf(program.arguments, [](const Array& array) { return array.size() > 3000; })) continue;
    program.options.symbol = str("kernel{}", kept++);
    const Source source = emit(program.text, program.options);
    workspace.write(program.options.symbol + ".cpp", source.cpp);
    includes += source.header;
    calls += callOf(program, program.options.symbol);
  }
  workspace.write("main.cpp", includes + R"(#include <vector>
    struct Block : std::vector<unsigned char> {
      using vector::vector;
      template <class T> operator T*() { return reinterpret_cast<T*>(data()); }
    };
    int main() {)" + calls + "}");
  CHECK(workspace.expect(
      "$CXX -std=c++17 -w -march=native -fsanitize=address,undefined -fno-sanitize-recover=all *.cpp && ./a.out"));
}

}  // namespace
}  // namespace weft::testing
