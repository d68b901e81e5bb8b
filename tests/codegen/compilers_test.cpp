// What host compilers get wrong, unless the source keeps them from it.
#include "target/target.h"
#include "tests/generators/generators.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

TEST_CASE("a guarded indirect load keeps its value, though g++ 12 would gather it with a wrong mask") {
  if (!Target::named("x86-64-v3").runsHere()) return;
  const std::string frame =
      R"(func.func @f(%flag: i1, %table: memref<64xf32>, %keys: memref<64xindex>, %out: memref<64xf32>) {
    affine.for %j = 0 to 64 {
      %key = affine.load %keys[%j] : memref<64xindex>
      BODY
    }
    return
  })";
  const std::string store = "affine.store %v, %out[%j] : memref<64xf32>";
  const std::string load = "%v = memref.load %table[%key] : memref<64xf32>";
  const Strings bodies = {str("scf.if %flag {{\n{}\n{}\n}}", load, store),
                          str("{}\nscf.if %flag {{\n{}\n}}", load, store),
                          str("scf.if %flag {{\n%v = affine.load %table[%j mod 4] : memref<64xf32>\n{}\n}}", store)};
  Arrays arguments = {Array::scalar(DType::Bool, Scalar::ofInt(1)), Array(DType::F32, {64}), Array(DType::I64, {64}),
                      Array(DType::F32, {64})};
  for (int64_t at = 0; at < 64; ++at) {
    arguments[1].set(at, Scalar::of(at + 1, DType::F32));
    arguments[2].set(at, Scalar::ofInt(at * 7 % 64));
    arguments[3].set(at, Scalar::ofFloat(-1));
  }
  for (const std::string& body : bodies) {
    for (const char* pipeline : {"default", "plain"}) {
      CHECK(compilesFaithfully(
          {replaceAll(frame, "BODY", body),
           arguments,
           {.pipeline = pipeline, .target = "x86-64-v3", .compiler = "g++", .compilerFlags = "-mtune=skylake"}}));
    }
  }
}

TEST_CASE("a nest in a function of its own is called, though g++ 12 can lose sight of its stores") {
  const std::string text = readSource("tests/cases/compilers/dropped_call.mlir");
  Arrays arguments = randomArguments(compile(text, {.interpret = true}).parameters(), 0, 1, true);
  arguments[0].set(0, Scalar::ofInt(18));
  CHECK(compilesFaithfully({text, arguments, {.compiler = "g++"}}));
}

TEST_CASE("a comparison of bytes widens to -1, though clang makes its lanes unsigned where char is, as on Arm") {
  const std::string text = R"(func.func @f(%k: tensor<64xi1>, %a: tensor<64xi8>, %b: tensor<64xi8>)
      -> (tensor<i32>, tensor<i32>) {
    %flags = array.cast %k : tensor<64xi32>
    %set = array.reduce_sum %flags
    %is_less = array.lt %a, %b
    %ones = array.cast %is_less : tensor<64xi32>
    %less = array.reduce_sum %ones
    return %set, %less : tensor<i32>, tensor<i32>
  })";
  const Arrays arguments = randomArguments(compile(text, {.interpret = true}).parameters(), 0, 1, true);
  CHECK(compilesFaithfully({text, arguments, {.compiler = "clang++", .compilerFlags = "-funsigned-char"}}));
}

#ifdef __x86_64__
TEST_CASE("the accumulators of dot products stay in registers, though g++ would take their halves from memory") {
  const Workspace workspace;
  workspace.write("dots.cpp", emit(R"(func.func @f(%x: tensor<400x64xf32>, %v: tensor<64xf32>) -> tensor<400xf32> {
    %y = array.matmul %x, %v
    return %y : tensor<400xf32>
  })",
                                   {.target = "x86-64-v4", .threads = 1})
                                  .cpp);
  REQUIRE(workspace.expect("g++ -std=c++17 -O2 -march=x86-64-v4 -fopenmp-simd -S dots.cpp"));
  CHECK(workspace.expect("grep 'vfmadd.*zmm' dots.s"));
  CHECK(workspace.expect("grep 'zmm.*(%r[sb]p)$' dots.s", 1));
}

TEST_CASE("loops over masks run in vectors, though g++ 12 neither loads a bool there nor converts one to a float") {
  const Workspace workspace;
  for (const char* body : {"%r = array.where %k, %a, %b", "%r = array.cast %k : tensor<?xf32>",
                           "%p = array.gt %a, %b\n%m = array.and %p, %k\n%r = array.cast %m : tensor<?xf32>"}) {
    const std::string text =
        str("func.func @f(%k: tensor<?xi1>, %a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {{\n{}\n"
            "return %r : tensor<?xf32> }}",
            body);
    workspace.write("masks.cpp", emit(replaceAll(text, "?", "512"), {.target = "x86-64-v3"}).cpp);
    CHECK(workspace.expect("g++ -std=c++17 -O2 -march=x86-64-v3 -fopenmp-simd -fopt-info-vec -c masks.cpp", 0,
                           "loop vectorized"));
  }
}
#endif

}  // namespace
}  // namespace weft::testing
