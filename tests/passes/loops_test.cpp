#include "ir/text/text.h"
#include "tests/generators/generators.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

constexpr int64_t kOrigin = 8;
constexpr int64_t kSide = 24;

struct Box {
  Ints lower;
  Ints upper;
  Ints step;
};

// Adds 1 to a cell for each iteration. Bounds are constants or, with `isOpen`, hidden from the passes.
std::string countingLoop(const Box& box, bool isOpen) {
  const int rank = count(box.step);
  const std::string type = str("memref<{}i32>", join(Strings(rank, str("{}x", kSide)), ""));
  std::string text = str("func.func @count(%cells: {}, %zero: index) {{\n%one = arith.constant 1 : i32\n", type);
  const auto list = [&](char letter, const Ints& values) {
    return join(mapped(iota(rank), [&](int64_t dim) {
      text +=
          str("%{}{} = ", letter, dim) + (isOpen ? str("affine.apply affine_map<(d) -> (d + {})>(%zero)\n", values[dim])
                                                 : str("arith.constant {} : index\n", values[dim]));
      return str("%{}{}", letter, dim);
    }));
  };
  const Strings bounds = {list('l', box.lower), list('u', box.upper), list('s', box.step)};
  const auto each = [&](std::string_view pattern, std::string_view separator) {
    return join(
        mapped(iota(rank), [&](int64_t dim) { return replaceAll(std::string(pattern), "#", std::to_string(dim)); }),
        separator);
  };
  text += str("scf.parallel ({}) = ({}) to ({}) step ({}) {{\n", each("%i#", ", "), bounds[0], bounds[1], bounds[2]);
  text += each(str("%at# = affine.apply affine_map<(d) -> (d + {})>(%i#)\n", kOrigin), "");
  return text + str("%old = memref.load %cells[{0}] : {1}\n%new = arith.addi %old, %one : i32\nmemref.store %new, "
                    "%cells[{0}] : {1}\n}}\nreturn\n}}",
                    each("%at#", ", "), type);
}

Array expectedCounts(const Box& box) {
  Array cells(DType::I32, Shape(box.step.size(), kSide));
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    bool isVisited = true;
    for (int64_t rest = cell, dim = count(box.step) - 1; dim >= 0; --dim, rest /= kSide) {
      const int64_t at = rest % kSide - kOrigin;
      isVisited =
          isVisited && at >= box.lower[dim] && at < box.upper[dim] && (at - box.lower[dim]) % box.step[dim] == 0;
    }
    cells.set(cell, Scalar::ofInt(isVisited ? 1 : 0));
  }
  return cells;
}

Pipeline drawPasses(Random& random) {
  Pipeline passes;
  for (int64_t left = random.between(1, 3); left > 0; --left) {
    const Ints sizes = mapped(iota(random.between(1, 4)), [&](int64_t) { return random.between(1, 9); });
    const std::string tiling = "--scf-parallel-loop-tiling=parallel-loop-tile-sizes=" + join(sizes, ",");
    const Pipeline distribution = {str("--scf-parallel-to-tiled-loop=distribution=y{0},x{0}", left),
                                   str("--distribute=procs=y{0}:{1},x{0}:{2} method={3}", left, random.between(1, 5),
                                       random.among<std::string>({"1", "3", "threads"}),
                                       random.among<std::string>({"cyclic", "block", "dynamic"}))};
    append(passes, random.among<Pipeline>(
                       {{tiling}, {tiling + " peel"}, {tiling + " no-min-max-bounds"}, distribution, distribution}));
    append(passes, random.among<Pipeline>(
                       {{}, {"--canonicalize"}, {"--lower-affine", "--cse"}, {"--loop-invariant-code-motion"}}));
  }
  return passes;
}

TEST_CASE("under any tiling and distribution, each iteration runs exactly once") {
  Random random(7);
  for (int trial = 0; trial < 150; ++trial) {
    Box box;
    for (int64_t rank = random.between(1, 3); rank > 0; --rank) {
      box.lower.push_back(random.between(-kOrigin, 5));
      box.upper.push_back(random.between(-2, kSide - kOrigin));
      box.step.push_back(random.between(1, 4));
    }
    const std::string text = countingLoop(box, random.oneIn(2));
    const Pipeline passes = drawPasses(random);
    INFO(text, join(passes, " "));
    const Array cells(DType::I32, Shape(box.step.size(), kSide));
    compile(text, {.passes = passes, .interpret = trial % 10 != 0}).call({cells, 0});
    REQUIRE(matches(cells, expectedCounts(box)));
  }
}

TEST_CASE("tileParallelLoop returns both loops and keeps attributes") {
  Context context;
  Op* module = parse(context, countingLoop({{0}, {10}, {3}}, false));
  Op* loop = module->collect("scf.parallel")[0];
  loop->setAttr("mine", Attr::unit(context));
  const std::string before = print(module);
  CHECK(failsWith([&] { tileParallelLoop(loop, {-4}); }, "at least 1"));
  CHECK(failsWith([&] { tileParallelLoop(loop, {INT64_MAX / 2}); }, "overflow"));
  CHECK(print(module) == before);

  const auto [outer, inner] = tileParallelLoop(loop, {2});
  CHECK(inner->parentOp() == outer);
  CHECK(outer->operand(2).constantInt() == 6);
  CHECK(inner->operand(1).constantInt() == 6);
  CHECK(!!outer->attr("mine"));
}

const char* const kRows = R"(func.func @f(%id: index, %count: index, %owner: memref<10xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  linalg.tiled_loop (%i) = (%c0) to (%c10) step (%c1) distribution["node"] {
    memref.store %id, %owner[%i] : memref<10xindex>
    linalg.yield
  }
  return
})";

TEST_CASE("an embedder's own processors get cyclic or block shares") {
  const auto ownersUnder = [](DistributionMethod method) {
    const auto fromArguments = [](Builder& builder) {
      const Region& body = builder.insertionPoint()->enclosing("func.func")->body();
      return Processor{body.argument(0), body.argument(1)};
    };
    const Kernel kernel = compile(transformed(kRows, distributionPattern({{{"node", fromArguments}}, method})));
    Array owners = numbers(DType::I64, "9 9 9 9 9 9 9 9 9 9");
    for (int id = 0; id < 3; ++id) kernel.call({id, 3, owners});
    return owners;
  };
  CHECK(matches(ownersUnder(DistributionMethod::Cyclic), numbers(DType::I64, "0 1 2 0 1 2 0 1 2 0")));
  CHECK(matches(ownersUnder(DistributionMethod::Block), numbers(DType::I64, "0 0 0 0 1 1 1 1 2 2")));
}

TEST_CASE("by the dynamic method, threads take their trips from a counter") {
  const std::string text = countingLoop({{-3, 1}, {9, 8}, {2, 3}}, true);
  const Pipeline passes = {"--scf-parallel-to-tiled-loop=distribution=y,x",
                           "--distribute=procs=y:threads,x:2 method=dynamic"};
  CHECK(mentions(emit(text, {.passes = passes}).cpp, "#pragma omp atomic capture"));
  for (const bool isInterpreted : {false, true}) {
    const Array cells(DType::I32, Shape(2, kSide));
    const Pipeline lowering = isInterpreted ? Pipeline{"--lower-loops"} : Pipeline();
    compile(text, {.passes = passes + lowering, .interpret = isInterpreted}).call({cells, 0});
    CHECK(matches(cells, expectedCounts({{-3, 1}, {9, 8}, {2, 3}})));
  }
  CHECK(keepsResults(transformed(kRows, {"--distribute=procs=node:3 method=dynamic"}), {"--lower-loops"}));
  CHECK(failsWith(kRows, {"--distribute=procs=node:spmd method=dynamic"}, "callers share no counter"));
}

TEST_CASE("a loop is distributed at most once") {
  CHECK(transformsTo(kRows, {"--distribute=procs=node:2", "--distribute=procs=node:3"},
                     transformed(kRows, {"--distribute=procs=node:2"})));
}

TEST_CASE("an output that overlaps an input, or itself, is updated in order") {
  CHECK(keepsResults(R"(func.func @f(%a: memref<5x5xi32>, %b: memref<5x5xi32>) {
    weft.matmul ins(%a, %b : memref<5x5xi32>, memref<5x5xi32>) outs(%a : memref<5x5xi32>)
    return
  })",
                     {"--convert-linalg-to-parallel-loops"}));
  CHECK(keepsResults(R"(func.func @f(%a: memref<9x5xi32>, %x: memref<5xi32>, %y: memref<1xi32>) {
    %same = memref.subview %y[0] [9] [0] : memref<1xi32> to memref<9xi32, strided<[0]>>
    linalg.matvec ins(%a, %x : memref<9x5xi32>, memref<5xi32>) outs(%same : memref<9xi32, strided<[0]>>)
    return
  })",
                     {}, {.compiles = true}));
}

TEST_CASE("bad pass options are errors") {
  CHECK(failsWith(kRows, {"--distribute=procs=node:0"}, "the count of 'node'"));
  CHECK(failsWith(kRows, {"--distribute=procs=node:2 method=round"}, "'round'"));
  CHECK(failsWith(kRows, {"--linalg-tile=tile-size=4"}, "did you mean 'tile-sizes'"));
  CHECK(failsWith(kRows, {"--linalg-tile=tile-sizes=4,x"}, "'x'"));
  CHECK(failsWith(kRows, {"--cannonicalize"}, "did you mean 'canonicalize'"));
}

TEST_CASE("a loop marked serial gets no threads from any pipeline") {
  const std::string text = R"(func.func @f(%m: memref<?xindex>, %n: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.parallel (%i) = (%c0) to (%n) step (%c1) {
      memref.store %i, %m[%i] : memref<?xindex>
    } {weft.serial}
    return
  })";
  for (const char* pipeline : {"default", "plain"})
    CHECK(!mentions(emit(text, {.pipeline = pipeline}).cpp, "omp parallel"));
}

TEST_CASE("an op that cannot be tiled stays as it was") {
  const std::string text = R"(func.func @f(%a: memref<8x8xf32>, %b: memref<8x8xf32>) {
    weft.matmul ins(%a, %b : memref<8x8xf32>, memref<8x8xf32>) outs(%a : memref<8x8xf32>)
    return
  })";
  CHECK(transformsTo(text, {"--linalg-tile=tile-sizes=0,0,4"}, text));
}

TEST_CASE("a function on arrays may call a recursive one") {
  const std::string text = R"(func.func private @halved(%n: i32) -> i32 {
    %c1 = arith.constant 1 : i32
    %more = arith.cmpi sgt, %n, %c1 : i32
    %times = scf.if %more -> i32 {
      %half = arith.shrsi %n, %c1 : i32
      %rest = func.call @halved(%half) : (i32) -> i32
      %all = arith.addi %rest, %c1 : i32
      scf.yield %all : i32
    } else {
      scf.yield %n : i32
    }
    return %times : i32
  }
  func.func private @scaled(%x: tensor<2xi32>, %n: i32) -> tensor<2xi32> {
    %bits = func.call @halved(%n) : (i32) -> i32
    %y = array.mul %x, %bits
    return %y : tensor<2xi32>
  }
  func.func @f(%x: tensor<2xi32>, %n: i32) -> tensor<2xi32> {
    %y = func.call @scaled(%x, %n) : (tensor<2xi32>, i32) -> tensor<2xi32>
    return %y : tensor<2xi32>
  })";
  CHECK(gives(text, {numbers(DType::I32, "1 2"), numbers(DType::I32, "8").reshaped({})}, {numbers(DType::I32, "4 8")}));
}

}  // namespace
}  // namespace weft::testing
