// Loops that update an array a row at a time, checks within threads, and loops that run in the lanes of a vector.
#include "runtime/weft.h"
#include "target/target.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

using enum DType;

const std::string kSparseProduct = R"(func.func @f(%x: tensor<?xf32>, %starts: tensor<?xi32>, %columns: tensor<?xINDEX>,
    %values: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %product = scf.for %i = %c0 to %n step %c1 iter_args(%y = %x) -> (tensor<?xf32>) {
    %next = arith.addi %i, %c1 : index
    %low = array.slice %starts[%i]
    %high = array.slice %starts[%next]
    %at = array.slice %columns[%low:%high]
    %row = array.slice %values[%low:%high]
    %picked = array.take SOURCE, %at {axis = 0}
    %sum = array.matmul %row, %picked
    %new = array.update %y[%i], %sum
    scf.yield %new : tensor<?xf32>
  }
  return %product : tensor<?xf32>
})";

std::string sparseProduct(const std::string& index = "i32", const std::string& source = "%x") {
  return replaceAll(replaceAll(kSparseProduct, "INDEX", index), "SOURCE", source);
}

// Row i has i mod 4 entries. All numbers are small and whole, so that sums are exact.
Arrays sparseInputs(int64_t rows, DType index = I32) {
  const int64_t entries = rows / 4 * 6;
  Arrays inputs = {Array(F32, {rows}), Array(I32, {rows + 1}), Array(index, {entries}), Array(F32, {entries})};
  for (int64_t row = 0, start = 0; row <= rows; start += row++ % 4) {
    if (row < rows) inputs[0].set(row, Scalar::of(row % 3 - 1, F32));
    inputs[1].set(row, Scalar::ofInt(start));
  }
  for (int64_t at = 0; at < entries; ++at) {
    inputs[2].set(at, Scalar::ofInt(at * 37 % rows - (index == I32 && at % 5 == 0 ? rows : 0)));
    inputs[3].set(at, Scalar::of(at % 2 * 2 - 1, F32));
  }
  return inputs;
}

TEST_CASE("the rows of a sparse product run on threads, with their checks and without memory of their own") {
  const std::string code = lowered(sparseProduct());
  CHECK(occurrences(code, "weft.threads") == 2);
  CHECK(!mentions(code, "weft.arena"));
  for (const DType index : {I32, U16}) {
    const std::string text = sparseProduct(index == I32 ? "i32" : "ui16");
    const Arrays inputs = sparseInputs(2000, index);
    CHECK(matches(compile(text, {.threads = 3}).call({inputs.begin(), inputs.end()})[0],
                  compile(text, {.interpret = true}).call({inputs.begin(), inputs.end()})[0]));
  }
}

TEST_CASE("one branch checks both bounds of an index") {
  CHECK(occurrences(lowered(sparseProduct()), "out of range for axis 0 of %x") == 1);
}

TEST_CASE("a check that fails on any thread fails the call with its message") {
  for (const int64_t at : {0, 1000, 2000, 2999}) {
    const Kernel kernel = compile(sparseProduct(), {.target = at == 2000 ? "generic" : "native", .threads = 3});
    for (const int64_t index : {2000, -2001}) {
      const Arrays inputs = sparseInputs(2000);
      inputs[2].set(at, Scalar::ofInt(index));
      CHECK(failsWith(
          [&] {
            kernel.call({inputs.begin(), inputs.end()});
          },
          str("the index {} is out of range for axis 0 of %x", index)));
    }
  }
  const Arrays inputs = sparseInputs(2000);
  inputs[2].set(1500, Scalar::ofInt(2000));
  for (const Options& options :
       {Options{.threads = 3, .workspace = true}, Options{.target = "x86-64,x86-64-v3", .threads = 3}}) {
    if (options.workspace || Target::named("native").architecture == Target::named("x86-64").architecture)
      CHECK_THROWS_AS(compile(sparseProduct(), options).call({inputs.begin(), inputs.end()}), Error);
  }
}

TEST_CASE("an index is checked before a gather that runs ahead of the loop uses it") {
  const std::string text = R"(func.func @f(%x: tensor<4xf32>, %all: tensor<3x3xi32>) -> tensor<f32> {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %zero = arith.constant dense<0.0> : tensor<f32>
    %total = scf.for %n = %c1 to %c4 step %c1 iter_args(%sum = %zero) -> (tensor<f32>) {
      %at = array.slice %all[:%n, :%n]
      %picked = array.take %x, %at {axis = 0}
      %turned = array.transpose %picked {perm = [1, 0]}
      %weights = array.cast %at : tensor<?x?xf32>
      %terms = array.mul %turned, %weights
      %own = array.reduce_sum %terms {axes = [0, 1]}
      %next = array.add %sum, %own
      scf.yield %next : tensor<f32>
    }
    return %total : tensor<f32>
  })";
  const Array indices = numbers(I32, "0 1 2 2000000000 0 1 2 3 0").reshaped({3, 3});
  CHECK(failsWith([&] { compile(text)(numbers(F32, "1 2 3 4"), indices); }, "the index 2000000000 is out of range"));
}

TEST_CASE("rows that read other rows stay in order") {
  const std::string text = sparseProduct("i32", "%y");
  const Arrays inputs = sparseInputs(200);
  CHECK(matches(compile(text, {.threads = 3}).call({inputs.begin(), inputs.end()})[0],
                compile(text, {.interpret = true}).call({inputs.begin(), inputs.end()})[0]));
  const std::string reachesRow = R"(func.func @f(%x: tensor<400x300xi32>) -> tensor<400x300xi32> {
    %c1 = arith.constant 1 : index
    %first = arith.constant FIRST : index
    %n = arith.constant 400 : index
    %all = scf.for %i = %first to %n step %c1 iter_args(%y = %x) -> (tensor<400x300xi32>) {
      %own = array.slice %y[%i]
      %pivot = array.slice %y[7]
      %sum = array.add %own, %pivot
      %new = array.update %y[%i], %sum
      scf.yield %new : tensor<400x300xi32>
    }
    return %all : tensor<400x300xi32>
  })";
  for (const int first : {0, 8}) {
    const std::string rows = replaceAll(reachesRow, "FIRST", std::to_string(first));
    CHECK(keepsResults(rows, namedPipeline("default", "x86-64-v3")));
    CHECK(occurrences(lowered(rows), "weft.threads") == (first > 7 ? 2 : 1));
  }
}

TEST_CASE("threads that can fail write to the caller's stack, and not to a copy of it") {
  const std::string text = R"(func.func @f(%x: memref<64x9000xi32>, %sums: memref<64xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %rows = arith.constant 64 : index
    %columns = arith.constant 9000 : index
    %least = arith.constant -2147483648 : i32
    %local = memref.alloca() : memref<64xi32>
    scf.parallel (%i) = (%c0) to (%rows) step (%c1) {
      %sum = scf.for %j = %c0 to %columns step %c1 iter_args(%total = %least) -> (i32) {
        %term = memref.load %x[%i, %j] : memref<64x9000xi32>
        %holds = arith.cmpi ne, %term, %least : i32
        weft.check %holds, "a term is the least number"()
        %next = arith.addi %total, %term : i32
        scf.yield %next : i32
      }
      memref.store %sum, %local[%i] : memref<64xi32>
    }
    memref.copy %local, %sums : memref<64xi32> to memref<64xi32>
    return
  })";
  CHECK(mentions(emit(text).cpp, "try_on_threads(num_threads, [&]"));
  CHECK(keepsResults(text, {"--cse"}, {.compiles = true}));
}

TEST_CASE("a trip that reads the rows before its own waits for them") {
  const std::string text = R"(func.func @f(%a: tensor<?x?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = tensor.dim %b, %c0 : tensor<?xi32>
    %solved = scf.for %k = %c0 to %n step %c1 iter_args(%x = %b) -> (tensor<?xi32>) {
      %row = array.slice %a[%k, :%k]
      %known = array.slice %x[:%k]
      %sum = array.matmul %row, %known
      %own = array.slice %x[%k]
      %rest = array.sub %own, %sum
      %next = array.update %x[%k], %rest
      scf.yield %next : tensor<?xi32>
    }
    return %solved : tensor<?xi32>
  })";
  CHECK(keepsResults(replaceAll(text, "?", "40"), namedPipeline("default")));
  // With ones below the diagonal and on the right, all but the first unknown are 0.
  const int64_t n = 1500;
  const auto [ones, right, first] = std::tuple(Array(I32, {n, n}), Array(I32, {n}), Array(I32, {n}));
  std::ranges::fill(ones.elements<int32_t>(), 1);
  std::ranges::fill(right.elements<int32_t>(), 1);
  std::ranges::fill(first.elements<int32_t>(), 0);
  first.set(0, Scalar::ofInt(1));
  CHECK(matches(compile(replaceAll(text, "?", "1500"), {.threads = 3})(ones, right), first));
}

TEST_CASE("views that lie apart in each trip of a serial loop may overlap from one trip to the next") {
  const std::string text = R"(func.func @f(%x: memref<90000xi32>) {
    affine.for %i = 1 to 90000 {
      %before = affine.apply affine_map<(i) -> (i - 1)>(%i)
      %from = memref.subview %x[%before] [1] [1] : memref<90000xi32> to memref<i32, strided<[], offset: ?>>
      %to = memref.subview %x[%i] [1] [1] : memref<90000xi32> to memref<i32, strided<[], offset: ?>>
      %total = memref.load %from[] : memref<i32, strided<[], offset: ?>>
      %term = memref.load %to[] : memref<i32, strided<[], offset: ?>>
      %sum = arith.addi %total, %term : i32
      memref.store %sum, %to[] : memref<i32, strided<[], offset: ?>>
    }
    return
  })";
  CHECK(keepsResults(text, {"--lower-affine=keep-arithmetic", "--canonicalize", "--parallelize-loops"},
                     {.compiles = true}));
}

TEST_CASE("an array that is updated from its own row and column changes in place") {
  const std::string text = R"(func.func @f(%a: tensor<NxNxi32>) -> tensor<NxNxi32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = tensor.dim %a, %c0 : tensor<NxNxi32>
    %all = scf.for %k = %c0 to %n step %c1 iter_args(%x = %a) -> (tensor<NxNxi32>) {
      %to = array.slice %x[:, %k]
      %column = array.reshape %to : tensor<?x1xi32>
      %from = array.slice %x[%k]
      %via = array.mul %column, %from
      %y = array.sub %x, %via
      scf.yield %y : tensor<NxNxi32>
    }
    return %all : tensor<NxNxi32>
  })";
  CHECK(scratchBytes(replaceAll(text, "N", "500")) < 500 * 16);
  CHECK(keepsResults(replaceAll(text, "N", "?"), {"--cse"}, {.extents = {0, 1, 37}, .compiles = true}));

  // A few steps on an array that threads share. A column that serves as a row must not be copied within their tiles.
  const std::string steps =
      replaceAll(text, "%n = tensor.dim %a, %c0 : tensor<NxNxi32>", "%n = arith.constant 3 : index");
  const auto scaled = [](const std::string& program, const std::string& line) {
    const std::string slice = str("%{} = array.slice", line);
    const size_t end = program.find('\n', program.find(slice));
    return replaceAll(program.substr(0, end), slice, "%line = array.slice") +
           str("\n%pivot = array.slice %x[%k, %k]\n%{} = array.rem %line, %pivot", line) + program.substr(end);
  };
  const std::string twoColumns = replaceAll(steps, "%x[%k]", "%x[:, %n]");
  for (const std::string& variant : {steps, twoColumns, scaled(steps, "to"), scaled(twoColumns, "from")}) {
    CHECK(scratchBytes(replaceAll(variant, "N", "300")) < 300 * 32);
    for (const char* extent : {"300", "?"})
      CHECK(keepsResults(replaceAll(variant, "N", extent), {"--cse"}, {.extents = {300}, .compiles = true}));
  }
  // Only the row gets a copy of its own.
  for (const std::string& variant : {text, scaled(text, "to")})
    CHECK(scratchBytes(replaceAll(variant, "N", "500")) < 2 * 500 * 4);
}

TEST_CASE("an elimination needs no second matrix, whether it keeps its pivot row or updates only the trailing block") {
  const std::string text = R"(func.func @f(%a: tensor<NxNxi32>) -> tensor<NxNxi32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %steps = arith.constant 3 : index
    %all = scf.for %k = %c0 to %steps step %c1 iter_args(%x = %a) -> (tensor<NxNxi32>) {
      %j = arith.addi %k, %c1 : index
      %to = array.slice %x[REST, %k]
      %from = array.slice %x[%k, REST]
      %column = array.reshape %to : tensor<?x1xi32>
      %via = array.mul %column, %from
      %old = array.slice %x[REST, REST]
      %new = array.sub %old, %via
      %y = array.update %x[REST, REST], %new
      %z = array.update %y[%k, REST], %from
      scf.yield %z : tensor<NxNxi32>
    }
    return %all : tensor<NxNxi32>
  })";
  for (const char* rest : {":", "%j:"}) {
    const std::string variant = replaceAll(text, "REST", rest);
    CHECK(scratchBytes(replaceAll(variant, "N", "300")) < 300 * 300);
    for (const char* extent : {"300", "?"})
      CHECK(keepsResults(replaceAll(variant, "N", extent), {"--cse"}, {.extents = {300}, .compiles = true}));
  }
}

// A loop of 5 steps on a matrix `%x` of 300 x 300 integers, whose body gives `%y`.
std::string stepsWith(const std::string& body) {
  return replaceAll(str(R"(func.func @f(%a: TYPE) -> TYPE {{
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %steps = arith.constant 5 : index
    %all = scf.for %k = %c0 to %steps step %c1 iter_args(%x = %a) -> (TYPE) {{
      %j = arith.addi %k, %c1 : index
      {}
      scf.yield %y : TYPE
    }}
    return %all : TYPE
  }})",
                        replaceAll(body, "; ", "\n")),
                    "TYPE", "tensor<300x300xi32>");
}

TEST_CASE("moving a few rows, or updating each element from itself, copies no matrix") {
  const std::string rows = "%p = array.slice %x[%k]; %q = array.slice %x[%j]; ";
  for (const std::string& body :
       {rows + "%y = array.update %x[%j], %p", rows + "%t = array.update %x[%k], %q; %y = array.update %t[%j], %p",
        rows +
            "%s = array.min %p, %q; %d = array.max %p, %q; %t = array.update %x[%k], %s; %y = array.update %t[%j], %d",
        std::string(
            "%c = array.slice %x[:, 2:3]; %r = array.slice %x[7:8]; %m = array.mul %c, %r; %y = array.sub %x, %m"),
        rows + "%s = array.reduce_sum %x {axes = [0]}; %t = array.update %x[%j], %p; %y = array.update %t[0], %s",
        std::string("%p = array.slice %x[1:]; %s = array.mul %p, %p; %y = array.update %x[1:], %s"),
        std::string("%p = array.slice %x[:3]; %y = array.update %x[1:4], %p")}) {
    CAPTURE(body);
    CHECK(scratchBytes(stepsWith(body)) < 300 * 300);
    CHECK(keepsResults(stepsWith(body), {"--cse"}, {.compiles = true}));
  }
}

TEST_CASE("two buffers change places also where a step compares the new array with the old") {
  const std::string change =
      "; %d = array.sub %new, %x; %most = array.reduce_max %d; %y = array.update %new[0, 0], %most";
  const std::string text = stepsWith("%t = array.transpose %x; %new = array.add %x, %t" + change);
  CHECK(mentions(emit(text).cpp, "spare"));
  CHECK(keepsResults(text, {"--cse"}, {.compiles = true}));
}

TEST_CASE("the array that keeps a loop's previous state may start with any extent") {
  const std::string text = R"(func.func @f(%a: tensor<?xi32>, %b: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %steps = arith.constant 3 : index
    %end:2 = scf.for %k = %c0 to %steps step %c1 iter_args(%now = %a, %before = %b) -> (tensor<?xi32>, tensor<?xi32>) {
      %mirror = array.slice %now[::-1]
      %next = array.add %mirror, %now
      scf.yield %next, %now : tensor<?xi32>, tensor<?xi32>
    }
    return %end#0, %end#1 : tensor<?xi32>, tensor<?xi32>
  })";
  for (const int64_t length : {0, 2, 4, 900}) {
    CHECK(gives(text, {numbers(I32, "1 2 4 8"), Array(I32, {length})},
                {numbers(I32, "36 24 24 36"), numbers(I32, "18 12 12 18")}));
  }
}

// The steps of Collatz's sequence up to a limit, with a counted loop and a branch within the `while`.
const std::string kSteps = R"(func.func @f(%a: tensor<?xi32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %limit = arith.constant 60 : i32
  %none = arith.constant 0.0 : f32
  %n = tensor.dim %a, %c0 : tensor<?xi32>
  %steps = tensor.generate %n {
  ^bb0(%i: index):
    %start = tensor.extract %a[%i] : tensor<?xi32>
    %end:3 = scf.while (%x = %start, %k = %zero, %odds = %none) : (i32, i32, f32) -> (i32, i32, f32) {
      %above = arith.cmpi sgt, %x, %one : i32
      %early = arith.cmpi slt, %k, %limit : i32
      %on = arith.andi %above, %early : i1
      scf.condition(%on) %x, %k, %odds : i32, i32, f32
    } do {
    ^bb0(%x: i32, %k: i32, %odds: f32):
      %bit = arith.andi %x, %one : i32
      %odd = arith.cmpi eq, %bit, %one : i32
      %y = scf.if %odd -> i32 {
        %up = scf.for %j = %c0 to %c3 step %c1 iter_args(%sum = %one) -> (i32) {
          %more = arith.addi %sum, %x : i32
          scf.yield %more : i32
        }
        scf.yield %up : i32
      } else {
        %down = arith.shrsi %x, %one : i32
        scf.yield %down : i32
      }
      %later = arith.addi %k, %one : i32
      %share = arith.sitofp %bit : i32 to f32
      %total = arith.addf %odds, %share : f32
      scf.yield %y, %later, %total : i32, i32, f32
    }
    %place = arith.index_cast %i : index to i32
    %both = arith.addi %end#1, %place : i32
    %number = arith.sitofp %both : i32 to f32
    %result = arith.subf %number, %end#2 : f32
    tensor.yield %result : f32
  } : tensor<?xf32>
  return %steps : tensor<?xf32>
})";

TEST_CASE("a while within a parallel loop runs in lanes, each until its own end") {
  CHECK(mentions(lowered(kSteps), "vector.reduction"));
  CHECK(keepsResults(kSteps, namedPipeline("default", "x86-64-v3"), {.extents = {0, 1, 8, 37}}));
  CHECK(keepsResults(kSteps, {"--cse"}, {.extents = {0, 1, 8, 37}, .compiles = true}));
}

TEST_CASE("a loop in a branch that no lane takes does not run") {
  const std::string text = R"(func.func @f(%a: tensor<?xi64>) -> tensor<?xi64> {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %n = tensor.dim %a, %c0 : tensor<?xi64>
    %odd_parts = tensor.generate %n {
    ^bb0(%i: index):
      %start = tensor.extract %a[%i] : tensor<?xi64>
      %ends = arith.cmpi ne, %start, %zero : i64
      %part = scf.if %ends -> i64 {
        %last = scf.while (%x = %start) : (i64) -> i64 {
          %bit = arith.andi %x, %one : i64
          %even = arith.cmpi eq, %bit, %zero : i64
          scf.condition(%even) %x : i64
        } do {
        ^bb0(%x: i64):
          %half = arith.shrsi %x, %one : i64
          scf.yield %half : i64
        }
        scf.yield %last : i64
      } else {
        scf.yield %zero : i64
      }
      tensor.yield %part : i64
    } : tensor<?xi64>
    return %odd_parts : tensor<?xi64>
  })";
  CHECK(mentions(lowered(text), "vector.reduction"));
  CHECK(gives(text, {numbers(I64, "12 0 7 -40 0 1024 6")}, {numbers(I64, "3 0 7 -5 0 1 3")}));
}

const std::string kPowers = R"(func.func @f(%a: tensor<Nxf32>, %n: index) -> tensor<Nxf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %powers = tensor.generate {
  ^bb0(%i: index):
    %x = tensor.extract %a[%i] : tensor<Nxf32>
    %grows = arith.cmpf ogt, %x, %one : f32
    %y = scf.if CONDITION -> f32 {
      %power = scf.for %k = %c0 to %n step %c1 iter_args(%product = %one) -> (f32) {
        %next = arith.mulf %product, %x : f32
        scf.yield %next : f32
      }
      scf.yield %power : f32
    } else {
      scf.yield %x : f32
    }
    tensor.yield %y : f32
  } : tensor<Nxf32>
  return %powers : tensor<Nxf32>
})";

TEST_CASE("a counted loop that no lane reaches does not run") {
  const Kernel kernel = compile(replaceAll(replaceAll(kPowers, "CONDITION", "%grows"), "N", "9"));
  const Array small = numbers(F32, "0 1 -1 0.5 0 1 -3 0 1");
  CHECK(matches(kernel(small, INT64_MAX), small));
  CHECK(matches(kernel(numbers(F32, "0 2 -1 0.5 0 1 -3 0 3"), 3), numbers(F32, "0 8 -1 0.5 0 1 -3 0 27")));
}

TEST_CASE("a large result of loops in lanes is stored past the caches") {
  const std::string text = replaceAll(replaceAll(kPowers, "CONDITION", "%any"), "N", "16000000");
  CHECK(mentions(lowered(replaceAll(text, "%powers = ", "%any = arith.cmpi sgt, %n, %c0 : index\n%powers = ")),
                 "nontemporal"));
}

}  // namespace
}  // namespace weft::testing
