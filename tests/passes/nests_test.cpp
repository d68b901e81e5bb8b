// Serial loop nests, and the loops that front ends print.
#include "tests/support.h"

namespace weft::testing {
namespace {

// M is the type of the matrices, and V that of the vectors. Loops run to %n.
std::string nest(const std::string& body) {
  const std::string text = str(R"(func.func @f(%a: M, %b: M, %x: V, %y: V) {{
    %n = arith.constant 40 : index
    %zero = arith.constant 0.0 : f32
    {}
    return
  }})",
                               body);
  return replaceAll(replaceAll(text, "M", "memref<40x40xf32>"), "V", "memref<40xf32>");
}

const Pipeline kFront = {"--lower-affine=keep-arithmetic", "--canonicalize"};

/// What the passes make of the nest, which they must change without changing its results.
std::string after(const std::string& body, const Pipeline& passes) {
  const std::string text = transformed(nest(body), kFront);
  CHECK(changesAndKeepsResults(text, passes, {.compiles = true}));
  return transformed(text, passes);
}

TEST_CASE("the loop without a dependence becomes parallel, and the one along memory goes inside") {
  const std::string ir = after(R"(affine.for %j = 0 to %n { affine.for %i = 1 to %n {
    %above = affine.load %a[%i - 1, %j] : M
    %next = arith.addf %above, %above : f32
    affine.store %next, %a[%i, %j] : M
  } })",
                               {"--parallelize-loops"});
  CHECK(occurrences(ir, "scf.parallel") == 1);
  CHECK(ir.find("scf.for %i") < ir.find("scf.parallel (%j)"));
}

TEST_CASE("loops whose exchange would reverse a dependence stay in order") {
  const std::string ir = after(R"(affine.for %j = 1 to %n { affine.for %i = 0 to 39 {
    %before = affine.load %a[%i + 1, %j - 1] : M
    affine.store %before, %a[%i, %j] : M
  } })",
                               {"--parallelize-loops"});
  CHECK(ir.find("scf.for %j") < ir.find("scf.parallel (%i)"));
  CHECK(mentions(ir, "scf.parallel (%i)"));
}

TEST_CASE("a buffer that each trip writes before reading becomes its own") {
  const std::string ir = after(R"(%row = memref.alloc() : V
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %element = affine.load %a[%i, %j] : M
      affine.store %element, %row[%j] : V
    }
    affine.for %j = 0 to %n {
      %element = affine.load %row[39 - %j] : V
      affine.store %element, %a[%i, %j] : M
    }
  })",
                               {"--privatize", "--parallelize-loops"});
  CHECK(mentions(ir, "scf.parallel (%i)"));
}

TEST_CASE("a sum down columns is split from its start and raised, in the order written") {
  const std::string sums = R"(affine.for %i = 0 to %n {
    affine.store %zero, %y[%i] : V
    affine.for %j = 0 to %n {
      %element = affine.load %a[%j, %i] : M
      %total = affine.load %y[%i] : V
      %next = arith.addf %total, %element : f32
      affine.store %next, %y[%i] : V
    }
  })";
  CHECK(mentions(after(sums, {"--split-loops", "--raise-loops"}), "weft.ordered"));
  const Kernel kernel = compile(nest(sums));
  const Arrays inputs = randomArguments(kernel.parameters(), 0);
  const Arrays copies = mapped(inputs, [](const Array& array) { return array.copy(); });
  kernel.call({inputs.begin(), inputs.end()});
  compile(nest(sums), {.interpret = true}).call({copies.begin(), copies.end()});
  CHECK(matches(inputs[3], copies[3], {0, 0}));
}

TEST_CASE("a loop that stays serial names both accesses and their distance") {
  struct Listener final : Observer {
    void decided(Location /*location*/, std::string_view choice, std::string_view reason) override {
      heard += str("{}: {}\n", choice, reason);
    }
    std::string heard;
  } listener;
  emit(nest(R"(affine.for %i = 3 to %n {
    %earlier = affine.load %x[%i - 3] : V
    affine.store %earlier, %x[%i] : V
  })"),
       {.observer = &listener});
  INFO(listener.heard);
  for (const char* words : {"stays serial", "line 5", "line 6", "3 trips"}) CHECK(mentions(listener.heard, words));
}

TEST_CASE("a while loop carries a tensor") {
  const std::string text = R"(func.func @f(%x: tensor<?xi32>, %limit: i32) -> (tensor<?xi32>, i32) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %y, %steps = scf.while (%now = %x, %taken = %zero) : (tensor<?xi32>, i32) -> (tensor<?xi32>, i32) {
      %goes = arith.cmpi slt, %taken, %limit : i32
      scf.condition(%goes) %now, %taken : tensor<?xi32>, i32
    } do {
    ^bb0(%old: tensor<?xi32>, %count: i32):
      %new = array.add %old, %old
      %more = arith.addi %count, %one : i32
      scf.yield %new, %more : tensor<?xi32>, i32
    }
    return %y, %steps : tensor<?xi32>, i32
  })";
  const Array x = numbers(DType::I32, "1 -2 3");
  const auto number = [](int32_t value) { return Array::of<int32_t>({}, {value}); };
  CHECK(gives(text, {x, number(3)}, {numbers(DType::I32, "8 -16 24"), number(3)}));
  CHECK(gives(text, {x, number(-1)}, {x, number(0)}));
}

TEST_CASE("a forall is tiled and threaded like other parallel loops") {
  const std::string text = R"(func.func @f(%m: memref<?x?xindex>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %rows = memref.dim %m, %c0 : memref<?x?xindex>
    %columns = memref.dim %m, %c1 : memref<?x?xindex>
    scf.forall (%i, %j) in (%rows, %columns) {
      %gap = arith.subi %i, %j : index
      memref.store %gap, %m[%i, %j] : memref<?x?xindex>
    }
    return
  })";
  const Transformation tiling = {"--scf-parallel-loop-tiling=parallel-loop-tile-sizes=3,5"};
  CHECK(changesAndKeepsResults(text, tiling, {.compiles = true}));
  CHECK(occurrences(transformed(text, tiling), "scf.parallel") == 2);
  CHECK(mentions(lowered(text), "weft.threads"));
}

TEST_CASE("a nest that makes no trip, or a branch that is not taken, needs no memory") {
  const std::string triangle = R"(func.func @f(%x: memref<?xf32>, %a: memref<?x?xf32>, %y: memref<?xf32>) {
    %c0 = arith.constant 0 : index
    %n = memref.dim %x, %c0 : memref<?xf32>
    affine.for %i = 1 to %n {
      affine.for %j = affine_map<(i) -> (i + 1)>(%i) to %n {
        affine.for %k = 1 to %n {
          %p = affine.load %x[%i] : memref<?xf32>
          %q = affine.load %a[%i, %k] : memref<?x?xf32>
          %term = arith.mulf %p, %q : f32
          %old = affine.load %y[%j] : memref<?xf32>
          %new = arith.addf %old, %term : f32
          affine.store %new, %y[%j] : memref<?xf32>
        }
      }
    }
    return
  })";
  CHECK_NOTHROW(compile(triangle).call({Array(DType::F32, {0}), Array(DType::F32, {0, 0}), Array(DType::F32, {0})}));

  const std::string guarded = R"(func.func @f(%n: index) -> f32 {
    %c0 = arith.constant 0 : index
    %c9 = arith.constant 9 : index
    %one = arith.constant 1.0 : f32
    %is_small = arith.cmpi slt, %n, %c9 : index
    %r = scf.if %is_small -> f32 {
      %m = memref.alloc(%n, %n) : memref<?x?xf32>
      linalg.fill ins(%one : f32) outs(%m : memref<?x?xf32>)
      %first = memref.load %m[%c0, %c0] : memref<?x?xf32>
      scf.yield %first : f32
    } else {
      scf.yield %one : f32
    }
    return %r : f32
  })";
  for (const int64_t size : {int64_t{8}, int64_t{1} << 28}) CHECK(compile(guarded)(size).at(0).asFloat() == 1);
}

TEST_CASE("a tensor that is materialized in writable memory reaches it, also through updates and slices") {
  const std::string text = R"(func.func @f(%m: memref<4xf32>) {
    %whole = bufferization.to_tensor %m restrict writable : memref<4xf32> to tensor<4xf32>
    %nine = arith.constant 9.0 : f32
    %c0 = arith.constant 0 : index
    %updated = tensor.insert %nine into %whole[%c0] : tensor<4xf32>
    %part = tensor.extract_slice %updated[1] [2] [2] : tensor<4xf32> to tensor<2xf32>
    %values = arith.constant dense<[5.0, 6.0]> : tensor<2xf32>
    %r = bufferization.materialize_in_destination %values in %part : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    return
  })";
  for (const bool interprets : {true, false}) {
    const Array memory = numbers(DType::F32, "1 2 3 4");
    compile(text, {.interpret = interprets}).call({memory});
    CHECK(matches(memory, numbers(DType::F32, "1 5 3 6")));
  }
}

}  // namespace
}  // namespace weft::testing
