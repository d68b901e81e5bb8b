// Nests that move to functions of their own, and the memory of their threads, in lowered programs.
#include "tests/support.h"

namespace weft::testing {
namespace {

// A function with nests enough to be outlined, and then `rest`.
std::string longFunction(std::string_view arguments, std::string_view rest) {
  std::string text = str(R"(func.func @f(%a: memref<8xf32>, %b: memref<8xf32>{}) {{
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index)",
                         arguments);
  for (int nest = 0; nest < 6; ++nest) {
    text += R"(
    scf.for %i = %c0 to %c8 step %c1 {
      %x = memref.load %a[%i] : memref<8xf32>
      %y = arith.addf %x, %x : f32
      memref.store %y, %b[%i] : memref<8xf32>
    })";
  }
  return str("{}\n{}\nreturn\n}}", text, rest);
}

TEST_CASE("threaded loops within each other both move to functions") {
  const std::string text = R"(func.func @f(%a: memref<6x8xf32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c6 = arith.constant 6 : index
    scf.parallel (%i) = (%c0) to (%c6) step (%c1) {
      scf.parallel (%j) = (%c0) to (%c6) step (%c1) {
        %x = memref.load %a[%i, %j] : memref<6x8xf32>
        %y = arith.addf %x, %x : f32
        memref.store %y, %a[%i, %j] : memref<6x8xf32>
      } {weft.threads}
    } {weft.threads}
    return
  })";
  CHECK(changesAndKeepsResults(text, {"--outline=threads"}));
  CHECK(occurrences(transformed(text, {"--outline=threads"}), "call @") == 2);
}

TEST_CASE("the stores of a microkernel do not move past a load between them") {
  const std::string text = longFunction(", %seen: memref<f32>", R"(
    %zeros = arith.constant dense<0.0> : vector<8xf32>
    %sums:2 = scf.for %k = %c0 to %c8 step %c1 iter_args(%s = %zeros, %t = %zeros) -> (vector<8xf32>, vector<8xf32>) {
      %u = vector.load %a[%c0] : memref<8xf32>, vector<8xf32>
      %v = vector.load %b[%c0] : memref<8xf32>, vector<8xf32>
      %uu = arith.addf %u, %u : vector<8xf32>
      %vv = arith.addf %v, %v : vector<8xf32>
      %uuv = arith.addf %uu, %v : vector<8xf32>
      %uvv = arith.addf %vv, %u : vector<8xf32>
      %s2 = arith.addf %s, %uuv : vector<8xf32>
      %t2 = arith.addf %t, %uvv : vector<8xf32>
      scf.yield %s2, %t2 : vector<8xf32>, vector<8xf32>
    }
    vector.store %sums#0, %a[%c0] : memref<8xf32>, vector<8xf32>
    %first = memref.load %a[%c0] : memref<8xf32>
    vector.store %sums#1, %b[%c0] : memref<8xf32>, vector<8xf32>
    memref.store %first, %seen[] : memref<f32>)");
  CHECK(keepsResults(text, {"--outline"}));
}

TEST_CASE("an extent may be a quotient of another's") {
  const std::string text = longFunction(", %in: memref<?xf32>", R"(
    %n = memref.dim %in, %c0 : memref<?xf32>
    %half = affine.apply affine_map<(d0) -> (d0 floordiv 2)>(%n)
    %quarter = affine.apply affine_map<(d0) -> (d0 floordiv 2)>(%half)
    %p = memref.alloc(%half) : memref<?xf32>
    %q = memref.alloc(%quarter) : memref<?xf32>
    memref.dealloc %p : memref<?xf32>
    memref.dealloc %q : memref<?xf32>)");
  CHECK(keepsResults(text, {"--outline"}));
}

TEST_CASE("threads may call a function that cannot fail, beside one that can") {
  const std::string text = R"(func.func private @checked(%n: index) {
    %c8 = arith.constant 8 : index
    %fits = arith.cmpi sle, %n, %c8 : index
    weft.check %fits, "{} is too many"(%n)
    return
  }
  func.func private @passes_on(%n: index) {
    func.call @checked(%n) : (index) -> ()
    return
  }
  func.func private @negate(%a: memref<8xf32>, %i: index) {
    %x = memref.load %a[%i] : memref<8xf32>
    %y = arith.negf %x : f32
    memref.store %y, %a[%i] : memref<8xf32>
    return
  }
  func.func @f(%a: memref<8xf32>, %n: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    func.call @passes_on(%n) : (index) -> ()
    scf.parallel (%i) = (%c0) to (%n) step (%c1) {
      func.call @negate(%a, %i) : (memref<8xf32>, index) -> ()
    } {weft.threads}
    return
  })";
  const Kernel kernel = compile(text, {.pipeline = "none"});
  const Array values = numbers(DType::F32, "1 2 3 4 5 6 7 8");
  kernel.call({values, numbers(DType::I64, "3").reshaped({})});
  CHECK(matches(values, numbers(DType::F32, "-1 -2 -3 4 5 6 7 8")));
  CHECK(failsWith([&] { kernel.call({values, numbers(DType::I64, "9").reshaped({})}); }, "9 is too many"));
}

TEST_CASE("threads within threads have temporaries of their own") {
  const std::string text = R"(func.func @f(%a: memref<2x2xf32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
      scf.parallel (%j) = (%c0) to (%c2) step (%c1) {
        %own = memref.alloc() : memref<4096xf32>
        %x = memref.load %a[%i, %j] : memref<2x2xf32>
        memref.store %x, %own[%j] : memref<4096xf32>
        %y = memref.load %own[%j] : memref<4096xf32>
        %z = arith.negf %y : f32
        memref.store %z, %a[%i, %j] : memref<2x2xf32>
      } {weft.threads}
    } {weft.threads}
    return
  })";
  CHECK(changesAndKeepsResults(text, {"--plan-memory"}));
}

}  // namespace
}  // namespace weft::testing
