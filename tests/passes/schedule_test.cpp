// What the default pipeline makes of large programs.
#include <cmath>

#include "tests/support.h"

namespace weft::testing {
namespace {

std::string matmul(const std::string& type, const Shape& a, const Shape& b) {
  const auto tensor = [&](int64_t rows, int64_t columns) {
    return replaceAll(str("tensor<{}x{}x{}>", rows, columns, type), str("{}", dynamic), "?");
  };
  return str("func.func @f(%a: {0}, %b: {1}) -> {2} {{\n%c = array.matmul %a, %b\nreturn %c : {2}\n}}",
             tensor(a[0], a[1]), tensor(b[0], b[1]), tensor(a[0], b[1]));
}

template <class T>
Array productOf(const Array& a, const Array& b) {
  const auto [rows, depth, columns] = std::tuple(a.shape()[0], a.shape()[1], b.shape()[1]);
  Array c(a.dtype(), {rows, columns});
  const T* left = a.elements<T>().data();
  const T* right = b.elements<T>().data();
  T* out = c.elements<T>().data();
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t k = 0; k < depth; ++k) {
      for (int64_t j = 0; j < columns; ++j) out[i * columns + j] += left[i * depth + k] * right[k * columns + j];
    }
  }
  return c;
}

template <class T>
void checkProducts() {
  const std::string type(nameOf(dtypeOf<T>()));
  const Kernel open = compile(matmul(type, {dynamic, dynamic}, {dynamic, dynamic}));
  for (const Ints& sizes : std::vector<Ints>{{1, 1, 1},
                                             {7, 0, 5},
                                             {5, 600, 301},
                                             {67, 531, 277},
                                             {1100, 19, 10},
                                             {40, 70, 1030},
                                             {131, 540, 297},
                                             {2100, 3, 83}}) {
    INFO(type, " ", join(sizes));
    const Kernel fixed = compile(matmul(type, {sizes[0], sizes[1]}, {sizes[1], sizes[2]}));
    const Arrays inputs = randomArguments(fixed.parameters(), 0, 1, true);
    const Array expected = productOf<T>(inputs[0], inputs[1]);
    CHECK(matches(fixed(inputs[0], inputs[1]), expected));
    CHECK(matches(open(inputs[0], inputs[1]), expected));
  }
}

TEST_CASE("blocked, packed and ragged products are exact") {
  checkProducts<float>();
  checkProducts<double>();
}

TEST_CASE("weights that few rows read are streamed a panel at a time, and exact") {
  const Arrays all =
      randomArguments(compile(matmul("f32", {23, 1700}, {1700, 341}), {.interpret = true}).parameters(), 0, 1, true);
  for (const int64_t rows : {int64_t{23}, dynamic}) {
    const Options options = {.constants = {{"b", all[1]}}};
    const std::string text = matmul("f32", {rows, 1700}, {1700, 341});
    CHECK(matches(compile(text, options)(all[0]), productOf<float>(all[0], all[1])));
    if (rows != dynamic) CHECK(mentions(emit(text, options).cpp, "prefetch_far(b"));
  }
}

TEST_CASE("the steps of a sum divide by nothing that is known only at run time") {
  const std::string text = R"(func.func @f(%x: tensor<?x?x512xf32>, %w: tensor<512x1024xf32>) -> tensor<?x?x1024xf32> {
    %y = array.matmul %x, %w
    return %y : tensor<?x?x1024xf32>
  })";
  const Arrays inputs = randomArguments(compile(text, {.interpret = true}).parameters(), 1);
  const std::string source = emit(text, {.target = "x86-64-v3", .constants = {{"w", inputs[1]}}}).cpp;
  const size_t start = source.rfind("for (int64_t k = 0;");
  const std::string step = source.substr(start, source.find('}', start) - start);
  CHECK(mentions(step, "prefetch_far(w"));
  CHECK(!mentions(step, "_div("));
}

TEST_CASE("the last panel of open columns is found outside the steps of the sum") {
  const std::string source = emit(matmul("f32", {dynamic, dynamic}, {dynamic, dynamic}), {.target = "x86-64-v3"}).cpp;
  CHECK(mentions(source, "b_panels[last_panel * "));
  CHECK(!mentions(source, "b_panels[div_down("));
}

TEST_CASE("threads share the rows of a product whose panels would not share out evenly") {
  CHECK(mentions(emit(matmul("f32", {400, 2000}, {2000, 48}), {.target = "x86-64-v3"}).cpp, "i0 = thread * "));
  CHECK(mentions(emit(matmul("f32", {100, 2000}, {2000, 64}), {.target = "x86-64-v3"}).cpp, "j0 = thread * "));
}

TEST_CASE("a concat along the first axis is copied by rows, not by columns") {
  for (const int64_t columns : {300, 1024, 2048}) {
    const std::string text =
        str(R"(func.func @f(%a: tensor<1024x{0}xf32>, %b: tensor<1024x{0}xf32>) -> tensor<2048x{0}xf32> {{
      %r = array.concat %a, %b {{axis = 0}}
      return %r : tensor<2048x{0}xf32>
    }})",
            columns);
    for (const char* target : {"x86-64", "x86-64-v3", "x86-64-v4"})
      CHECK(!mentions(emit(text, {.target = target}).cpp, "j0 = thread * "));
  }
}

TEST_CASE("tiles with multiples cover any extent") {
  const std::string tiled = R"(func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
    %y = linalg.map { math.absf } ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) {weft.tiles = {sizes = [13], multiples = [4]}}
    return %y : tensor<?xf32>
  })";
  CHECK(changesAndKeepsResults(tiled, {"--linalg-tile=scheduled"}, {.extents = {0, 1, 4, 5, 24, 25, 59, 60, 97}}));
}

TEST_CASE("a balanced tile size shrinks until several tiles are alike") {
  const std::string loop = R"(func.func @f(%x: memref<TRIPSxf32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = memref.dim %x, %c0 : memref<TRIPSxf32>
    scf.parallel (%i) = (%c0) to (%n) step (%c1) {
      %old = memref.load %x[%i] : memref<TRIPSxf32>
      %new = arith.addf %old, %old : f32
      memref.store %new, %x[%i] : memref<TRIPSxf32>
    } {weft.tiles = {sizes = [40], balanced}}
    return
  })";
  const Pipeline tiling = {"--canonicalize", "--scf-parallel-to-tiled-loop=scheduled"};
  for (const auto& [trips, size] : {std::pair("40", 40), {"44", 22}, {"100", 25}, {"160", 40}})
    CHECK(mentions(transformed(replaceAll(loop, "TRIPS", trips), tiling), str("tiles of {}\"", size)));
  const Ints extents = {0, 1, 4, 10, 11, 25, 41, 97};
  CHECK(changesAndKeepsResults(replaceAll(loop, "TRIPS", "?"), tiling, {.extents = extents}));

  const std::string divided = R"(func.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
    %y = linalg.map { math.absf } ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>)
        {weft.tiles = {sizes = [100, 0], divided_by = [1], balanced}}
    return %y : tensor<?x?xf32>
  })";
  CHECK(changesAndKeepsResults(divided, {"--linalg-tile=scheduled"}, {.extents = extents}));
}

TEST_CASE("an operand is packed only for many rows, and then once for all of them") {
  const std::string few = lowered(matmul("f32", {24, 768}, {768, 1280}));
  CHECK(!mentions(few, "b_panels"));
  CHECK(mentions(few, "%b_panel "));
  const std::string open = lowered(matmul("f32", {dynamic, dynamic}, {dynamic, dynamic}));
  CHECK(mentions(open, "has_few_rows"));
  CHECK(mentions(open, "tiles of up to 1020 x up to 128"));
}

TEST_CASE("a large product is threaded and kept in vector registers") {
  const std::string ir = lowered(matmul("f32", {1024, 1024}, {1024, 1024}));
  CHECK(occurrences(ir, "weft.threads") == 1);
  CHECK(occurrences(ir, "arith.mulf") == 12);
  CHECK(mentions(ir, "vector<8xf32>"));
}

TEST_CASE("a convolution and a product of gathered rows get register tiles") {
  const std::string convolution =
      R"(func.func @f(%x: tensor<58x58x64xf32>, %w: tensor<3x3x64x64xf32>, %y: tensor<56x56x64xf32>) -> tensor<56x56x64xf32> {
    %z = linalg.generic {indexing_maps = [affine_map<(i, j, f, r, s, c) -> (i + r, j + s, c)>,
        affine_map<(i, j, f, r, s, c) -> (r, s, c, f)>, affine_map<(i, j, f, r, s, c) -> (i, j, f)>],
        iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]}
        ins(%x, %w : tensor<58x58x64xf32>, tensor<3x3x64x64xf32>) outs(%y : tensor<56x56x64xf32>) {
    ^bb0(%a: f32, %b: f32, %sum: f32):
      %term = arith.mulf %a, %b : f32
      %next = arith.addf %sum, %term : f32
      linalg.yield %next : f32
    } -> tensor<56x56x64xf32>
    return %z : tensor<56x56x64xf32>
  })";
  const std::string lookup =
      R"(func.func @f(%table: tensor<900x64xf32>, %at: tensor<300xi32>, %w: tensor<64x64xf32>) -> tensor<300x64xf32> {
    %rows = array.take %table, %at {axis = 0}
    %y = array.matmul %rows, %w
    return %y : tensor<300x64xf32>
  })";
  for (const std::string& text : {convolution, lookup}) CHECK(mentions(lowered(text), "in registers"));
  CHECK(scratchBytes(convolution) < 58 * 58 * 64 * 4);
}

TEST_CASE("the rows of a register tile run on into the next line of an image") {
  const std::string text = R"(func.func @f(%x: tensor<2x64xHxWxf32>, %w: tensor<32x64x3x3xf32>, %gain: tensor<Hx1xf32>)
      -> tensor<2xHxWx32xf32> {
    %y = array.conv %x, %w {low = [1, 1], high = [1, 1]}
    %scaled = array.mul %y, %gain
    %pixels = array.transpose %scaled {perm = [0, 2, 3, 1]}
    return %pixels : tensor<2xHxWx32xf32>
  })";
  const auto sized = [&](const std::string& height, const std::string& width) {
    return replaceAll(replaceAll(text, "H", height), "W", width);
  };
  const auto inputsFor = [](const std::string& fixed) {
    return randomArguments(compile(fixed, {.interpret = true}).parameters(), 0, 1, true);
  };
  const Options options = {.constants = {{"w", inputsFor(sized("1", "1"))[1]}}};
  Options tuned = {.target = "x86-64-v3", .constants = options.constants, .typical = {{"x_dim2", 7}, {"x_dim3", 7}}};
  CHECK(mentions(emit(sized("?", "?"), tuned).cpp, " y1 = "));
  tuned.target = "native";
  const Kernel open = compile(sized("?", "?"), tuned);
  for (const auto& [height, width] : {std::pair("5", "13"), {"17", "2"}, {"3", "1"}, {"1", "7"}}) {
    const std::string fixed = sized(height, width);
    INFO(fixed);
    const Arrays inputs = inputsFor(fixed);
    const Array expected = compile(fixed, {.interpret = true})(inputs[0], options.constants.at("w"), inputs[2]);
    CHECK(matches(open(inputs[0], inputs[2]), expected));
    CHECK(matches(compile(fixed, options)(inputs[0], inputs[2]), expected));
  }
  const Arrays inputs = inputsFor(sized("3", "5"));
  check(sized("?", "?"), {inputs[0], inputs[2]}, options);
}

TEST_CASE("the innermost steps of a wide window run down the image, not along the rows of the tile") {
  const std::string text =
      R"(func.func @f(%x: tensor<1x3x40x60xf32>, %w: tensor<32x3x9x11xf32>) -> tensor<1x32x32x50xf32> {
    %y = array.conv %x, %w
    return %y : tensor<1x32x32x50xf32>
  })";
  const Arrays inputs = randomArguments(compile(text, {.interpret = true}).parameters(), 0, 1, true);
  const Options options = {.constants = {{"w", inputs[1]}}};
  CHECK(mentions(emit(text, {.target = "x86-64-v3", .constants = options.constants}).cpp, "k < 9;"));
  CHECK(matches(compile(text, options)(inputs[0]), compile(text, {.interpret = true})(inputs[0], inputs[1])));
}

TEST_CASE("threads share the filters of a wide convolution whose image may be small") {
  const std::string source =
      emit(
          R"(func.func @f(%x: tensor<?x256x?x?xf32>, %w: tensor<512x256x3x3xf32>)
      -> tensor<?x512x?x?xf32> {
    %y = array.conv %x, %w {low = [1, 1], high = [1, 1]}
    return %y : tensor<?x512x?x?xf32>
  })",
          {.target = "x86-64-v3",
           .constants = {{"w", randomArguments({{"w", Parameter::Kind::Tensor, DType::F32, {512, 256, 3, 3}}}, 0)[0]}}})
          .cpp;
  CHECK(mentions(source, " = thread * 64; "));
}

TEST_CASE("a large matvec reads several rows side by side") {
  const std::string ir = lowered(R"(func.func @f(%a: tensor<3000x4000xf32>, %x: tensor<4000xf32>) -> tensor<3000xf32> {
    %y = array.matmul %a, %x
    return %y : tensor<3000xf32>
  })");
  CHECK(occurrences(ir, "vector.reduction") >= 8);
}

TEST_CASE("an elementwise chain is one loop nest without a temporary") {
  const std::string ir = lowered(readSource("examples/generated/invoice.mlir"));
  CHECK(occurrences(ir, "weft.threads") == 1);
  CHECK(occurrences(ir, "memref.store") == 1);
  CHECK(!mentions(ir, "weft.arena"));
}

TEST_CASE("rows of unknown length that follow each other are one loop") {
  const std::string text = R"(func.func @f(%x: tensor<?x?x?xf32>) -> (tensor<?x?x?xf32>, tensor<f32>) {
    %y = array.exp %x
    %most = array.reduce_max %x
    return %y, %most : tensor<?x?x?xf32>, tensor<f32>
  })";
  const std::string source = emit(text).cpp;
  CHECK(mentions(source, "int64_t i "));
  CHECK(!mentions(source, "int64_t j "));
  CHECK(keepsResults(text, {}, {.extents = {1, 3, 7}, .compiles = true}));
}

TEST_CASE("a column keeps its stride under a type that hides its width of 1") {
  const std::string text = R"(func.func @f(%x: tensor<4x3xi32>) -> tensor<?x?xi32> {
    %column = array.slice %x[:, 1:2]
    return %column : tensor<?x?xi32>
  })";
  CHECK(gives(text, {numbers(DType::I32, "0 1 2 3 4 5 6 7 8 9 10 11").reshaped({4, 3})},
              {numbers(DType::I32, "1 4 7 10").reshaped({4, 1})}));
}

TEST_CASE("the classifier runs in one loop over tiles, and copies nothing into its concatenation") {
  const std::string ir = lowered(readSource("examples/generated/classifier.mlir"));
  CHECK(occurrences(ir, "weft.threads") == 1);
  CHECK(occurrences(ir, "%features = memref.view") == 1);
  CHECK(!mentions(ir, "features = features"));
}

TEST_CASE("a concatenation too long for one loop over tiles takes several, which all get threads") {
  const Ints parts = iota(60);
  const Strings names = mapped(parts, [](int64_t part) { return str("%a{}", part); });
  const Strings typed = mapped(parts, [](int64_t part) { return str("%a{}: tensor<900x{}xf32>", part, part + 1); });
  const std::string text = str(R"(func.func @f({}) -> tensor<900x1830xf32> {{
    %all = array.concat {} {{axis = 1}}
    return %all : tensor<900x1830xf32>
  }})",
                               join(typed), join(names));
  CHECK(occurrences(lowered(text), "weft.threads") == 3);
  CHECK(!mentions(emit(text).cpp, "scratch"));
  const Kernel reference = compile(text, {.interpret = true});
  const Arrays inputs = randomArguments(reference.parameters(), 0);
  CHECK(gives(text, inputs, reference.call({inputs.begin(), inputs.end()})));
}

TEST_CASE("nearest centre holds neither all differences nor all distances") {
  CHECK(
      scratchBytes(R"(func.func @f(%points: tensor<20000x1x32xf32>, %centres: tensor<64x32xf32>) -> tensor<20000xi64> {
    %difference = array.sub %points, %centres
    %square = array.mul %difference, %difference
    %distance = array.reduce_sum %square {axes = [2]}
    %nearest = array.argmin %distance {axis = 1}
    return %nearest : tensor<20000xi64>
  })") < 256 * 1024);
}

TEST_CASE("temporaries whose lives do not meet share memory") {
  std::string text = "func.func @f(%v0: tensor<512x512xf32>) -> tensor<512x512xf32> {\n";
  for (int at = 0; at < 8; ++at) text += str("%v{0} = array.matmul %v{1}, %v{1}\n", at + 1, at);
  CHECK(scratchBytes(text + "return %v8 : tensor<512x512xf32> }") < 3 * 512 * 512 * 4);
}

TEST_CASE("a value that is shared is computed once") {
  std::string text = "func.func @f(%v0: tensor<64xf64>) -> tensor<64xf64> {\n";
  for (int at = 0; at < 40; ++at) text += str("%s{1} = array.sqrt %v{1}\n%v{0} = array.mul %s{1}, %s{1}\n", at + 1, at);
  CHECK(occurrences(lowered(text + "return %v40 : tensor<64xf64> }"), "math.sqrt") == 40);
}

TEST_CASE("a result that is streamed past the caches is right at any alignment") {
  const Kernel negate = compile(
      "func.func @f(%x: tensor<2051x2053xf32>) -> tensor<2051x2053xf32> { %y = array.neg %x\n return %y : "
      "tensor<2051x2053xf32> }");
  const std::vector<float> ones(size_t{2051} * 2053, 1);
  std::vector<float> memory(ones.size() + 2);
  negate.callInto({std::span(memory).subspan(1, ones.size())}, {ones});
  CHECK(std::ranges::count(memory, -1) == count(ones));
  CHECK(memory.front() + memory.back() == 0);
}

TEST_CASE("SPMD callers together write each element exactly once") {
  const Strings programs = {matmul("f32", {dynamic, dynamic}, {dynamic, dynamic}), matmul("f32", {70, 300}, {300, 500}),
                            readSource("examples/generated/classifier.mlir"),
                            readSource("examples/generated/softmax.mlir"),
                            readSource("examples/generated/concat.mlir")};
  for (const std::string& text : programs) {
    const Kernel whole = compile(text);
    const Kernel shared = compile(text, {.spmd = true});
    const Arrays inputs = randomArguments(whole.parameters(), 150);
    const Array expected = whole.call({inputs.begin(), inputs.end()})[0];
    for (const int callers : {1, 2, 3, 200}) {
      INFO(text, callers);
      const Array assembled = expected.copy();
      std::vector<int> writes(expected.size());
      for (int id = 0; id < callers; ++id) {
        std::vector<float> share(expected.size(), NAN);
        shared.callInto({share}, Arguments{id, callers} + Arguments(inputs.begin(), inputs.end()));
        for (int64_t at = 0; at < expected.size(); ++at) {
          if (std::isnan(share[at])) continue;
          ++writes[at];
          assembled.set(at, Scalar::ofFloat(share[at]));
        }
      }
      CHECK(std::ranges::count(writes, 1) == expected.size());
      CHECK(matches(assembled, expected, {1e-4, 1e-4}));
    }
  }
}

TEST_CASE("SPMD refuses what it cannot split, and ids that do not exist") {
  CHECK(failsWith([] { emit("func.func @f(%x: f32) -> f32 { return %x : f32 }", {.spmd = true}); }, "has no tiles"));
  const Kernel kernel = compile(matmul("f32", {2, 2}, {2, 2}), {.spmd = true});
  const Array square(DType::F32, {2, 2});
  CHECK(failsWith([&] { kernel(2, 2, square, square); }, "there is no processor 2 among 2"));
  for (const Options& options : {Options{.spmd = true}, Options{.passes = {"--spmd"}}})
    CHECK(failsWith([&] { check(matmul("f32", {2, 2}, {2, 2}), {square, square}, options); }, "cannot be checked"));
}

TEST_CASE("a loop is tiled beside another that its index divides") {
  const std::string text = R"(func.func @f(%x: tensor<80xf32>, %y: tensor<37x7xf32>) -> tensor<37x7xf32> {
    %r = linalg.generic {iterator_types = ["parallel", "parallel"],
        indexing_maps = [affine_map<(i, k) -> (2 * i + (k + 4) floordiv 3)>, affine_map<(i, k) -> (i, k)>]}
        ins(%x : tensor<80xf32>) outs(%y : tensor<37x7xf32>) {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      linalg.yield %sum : f32
    } -> tensor<37x7xf32>
    return %r : tensor<37x7xf32>
  })";
  CHECK(changesAndKeepsResults(text, {"--linalg-tile=tile-sizes=5,0"}, {.compiles = true}));
  CHECK(failsWith(text, {"--linalg-tile=tile-sizes=0,2"}, "cannot be tiled along loop 1"));
}

TEST_CASE("threads take the tiles of a stencil in blocks, and others in turn") {
  const std::string text = R"(func.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
    %upper = array.slice %x[:-1, :]
    %lower = array.slice %x[1:, :]
    %y = array.sub %lower, %upper
    return %y : tensor<?x?xf32>
  })";
  CHECK(mentions(emit(text).cpp, "in blocks over threads"));
  CHECK(mentions(emit(text, {.spmd = true}).cpp, "cyclic over callers"));
  const std::string alongRows = replaceAll(replaceAll(text, "[:-1, :]", "[:, :-1]"), "[1:, :]", "[:, 1:]");
  CHECK(mentions(emit(alongRows).cpp, "cyclic over threads"));
  CHECK(mentions(emit(replaceAll(text, "array.sub %lower, %upper", "array.exp %lower")).cpp, "cyclic over threads"));
  const Kernel reference = compile(text, {.interpret = true});
  const Array x = randomArguments(reference.parameters(), 701)[0];
  CHECK(gives(text, {x}, {reference(x)}));
}

TEST_CASE("threads take single rows in blocks where a row may be short") {
  const std::string text = R"(func.func @f(%x: tensor<?x?x8xf32>) -> tensor<?x?x8xf32> {
    %y = array.abs %x
    return %y : tensor<?x?x8xf32>
  })";
  CHECK(mentions(emit(text).cpp, "in blocks over threads"));
  CHECK(mentions(emit(replaceAll(text, "?x?", "?x4096")).cpp, "cyclic over threads"));
}

TEST_CASE("an array that each step of a loop updates goes to threads in blocks") {
  const std::string text = R"(func.func @f(%a: tensor<401x301xi32>, %b: tensor<401x301xi32>) -> tensor<401x301xi32> {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %steps = arith.constant 9 : index
    %r = scf.for %k = %zero to %steps step %one iter_args(%x = %a) -> (tensor<401x301xi32>) {
      %row = array.slice %b[%k]
      %sum = array.add %x, %row
      %y = array.max %sum, %b
      scf.yield %y : tensor<401x301xi32>
    }
    return %r : tensor<401x301xi32>
  })";
  CHECK(occurrences(emit(text).cpp, "in blocks over threads") == 1);
  const Kernel reference = compile(text, {.interpret = true});
  const Arrays inputs = randomArguments(reference.parameters(), 0, 1, true);
  CHECK(gives(text, inputs, {reference(inputs[0], inputs[1])}));
}

TEST_CASE("a tile of a time-major product fills its microkernel even with a batch of 1") {
  const std::string text = R"(func.func @f(%x: tensor<?x?x256xf32>, %w: tensor<256x2048xf32>) -> tensor<?x?x2048xf32> {
    %y = array.matmul %x, %w
    return %y : tensor<?x?x2048xf32>
  })";
  for (const char* target : {"x86-64-v3", "x86-64-v4"}) {
    const std::string source = emit(text, {.target = target}).cpp;
    CHECK(mentions(source, "tiles of 6 x "));
    CHECK(mentions(source, "// 6 x "));
  }
}

TEST_CASE("a short last loop takes the tiles that a user gives it") {
  const std::string text = R"(func.func @f(%x: tensor<40x4xf32>, %y: tensor<4xf32>) -> tensor<40x4xf32> {
    %r = linalg.generic {iterator_types = ["parallel", "parallel"],
        indexing_maps = [affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i, k)>]}
        ins(%y : tensor<4xf32>) outs(%x : tensor<40x4xf32>) attrs = {SCHEDULE} {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      linalg.yield %sum : f32
    } -> tensor<40x4xf32>
    return %r : tensor<40x4xf32>
  })";
  for (const char* tiles : {"weft.tiles = {sizes = [10, 2]}", "weft.tiles = {sizes = [7, 3]}"}) {
    const std::string tiled = replaceAll(text, "SCHEDULE", tiles);
    const Kernel reference = compile(tiled, {.interpret = true});
    const Arrays inputs = randomArguments(reference.parameters(), 0);
    CHECK(gives(tiled, inputs, {reference(inputs[0], inputs[1])}));
  }
  CHECK(changesAndKeepsResults(replaceAll(text, "SCHEDULE", "weft.unroll_and_jam = 4"),
                               {"--linalg-tile=tile-sizes=10,2"}, {.compiles = true}));
}

}  // namespace
}  // namespace weft::testing
