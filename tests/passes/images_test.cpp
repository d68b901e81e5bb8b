// What lies around the layers of an image: pads, changes of layout, and rows of bytes.
#include "tests/support.h"

namespace weft::testing {
namespace {

Arrays inputsFor(const std::string& text, int64_t extent = 0) {
  return randomArguments(compile(text, {.interpret = true}).parameters(), extent, 1, true);
}

Array resultOf(const Kernel& kernel, const Arrays& inputs) { return kernel.call({inputs.begin(), inputs.end()})[0]; }
Array interpreted(const std::string& text, const Arrays& inputs) {
  return resultOf(compile(text, {.interpret = true}), inputs);
}

std::string sized(const std::string& text, const std::string& height, const std::string& width) {
  return replaceAll(replaceAll(text, "H", height), "W", width);
}

const std::string kPaddedLayer =
    R"(func.func @f(%x: tensor<2xHxWx40xf32>, %w: tensor<40x8xf32>) -> tensor<2x?x?x8xf32> {
  %sums = array.matmul %x, %w
  %y = array.relu %sums
  %padded = array.pad %y {low = [0, 1, 1, 0], high = [0, 2, 1, 0]}
  return %padded : tensor<2x?x?x8xf32>
})";

TEST_CASE("a short product is computed within the array that pads it") {
  const std::string open = sized(kPaddedLayer, "?", "?");
  const Kernel kernel = compile(open);
  for (const auto& extents : std::vector<Strings>{{"7", "9"}, {"1", "1"}, {"0", "4"}, {"70", "45"}}) {
    const std::string fixed = sized(kPaddedLayer, extents[0], extents[1]);
    INFO(fixed);
    const Arrays inputs = inputsFor(fixed);
    CHECK(matches(resultOf(kernel, inputs), interpreted(fixed, inputs)));
  }
  for (const std::string& text : {open, sized(kPaddedLayer, "70", "45")}) {
    CHECK(occurrences(lowered(text), "the border of padded") == 3);
    CHECK(!mentions(lowered(text), "weft.arena"));
  }
  check(sized(kPaddedLayer, "7", "9"), inputsFor(sized(kPaddedLayer, "7", "9")));
}

TEST_CASE("sums of integers are converted into the array that pads them") {
  const std::string layer = R"(func.func @f(%x: tensor<2xHxWx300xi8>, %w: tensor<300x8xi8>) -> tensor<2x?x?x8xf32> {
  %data = array.cast %x : tensor<2xHxWx300xi32>
  %weights = array.cast %w : tensor<300x8xi32>
  %sums = array.matmul %data, %weights
  %real = array.cast %sums : tensor<2xHxWx8xf32>
  %y = array.relu %real
  %padded = array.pad %y {low = [0, 1, 1, 0], high = [0, 2, 1, 0]}
  return %padded : tensor<2x?x?x8xf32>
})";
  const std::string fixed = sized(layer, "7", "9");
  const Arrays inputs = inputsFor(fixed);
  for (const std::string& text : {fixed, sized(layer, "?", "?")}) {
    CHECK(occurrences(lowered(text), "the border of padded") == 3);
    CHECK(matches(resultOf(compile(text), inputs), interpreted(fixed, inputs)));
  }
}

TEST_CASE("a pad stays a copy where it repeats its source, or another op reads that") {
  const std::string text = sized(kPaddedLayer, "7", "9");
  CHECK(!mentions(lowered(replaceAll(text, "0]}", "0], mode = \"edge\"}")), "the border of"));
  const std::string shared =
      replaceAll(replaceAll(text, "-> tensor<2x?x?x8xf32>", "-> (tensor<2x?x?x8xf32>, tensor<2x7x9x8xf32>)"),
                 "%padded : tensor<2x?x?x8xf32>", "%padded, %y : tensor<2x?x?x8xf32>, tensor<2x7x9x8xf32>");
  CHECK(!mentions(lowered(shared), "the border of"));
}

TEST_CASE("an unrolled window in a full tile of AVX2 is pinned to its registers") {
  const std::string text = R"(func.func @f(%x: tensor<1x18x18x16xT>, %w: tensor<3x3x16xT>, %y: tensor<1x16x16x16xT>)
      -> tensor<1x16x16x16xT> {
    %c = linalg.depthwise_conv_2d_nhwc_hwc {strides = dense<1> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
        ins(%x, %w : tensor<1x18x18x16xT>, tensor<3x3x16xT>) outs(%y : tensor<1x16x16x16xT>) -> tensor<1x16x16x16xT>
    return %c : tensor<1x16x16x16xT>
  })";
  for (const std::string& pinned : {replaceAll(text, "T", "f32"), replaceAll(text, "T", "f64")}) {
    CHECK(mentions(lowered(pinned), "weft.add_product"));
    CHECK(!mentions(emit(pinned, {.target = "x86-64-v4"}).cpp, "add_product"));
    check(pinned, inputsFor(pinned));
  }
  CHECK(!mentions(lowered(replaceAll(text, "T", "i32")), "weft.add_product"));
}

TEST_CASE("transposes take square blocks of any element, with or without more work") {
  const std::string text = R"(func.func @f(%x: tensor<2xHx3xWxT>, %bias: tensor<HxT>)
      -> (tensor<2x3xWxHxT>, tensor<2x3xWxHxT>) {
    %copy = array.transpose %x {perm = [0, 2, 3, 1]}
    %twice = array.add %x, %x
    %turned = array.transpose %twice {perm = [0, 2, 3, 1]}
    %sum = array.add %turned, %bias
    return %copy, %sum : tensor<2x3xWxHxT>, tensor<2x3xWxHxT>
  })";
  for (const char* element : {"ui8", "i16", "f32", "f64"}) {
    const std::string typed = replaceAll(sized(text, "?", "?"), "T", element);
    INFO(typed);
    CHECK(mentions(lowered(typed), "turned over in blocks"));
    const Kernel kernel = compile(typed);
    for (const auto& extents : std::vector<Strings>{{"16", "16"}, {"83", "21"}, {"3", "40"}, {"17", "0"}}) {
      const std::string fixed = replaceAll(sized(text, extents[0], extents[1]), "T", element);
      const Arrays inputs = inputsFor(fixed);
      const Arrays expected = compile(fixed, {.interpret = true}).call({inputs[0], inputs[1]});
      const Arrays actual = kernel.call({inputs[0], inputs[1]});
      CHECK(matches(actual[0], expected[0]));
      CHECK(matches(actual[1], expected[1]));
    }
  }
  const std::string fixed = sized(replaceAll(text, "T", "f32"), "19", "11");
  check(fixed, inputsFor(fixed));
}

TEST_CASE("blocks do not overlap where a transposed operand is added in place") {
  const std::string text = R"(func.func @f(%x: tensor<37x41xi32>, %w: tensor<41x41xi32>, %z: tensor<41x37xi32>)
      -> tensor<37x41xi32> {
    %y = array.matmul %x, %w
    %turned = array.transpose %z
    %sum = array.add %y, %turned
    return %sum : tensor<37x41xi32>
  })";
  const Arrays inputs = inputsFor(text);
  CHECK(gives(text, inputs, {interpreted(text, inputs)}));
}

TEST_CASE("the transposed operand of a product is packed in blocks") {
  const std::string text = R"(func.func @f(%a: tensor<50xWxf32>, %b: tensor<HxWxf32>) -> tensor<50xHxf32> {
    %c = array.einsum %a, %b {spec = "ik,jk->ij"}
    return %c : tensor<50xHxf32>
  })";
  CHECK(mentions(lowered(sized(text, "?", "?")), "turned over in blocks"));
  const Kernel open = compile(sized(text, "?", "?"));
  for (const auto& extents : std::vector<Strings>{{"150", "70"}, {"5", "600"}, {"64", "3"}, {"9", "0"}}) {
    const std::string fixed = sized(text, extents[0], extents[1]);
    INFO(fixed);
    const Arrays inputs = inputsFor(fixed);
    CHECK(matches(resultOf(open, inputs), interpreted(fixed, inputs)));
  }
  check(sized(text, "83", "70"), inputsFor(sized(text, "83", "70")));
}

TEST_CASE("a row of bytes may end anywhere within a vector") {
  const std::string text = R"(func.func @f(%x: tensor<5x?xui8>) -> tensor<5x?xui8> {
    %left = array.slice %x[:, :-2]
    %right = array.slice %x[:, 2:]
    %sum = array.add %left, %right
    return %sum : tensor<5x?xui8>
  })";
  const Kernel kernel = compile(text);
  for (const int64_t width : {2, 3, 33, 66, 67, 129, 200}) {
    const Arrays inputs = inputsFor(text, width);
    CHECK(matches(resultOf(kernel, inputs), interpreted(text, inputs)));
  }
}

TEST_CASE("converted pixels are added as integers, as far as that is exact") {
  const std::string text = R"(func.func @f(%a: tensor<4xT>, %b: tensor<4xT>) -> tensor<4xf32> {
    %weight = arith.constant W : f32
    %x = array.cast %a : tensor<4xf32>
    %y = array.cast %b : tensor<4xf32>
    %scaled = array.mul %x, %weight
    %difference = array.sub %scaled, %y
    return %difference : tensor<4xf32>
  })";
  struct Row {
    DType type;
    const char *weight, *a, *b, *difference, *step;
  };
  const Row rows[] = {{DType::U8, "128.0", "0 255 255 0", "255 0 255 0", "-255 32640 32385 0", ": i16"},
                      {DType::U8, "129.0", "0 255 255 0", "255 0 255 0", "-255 32895 32640 0", ": i32"},
                      {DType::I8, "2.0", "-128 127 1 0", "127 -128 2 0", "-383 382 0 0", ": i16"},
                      {DType::U16, "3.0", "65535 0 1 0", "0 65535 1 0", "196605 -65535 2 0", ": i32"},
                      {DType::U16, "257.0", "65535 0 1 0", "1 65535 1 0", "16842496 -65535 256 0", ""},
                      {DType::U8, "-1.0", "0 255 1 0", "255 0 1 0", "-255 -255 -2 -0.0", ""},
                      {DType::U8, "0.5", "0 255 1 0", "255 0 1 0", "-255 127.5 -0.5 0", ""}};
  for (const Row& row : rows) {
    const std::string typed = replaceAll(replaceAll(text, "T", nameOf(row.type)), "W", row.weight);
    INFO(typed);
    const std::string ir = transformed(
        typed, {"--lower-array", "--canonicalize", "--fuse-elementwise", "--simplify-conversions", "--canonicalize"});
    CHECK(mentions(ir, "arith.subf") == (*row.step == 0));
    CHECK(mentions(ir, row.step));
    CHECK(gives(typed, {numbers(row.type, row.a), numbers(row.type, row.b)}, {numbers(DType::F32, row.difference)}));
  }
}

TEST_CASE("a float that is narrowed and widened again saturates as before") {
  const std::string text = R"(func.func @f(%x: tensor<9xf32>, %y: tensor<9xf32>) -> (tensor<9xi32>, tensor<9xf32>) {
    %zero = arith.constant 3 : i32
    %rounded = array.R %x
    %narrow = array.cast %rounded : tensor<9xT>
    %wide = array.cast %narrow : tensor<9xi32>
    %steps = array.R %y
    %quantized = array.cast %steps : tensor<9xT>
    %again = array.cast %quantized : tensor<9xi32>
    %centred = array.sub %again, %zero
    %real = array.cast %centred : tensor<9xf32>
    return %wide, %real : tensor<9xi32>, tensor<9xf32>
  })";
  const Array x = numbers(DType::F32, "nan -inf inf -0.0 -1.5 2.5 127.5 -40000 65535.5");
  for (const char* type : {"ui8", "i8", "ui16", "i16"}) {
    for (const char* step : {"roundeven", "neg"}) {
      const std::string typed = replaceAll(replaceAll(text, "T", type), "R", step);
      INFO(typed);
      CHECK(gives(typed, {x, x}, compile(typed, {.interpret = true}).call({x, x})));
    }
  }
  const std::string bytes = replaceAll(replaceAll(text, "T", "ui8"), "R", "roundeven");
  CHECK(!mentions(lowered(bytes), "arith.fptoui"));
  CHECK(gives(bytes, {x, x},
              {numbers(DType::I32, "0 0 255 0 0 2 128 0 255"), numbers(DType::F32, "-3 -3 252 -3 -3 -1 125 -3 252")}));
}

TEST_CASE("a quantized float is rounded to even before its zero point is added") {
  const std::string text = R"(func.func @f(%x: tensor<12xf32>) -> (tensor<12xT>, tensor<12xi32>, tensor<12xf32>) {
    %zero = arith.constant Z : f32
    %rounded = array.roundeven %x
    %shifted = array.add %rounded, %zero
    %narrow = array.cast %shifted : tensor<12xT>
    %square = array.mul %x, %x
    %steps = array.roundeven %square
    %moved = array.add %steps, %zero
    %quantized = array.cast %moved : tensor<12xT>
    %wide = array.cast %quantized : tensor<12xi32>
    %real = array.cast %wide : tensor<12xf32>
    return %narrow, %wide, %real : tensor<12xT>, tensor<12xi32>, tensor<12xf32>
  })";
  const Array x = numbers(DType::F32, "nan -inf inf -0.0 -1.5 0.5 1.5 2.5 124.5 252.5 -40000 1e10");
  for (const auto& [type, zero] :
       {std::pair("ui8", "3.0"), {"ui8", "255.0"}, {"i8", "-7.0"}, {"i8", "0.25"}, {"i16", "1.0"}}) {
    const std::string typed = replaceAll(replaceAll(text, "T", type), "Z", zero);
    INFO(typed);
    CHECK(gives(typed, {x}, compile(typed, {.interpret = true}).call({x})));
  }
  const std::string bytes = replaceAll(replaceAll(text, "T", "ui8"), "Z", "3.0");
  CHECK(!mentions(lowered(bytes), "math.roundeven"));
  CHECK(matches(compile(bytes).call({x})[0], numbers(DType::U8, "0 0 255 3 1 3 5 5 127 255 0 255")));
}

TEST_CASE("a small window takes in the pad or the window before it") {
  const std::string text = R"(func.func @f(%x: tensor<HxWxi32>) -> tensor<?x?xi32> {
    %padded = array.pad %x {low = [1, 1], high = [1, 1], mode = "M"}
    %beside = array.windows %padded {axes = [1], sizes = [3]}
    %across = array.reduce_sum %beside {axes = [2]}
    %above = array.windows %across {axes = [0], sizes = [3]}
    %total = array.reduce_sum %above {axes = [2]}
    return %total : tensor<?x?xi32>
  })";
  for (const char* mode : {"constant", "edge", "reflect", "wrap"}) {
    const std::string padded = replaceAll(text, "M", mode);
    INFO(padded);
    CHECK(mentions(emit(sized(padded, "300", "400")).cpp, "// padded from") == mentions(mode, "constant"));
    const Kernel open = compile(sized(padded, "?", "?"));
    for (const auto& extents : std::vector<Strings>{{"2", "2"}, {"3", "41"}, {"19", "3"}}) {
      const std::string fixed = sized(padded, extents[0], extents[1]);
      const Arrays inputs = inputsFor(fixed);
      CHECK(matches(resultOf(open, inputs), interpreted(fixed, inputs)));
    }
  }
  const std::string unpadded = replaceAll(replaceAll(text, "[1, 1]", "[0, 0]"), "M", "constant");
  CHECK(!mentions(lowered(sized(unpadded, "300", "400")), "weft.arena"));
  CHECK(mentions(lowered(sized(replaceAll(unpadded, "[3]", "[5]"), "300", "400")), "%across = memref"));
}

TEST_CASE("a colour matrix runs along the pixels, with its coefficients at hand") {
  const std::string text = R"(func.func @f(%x: tensor<HxWx3xf32>, %m: tensor<3x3xf32>) -> tensor<HxWx3xf32> {
    %y = array.matmul %x, %m
    return %y : tensor<HxWx3xf32>
  })";
  const std::string source = emit(sized(text, "?", "?"), {.target = "x86-64-v3"}).cpp;
  REQUIRE(mentions(source, "#pragma omp simd"));
  CHECK(source.find("coefficient9 = m[") < source.find("#pragma omp simd"));
  const Kernel open = compile(sized(text, "?", "?"));
  for (const auto& extents : std::vector<Strings>{{"0", "5"}, {"7", "1"}, {"150", "131"}}) {
    const std::string fixed = sized(text, extents[0], extents[1]);
    const Arrays inputs = inputsFor(fixed);
    CHECK(matches(resultOf(open, inputs), interpreted(fixed, inputs)));
  }
}

TEST_CASE("a coefficient that its loop changes stays in it") {
  const std::string text = R"(func.func @f(%a: memref<4xf32>, %b: memref<1xf32>, %s: f32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
      linalg.fill ins(%s : f32) outs(%a : memref<4xf32>)
      %v = memref.load %a[%c1] : memref<4xf32>
      memref.store %v, %b[%i] : memref<1xf32>
    } {weft.simd}
    return
  })";
  CHECK(transformsTo(text, {"--loop-invariant-code-motion"}, text));
}

TEST_CASE("a product on an array whose channels come last keeps them there") {
  const Network network(
      R"(func.func @f(%x: tensor<1x14x14x32xf32>, %w: tensor<48x32x1x1xf32>) -> tensor<1x14x14x48xf32> {
    %planar = array.transpose %x {perm = [0, 3, 1, 2]}
    %mixed = array.conv %planar, %w
    %y = array.transpose %mixed {perm = [0, 2, 3, 1]}
    return %y : tensor<1x14x14x48xf32>
  })");
  CHECK(!mentions(network.source(), "turned over"));
  CHECK(network.isRight());
}

TEST_CASE("the index of a gathered pixel is found once for all its channels") {
  const std::string text = R"(func.func @f(%x: tensor<9x64xf32>, %at: tensor<Wxi32>) -> tensor<Wx64xf32> {
    %y = array.take %x, %at {axis = 0}
    return %y : tensor<Wx64xf32>
  })";
  const std::string source = emit(sized(text, "", "?")).cpp;
  CHECK(!mentions(source.substr(source.rfind("#pragma omp simd")), "at["));
  const Arrays inputs = {inputsFor(sized(text, "", "0"))[0], numbers(DType::I32, "8 -1 0 3")};
  CHECK(matches(resultOf(compile(sized(text, "", "?")), inputs), interpreted(sized(text, "", "4"), inputs)));
}

TEST_CASE("a short sum of bytes runs in f32, and is exact at the ends of its range") {
  const std::string text = R"(func.func @f(%x: tensor<2xWxui8>, %w: tensor<Wx2xui8>) -> tensor<2x2xi32> {
    %left = array.cast %x : tensor<2xWxi32>
    %right = array.cast %w : tensor<Wx2xi32>
    %y = array.matmul %left, %right
    return %y : tensor<2x2xi32>
  })";
  for (const int64_t terms : {63, 65, 257, 259}) {
    const std::string fixed = sized(text, "", std::to_string(terms));
    const auto highest = [](int64_t count) { return numbers(DType::U8, join(Strings(count, "255"), " ")); };
    const auto sum = static_cast<int32_t>(terms * 255 * 255);
    CHECK(mentions(lowered(fixed), "f32") == (terms < 259));
    CHECK(gives(fixed, {highest(2 * terms).reshaped({2, terms}), highest(2 * terms).reshaped({terms, 2})},
                {Array::of<int32_t>({2, 2}, {sum, sum, sum, sum})}));
  }
}

}  // namespace
}  // namespace weft::testing
