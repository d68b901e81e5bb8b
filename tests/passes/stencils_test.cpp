// Tiles across time steps, and wavefronts. The interpreter runs them on three processors, and looks for races.
#include "tests/generators/generators.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

const Pipeline kFront = {"--lower-affine=keep-arithmetic", "--canonicalize", "--parallelize-loops", "--canonicalize"};

std::string function(const std::string& body, int64_t rows = 60, int64_t columns = 9) {
  const std::string text =
      str("func.func @f(%a: M, %b: M, %c: M) {{\n%three = arith.constant 3 : i32\n{}\nreturn\n}}", body);
  return replaceAll(text, "M", str("memref<{}x{}xi32>", rows, columns));
}

/// `target = 3 * left - right`, which wraps around and so forgets no step.
std::string update(const std::string& target, const std::string& left, const std::string& right) {
  return str(R"(%left = affine.load {} : M
    %right = affine.load {} : M
    %thrice = arith.muli %left, %three : i32
    %new = arith.subi %thrice, %right : i32
    affine.store %new, {} : M)",
             left, right, target);
}

// Mostly a sweep over the rows, but also a border, or something that no tile may cross.
std::string randomSweep(Random& random) {
  const Ints order = random.permutation(3);
  const auto array = [&](int at) { return str("%{}", static_cast<char>('a' + order[at])); };
  const auto near = [&](int at) {
    return str("{}[%i + {}, %j + {}]", array(at), random.between(-2, 2), random.between(-1, 1));
  };
  const auto overRows = [&](const std::string& body) {
    const int64_t first = random.between(2, 9);
    return str("affine.for %i = {} to {} {{ affine.for %j = 1 to 8 {{\n{}\n}} }}", first, random.between(45, 58), body);
  };
  if (random.oneIn(5)) {
    const int64_t row = random.between(1, 58);
    const int64_t source = random.oneIn(4) ? 59 - row : row + random.between(-1, 1);
    const std::string target = str("{}[{}, %j]", array(0), row);
    return str("affine.for %j = 0 to 9 {{\n{}\n}}", update(target, target, str("{}[{}, %j]", array(1), source)));
  }
  const std::string target = near(0);
  const std::string left = random.oneIn(2) ? target : near(1);
  const Strings distant = {array(2) + "[59 - %i, %j]", array(2) + "[%t, %j]", array(2) + "[%j, %j]"};
  return overRows(update(target, left, random.oneIn(8) ? random.among(distant) : near(2)));
}

TEST_CASE("tiles across the steps of random stencils keep every result") {
  int numTiled = 0;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    Random random(seed);
    Strings sweeps(random.between(1, 4));
    for (std::string& sweep : sweeps) sweep = randomSweep(random);
    const int64_t stride = random.between(1, 2);
    const std::string text = transformed(
        function(str("affine.for %t = 1 to {} step {} {{\n{}\n}}", random.between(3, 8), stride, join(sweeps, "\n"))),
        kFront);
    const int64_t steps = random.between(1, 3);
    const Pipeline pass = {str("--tile-time-steps=steps={} rows={}", steps, random.between(1, 7))};
    INFO(text, pass[0]);
    numTiled += mentions(transformed(text, pass), "steps at a time") ? 1 : 0;
    CHECK(keepsResults(text, pass));
  }
  CHECK(numTiled >= 20);
  CHECK(numTiled < 40);
}

TEST_CASE("wavefronts keep the results of random recurrences") {
  int numSkewed = 0;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    Random random(seed);
    const int64_t down = random.between(-2, 2);
    const std::string left =
        random.oneIn(8) ? "%a[%i - 1, 23 - %j]" : str("%a[%i + {}, %j + {}]", down, random.between(-3, 3));
    const std::string body = update("%a[%i, %j]", left, str("%a[%i, %j - {}]", random.between(1, 2)));
    const int64_t first = random.between(2, 5);
    const std::string text =
        transformed(function(str("affine.for %i = {} to 22 {{ affine.for %j = 3 to {} {{\n{}\n}} }}", first,
                                 random.between(6, 21), body),
                             24, 24),
                    kFront);
    const int64_t height = random.between(1, 11);
    const Pipeline pass = {str("--tile-wavefronts=tile-sizes={},{}", height, random.between(1, 9))};
    INFO(text, pass[0]);
    numSkewed += mentions(transformed(text, pass), "wavefronts") ? 1 : 0;
    CHECK(keepsResults(text, pass));
  }
  CHECK(numSkewed >= 15);
}

TEST_CASE("the default pipeline runs a large recurrence in wavefronts, and a large stencil in tiles of steps") {
  const auto overGrid = [](const std::string& body) {
    return str("affine.for %i = 1 to 299 {{ affine.for %j = 1 to 399 {{\n{}\n}} }}", body);
  };
  const std::string recurrence = overGrid(update("%a[%i, %j]", "%a[%i - 1, %j + 1]", "%a[%i, %j - 1]"));
  const std::string stencil =
      str("affine.for %t = 0 to 9 {{\n{}\n{}\n}}", overGrid(update("%a[%i, %j]", "%b[%i - 1, %j]", "%b[%i + 1, %j]")),
          overGrid(update("%b[%i, %j]", "%a[%i + 1, %j - 1]", "%c[%i, %j]")));
  for (const auto& [body, note] : {std::pair(recurrence, "wavefronts"), std::pair(stencil, "8 steps at a time")}) {
    const std::string text = function(body, 300, 400);
    CHECK(mentions(emit(text).cpp, note));
    const auto resultsWith = [&](const Options& options) {
      const Kernel kernel = compile(text, options);
      Arrays arrays = randomArguments(kernel.parameters(), 0);
      kernel.call({arrays.begin(), arrays.end()});
      return arrays;
    };
    const Arrays tiled = resultsWith({});
    const Arrays plain = resultsWith({.pipeline = "plain"});
    for (int at = 0; at < count(tiled); ++at) CHECK(matches(tiled[at], plain[at]));
  }
}

// A wave equation whose two fields change places. The extents of %speed are unrelated until they are checked.
constexpr const char* kWave = R"(func.func @f(%a: T, %speed: T, %steps: index) -> (T, T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %b = array.neg %a
  %r:2 = scf.for %t = %c0 to %steps step %c1 iter_args(%old = %a, %now = %b) -> (T, T) {
    %above = array.slice %now[:-2, 1:]
    %below = array.slice %now[2:, :-1]
    %before = array.slice %old[1:-1, 1:]
    %factor = array.slice %speed[1:-1, 1:]
    %sum = array.add %above, %below
    %pull = array.mul %sum, %factor
    %inner = array.sub %pull, %before
    %next = array.update %old[1:-1, 1:], %inner
    scf.yield %now, %next : T, T
  }
  return %r#0, %r#1 : T, T
})";

TEST_CASE("an array program's steps are tiled for any extents and any number of steps, bit for bit") {
  const std::string text = replaceAll(kWave, "T", "tensor<?x?xf32>");
  CHECK(mentions(emit(text).cpp, "steps at a time"));
  const Kernel tiled = compile(text);
  const Kernel plain = compile(text, {.pipeline = "plain"});
  for (const Shape& shape : {Shape{0, 0}, Shape{3, 2}, Shape{2500, 3}, Shape{131, 700}}) {
    const Arrays fields = randomArguments(std::vector(2, Parameter{"", Parameter::Kind::Tensor, DType::F32, shape}), 0);
    for (const int64_t steps : {0, 1, 8, 19}) {
      const Arrays got = tiled.call({fields[0], fields[1], steps});
      const Arrays wanted = plain.call({fields[0], fields[1], steps});
      for (int at = 0; at < 2; ++at) CHECK(matches(got[at], wanted[at]));
    }
  }
}

TEST_CASE("fields that change places, and whose extents may differ, give the right results") {
  const std::string text = replaceAll(replaceAll(kWave, "T", "tensor<?x?xf32>"), "%now = %b", "%now = %speed");
  const Arrays fields =
      randomArguments(std::vector(2, Parameter{"", Parameter::Kind::Tensor, DType::F32, {40, 50}}), 0);
  const Arrays got = compile(text).call({fields[0], fields[1], int64_t{9}});
  const Arrays wanted = compile(text, {.interpret = true}).call({fields[0], fields[1], int64_t{9}});
  for (int at = 0; at < 2; ++at) CHECK(matches(got[at], wanted[at]));
}

TEST_CASE("overlapping views that change places keep the order of their steps") {
  const std::string text = R"(func.func @f(%all: memref<305x40xi32>) {
    %c0 = arith.constant 0 : index
    %c5 = arith.constant 5 : index
    %three = arith.constant 3 : i32
    %upper = memref.subview %all[%c0, 0] [300, 40] [1, 1] : memref<305x40xi32> to VIEW
    %lower = memref.subview %all[%c5, 0] [300, 40] [1, 1] : memref<305x40xi32> to VIEW
    %end:2 = affine.for %t = 0 to 11 iter_args(%a = %upper, %b = %lower) -> (VIEW, VIEW) {
      %step = arith.index_cast %t : index to i32
      affine.for %i = 0 to 300 {
        affine.for %j = 0 to 40 {
          %old = memref.load %a[%i, %j] : VIEW
          %tripled = arith.muli %old, %three : i32
          %new = arith.addi %tripled, %step : i32
          memref.store %new, %a[%i, %j] : VIEW
        }
      }
      affine.yield %b, %a : VIEW, VIEW
    }
    return
  })";
  CHECK(keepsResults(replaceAll(text, "VIEW", "memref<300x40xi32, strided<[40, 1], offset: ?>>"),
                     {"--lower-affine", "--parallelize-loops", "--tile-time-steps=steps=4 rows=2"}));
}

TEST_CASE("a temporary that leaves its loop may have a negative size where there is no trip") {
  const std::string text = R"(func.func @f(%a: memref<?x?xi32>, %b: memref<?x?xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %steps = memref.dim %a, %c0 : memref<?x?xi32>
    %columns = memref.dim %a, %c1 : memref<?x?xi32>
    %inner = affine.apply affine_map<(n) -> (n - 1)>(%columns)
    scf.for %t = %c0 to %steps step %c1 {
      %row = memref.alloc(%inner) : memref<?xi32>
      scf.for %j = %c0 to %inner step %c1 {
        %x = memref.load %a[ROW, %j] : memref<?x?xi32>
        memref.store %x, %row[%j] : memref<?xi32>
      }
      scf.for %j = %c1 to %inner step %c1 {
        %before = arith.subi %j, %c1 : index
        %x = memref.load %row[%before] : memref<?xi32>
        UPDATE
      }
    }
    return
  })";
  const std::string stencil =
      replaceAll(replaceAll(text, "ROW", "%c0"), "UPDATE", "memref.store %x, %a[%c0, %j] : memref<?x?xi32>");
  const std::string recurrence = replaceAll(replaceAll(text, "ROW", "%t"), "UPDATE", R"(
      %y = memref.load %b[%before, %t] : memref<?x?xi32>
      %sum = arith.addi %x, %y : i32
      memref.store %sum, %b[%j, %t] : memref<?x?xi32>)");
  for (const std::string& program : {stencil, recurrence})
    CHECK(keepsResults(program, namedPipeline("default"), {.extents = {0, 6}}));
}

TEST_CASE("a check that leaves a loop of steps fails only if there is a step") {
  const Kernel kernel = compile(replaceAll(kWave, "T", "tensor<?x?xf32>"));
  const Array field = Array::of<float>({3, 2}, {1, 2, 3, 4, 5, 6});
  const Array other(DType::F32, {6, 2});
  CHECK(matches(kernel.call({field, other, int64_t{0}})[0], field));
  CHECK_THROWS_WITH(kernel.call({field, other, int64_t{1}}), doctest::Contains("extent"));
}

TEST_CASE("sizes out of range are errors") {
  CHECK(failsWith(function(""), {"--tile-time-steps=steps=0"}, "'steps' must be one number"));
  CHECK(failsWith(function(""), {"--tile-wavefronts=tile-sizes=4"}, "rows and diagonals"));
}

}  // namespace
}  // namespace weft::testing
