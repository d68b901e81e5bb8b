// Array programs that would be slow or large if they were lowered one op at a time, and the remarks where they stay so.
#include "ir/context.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

std::string remarksOn(const std::string& text) {
  struct Listener final : Observer {
    void remark(Location location, std::string_view message) override {
      heard += str("{}: {}\n", location.line(), message);
    }
    std::string heard;
  } listener;
  emit(text, {.observer = &listener});
  return listener.heard;
}

const std::string kNBody = R"(func.func @f(%at: tensor<Nx3xf32>) -> tensor<Nx3xf32> {
  %here = array.reshape %at : tensor<Nx1x3xf32>
  %offset = array.sub %at, %here
  %squares = array.mul %offset, %offset
  %distance = array.reduce_sum %squares {axes = [2], keepdims = true}
  %pull = array.exp %distance
  %force = array.mul %offset, %pull
  %total = array.reduce_sum %force {axes = [1]}
  return %total : tensor<Nx3xf32>
})";

TEST_CASE("an n-body step takes memory in step with the number of bodies") {
  CHECK(scratchBytes(replaceAll(kNBody, "N", "20000")) <=
        10 * std::max<int64_t>(scratchBytes(replaceAll(kNBody, "N", "2000")), 16'384));
  CHECK(remarksOn(replaceAll(kNBody, "N", "?")).empty());
}

TEST_CASE("a chain of stencils is computed a tile at a time") {
  const std::string text = replaceAll(readSource("examples/generated/sharpen.mlir"), "?x?x?", "1000x1500x3");
  CHECK(scratchBytes(text) < 1000 * 1500 * 3 / 4);
  CHECK(occurrences(lowered(text), "weft.threads") == 1);
}

TEST_CASE("a blur across and then down keeps only a tile's rows in between") {
  CHECK(scratchBytes(R"(func.func @f(%x: tensor<1502x1502xf32>) -> tensor<1500x1500xf32> {
    %beside = array.windows %x {axes = [1], sizes = [3]}
    %across = array.reduce_sum %beside {axes = [2]}
    %above = array.windows %across {axes = [0], sizes = [3]}
    %total = array.reduce_sum %above {axes = [2]}
    return %total : tensor<1500x1500xf32>
  })") < 1500 * 1500 / 4);
}

TEST_CASE("rows that are gathered for a short product are never stored whole") {
  const std::string text = R"(func.func @f(%at: tensor<Nxi32>, %table: tensor<50x100xf32>, %w: tensor<100x420xf32>)
      -> tensor<Nx420xf32> {
    %rows = array.take %table, %at {axis = 0}
    %y = array.matmul %rows, %w
    return %y : tensor<Nx420xf32>
  })";
  CHECK(scratchBytes(replaceAll(text, "N", "20000")) < 20000 * 100);
  CHECK(keepsResults(replaceAll(text, "N", "?"), {"--cse"}, {.extents = {0, 5, 130}, .compiles = true}));
}

TEST_CASE("a long sum that is marked serial gets no threads") {
  const std::string text = R"(func.func @f(%x: memref<?xNxf32>, %sums: memref<Nxf32>) {
    linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>],
        iterator_types = ["reduction", "parallel"]} ins(%x : memref<?xNxf32>) outs(%sums : memref<Nxf32>) attrs = {weft.serial} {
    ^bb0(%term: f32, %sum: f32):
      %next = arith.addf %term, %sum : f32
      linalg.yield %next : f32
    }
    return
  })";
  for (const char* columns : {"3", "?"}) {
    const std::string serial = replaceAll(text, "N", columns);
    CHECK(!mentions(lowered(serial), "weft.threads"));
    CHECK(mentions(lowered(replaceAll(serial, "attrs = {weft.serial}", "")), "weft.threads"));
  }
}

TEST_CASE("arrays change places in a loop whose bounds are further apart than an index can say") {
  CHECK(gives(R"(func.func @f(%x: tensor<1xi32>, %y: tensor<1xi32>) -> (tensor<1xi32>, tensor<1xi32>) {
    %lower = arith.constant -6000000000000000000 : index
    %step = arith.constant 4000000000000000000 : index
    %upper = arith.constant 5000000000000000000 : index
    %r:2 = scf.for %t = %lower to %upper step %step iter_args(%a = %x, %b = %y) -> (tensor<1xi32>, tensor<1xi32>) {
      %sum = linalg.add ins(%b, %a : tensor<1xi32>, tensor<1xi32>) outs(%a : tensor<1xi32>) -> tensor<1xi32>
      scf.yield %b, %sum : tensor<1xi32>, tensor<1xi32>
    }
    return %r#0, %r#1 : tensor<1xi32>, tensor<1xi32>
  })",
              {numbers(DType::I32, "1"), numbers(DType::I32, "2")},
              {numbers(DType::I32, "5"), numbers(DType::I32, "8")}));
}

TEST_CASE("a type that forgets known extents changes nothing for the windows behind it") {
  const std::string text = R"(func.func @f(%x: tensor<700x900x3xui8>) -> tensor<700x904x3xf32> {
    %real = array.cast %x : tensor<EXTENTSx3xf32>
    %padded = array.pad %real {low = [2, 2, 0], high = [2, 2, 0], mode = "edge"}
    %columns = array.windows %padded {axes = [0], sizes = [5]}
    %y = array.reduce_sum %columns {axes = [3]}
    return %y : tensor<700x904x3xf32>
  })";
  const std::string forgetful = replaceAll(text, "EXTENTS", "?x?");
  CHECK(!mentions(lowered(forgetful), "memref<?x?x3"));
  CHECK(scratchBytes(forgetful) == scratchBytes(replaceAll(text, "EXTENTS", "700x900")));
}

TEST_CASE("a loop swaps two buffers of open extents, and copies nothing on its way") {
  const std::string ir = lowered(R"(func.func @f(%start: tensor<?xf32>, %steps: index) -> tensor<?xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %end = scf.for %t = %c0 to %steps step %c1 iter_args(%x = %start) -> (tensor<?xf32>) {
      %left = array.slice %x[:-2]
      %right = array.slice %x[2:]
      %sum = array.add %left, %right
      %next = array.update %x[1:-1], %sum
      scf.yield %next : tensor<?xf32>
    }
    return %end : tensor<?xf32>
  })");
  const size_t start = ir.find("scf.for %t");
  const std::string body = ir.substr(start, ir.find("scf.yield", start) - start);
  CHECK(occurrences(body, "memref.store") == 1);
  CHECK(!mentions(body, "memref.alloc"));
}

TEST_CASE("a loop of a known number of trips leaves its result in the caller's memory") {
  const std::string text = R"(func.func @f(%start: tensor<2000xi32>) -> tensor<2000xi32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %steps = arith.constant STEPS : index
    %end = scf.for %t = %c0 to %steps step %c1 iter_args(%x = %start) -> (tensor<2000xi32>) {
      %left = array.slice %x[:-2]
      %right = array.slice %x[2:]
      %sum = array.add %left, %right
      %next = array.update %x[1:-1], %sum
      scf.yield %next : tensor<2000xi32>
    }
    return %end : tensor<2000xi32>
  })";
  for (const char* steps : {"4", "5"}) {
    const std::string fixed = replaceAll(text, "STEPS", steps);
    CHECK(scratchBytes(fixed) == 2000 * 4);
    check(fixed, randomArguments(compile(fixed, {.interpret = true}).parameters(), 0));
  }
}

TEST_CASE("threads share the rows of a long sum with few columns, and their number changes nothing") {
  const std::string text = R"(func.func @f(%x: tensor<?x24xf32>) -> tensor<24xf32> {
    %sums = array.reduce_sum %x {axes = [0]}
    return %sums : tensor<24xf32>
  })";
  CHECK(mentions(lowered(text), "weft.threads"));
  const Kernel alone = compile(text, {.threads = 1});
  const Kernel shared = compile(text, {.threads = 3});
  for (const int64_t rows : {0, 1, 11'000, 100'003}) {
    const Array x = randomArguments(alone.parameters(), rows)[0];
    CHECK(matches(shared(x), alone(x)));
    CHECK(matches(alone(x), compile(text, {.interpret = true})(x), {1e-5, 1e-3}));
  }
  check(text, randomArguments(alone.parameters(), 11'000));
}

TEST_CASE("a scatter that adds gives the same floats on any number of threads") {
  const std::string text =
      R"(func.func @f(%bins: tensor<256xf32>, %at: tensor<?xui8>, %weights: tensor<?xf32>) -> tensor<256xf32> {
    %sums = array.scatter %bins, %at, %weights {combine = "add"}
    return %sums : tensor<256xf32>
  })";
  CHECK(mentions(lowered(text), "weft.threads"));
  const Kernel alone = compile(text, {.threads = 1});
  const Arrays inputs = randomArguments(alone.parameters(), 300'000);
  CHECK(
      matches(compile(text, {.threads = 3})(inputs[0], inputs[1], inputs[2]), alone(inputs[0], inputs[1], inputs[2])));
}

TEST_CASE("threads get memory whose size is known only within a branch") {
  const std::string text = R"(func.func @f(%x: tensor<?x?xf32>, %length: tensor<i64>) -> tensor<f32> {
    %part = array.slice %x[:, :%length]
    %shares = array.softmax %part
    %rows = array.reduce_max %shares {axes = [1]}
    %total = array.reduce_sum %rows
    return %total : tensor<f32>
  })";
  CHECK(remarksOn(text).empty());
  CHECK(gives(text, {Array(DType::F32, {700, 300}), Array::of<int64_t>({}, {256})},
              {Array::of<float>({}, {700.0F / 256})}));
}

TEST_CASE("a long loop that stays serial or scalar gets a remark at its line") {
  const std::string scatter =
      R"(func.func @f(%x: tensor<Nxf32>, %at: tensor<Nxi32>, %values: tensor<Nxf32>) -> tensor<Nxf32> {
    %y = array.scatter %x, %at, %values
    return %y : tensor<Nxf32>
  })";
  CHECK(mentions(remarksOn(replaceAll(scatter, "N", "?")),
                 "2: this loop runs on one thread and without vectors, because where it writes depends on the data"));
  CHECK(remarksOn(replaceAll(scatter, "N", "100")).empty());
  CHECK(mentions(remarksOn(R"(func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
    %every_third = array.slice %x[::3]
    %y = array.exp %every_third
    return %y : tensor<?xf32>
  })"),
                 "3: this loop runs without vectors, because it does not read adjacent elements of %x"));
}

TEST_CASE("masks are read and written in vectors beside a sum or a math call") {
  const std::string text = R"(func.func @f(%k: tensor<3x?xi1>, %x: tensor<3x?xf32>)
      -> (tensor<3xf32>, tensor<3xi1>, tensor<3xi1>, tensor<3x?xi1>) {
    %bound = arith.constant 1.5 : f32
    %kept = array.where %k, %x, %bound
    %total = array.reduce_sum %kept {axes = [1]}
    %any = array.reduce_any %k {axes = [1]}
    %all = array.reduce_all %k {axes = [1]}
    %grown = array.exp %x
    %is_large = array.gt %grown, %bound
    %both = array.and %is_large, %k
    return %total, %any, %all, %both : tensor<3xf32>, tensor<3xi1>, tensor<3xi1>, tensor<3x?xi1>
  })";
  CHECK(remarksOn(text).empty());
  CHECK(keepsResults(text, {"--cse"}, {.extents = {0, 1, 8, 37}, .compiles = true}));
}

TEST_CASE("a large temporary gets a remark at its line") {
  CHECK(mentions(remarksOn(R"(func.func @f(%x: tensor<?x8xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
    %all = array.einsum %x, %x {spec = "ik,jk->ij"}
    %rows = array.reduce_max %all {axes = [1]}
    %columns = array.reduce_min %all {axes = [0]}
    return %rows, %columns : tensor<?xf32>, tensor<?xf32>
  })"),
                 "2: %all is stored whole, as tensor<?x?xf32>, because 2 ops read it"));
}

}  // namespace
}  // namespace weft::testing
