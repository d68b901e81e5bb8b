// Products with weights of 2 to 16 bits, for one row and for many, against the interpreter's plain computation.
#include "tests/generators/generators.h"
#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

using enum DType;

Array randomArray(DType type, const Shape& shape, uint64_t seed) {
  Array array = randomArguments({{"", Parameter::Kind::Tensor, type, shape}}, 0, seed)[0];
  for (int64_t at = 0; at < array.size() && !isFloat(type); ++at)
    array.set(at, Scalar::ofInt(static_cast<int64_t>((at + seed) * 0x9E3779B97F4A7C15U >> 40)).fitted(type));
  return array;
}

struct Blocks {
  int64_t bits = 4;
  int64_t length = 32;
  int64_t accuracy = 0;
  /// The type of the zero points, if there are any.
  std::optional<DType> zeros = {};
  int64_t depth = 128;
  int64_t columns = 300;
  std::string rows = "rows";

  std::string model() const {
    const int64_t blocks = ceilDiv(depth, length);
    proto::Graph graph;
    graph.input("x", F32, {rows, str("{}", depth)});
    graph.initializer(proto::tensor("w", randomArray(U8, {columns, blocks, length * bits / 8}, 1)));
    graph.initializer(proto::tensor("scales", randomArray(F32, {columns * blocks}, 2)));
    const int64_t numZeros = columns * (zeros == U8 ? ceilDiv(blocks * bits, int64_t{8}) : blocks);
    if (zeros) graph.initializer(proto::tensor("zeros", randomArray(*zeros, {numZeros}, 3)));
    return graph
        .node("com.microsoft.MatMulNBits", {"x", "w", "scales", zeros ? "zeros" : ""}, {"y"},
              {str("K={}", depth), str("N={}", columns), str("bits={}", bits), str("block_size={}", length),
               str("accuracy_level={}", accuracy)})
        .output("y")
        .model();
  }
};

// The rounding of a sum is in proportion to its largest terms.
Verdict agreesFor(const std::string& model, int64_t depth, const Ints& numRows, const Options& options = {}) {
  const Kernel kernel = compile(model, options);
  Options interpreted = options;
  interpreted.interpret = true;
  const Kernel reference = compile(model, interpreted);
  for (const int64_t rows : numRows) {
    const Array x = randomArray(F32, {rows, depth}, 4);
    const Array expected = reference(x);
    double largest = 0;
    for (int64_t at = 0; at < expected.size(); ++at) largest = std::max(largest, std::abs(expected.at(at).asFloat()));
    if (const Verdict verdict = matches(kernel(x), expected, {0, 3e-6 * largest}); !verdict)
      return {str("for {} rows: {}", rows, verdict.problem)};
  }
  return {};
}

int64_t bytesOfWeights(const std::string& model, Options options = {}) {
  options.weightsFile = "weights.bin";
  return static_cast<int64_t>(emit(model, options).weights.size());
}

TEST_CASE("blocks of 2, 4 and 8 bits stay narrow, and give the plain product for any number of rows") {
  const Blocks kinds[] = {{},
                          {.length = 16, .zeros = U8, .depth = 120, .columns = 37},
                          {.bits = 2, .length = 64, .zeros = F32},
                          {.bits = 8, .zeros = U8, .depth = 640, .columns = 80}};
  for (Blocks kind : kinds) {
    for (const int64_t accuracy : {0, 4}) {
      kind.accuracy = accuracy;
      INFO(kind.bits, " bits in blocks of ", kind.length, ", accuracy ", accuracy);
      const std::string source = emit(kind.model()).cpp;
      CHECK(mentions(source, "dot_nibbles") == (accuracy == 4));
      CHECK(mentions(source, "decoded") == (accuracy == 0));
      CHECK(agreesFor(kind.model(), kind.depth, {0, 1, 2, 7}));
    }
  }
  CHECK(bytesOfWeights(Blocks().model()) <= 320 * 128 * 5 / 8);
  CHECK(bytesOfWeights(Blocks{.accuracy = 4, .zeros = U8}.model()) <= 320 * 128 * 21 / 32);
}

TEST_CASE("a fixed number of rows decodes in registers, or while it packs") {
  for (const int64_t rows : {1, 3, 17}) {
    const Blocks kind{.accuracy = rows == 3 ? 4 : 0, .columns = 72, .rows = str("{}", rows)};
    CHECK(mentions(emit(kind.model()).cpp, "decoded") == (rows == 17));
    CHECK(agreesFor(kind.model(), kind.depth, {rows}));
  }
}

TEST_CASE("sums of bytes are exact at their extremes, on every target and with either compiler") {
  for (const int64_t bits : {4, 8}) {
    proto::Graph graph;
    const Array largest(U8, {8, 1, 4 * bits});
    for (int64_t at = 0; at < largest.size(); ++at) largest.set(at, Scalar::ofInt(UINT8_MAX));
    graph.input("x", F32, {"2", "32"}).initializer(proto::tensor("w", largest));
    graph.initializer(proto::tensor("scales", numbers(F32, "1 1 1 1 1 1 1 1")));
    graph.node("com.microsoft.MatMulNBits", {"x", "w", "scales"}, {"y"},
               {"K=32", "N=8", str("bits={}", bits), "block_size=32", "accuracy_level=4"});
    const Array x(F32, {2, 32});
    const Array y(F32, {2, 8});
    for (int64_t at = 0; at < x.size(); ++at) x.set(at, Scalar::ofFloat(at < 32 ? 127 : -127));
    for (int64_t at = 0; at < y.size(); ++at)
      y.set(at, Scalar::ofFloat((at < 8 ? 127.0 : -127.0) * 32 * (bits == 4 ? 7 : 127)));
    const std::string model = graph.output("y").model();
    for (const Options& host : hostConfigurations()) CHECK(gives(model, {x}, {y}, {}, host));
  }
}

TEST_CASE("weights that a program scales itself, or that DequantizeLinear does, stay narrow too") {
  const std::string text = R"(func.func @f(%x: tensor<?x256xf32>, %w: tensor<256x160xi8>, %scales: tensor<160xf32>)
      -> tensor<?x160xf32> {
    %steps = array.cast %w : tensor<256x160xf32>
    %real = array.mul %scales, %steps
    %y = array.matmul %x, %real
    return %y : tensor<?x160xf32>
  })";
  const Options fixed = {.constants = {{"w", randomArray(I8, {256, 160}, 1)}, {"scales", randomArray(F32, {160}, 2)}}};
  CHECK(mentions(emit(text, fixed).cpp, "decoded"));
  CHECK(bytesOfWeights(text, fixed) <= 260 * 160);
  CHECK(agreesFor(text, 256, {1, 5}, fixed));

  const Array bytes = randomArray(U8, {64 * 24}, 1);
  const std::string nibbles = proto::field(8, "w") + proto::field(2, 22) + proto::field(1, 64) + proto::field(1, 48) +
                              proto::field(9, {static_cast<const char*>(bytes.data()), 64 * 24});
  proto::Graph graph;
  graph.input("x", F32, {"rows", "64"})
      .initializer(nibbles)
      .initializer(proto::tensor("scales", randomArray(F32, {4, 48}, 2)));
  graph.node("DequantizeLinear", {"w", "scales"}, {"real"}, {"axis=0", "block_size=16"});
  const std::string model = graph.node("MatMul", {"x", "real"}, {"y"}).output("y").model();
  CHECK(mentions(emit(model).cpp, "decoded"));
  CHECK(agreesFor(model, 64, {1, 5}));
}

TEST_CASE("one row has a microkernel of its own, and the same result as among many") {
  for (const DType type : {F32, F16}) {
    const std::string text = str(R"(func.func @f(%x: tensor<?x600xf32>, %w: tensor<600x200x{}>) -> tensor<?x200xf32> {{
      %wide = array.cast %w : tensor<600x200xf32>
      %product = array.matmul %x, %wide
      %y = array.relu %product
      return %y : tensor<?x200xf32>
    }})",
                                 nameOf(type));
    const Options fixed = {.constants = {{"w", randomArray(type, {600, 200}, 1)}}};
    CHECK(mentions(emit(text, fixed).cpp, "has_few_rows"));
    CHECK(mentions(emit(text, fixed).cpp, "decoded") == (type == F16));
    CHECK(agreesFor(text, 600, {1, 2, 3}, fixed));
    const Kernel kernel = compile(text, fixed);
    Array many = randomArray(F32, {9, 600}, 2);
    const Array all = kernel(many);
    CHECK(matches(kernel(Array::view(static_cast<float*>(many.data()), {1, 600})),
                  Array::view(static_cast<float*>(all.data()), {1, 200})));
  }
}

TEST_CASE("a weight that is also an embedding is held once") {
  const Array words = randomArray(F32, {1100, 64}, 1);
  const Array head(F32, {64, 1100});
  for (int64_t at = 0; at < words.size(); ++at) head.set(at % 64 * 1100 + at / 64, words.at(at));
  for (const std::string_view way : {"transposed", "stored twice", "nearly the same"}) {
    INFO(way);
    if (way == "nearly the same") head.set(head.size() - 1, Scalar::ofFloat(7));
    proto::Graph graph;
    graph.input("ids", I64, {"n"}).initializer(proto::tensor("words", words)).node("Gather", {"words", "ids"}, {"x"});
    way == "transposed" ? graph.node("Transpose", {"words"}, {"head"}) : graph.initializer(proto::tensor("head", head));
    const std::string model = graph.node("MatMul", {"x", "head"}, {"y"}).output("y").model();
    CHECK((bytesOfWeights(model) <= 1200 * 64 * 4) == (way != "nearly the same"));
    CHECK_FALSE(mentions(emit(model, {.weightsFile = "weights.bin"}).cpp, "turned over"));
    const Array ids = numbers(I64, "1099 0 -1100 517");
    CHECK(gives(model, {ids}, {compile(model, {.interpret = true})(ids)}, {1e-5, 1e-5}));
  }
}

}  // namespace
}  // namespace weft::testing
